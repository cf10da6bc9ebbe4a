<?xml version="1.0"?>
<package format="3">
  <name>node</name>
  <version>1.0.0</version>
  <description>A program that needs the others</description>
  <maintainer email="nobody@example.org">cudaxc</maintainer>
  <license>none</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>kernels</depend>
  <depend>messages</depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
