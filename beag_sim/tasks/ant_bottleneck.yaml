description: The U-maze with a gate barely wider than the ant.
robot: ant
world:
  maze: |
    #####
    #G..#
    ###=#
    #S..#
    #####
  cell: 8.0
  wall_friction: [2.0, 0.1, 0.002]
episode_steps: 600
exact_start: true
