<?xml version="1.0"?>
<package format="3">
  <name>kernels</name>
  <version>1.0.0</version>
  <description>A library with CUDA code</description>
  <maintainer email="nobody@example.org">cudaxc</maintainer>
  <license>none</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>rcutils</depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
