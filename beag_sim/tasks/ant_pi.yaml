description: A π-shaped maze whose goal is just behind a wall, 112 m away on foot.
robot: ant
world:
  maze: |
    #######
    #.....#
    ##.#.##
    #..#..#
    #.###.#
    #.S#G.#
    #######
  cell: 8.0
episode_steps: 1000
