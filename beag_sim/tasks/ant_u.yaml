description: The ant walks round a U-shaped maze.
robot: ant
world:
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
  cell: 8.0
episode_steps: 600
