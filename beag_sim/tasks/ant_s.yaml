description: An S-shaped maze of three long corridors.
robot: ant
world:
  maze: |
    #######
    #....G#
    #.#####
    #.....#
    #####.#
    #S....#
    #######
  cell: 8.0
episode_steps: 1000
