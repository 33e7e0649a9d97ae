# Universal Robots' ROS 2 driver. It fits every UR model: the run says which one it is.
kind: arm
joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
controller: scaled_joint_trajectory_controller  # from Lyrical on: joint_trajectory_controller
forward_controller: forward_position_controller
rate: 500
speed_scaling: speed_scaling_state_broadcaster/speed_scaling
signals:
  - topic: io_and_status_controller/robot_program_running
    type: std_msgs/msg/Bool
    running: [true]
    latched: true
  - topic: io_and_status_controller/safety_mode
    type: ur_dashboard_msgs/msg/SafetyMode
    field: mode
    running: [1, 2]  # normal, reduced
    latched: true
  - topic: io_and_status_controller/robot_mode
    type: ur_dashboard_msgs/msg/RobotMode
    field: mode
    running: [7]
    latched: true
