description: A 56 m maze with dead ends and four goals.
robot: ant
world:
  maze: |
    #########
    #.#G#.G.#
    #.....#.#
    #.#G#.###
    #.###..##
    #...##.##
    ###.#.G.#
    #S..#...#
    #########
  cell: 8.0
episode_steps: 2000
