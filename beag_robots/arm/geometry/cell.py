"""The work cell: a table at z = 0 and posed shapes, in the frame of the arm's root link."""

from beag_core.errors import InputError, under
from beag_robots.arm.options import Shapes
from beag_robots.description.meshes import convex_pieces, read_mesh
from beag_robots.description.tree import Pose, Solid
from beag_robots.task import World

MAX_SOLIDS = 4_000

Cell = dict[str, list[Solid]]
"""Each object's convex solids, by its key in the task file, such as `boxes.0`."""


def read_cell(shapes: World | Shapes, key: str) -> Cell:
    cell: Cell = {}
    for number, box in enumerate(shapes.boxes):
        cell[f"boxes.{number}"] = [Solid("box", Pose(box.center, box.rpy), box.size)]
    for number, rod in enumerate(shapes.cylinders):
        size = (rod.radius, rod.height)
        cell[f"cylinders.{number}"] = [Solid("cylinder", Pose(rod.center, rod.rpy), size)]
    for number, mesh in enumerate(shapes.meshes):
        with under(f"{key}.meshes.{number}"):
            pieces = convex_pieces(read_mesh(mesh.file, [mesh.scale] * 3))
        pose = Pose(mesh.center, mesh.rpy)
        cell[f"meshes.{number}"] = [Solid("hull", pose, points=piece) for piece in pieces]
        if sum(map(len, cell.values())) > MAX_SOLIDS:
            raise InputError(f"{key}.meshes: more convex pieces than the limit of {MAX_SOLIDS:,}")
    return cell
