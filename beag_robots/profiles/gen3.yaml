# ros2_kortex, for the Gen3 with seven joints. For the one with six, leave out joint_7.
kind: arm
joints: [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6, joint_7]
controller: joint_trajectory_controller
rate: 1000
signals:
  - topic: fault_controller/internal_fault
    type: example_interfaces/msg/Bool
    running: [false]
