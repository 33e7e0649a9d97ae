robot:
  gym: own_environment.py:Puck-v0
  bounds: {low: [0, 0], high: [6, 6]}
