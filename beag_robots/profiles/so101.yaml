# The follower of so101-ros-physical-ai, started with follower_split_controllers.yaml.
# Its other configuration puts the gripper in the arm's controller, which beag refuses.
kind: arm
joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
controller: /follower/arm_trajectory_controller
forward_controller: /follower/arm_forward_controller
gripper: /follower/gripper_controller/gripper_cmd
rate: 100
joint_states: /follower/joint_states
robot_description: /follower/robot_description
tool_tolerance: 0.004
# Hobby servos sag, and count in steps of 0.0015 rad.
tracking_tolerance: 0.1
resolution: 0.004
stall_timeout: 0.4
