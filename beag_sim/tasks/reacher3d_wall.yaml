description: The same arm reaches a point behind a wall.
robot: reacher3d
world:
  boxes: [{center: [0, 0.2, -0.45], size: [2, 0.2, 1.1]}]
goals: [[0, 0.4, 0]]
episode_steps: 100
