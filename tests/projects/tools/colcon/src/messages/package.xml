<?xml version="1.0"?>
<package format="3">
  <name>messages</name>
  <version>1.0.0</version>
  <description>A generated message</description>
  <maintainer email="nobody@example.org">cudaxc</maintainer>
  <license>none</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
