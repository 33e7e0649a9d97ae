description: The U-maze, with the goal at the second corner.
robot: ant
world:
  maze: |
    #####
    #..G#
    ###.#
    #S..#
    #####
  cell: 8.0
episode_steps: 600
