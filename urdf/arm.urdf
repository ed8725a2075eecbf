<?xml version="1.0"?>
<!-- A six-joint arm with 0.9 m of reach and a camera on its tool. At zero it stands straight up. -->
<robot name="arm">
  <link name="base_link">
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.06" length="0.1"/></geometry></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.06" length="0.1"/></geometry></collision>
  </link>
  <joint name="joint_1" type="revolute">
    <parent link="base_link"/>
    <child link="link_1"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0" upper="3.0" velocity="1.0" effort="10"/>
  </joint>
  <link name="link_1">
    <visual><origin xyz="0 0 0.07"/><geometry><cylinder radius="0.045" length="0.06"/></geometry></visual>
    <collision><origin xyz="0 0 0.07"/><geometry><cylinder radius="0.045" length="0.06"/></geometry></collision>
  </link>
  <joint name="joint_2" type="revolute">
    <parent link="link_1"/>
    <child link="link_2"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" velocity="1.0" effort="10"/>
  </joint>
  <link name="link_2">
    <visual><origin xyz="0 0 0.21"/><geometry><cylinder radius="0.035" length="0.42"/></geometry></visual>
    <collision><origin xyz="0 0 0.21"/><geometry><cylinder radius="0.035" length="0.42"/></geometry></collision>
  </link>
  <joint name="joint_3" type="revolute">
    <parent link="link_2"/>
    <child link="link_3"/>
    <origin xyz="0 0 0.42"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" velocity="1.0" effort="10"/>
  </joint>
  <link name="link_3">
    <visual><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.03" length="0.2"/></geometry></visual>
    <collision><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.03" length="0.2"/></geometry></collision>
  </link>
  <joint name="joint_4" type="revolute">
    <parent link="link_3"/>
    <child link="link_4"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0" upper="3.0" velocity="1.5" effort="10"/>
  </joint>
  <link name="link_4">
    <visual><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.025" length="0.2"/></geometry></visual>
    <collision><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.025" length="0.2"/></geometry></collision>
  </link>
  <joint name="joint_5" type="revolute">
    <parent link="link_4"/>
    <child link="link_5"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" velocity="1.5" effort="10"/>
  </joint>
  <link name="link_5">
    <visual><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.025" length="0.06"/></geometry></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.025" length="0.06"/></geometry></collision>
  </link>
  <joint name="joint_6" type="revolute">
    <parent link="link_5"/>
    <child link="link_6"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0" upper="3.0" velocity="2.0" effort="10"/>
  </joint>
  <link name="link_6">
    <visual><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.025" length="0.03"/></geometry></visual>
    <collision><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.025" length="0.03"/></geometry></collision>
  </link>
  <joint name="tool_joint" type="fixed">
    <parent link="link_6"/>
    <child link="tool"/>
    <origin xyz="0 0 0.03"/>
  </joint>
  <link name="tool"/>
  <joint name="camera_joint" type="fixed">
    <parent link="tool"/>
    <child link="camera_optical_frame"/>
    <origin xyz="-0.02 0 0.03" rpy="0 0 -1.5707963268"/>
  </joint>
  <link name="camera_optical_frame"/>
</robot>
