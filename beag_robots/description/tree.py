"""A robot as a tree of links, whichever file it came from. Metres, radians and kilograms."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError

MAX_LINKS = 500
MAX_DEPTH = 100
MAX_LENGTH = 50
MAX_POSITION = 1e20  # some exporters write 1e16 for a joint without limits
MAX_FILE_BYTES = 10_000_000

Vector = tuple[float, float, float]
ZERO: Vector = (0.0, 0.0, 0.0)


def vector(values: np.ndarray) -> Vector:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


class Pose(NamedTuple):
    """As URDF writes it, so that a description survives a file unchanged."""

    xyz: Vector = ZERO
    rpy: Vector = ZERO

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Pose":
        # Yaw is undone before the other two are read, which stays exact at a pitch of ±π/2.
        yaw = math.atan2(matrix[1, 0], matrix[0, 0])
        rest = cls(rpy=(0.0, 0.0, -yaw)).matrix() @ matrix
        roll, pitch = math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0])
        return cls(vector(matrix[:3, 3]), (roll, pitch, yaw))

    def matrix(self) -> np.ndarray:
        """The [4, 4] homogeneous transform."""
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_euler("xyz", self.rpy).as_matrix()
        matrix[:3, 3] = self.xyz
        return matrix


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`points` [..., 3] moved by the [4, 4] `matrix`."""
    moved: np.ndarray = points @ matrix[:3, :3].T + matrix[:3, 3]
    return moved


@dataclass(frozen=True)
class Solid:
    """A convex solid. A plane is all that lies under z = 0."""

    kind: Literal["box", "cylinder", "capsule", "sphere", "hull", "plane"]
    pose: Pose = field(default_factory=Pose)
    size: tuple[float, ...] = ()
    """Box: full extents. Cylinder and capsule: radius, length along z. Sphere: radius."""
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    """A hull's vertices [V, 3]."""
    colour: tuple[float, ...] | None = None
    """Red, green, blue and opacity, where it is only to be drawn."""


class Inertial(NamedTuple):
    mass: float
    pose: Pose
    tensor: tuple[float, ...]  # xx, yy, zz, xy, xz, yz


class Mimic(NamedTuple):
    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Joint:
    """A joint that moves. Without limits, `low` and `high` are infinite."""

    name: str
    slides: bool
    axis: Vector  # unit, in the link's frame
    low: float
    high: float
    speed: float = math.inf
    effort: float = math.inf
    mimic: Mimic | None = None
    anchor: Vector = ZERO  # a point on the axis; only calibration moves it off the link's origin

    def __post_init__(self) -> None:
        if any(MAX_POSITION < abs(end) < math.inf for end in (self.low, self.high)):
            raise InputError(
                f"joint '{self.name}' has a range past the limit of {MAX_POSITION:g}; narrow it"
            )

    def motion(self, position: float) -> np.ndarray:
        matrix, step = np.eye(4), np.multiply(self.axis, position)
        if self.slides:
            matrix[:3, 3] = step
        else:
            matrix[:3, :3] = Rotation.from_rotvec(step).as_matrix()
            matrix[:3, 3] = self.anchor - matrix[:3, :3] @ self.anchor
        return matrix


@dataclass(frozen=True)
class Link:
    name: str
    parent: str | None = None
    origin: Pose = field(default_factory=Pose)
    joint: Joint | None = None  # None: fixed to the parent
    shapes: tuple[Solid, ...] = ()
    inertial: Inertial | None = None
    colour: tuple[float, ...] | None = None  # RGBA; None: that of its place in the tree


class Description:
    """`links` holds parents before their children, the root first."""

    def __init__(self, name: str, links: list[Link]) -> None:
        if len(links) > MAX_LINKS:
            raise InputError(f"more links than the limit of {MAX_LINKS}")
        roots = [link for link in links if link.parent is None]
        if len(roots) != 1:
            names = ", ".join(link.name for link in roots) or "none"
            raise InputError(f"needs exactly one root link (found {names}); join them by joints")
        self.name, self.root = name, roots[0].name
        self.links: dict[str, Link] = {}
        pending = [(roots[0], 0)]
        while pending:
            link, depth = pending.pop()
            if link.name in self.links:
                raise InputError(f"link '{link.name}' appears twice; give each its own name")
            if depth > MAX_DEPTH:
                raise InputError(f"links are nested past the limit of {MAX_DEPTH}")
            self.links[link.name] = link
            pending += [(child, depth + 1) for child in links[::-1] if child.parent == link.name]
        if len(self.links) < len(links):
            stray = next(link.name for link in links if self.links.get(link.name) is not link)
            raise InputError(f"link '{stray}' is not joined to '{self.root}' by a tree of joints")
        moving = [link.joint for link in self.links.values() if link.joint]
        self.joints = {joint.name: joint for joint in moving}
        if len(self.joints) < len(moving):
            raise InputError("two joints share a name; give each its own")
        self.leaders = {name: self._leader(name) for name in self.joints}
        """Every joint as a multiple of one that mimics none, which may be itself."""

    def path(self, name: str) -> list[Link]:
        """The links from the root to `name`, both included."""
        link = self.links[name]
        return [*(self.path(link.parent) if link.parent is not None else []), link]

    def frames(self, positions: Mapping[str, float]) -> dict[str, np.ndarray]:
        """Each link's [4, 4] pose in the root's frame. A joint left out of `positions` is at 0."""
        frames = {self.root: np.eye(4)}
        for link in self.links.values():
            if link.parent is None:
                continue
            frames[link.name] = frames[link.parent] @ link.origin.matrix()
            if link.joint:
                leader, multiplier, offset = self.leaders[link.joint.name]
                position = multiplier * positions.get(leader, 0.0) + offset
                frames[link.name] = frames[link.name] @ link.joint.motion(position)
        return frames

    def between(self, base: str | None, name: str, known: Mapping[str, float]) -> np.ndarray | None:
        """The [4, 4] pose of the link `name` in `base`, or in the root. None if a joint between
        them has no finite position in `known`."""
        above, below = ({link.name for link in self.path(end)} for end in (base or self.root, name))
        known = {joint: position for joint, position in known.items() if math.isfinite(position)}
        joints = filter(None, (self.links[link].joint for link in above ^ below))
        if any(self.leaders[joint.name].joint not in known for joint in joints):
            return None
        frames = self.frames(known)
        return np.asarray(np.linalg.inv(frames[base or self.root]) @ frames[name])

    def _leader(self, name: str) -> Mimic:
        found = Mimic(name, 1.0, 0.0)
        for _ in self.joints:
            mimic = self.joints[found.joint].mimic
            if mimic is None:
                return found
            if mimic.joint not in self.joints:
                raise InputError(f"joint '{name}' mimics '{mimic.joint}', which is no moving joint")
            offset = found.multiplier * mimic.offset + found.offset
            found = Mimic(mimic.joint, found.multiplier * mimic.multiplier, offset)
        raise InputError(f"joint '{name}' mimics itself in a circle")
