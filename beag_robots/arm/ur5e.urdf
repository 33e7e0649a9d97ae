<?xml version="1.0"?>
<!-- A UR5e from Universal Robots' published DH parameters, masses, centres of mass and limits,
     with the frame names of their ROS driver. Inertias are those of plain cylinders. The shapes
     are cylinders round the housings and tubes. -->
<robot name="ur5e">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 0.0496"/>
      <geometry><cylinder radius="0.076" length="0.0992"/></geometry>
    </collision>
  </link>
  <link name="base"/>
  <joint name="base_link-base" type="fixed">
    <parent link="base_link"/><child link="base"/><origin rpy="0 0 3.141592653589793"/>
  </joint>

  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/>
    <origin xyz="0 0 0.1625" rpy="0 0 3.141592653589793"/><axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 -0.00193 -0.02561"/><mass value="3.761"/>
      <inertia ixx="0.0091" iyy="0.0091" izz="0.00677" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.004"/>
      <geometry><cylinder radius="0.061" length="0.136"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0375 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.075"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.2125 0 0.11336"/><mass value="8.058"/>
      <inertia ixx="0.0145" iyy="0.129" izz="0.129" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.142"/>
      <geometry><cylinder radius="0.061" length="0.136"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.2125 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.058" length="0.425"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.425 0 0.135"/>
      <geometry><cylinder radius="0.061" length="0.15"/></geometry>
    </collision>
  </link>

  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/><child link="forearm_link"/>
    <origin xyz="-0.425 0 0" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.2422 0 0.0265"/><mass value="2.846"/>
      <inertia ixx="0.00288" iyy="0.0379" izz="0.0379" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.0055"/>
      <geometry><cylinder radius="0.06" length="0.111"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1961 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.048" length="0.3922"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.3922 0 0.0055"/>
      <geometry><cylinder radius="0.04" length="0.111"/></geometry>
    </collision>
  </link>

  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/><child link="wrist_1_link"/>
    <origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 -0.01634 -0.0018"/><mass value="1.37"/>
      <inertia ixx="0.00193" iyy="0.0011" izz="0.00193" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0.0015 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.111"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.037"/>
      <geometry><cylinder radius="0.039" length="0.074"/></geometry>
    </collision>
  </link>

  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/><child link="wrist_2_link"/>
    <origin xyz="0 -0.0997 0" rpy="1.5707963267948966 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.01634 -0.0018"/><mass value="1.3"/>
      <inertia ixx="0.00183" iyy="0.00104" izz="0.00183" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 -0.0015 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.111"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.0235"/>
      <geometry><cylinder radius="0.039" length="0.047"/></geometry>
    </collision>
  </link>

  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/><child link="wrist_3_link"/>
    <origin xyz="0 0.0996 0" rpy="-1.5707963267948966 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.001159"/><mass value="0.365"/>
      <inertia ixx="0.000196" iyy="0.000196" izz="0.000264" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 -0.023"/>
      <geometry><cylinder radius="0.044" length="0.046"/></geometry>
    </collision>
  </link>

  <link name="flange"/>
  <joint name="wrist_3_link-flange" type="fixed">
    <parent link="wrist_3_link"/><child link="flange"/><origin rpy="0 -1.5707963267948966 -1.5707963267948966"/>
  </joint>
  <link name="tool0"/>
  <joint name="wrist_3_link-tool0" type="fixed">
    <parent link="wrist_3_link"/><child link="tool0"/><origin rpy="0 0 0"/>
  </joint>
</robot>
