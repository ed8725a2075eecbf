<?xml version="1.0"?>
<!-- A pan-tilt unit on a post. The camera sits off both axes, and tilt is positive up. -->
<robot name="pan_tilt">
  <material name="orange"><color rgba="0.75 0.38 0.1 1"/></material>
  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.6"/><mass value="2"/>
      <inertia ixx="0.24" iyy="0.24" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.6"/><geometry><cylinder radius="0.02" length="1.2"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.6"/><geometry><cylinder radius="0.02" length="1.2"/></geometry></collision>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base_link"/>
    <child link="pan_link"/>
    <origin xyz="0 0 1.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="1.5" effort="10"/>
  </joint>
  <link name="pan_link">
    <inertial>
      <origin xyz="0 0 0.02"/><mass value="0.2"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.02" length="0.04"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.02" length="0.04"/></geometry></collision>
  </link>
  <joint name="tilt" type="revolute">
    <parent link="pan_link"/>
    <child link="tilt_link"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-1.2" upper="0.8" velocity="1.0" effort="10"/>
  </joint>
  <link name="tilt_link">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.2"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.01 0 0.03"/><geometry><box size="0.03 0.1 0.03"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0.01 0 0.03"/><geometry><box size="0.03 0.1 0.03"/></geometry></collision>
  </link>
  <joint name="camera_joint" type="fixed">
    <parent link="tilt_link"/>
    <child link="camera_optical_frame"/>
    <origin xyz="0.04 0.02 0.03" rpy="-1.5707963268 0 -1.5707963268"/>
  </joint>
  <link name="camera_optical_frame"/>
</robot>
