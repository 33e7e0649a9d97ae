"""The planner with any follower: here a point that steps straight ahead, unless a wall stops it."""

import numpy as np

from beag import Navigator

navigator = Navigator(low=[0, 0], high=[10, 10], interval=1.0)
for trip in range(1, 4):
    position, steps = np.array([1.0, 1.0]), 0
    navigator.go_to([9, 1])
    while not navigator.arrived:
        offset = navigator.waypoint(position) - position
        ahead = position + offset.clip(-0.1, 0.1)
        in_wall = 4 < ahead[0] < 6 and ahead[1] < 7  # the planner is never told
        position, steps = position if in_wall else ahead, steps + 1
    print(f"trip {trip}: {steps} steps")
