"""A picture of the hitting time from every place on the floor."""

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
    if difficulty.measured:
        heat = axes.imshow(difficulty.heat, cmap="YlOrRd", **placing)
        aim = "the goal" if len(difficulty.measured) == 1 else "a goal, on average"
        figure.colorbar(heat, label=f"expected 1 m steps from here to {aim}", shrink=0.8)

    marks: list[tuple[str, list[Any], str, str, int]] = [
        ("start", [plan.start], "o", "white", 90),
        ("goal", [goal.goal for goal in difficulty.measured], "*", "deepskyblue", 170),
        ("cannot be reached", [g.goal for g in difficulty.goals if g.problem], "X", "red", 130),
    ]
    for label, points, marker, colour, size in marks:
        if points:
            x, y = np.transpose(points)
            axes.scatter(x, y, size, colour, marker=marker, edgecolors="black", label=label)
    corners = to_world.transform([(0, 0), (columns, 0), (0, rows), (columns, rows)])
    shown = np.concatenate([corners, [goal.goal for goal in difficulty.goals]])
    x_limits, y_limits = zip(shown.min(axis=0), shown.max(axis=0), strict=True)
    axes.set(xlim=x_limits, ylim=y_limits, xlabel="x (m)", ylabel="y (m)")
    steps = difficulty.mean("hitting_time")
    outcome = "no goal can be reached" if steps is None else f"{steps:,.0f} steps from the start"
    axes.set_title(f"{difficulty.task}: {outcome}", parse_math=False)
    figure.legend(loc="outside lower center", ncols=len(marks), frameon=False)
    return figure
