description: A UR5e reaches to both sides of an upright board.
robot: ur5e
world:
  boxes:
    - {center: [0.6, 0, 0.16], size: [0.6, 0.02, 0.38]}
goal_box: {low: [0.25, -0.48, 0.08], high: [0.65, 0.48, 0.62]}
