description: A seven-joint arm brings its hand to a point in free space.
robot: reacher3d
goals: [[0, 0.25, 0]]
goal_spread: 0.1
episode_steps: 100
