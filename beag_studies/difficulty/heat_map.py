"""A picture of hitting times over the whole floor."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from beag_studies.difficulty.measure import Difficulty

# Wall, floor that the robot's centre cannot get to, and floor that it can.
_FLOOR_COLOURS = ListedColormap(["#343a46", "#c9ccd1", "#ffffff"])


def draw_heat_map(difficulty: Difficulty) -> Figure:
    ground, plan = difficulty.ground, difficulty.ground.plan
    figure = Figure(figsize=(7.5, 6.5), dpi=130, layout="constrained")
    axes = figure.subplots()
    rows, columns = plan.free.shape
    to_world = Affine2D().scale(plan.resolution).rotate(plan.origin[2]).translate(*plan.origin[:2])
    placing: dict[str, Any] = {
        "origin": "lower",
        "extent": (0, columns, 0, rows),
        "transform": to_world + axes.transData,
    }
    floor = plan.free.astype(np.uint8) + ground.reachable
    axes.imshow(floor, cmap=_FLOOR_COLOURS, vmin=0, vmax=2, **placing)
    goals = [] if difficulty.anywhere else difficulty.measured
    if goals:
        times = difficulty.to_goals
        trip = "here to the goal" if len(goals) == 1 else "here to a goal, on average"
    else:
        # The mean time to a uniformly drawn goal is the same from everywhere (Kemeny's constant).
        times, side = difficulty.from_start()
        trip = f"the start to each {side:.2g} m square"
    # A few slivers of floor along the walls would otherwise take most of the colour scale.
    heat = axes.imshow(times, cmap="YlOrRd", vmax=np.nanpercentile(times, 99.5), **placing)
    figure.colorbar(heat, label=f"expected 1 m steps from {trip}", shrink=0.8, extend="max")

    marks: list[tuple[str, list[Any], str, str, int]] = [
        ("start", [plan.start], "o", "white", 90),
        ("goal", [goal.goal for goal in goals], "*", "deepskyblue", 170),
        ("cannot be reached", [g.goal for g in difficulty.goals if g.problem], "X", "red", 130),
    ]
    for label, points, marker, colour, size in marks:
        if points:
            x, y = np.transpose(points)
            axes.scatter(
                x, y, size, colour, marker=marker, edgecolors="black", label=label, clip_on=False
            )
    corners = to_world.transform([(0, 0), (columns, 0), (0, rows), (columns, rows)])
    shown = np.concatenate([corners, [goal.goal for goal in difficulty.goals]])
    x_limits, y_limits = zip(shown.min(axis=0), shown.max(axis=0), strict=True)
    axes.set(xlim=x_limits, ylim=y_limits, xlabel="x (m)", ylabel="y (m)")
    steps = difficulty.mean("hitting_time")
    outcome = "no goal can be reached" if steps is None else f"hitting time {steps:,.0f} steps"
    axes.set_title(f"{difficulty.task}: {outcome}", parse_math=False)
    figure.legend(loc="outside lower center", ncols=len(marks), frameon=False)
    return figure
