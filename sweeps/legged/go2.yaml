description: Unitree's Go2 from example-robot-data in a U-maze.
robot:
  kind: legged
  urdf: package://example-robot-data/robots/go2_description/urdf/go2.urdf
world:
  cell: 4
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
