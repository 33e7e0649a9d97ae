description: Unitree's A1 from example-robot-data in a U-maze.
robot:
  kind: legged
  urdf: package://example-robot-data/robots/a1_description/urdf/a1.urdf
world:
  cell: 4
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
