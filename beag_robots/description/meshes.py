"""Mesh files as convex hulls, which is all that MuJoCo collides."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from beag_core.errors import InputError
from beag_robots.description.tree import Solid, transformed
from beag_robots.obstacles import MAX_EXTENT

MAX_MESH_BYTES = 100_000_000
MAX_PIECES = 256
MAX_HULL_VERTICES = 500
FINEST = 2e-4  # metres that a hull with more vertices may lose, doubled until it has few enough
THINNEST = 2e-4  # metres; flat sheets are thickened to this, since a hull needs a volume
FLAT = 0.005  # metres; a patch of surface this thin is one piece

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def read_mesh(path: Path, scale: Sequence[float]) -> Any:
    """The file as a `trimesh.Trimesh`."""
    import trimesh  # slow to import, and most arms' primitives never need it

    if not path.is_file():
        raise InputError(f"mesh {path} does not exist")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"mesh {path} is larger than the limit of {MAX_MESH_BYTES:,} bytes")
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh()
    except Exception as error:  # each format's reader fails in its own way
        raise InputError(f"mesh {path} cannot be read ({error}); save it as STL or OBJ") from None
    if (
        not len(mesh.faces)
        or mesh.vertices.shape[1:] != (3,)
        or not np.isfinite(mesh.vertices).all()
    ):
        raise InputError(f"mesh {path} holds no valid triangles; save it as STL or OBJ")
    if np.abs(vertices := mesh.vertices * scale).max() > MAX_EXTENT:
        raise InputError(
            f"mesh {path} is past the limit of {MAX_EXTENT:,.0f} m; scale millimetres by 0.001"
        )
    return trimesh.Trimesh(vertices, mesh.faces, process=False)


def hull(points: np.ndarray) -> np.ndarray:
    """The hull's vertices [V, 3], in a form that an STL file gives back bit for bit."""
    points = np.unique(np.asarray(points, np.float32), axis=0)
    if _thickness(points) < THINNEST / 2:
        points = np.unique((points[:, None] + THINNEST * _CORNERS).reshape(-1, 3), axis=0)
        points = points.astype(np.float32)
    tolerance = FINEST
    while len(points := points[np.sort(ConvexHull(points).vertices)]) > MAX_HULL_VERTICES:
        points, tolerance = _thinned(points, tolerance), 2 * tolerance
    while len(kept := np.sort(ConvexHull(points).vertices)) < len(points):
        points = points[kept]
    return np.unique(points, axis=0).astype(float)


def hull_stl(points: np.ndarray) -> bytes:
    import trimesh

    solid = ConvexHull(points)
    mesh = trimesh.Trimesh(points, solid.simplices, process=False)
    inward = np.sum(mesh.triangles_cross * solid.equations[:, :3], axis=1) < 0
    mesh.faces = np.where(inward[:, None], solid.simplices[:, ::-1], solid.simplices)
    return trimesh.exchange.stl.export_stl(mesh)


def convex_pieces(mesh: Any) -> list[np.ndarray]:
    """Hulls that together cover the mesh's surface, and leave hollows such as a bin's open."""
    whole = hull(mesh.vertices)
    if abs(abs(mesh.volume) / ConvexHull(whole).volume - 1) < 0.02:
        return [whole]
    patches = [np.asarray(mesh.triangles)]
    thickness = [_thickness(whole)]
    while max(thickness) > FLAT and len(patches) < MAX_PIECES:
        worst = int(np.argmax(thickness))
        thickness.pop(worst)
        for half in _halves(patches.pop(worst)):
            patches.append(half)
            thickness.append(_thickness(half.reshape(-1, 3)))
    return [hull(patch.reshape(-1, 3)) for patch in patches]


def outline(shape: Solid) -> np.ndarray:
    """Points [V, 3], in the frame that the shape is posed in, whose hull holds it."""
    if shape.kind == "hull":
        points = shape.points
    elif shape.kind == "box":
        points = _CORNERS * shape.size
    else:
        radius, length = (*shape.size, 0.0)[:2]
        length += 0 if shape.kind == "cylinder" else 2 * radius
        angles = np.arange(16) * np.pi / 8
        ring = radius / np.cos(np.pi / 16) * np.column_stack([np.cos(angles), np.sin(angles)])
        points = np.array([(x, y, z) for x, y in ring for z in (-length / 2, length / 2)])
    return transformed(shape.pose.matrix(), points)


def _thinned(points: np.ndarray, tolerance: float) -> np.ndarray:
    """Those of `points` whose hull leaves none further than `tolerance` outside any face."""
    kept = np.unique((points @ np.random.default_rng(0).normal(size=(3, 64))).argmax(axis=0))
    while True:
        faces = ConvexHull(points[kept], qhull_options="QJ").equations
        outside = faces[:, :3] @ points.T + faces[:, 3:]
        missing = outside.argmax(axis=1)[outside.max(axis=1) > tolerance]
        if len(grown := np.union1d(kept, missing)) == len(kept):
            return points[kept]
        kept = grown


def _thickness(points: np.ndarray) -> float:
    """The extent of `points` [V, 3] across their best-fitting plane."""
    centred = points - points.mean(axis=0, dtype=float)
    return float(np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 0]))


def _halves(triangles: np.ndarray) -> list[np.ndarray]:
    """Split [T, 3, 3] at the median of their centres along the widest axis."""
    centres = triangles.mean(axis=1)
    order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")
    return np.array_split(triangles[order], 2)
