"""Loading the compiled loops before the first tick, which would otherwise wait for them."""

from functools import cache

import numpy as np

from beag_planner.grid import Grid
from beag_planner.growth import Growth
from beag_planner.roadmap import Roadmap
from beag_planner.settings import PlannerSettings
from beag_planner.wave import Aim, Wave


@cache
def load_compiled(grows: bool = False) -> None:
    """Use each once. They are compiled on the first run after installing, and cached on disk.
    Only a graph that `grows` needs all."""
    box, rng = np.array([[0.0, 0.0], [1.0, 1.0]]), np.random.default_rng(0)
    grid = Grid(box[0], box[1], PlannerSettings(graph="grown"), rng)
    roadmap = Roadmap(grid, grid.length)
    start, ends = roadmap.add(box[0]), np.array([roadmap.add(box[1])])
    if grows:
        growth = Growth(roadmap, box, 1.0, rng, lambda nodes, tails, heads: np.ones(len(nodes)))
        list(growth.bridge(start, ends))
    roadmap.join(start, int(ends[0]))
    roadmap.join_nearest(start, 1, 2)
    roadmap.doubt_at(ends)
    roadmap.unasked_at(ends)
    aim = Aim(ends, np.zeros(1), roadmap.points(ends), box[0], False, False, 0.0)
    wave = Wave(roadmap.links, np.array([start]), np.zeros(1), aim)
    wave.advance(roadmap.links, 100, careful=False)
    wave.route(roadmap.links)
    roadmap.take_back((0, 0))
