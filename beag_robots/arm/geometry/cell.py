"""The work cell: posed shapes, and a table at z = 0 unless the task says that there is none."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from beag_core.errors import InputError, under
from beag_robots.arm.options import AttachedShapes
from beag_robots.description.meshes import convex_pieces, read_mesh
from beag_robots.description.tree import Pose, Solid
from beag_robots.obstacles import Box, Cylinder, Mesh
from beag_robots.task import World

MAX_SOLIDS = 4_000
TABLE = "table"

Cell = dict[str, list[Solid]]
"""Each object's convex solids, by its list and its name or place there, such as `boxes.0` or
`boxes.crate`. The table, if there is one, comes first."""


def read_cell(shapes: World | AttachedShapes, key: str) -> Cell:
    cell: Cell = {TABLE: [Solid("plane")]} if isinstance(shapes, World) and shapes.table else {}
    names: set[str | None] = set()
    for kind in ("boxes", "cylinders", "meshes"):
        for number, shape in enumerate(getattr(shapes, kind)):
            with under(f"{key}.{kind}.{number}"):
                if shape.name and shape.name in names:
                    raise InputError(f"another shape is called '{shape.name}'; rename one")
                names.add(shape.name)
                cell[f"{kind}.{shape.name or number}"] = solids(shape)
            if sum(map(len, cell.values())) > MAX_SOLIDS:
                raise InputError(
                    f"{key}.{kind}: more convex pieces than the limit of {MAX_SOLIDS:,}"
                )
    return cell


def solids(shape: Box | Cylinder | Mesh) -> list[Solid]:
    pose = Pose(shape.center, shape.rpy)
    if isinstance(shape, Box):
        return [Solid("box", pose, shape.size)]
    if isinstance(shape, Cylinder):
        return [Solid("cylinder", pose, (shape.radius, shape.height))]
    written = shape.file.stat().st_mtime_ns if shape.file.is_file() else 0
    return [
        Solid("hull", pose, points=piece) for piece in _pieces(shape.file, shape.scale, written)
    ]


@lru_cache(64)
def _pieces(file: Path, scale: float, written: int) -> list[np.ndarray]:
    """Kept, since each change to a running cell reads all of it again."""
    return convex_pieces(read_mesh(file, [scale] * 3))


def obstacles(cell: Cell) -> Cell:
    """All but the table, which has no outline."""
    return {name: shapes for name, shapes in cell.items() if name != TABLE}
