"""A scene on matplotlib axes: from above for a ground robot, in 3-D for any other."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Shape, merged

_SOLIDS = ("box", "ball", "cylinder", "triangles")
_MARGIN = 0.08  # of the goal box, shown around it
_MOST_EDGES = 20_000  # more would only tint the picture
_LIGHT = np.array([0.3, -0.5, 0.81])
_THINNEST = {"edges": 0.3, "failed edges": 0.7}  # points
_KEYS = {"balls": "o", "cubes": "s", "lines": "none"}


def scene_figure(
    overlay: Overlay,
    panels: Sequence[tuple[str, Sequence[Shape]]],
    inches: float = 6.0,
    bare: bool = False,
) -> Figure:
    """Scenes side by side, each `inches` wide. Unless `bare`, with titles and a legend."""
    columns = len(panels)
    low, high = _window(overlay, panels[0][1])
    aspect = (
        float(np.clip((high[1] - low[1]) / (high[0] - low[0]), 0.4, 1.4)) if overlay.flat else 1
    )
    left, below = (0.65, 0.5) if overlay.flat else (0.0, 0.0)  # inches, for the axes' labels
    below, above = (below, 0.05) if bare else (below + 0.5, 0.35)
    side = inches - left - 0.1
    width, height = inches * columns, side * aspect + below + above
    figure = Figure((width, height))
    for column, (title, shapes) in enumerate(panels):
        place = (
            (column * inches + left) / width,
            below / height,
            side / width,
            side * aspect / height,
        )
        axes = figure.add_axes(place, projection=None if overlay.flat else "3d")
        if overlay.flat:
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
            axes.set(xlabel="x (m)", ylabel="y (m)")
            points_per_metre = 72 * side * min(np.array([1, aspect]) / (high - low)[:2])
        else:
            _set_up_3d(axes, low, high)
            points_per_metre = 72 * side * 0.6 / max(high - low)
        axes.tick_params(labelsize=9)
        axes.set_title(title, fontsize=10, parse_math=False)
        _draw(axes, shapes, overlay.flat, float(points_per_metre))
    if not bare:
        _add_legend(figure, [shape for _, shapes in panels for shape in shapes])
    return figure


def close_up(
    figure: Figure,
    place: Any,
    title: str,
    shapes: Sequence[Shape],
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    """Add a 3-D view of the solids between two corners."""
    axes: Any = figure.add_axes(place, projection="3d")
    _set_up_3d(axes, low, high)
    axes.view_init(elev=15, azim=-60)
    axes.computed_zorder = True
    axes.tick_params(labelsize=7)
    axes.set_title(title, fontsize=10)
    _draw(axes, shapes, False, 0)


def png(figure: Figure, dpi: int = 100) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=dpi)
    return file.getvalue()


def _window(overlay: Overlay, shapes: Sequence[Shape]) -> tuple[np.ndarray, np.ndarray]:
    """The goal box with a margin, widened in 3-D to hold the whole robot and its paths."""
    corners = [overlay.low, overlay.high]
    if not overlay.flat:
        corners += [shape.position for shape in shapes if shape.layer.startswith("robot ")]
        corners += [point for shape in shapes if "trail" in shape.layer for point in shape.points]
    margin = _MARGIN * overlay.extent
    return np.min(corners, axis=0) - margin, np.max(corners, axis=0) + margin


def _set_up_3d(axes: Any, low: np.ndarray, high: np.ndarray) -> None:
    axes.computed_zorder = False
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
    axes.set_box_aspect(high - low, zoom=0.78)
    axes.view_init(elev=25, azim=-25)
    axes.locator_params(nbins=4)
    for name in "xyz":
        getattr(axes, f"set_{name}label")(f"{name} (m)", fontsize=9, labelpad=2)


def _draw(axes: Any, shapes: Sequence[Shape], flat: bool, points_per_metre: float) -> None:
    solids = merged(shape for shape in shapes if shape.kind in _SOLIDS and shape.layer != "floor")
    for solid in solids:
        _draw_solid(axes, solid, flat, order=3 if flat and solid.layer != "obstacles" else 1)
    for shape in shapes:
        points = shape.points[:, :2] if flat else shape.points
        size = shape.size[0] * points_per_metre
        if shape.kind == "lines" and (shape.layer != "edges" or len(points) < 2 * _MOST_EDGES):
            lines = (LineCollection if flat else Line3DCollection)(
                list(points.reshape(-1, 2, points.shape[1])),
                colors=[shape.colour],
                linewidths=max(size, _THINNEST.get(shape.layer, 1.2)),
                capstyle="round",
                zorder=2,
            )
            axes.add_collection(lines, autolim=False)
        elif shape.kind in ("balls", "cubes"):
            size = max(size, 7 if shape.layer == "goal" else 1)
            style = {"color": shape.colour, "markersize": size, "markeredgewidth": 0, "zorder": 2}
            axes.plot(*points.T, linestyle="none", marker=_KEYS[shape.kind], **style)


def _draw_solid(axes: Any, solid: Shape, flat: bool, order: int) -> None:
    triangles = solid.triangles()
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    colour, opacity = solid.colour[:3], solid.colour[3]
    if flat:
        paint = [colour]  # on the edges too, or each seam between triangles would show
        tops = list(triangles[normals[:, 2] > 1e-6, :, :2])
        faces = PolyCollection(tops, facecolors=paint, edgecolors=paint, linewidths=0.4)
    else:
        shades = np.outer(0.8 + 0.2 * normals @ _LIGHT, colour)
        faces = Poly3DCollection(
            triangles, facecolors=shades, alpha=opacity**1.5, linewidths=0, antialiased=False
        )
    faces.set_zorder(order)
    axes.add_collection(faces, autolim=False)


def _add_legend(figure: Figure, shapes: Sequence[Shape]) -> None:
    kinds = {shape.layer: shape.kind for shape in shapes if shape.kind in _KEYS}
    handles: list[Artist] = [
        Line2D(
            [],
            [],
            label=layer,
            color=COLOURS[layer],
            marker=_KEYS[kinds[layer]],
            markersize=3 if layer in ("untried", "failed", "nodes") else 6,
            linestyle="-" if kinds[layer] == "lines" else "none",
        )
        for layer in COLOURS
        if layer in kinds and layer not in ("edges", "robots")
    ]
    colours = {shape.layer: shape.colour for shape in shapes}
    if "heading" in colours:
        handles.append(Line2D([], [], label="its heading", color=colours["heading"]))
    if "keep-out" in colours:
        handles.append(Patch(label="keep-out zone", color=colours["keep-out"]))
    if handles:
        columns = int(figure.get_figwidth() / 0.95)
        figure.legend(
            handles=handles, loc="lower center", ncols=columns, frameon=False, fontsize=8,
            handletextpad=0.4, columnspacing=1.2,
        )  # fmt: skip
