robot: {class: new_robot.py:Puck}
world:
  cell: 4
  maze: |
    #####
    #G..#
    ###.#
    #S..#
    #####
