"""All of an arm's cell that can change while it runs."""

from collections.abc import Iterator
from typing import Self, TypeVar

import numpy as np
from pydantic import Field, ValidationError

from beag_core.errors import InputError, unknown
from beag_core.settings import Settings
from beag_robots.arm.options import AttachedShapes
from beag_robots.description.tree import Pose
from beag_robots.obstacles import Box, Cylinder, Mesh
from beag_robots.task import World

Shape = Box | Cylinder | Mesh
LISTS: dict[type, str] = {Box: "boxes", Cylinder: "cylinders", Mesh: "meshes"}

_Holder = TypeVar("_Holder", World, AttachedShapes)


class Scene(Settings):
    """Only shapes that have a name ever change."""

    world: World
    held: AttachedShapes = Field(default_factory=AttachedShapes)
    """The parts that the arm carries, posed in its tool link's frame."""
    graspable: list[str] = []
    """The shapes of the world that the hand may touch."""
    released: list[str] = []
    """Those of them that it may touch only until it has drawn clear."""
    surfaces: list[tuple[str, str]] = []
    """A part, and a shape or the table that it may be set down on."""

    def holds(self, name: str) -> bool:
        return name in named(self.held)

    def find(self, name: str) -> Shape:
        if name not in (shapes := named(self.world) | named(self.held)):
            nameless = f"unknown shape '{name}'. The cell has no named shapes; add one with put"
            raise InputError(unknown("shape", name, shapes) if shapes else nameless)
        return shapes[name]

    def forbidding(self, name: str) -> Self:
        """With nothing allowed to touch `name` any more."""
        return self.model_copy(
            update={
                "graspable": [one for one in self.graspable if one != name],
                "released": [one for one in self.released if one != name],
                "surfaces": [pair for pair in self.surfaces if name not in pair],
            }
        )

    def without(self, name: str) -> Self:
        shapes = {"world": without(self.world, name), "held": without(self.held, name)}
        return self.forbidding(name).model_copy(update=shapes)


def read_scene(text: str) -> Scene:
    try:
        return Scene.model_validate_json(text)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None


def every(holder: World | AttachedShapes) -> Iterator[Shape]:
    return (shape for key in LISTS.values() for shape in getattr(holder, key))


def named(holder: World | AttachedShapes) -> dict[str, Shape]:
    return {shape.name: shape for shape in every(holder) if shape.name}


def without(holder: _Holder, name: str) -> _Holder:
    lists = {key: [s for s in getattr(holder, key) if s.name != name] for key in LISTS.values()}
    return holder.model_copy(update=lists)


def adding(holder: _Holder, shape: Shape) -> _Holder:
    key: str = LISTS[type(shape)]
    return holder.model_copy(update={key: [*getattr(holder, key), shape]})


def moved(shape: Shape, motion: np.ndarray) -> Shape:
    """By the [4, 4] `motion`."""
    pose = Pose.of(motion @ Pose(shape.center, shape.rpy).matrix())
    return shape.model_copy(update={"center": pose.xyz, "rpy": pose.rpy})
