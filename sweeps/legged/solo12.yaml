description: Solo 12 from example-robot-data in a U-maze.
robot:
  kind: legged
  urdf: package://example-robot-data/robots/solo_description/robots/solo12.urdf
world:
  cell: 4
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
