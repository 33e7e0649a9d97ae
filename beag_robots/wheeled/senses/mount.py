"""Where the scanner sits on the base. It is never guessed."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError
from beag_robots.description.tree import Pose
from beag_robots.description.urdf import read_urdf

_LEVEL = math.cos(0.2)  # a scanner tilted further sees floor or ceiling
_AGREED_METRES, _AGREED_RADIANS = 0.03, 0.1


class MountError(Exception):
    """With a reason for the user."""


class Mounts:
    """`given` is the profile's `scan_mount`: x, y and yaw, or x, y, z, roll, pitch and yaw."""

    def __init__(self, given: tuple[float, ...] | None) -> None:
        self._given = None if given is None else _matrix(given)
        self._links: dict[str, np.ndarray] = {}
        self.elsewhere: Callable[[str, str], np.ndarray | None] = lambda *_: None
        """Another source, such as tf, for the [4, 4] pose of a frame in another."""

    def hear_description(self, urdf: str) -> None:
        try:
            self._links = read_urdf(urdf).frames({})
        except InputError:  # only the scanner's mount is read from it, and its lack is reported
            self._links = {}

    def find(self, frame: str, base: str) -> np.ndarray:
        """The [4, 4] pose of the scan's `frame` on the `base`. Raises MountError."""
        frame, base, links = frame.lstrip("/"), base.lstrip("/"), self._links
        if frame == base:  # a driver left on its default frame says nothing against scan_mount
            source, described = "", np.eye(4) if self._given is None else None
        elif links.keys() >= {frame, base}:
            source, described = "robot_description", np.linalg.solve(links[base], links[frame])
        else:
            source, described = "tf", self.elsewhere(frame, base)
        mount = described if self._given is None else self._given
        if mount is None:
            raise MountError(
                f"where '{frame}' sits on '{base}' is in neither robot_description nor tf; "
                "set scan_mount"
            )
        if described is not None and described is not mount and _differ(mount, described):
            raise MountError(
                f"scan_mount is {_said(mount)}, but {source} puts '{frame}' at {_said(described)}; "
                "correct one, or remove scan_mount"
            )
        if abs(mount[2, 2]) < _LEVEL:
            raise MountError(f"'{frame}' is not level")
        return mount


def _matrix(numbers: tuple[float, ...]) -> np.ndarray:
    x, y, z, roll, pitch, yaw = (
        numbers if len(numbers) == 6 else (*numbers[:2], 0, 0, 0, numbers[2])
    )
    return Pose((x, y, z), (roll, pitch, yaw)).matrix()


def _differ(first: np.ndarray, second: np.ndarray) -> bool:
    """The height does not matter."""
    turn = Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).magnitude()
    return bool(turn > _AGREED_RADIANS or math.dist(first[:2, 3], second[:2, 3]) > _AGREED_METRES)


def _said(pose: np.ndarray) -> str:
    angles = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    return str((np.round([*pose[:3, 3], *angles], 2) + 0.0).tolist())
