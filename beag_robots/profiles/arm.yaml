# Any arm under ros2_control, with the usual names and the run's own joints.
kind: arm
controller: joint_trajectory_controller
forward_controller: forward_position_controller
rate: 100
