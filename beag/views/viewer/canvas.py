"""Shapes in a viser scene. Shapes of one look go out as one batch, and only changes are sent."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import viser

from beag_core.scene import Shape, unit_surface

_MOST_SOLID_NODES = 300  # longer lists are flat points, so that a page with no GPU stays quick
_MOST_EDGES = 3_000  # more would hatch the walls, and are slow too
_FOR_RVIZ = ("cages", "card")
_SINGULAR = {"balls": "ball", "cubes": "box"}


class Canvas:
    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene, self._serials = scene, count()
        self._handles: dict[str, dict[tuple[Any, ...], Any]] = defaultdict(dict)

    def draw(self, group: str, shapes: Sequence[Shape]) -> None:
        """Replace all that `group` held. Text is left to the page."""
        batches: dict[tuple[Any, ...], list[Shape]] = defaultdict(list)
        for shape in shapes:
            too_many = shape.layer == "edges" and len(shape.points) > 2 * _MOST_EDGES
            if shape.kind != "text" and shape.layer not in _FOR_RVIZ and not too_many:
                batches[_look(shape)].append(shape)
        handles = self._handles[group]
        for look in handles.keys() - batches.keys():
            handles.pop(look).remove()
        for look, batch in batches.items():
            arrays = _arrays(look[0], batch)
            if look in handles:
                for name, array in arrays.items():
                    setattr(handles[look], name, array)
            else:
                name = f"/{group}/{batch[0].layer} ({next(self._serials)})"
                handles[look] = self._add(name, look[0], batch[0], arrays)

    def _add(self, name: str, form: str, shape: Shape, arrays: dict[str, Any]) -> Any:
        colour, opacity = np.array(shape.colour[:3]), shape.colour[3]
        # viser's lines and points have no opacity, so they are faded towards the white behind.
        faded = (255 * (opacity * colour + 1 - opacity)).astype(np.uint8)
        if form == "lines":
            return self._scene.add_line_segments(
                name, colors=faded, thickness=shape.size[0], **arrays
            )
        if form == "points":
            return self._scene.add_point_cloud(
                name,
                colors=faded,
                point_size=shape.size[0],
                point_shape="circle" if shape.kind == "balls" else "square",
                precision="float32",
                **arrays,
            )
        corners = shape.points if form == "triangles" else unit_surface(form).reshape(-1, 3)
        return self._scene.add_batched_meshes_simple(
            name,
            corners,
            np.arange(len(corners)).reshape(-1, 3),
            batched_colors=_linear(colour),
            opacity=opacity if opacity < 1 else None,
            lod="off",
            cast_shadow=False,
            receive_shadow=False,
            **arrays,
        )


def _linear(colour: np.ndarray) -> np.ndarray:
    """viser reads the colours of instances as linear light, not as sRGB."""
    return (255 * colour**2.2).round().astype(np.uint8)


def _look(shape: Shape) -> tuple[Any, ...]:
    """What the shapes of one batch have in common, starting with the form it takes."""
    if shape.kind == "triangles":
        return "triangles", shape.colour, shape.points.tobytes()
    if shape.kind == "lines":
        return "lines", shape.colour, shape.size
    if len(shape.points) > _MOST_SOLID_NODES:
        return "points", shape.colour, shape.size, shape.kind
    return _SINGULAR.get(shape.kind, shape.kind), shape.colour


def _arrays(form: str, batch: list[Shape]) -> dict[str, Any]:
    if form in ("lines", "points"):
        points = np.concatenate([shape.placed(shape.points) for shape in batch], dtype=np.float32)
        return {"points": points.reshape(-1, 2, 3) if form == "lines" else points}
    centres = [
        shape.placed(shape.points) if shape.kind in _SINGULAR else shape.position[None]
        for shape in batch
    ]
    counts = [len(own) for own in centres]
    return {
        "batched_positions": np.concatenate(centres, dtype=np.float32),
        "batched_wxyzs": np.array([one.quaternion for one in batch], np.float32).repeat(counts, 0),
        "batched_scales": np.array([one.size for one in batch], np.float32).repeat(counts, 0),
    }
