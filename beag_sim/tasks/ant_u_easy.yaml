description: The U-maze, with the goal at the first corner.
robot: ant
world:
  maze: |
    #####
    #...#
    ###.#
    #S.G#
    #####
  cell: 8.0
episode_steps: 600
