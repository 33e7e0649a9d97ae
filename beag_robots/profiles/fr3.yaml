# franka_ros2, with the effort trajectory controller of its MoveIt configuration.
kind: arm
joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
controller: fr3_arm_controller
forward_controller: null  # steps in position trip the arm's reflexes
rate: 1000
catch_up: 1
joint_states: franka/joint_states  # `joint_states` is a copy at 30 Hz
tracking_tolerance: 0.08
resolution: 0.003
gripper: franka_gripper/gripper_action
gripper_type: GripperCommand
gripper_states: franka_gripper/joint_states
gripper_effort: 20
signals:
  - topic: franka_robot_state_broadcaster/robot_state
    type: franka_msgs/msg/FrankaRobotState
    field: robot_mode
    running: [1, 2]  # idle, move
