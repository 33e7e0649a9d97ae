"""A work cell that has changed since training."""

from pathlib import Path

import numpy as np

from beag_core.errors import InputError, under
from beag_core.settings import validate
from beag_core.yaml_io import load_yaml
from beag_robots.arm.geometry.cell import obstacles
from beag_robots.arm.setup import ArmSetup
from beag_robots.description.meshes import outline
from beag_robots.task import World

_SAME_METRES = 1e-4
_ELBOW_ROOM = 0.2  # of the reach: an object also blocks waypoints that the wrist cannot get to


def in_cell(arm: ArmSetup, path: Path) -> ArmSetup:
    """`path` is a task file, of which only `world` is read, or that mapping alone."""
    content = load_yaml(path)
    if not content or ("robot" in content and "world" not in content):
        raise InputError(f"cell: {path}: it has no world; for a bare table write 'boxes: []'")
    world = validate(World, content.get("world", content), f"cell: {path}", path.parent)
    with under(f"cell: {path}"):
        return arm.with_cell(world)


def changed_boxes(before: ArmSetup, after: ArmSetup) -> np.ndarray:
    """[B, 2, 3] low and high corners round each object that came, went or moved."""
    old, new = _objects(before), _objects(after)
    pad = _ELBOW_ROOM * before.rig.reach
    changed = [(old | new)[key] for key in sorted(old.keys() ^ new.keys())]
    return np.array([[at.min(axis=0) - pad, at.max(axis=0) + pad] for at in changed]).reshape(
        -1, 2, 3
    )


def _objects(arm: ArmSetup) -> dict[bytes, np.ndarray]:
    """Outlines by their content, since an object's key changes with its place in the file."""
    cell = obstacles(arm.rig.cell)
    outlines = [np.vstack(list(map(outline, solids))) for solids in cell.values()]
    return {np.round(points / _SAME_METRES).astype(int).tobytes(): points for points in outlines}
