description: A UR5e reaches between and beyond two boards of different heights.
robot: ur5e
world:
  boxes:
    - {center: [0.6, -0.18, 0.2], size: [0.6, 0.02, 0.4]}
    - {center: [0.6, 0.18, 0.15], size: [0.6, 0.02, 0.3]}
goal_box: {low: [0.25, -0.48, 0.08], high: [0.65, 0.48, 0.62]}
