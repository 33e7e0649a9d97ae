<!-- A plain parallel gripper for the built-in arm's tool0. It is no maker's: it opens to 80 mm. -->
<robot name="gripper">
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.035"/><mass value="0.8"/>
      <inertia ixx="0.0013" iyy="0.0006" izz="0.0012" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 0.035"/><geometry><box size="0.06 0.12 0.07"/></geometry></collision>
  </link>
  <joint name="tool0-palm" type="fixed"><parent link="tool0"/><child link="palm"/></joint>

  <link name="left_finger">
    <collision><origin xyz="0 0.005 0.105"/><geometry><box size="0.02 0.01 0.07"/></geometry></collision>
  </link>
  <joint name="finger_joint" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.1" effort="100"/>
  </joint>

  <link name="right_finger">
    <collision><origin xyz="0 -0.005 0.105"/><geometry><box size="0.02 0.01 0.07"/></geometry></collision>
  </link>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" velocity="0.1" effort="100"/>
    <mimic joint="finger_joint"/>
  </joint>

  <link name="grasp"/>
  <joint name="palm-grasp" type="fixed">
    <parent link="palm"/><child link="grasp"/><origin xyz="0 0 0.125"/>
  </joint>
</robot>
