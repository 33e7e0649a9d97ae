description: A UR5e with a gripper, between a bin and a shelf.
robot:
  name: ur5e_gripper
  tool: grasp
  clearance: 0.008
  joint_limits: {shoulder_lift_joint: [-2.6, -0.2], elbow_joint: [0.1, 2.8]}  # the elbow stays up
world:
  boxes:
    - {name: bin, center: [0.45, -0.35, 0.005], size: [0.3, 0.3, 0.01]}
    - {center: [0.305, -0.35, 0.06], size: [0.01, 0.3, 0.12]}
    - {center: [0.595, -0.35, 0.06], size: [0.01, 0.3, 0.12]}
    - {center: [0.45, -0.495, 0.06], size: [0.3, 0.01, 0.12]}
    - {center: [0.45, -0.205, 0.06], size: [0.3, 0.01, 0.12]}
    - {name: shelf, center: [0.85, 0.3, 0.29], size: [0.3, 0.5, 0.02]}
    - {center: [0.85, 0.3, 0.51], size: [0.3, 0.5, 0.02]}
    - {center: [0.85, 0.04, 0.26], size: [0.3, 0.02, 0.52]}
    - {center: [0.85, 0.56, 0.26], size: [0.3, 0.02, 0.52]}
