"""Compare a base's paths with the shortest ones through its map, found here from the pixels.

python examples/shortest_paths.py RUN [EPISODES]
"""

import math
import sys

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

import beag
from beag.evaluation import figures
from beag_sim.robots.diff_drive import DiffDrive

evaluator = beag.Run(sys.argv[1]).evaluator(seed=0)
robot = evaluator.robot
assert isinstance(robot, DiffDrive)
episodes = evaluator.episodes(int(sys.argv[2]) if len(sys.argv) > 2 else 100)
print(figures(episodes, robot))

# The bare body, with no margin, moving between pixels in 32 directions.
plan = robot.ground.plan
room = (ndimage.distance_transform_edt(np.pad(plan.free, 3)) - 0.5) * plan.resolution
fits = room > robot.settings.radius
number = np.arange(fits.size).reshape(fits.shape)
tails, heads, metres = [], [], []
for move in [(up, right) for up in range(4) for right in range(-3, 4) if math.gcd(up, right) == 1]:
    both = fits & np.roll(fits, move, (0, 1))
    tails.append(number[both])
    heads.append(np.roll(number, move, (0, 1))[both])
    metres.append(np.full(both.sum(), math.hypot(*move) * plan.resolution))
edges = (np.concatenate(tails), np.concatenate(heads))
graph = sparse.csr_matrix((np.concatenate(metres), edges), shape=(fits.size, fits.size))
number = number[3:, 3:]
shortest = dijkstra(graph, directed=False, indices=number[plan.pixel(plan.start)])

# An episode ends at the goal's radius, so the rest of the way is added to what was driven.
if arrived := [episode for episode in episodes if episode.success]:
    driven = np.mean([one.length + math.dist(one.path[-1], one.goal) for one in arrived])
    best = np.mean([shortest[number[plan.pixel(one.goal)]] for one in arrived])
    print(f"mean path {driven:.2f} m, shortest {best:.2f} m, ratio {driven / best:.3f}")
