description: ANYmal C from example-robot-data in a U-maze.
robot:
  kind: legged
  urdf: package://example-robot-data/robots/anymal_c_simple_description/urdf/anymal.urdf
world:
  cell: 6
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
