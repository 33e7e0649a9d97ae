"""The tool as the joints place it, and what a goal asks of it. Nothing here knows of shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beag_robots.arm.geometry import ik_kernels
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.arm.geometry.ik_kernels import AXIS, POSE, POSITION


@dataclass(frozen=True, eq=False)
class ToolAim:
    """A position, a position with the tool's z axis, or a full pose."""

    pose: np.ndarray  # [3, 4], of which `kind` says how much counts
    kind: int
    tolerance: float  # metres
    angle_tolerance: float  # radians

    @classmethod
    def of(
        cls, position: np.ndarray, turn: np.ndarray | None, tolerance: float, angle_tolerance: float
    ) -> "ToolAim":
        """`turn` is a rotation [3, 3], a unit axis [3], or None for any orientation."""
        pose = np.column_stack([np.eye(3), position])
        if turn is None:
            return cls(pose, POSITION, tolerance, angle_tolerance)
        pose[:, :3] = turn if turn.ndim == 2 else turn[:, None]
        return cls(pose, POSE if turn.ndim == 2 else AXIS, tolerance, angle_tolerance)

    @property
    def position(self) -> np.ndarray:
        return self.pose[:, 3]

    @property
    def radius(self) -> float:
        """Metres that a radian counts as, so that both tolerances weigh the same."""
        return self.tolerance / self.angle_tolerance


class Tool:
    """Holds no posture, so threads may share it."""

    def __init__(self, chain: Chain) -> None:
        frames, drives = [], []
        since: np.ndarray = np.eye(4)
        for link in chain.tree.path(TOOL)[1:]:
            since = since @ link.origin.matrix()
            if joint := link.joint:
                on_axis = np.eye(4)
                on_axis[:3, :3], on_axis[:3, 3] = (
                    rotation_with_z(np.array(joint.axis)),
                    joint.anchor,
                )
                leader, multiplier, offset = chain.tree.leaders[joint.name]
                frames.append(since @ on_axis)
                drives.append([chain.names.index(leader), multiplier, offset, joint.slides])
                since = np.linalg.inv(on_axis)
        self._chain = (np.array([*frames, since])[:, :3].copy(), np.array(drives, float))
        self._joints = len(chain.names)
        self.hinges = [number for number, drive in enumerate(drives) if not drive[3]]
        """Which of the m joints on the way to the tool turn, mimics included."""

    def poses(self, postures: np.ndarray) -> np.ndarray:
        """[..., 3, 4] at `postures` [..., n]."""
        rows = np.array(postures, float, order="C").reshape(-1, self._joints)
        poses = np.empty((len(rows), 3, 4))
        ik_kernels.place_tools(*self._chain, rows, poses, np.empty((6, self._joints)))
        return poses.reshape(*np.shape(postures)[:-1], 3, 4)

    def points(self, postures: np.ndarray) -> np.ndarray:
        """[..., 3] at `postures` [..., n]."""
        return self.poses(postures)[..., 3]

    def joint_frames(self, postures: np.ndarray, joints: Sequence[int] = ()) -> np.ndarray:
        """[P, J, 3, 4] at `postures` [P, n]: frames on the axes of `joints`, with z along them.
        Number m stands for the tool, and the default is all."""
        (frames, drives), rows = self._chain, np.array(postures, float, order="C")
        joints = joints or range(len(frames))
        poses, unused = np.empty((len(joints), len(rows), 3, 4)), np.empty((6, self._joints))
        for joint, pose in zip(joints, poses, strict=True):
            ik_kernels.place_tools(frames[: joint + 1], drives[:joint], rows, pose, unused)
        return poses.swapaxes(0, 1)

    def gap(self, aim: ToolAim, q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The move [6] that is left to `aim`, and its Jacobian [6, n], all in metres."""
        poses, rows, gap = np.empty((1, 3, 4)), np.empty((6, self._joints)), np.empty(6)
        ik_kernels.place_tools(*self._chain, np.array([q], float), poses, rows)
        ik_kernels.compare(poses[0], aim.pose, aim.kind, aim.radius, rows, gap)
        return gap, rows

    def miss(self, aim: ToolAim, q: np.ndarray) -> float:
        """How far `q` is from `aim`, in tolerances: up to 1, it meets it."""
        return float(
            np.linalg.norm(self.gap(aim, q)[0].reshape(2, 3), axis=1).max() / aim.tolerance
        )

    def descend(
        self, aim: ToolAim, seeds: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The posture [S, n] nearest to `aim` that each of `seeds` leads to, and its miss [S].

        `bounds` [3, n] are each joint's lowest and highest position, and its unit.
        """
        postures, misses = seeds.clip(*bounds[:2]), np.empty((len(seeds), 2))
        shapes = [(3, 4), (6, self._joints), (6, 7), (6,), (self._joints,)]
        scratch = tuple(np.empty(shape) for shape in shapes)
        goal = (aim.pose, aim.kind, aim.radius)
        ik_kernels.descend(*self._chain, bounds, *goal, postures, misses, scratch)
        return postures, (misses / [aim.tolerance, aim.angle_tolerance]).max(axis=1)


def rotation_with_z(z: np.ndarray, towards_x: np.ndarray | None = None) -> np.ndarray:
    """The [3, 3] rotation with the unit axis `z`, whose x is nearest to `towards_x`."""
    x = np.eye(3)[np.abs(z).argmin()] if towards_x is None else towards_x
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return np.column_stack([x, np.cross(z, x), z])
