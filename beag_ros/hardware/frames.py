"""Looking frames up in tf, where `tf2_msgs` is installed.

`tf2_ros`'s listener builds Python objects for every transform, hears only `/tf`, and answers with
a dead publisher's last word. This keeps each frame's newest bytes, and reads them when asked.
"""

import struct
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from scipy.spatial.transform import Rotation

from beag_core.errors import BeagError
from beag_ros.hardware.clock import Clock
from beag_ros.node import Every
from beag_ros.taps import Tap

_DEPTH = 100
_MOVING = QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATIC = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_READING_SECONDS = 0.02
_ALIVE_SECONDS = 2.0  # since a moving frame was last published
_POSTDATED_SECONDS = 5.0  # AMCL stamps its transform a second ahead on purpose
_NORM_TOLERANCE = 0.05


class FrameError(BeagError):
    """tf cannot say where a frame is now."""


class Placed(NamedTuple):
    pose: np.ndarray  # [4, 4]
    time: float | None  # of the moving link nearest to the frame; None if all are static


class _Link(NamedTuple):
    parent: bytes
    stamp: float | None  # on the bridge's clock; None if static
    heard_at: float
    numbers: bytes  # translation and quaternion
    order: str  # of their bytes


class Tf:
    """One thread calls `read` often; any may ask. Without `tf2_msgs` it knows no frame.

    A namespace's own `tf` and the global one are kept apart, since each robot has a `base_link`.
    The first of them that knows a frame answers for it.
    """

    def __init__(self, node: Node, clock: Clock) -> None:
        self._clock, self._rewinds = clock, clock.rewinds
        self._due = Every(_READING_SECONDS)
        self._trees: list[dict[bytes, _Link]] = []
        self._taps: list[tuple[Tap, dict[bytes, _Link], bool]] = []
        if find_spec("tf2_msgs") is None:
            return
        from tf2_msgs.msg import TFMessage

        for topic in dict.fromkeys(map(node.resolve_topic_name, ("tf", "/tf"))):
            tree: dict[bytes, _Link] = {}
            self._trees.append(tree)
            for name, qos in ((topic, _MOVING), (f"{topic}_static", _STATIC)):
                self._taps.append((Tap(node, TFMessage, name, qos, raw=True), tree, qos is _STATIC))

    def read(self, now: float) -> None:
        void = self._clock.just_went_back or self._rewinds != self._clock.rewinds
        for tap, tree, static in self._taps if self._due() or void else ():
            for message in islice(tap.pending(), _DEPTH):
                for seconds, parent, frame, numbers, order in _transforms(message):
                    stamp = None if static else self._clock.from_ros(seconds)
                    if static or not void:
                        tree[frame] = _Link(parent, stamp, now, numbers, order)
        if void:
            self._rewinds = self._clock.rewinds
            for tree in self._trees:  # static frames stay, as they are sent only once
                for frame in [name for name, link in tree.items() if link.stamp is not None]:
                    del tree[frame]

    def find(self, frame: str, parent: str) -> np.ndarray | None:
        """The [4, 4] pose of `frame` in `parent`, or None."""
        try:
            return self.place(frame, parent).pose
        except FrameError:
            return None

    def place(self, frame: str, parent: str) -> Placed:
        """Where `frame` now is in `parent`. Raises FrameError with the reason."""
        start, end = (name.lstrip("/").encode() for name in (frame, parent))
        for tree in map(dict, self._trees):
            if start in tree or any(link.parent == start for link in tree.values()):
                break
        else:
            raise FrameError(f"unknown frame '{frame}'")
        up, down = _ancestors(tree, start), _ancestors(tree, end)
        if (shared := next((name for name in up if name in down), None)) is None:
            raise FrameError(f"tf does not connect '{frame}' to '{parent}'")
        up, down = up[: up.index(shared)], down[: down.index(shared)]
        poses = [np.eye(4), np.eye(4)]
        for side, names in enumerate((up, down)):
            for name in names:
                poses[side] = self._pose(name.decode(errors="replace"), tree[name]) @ poses[side]
        stamps = (tree[name].stamp for name in (*up, *down))
        time = next((stamp for stamp in stamps if stamp is not None), None)
        return Placed(np.linalg.solve(poses[1], poses[0]), time)

    def _pose(self, frame: str, link: _Link) -> np.ndarray:
        if link.stamp is not None:
            now = self._clock.latest
            if (age := now - min(link.stamp, link.heard_at)) > _ALIVE_SECONDS:
                raise FrameError(f"tf placed '{frame}' {age:.1f} s ago; is its publisher dead?")
            if (lead := link.stamp - now) > _POSTDATED_SECONDS:
                raise FrameError(f"tf stamps '{frame}' {lead:.1f} s in the future; sync the clocks")
        numbers = struct.unpack(f"{link.order}7d", link.numbers)
        if not (np.isfinite(numbers).all() and is_rotation(numbers[3:])):
            raise FrameError(f"tf's transform of '{frame}' is not finite, or is no rotation")
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3]
        return pose


def is_rotation(quaternion: Any) -> bool:
    return bool(abs(np.linalg.norm(quaternion) - 1) < _NORM_TOLERANCE)


def _ancestors(tree: dict[bytes, _Link], frame: bytes) -> list[bytes]:
    """From `frame` up to its root, or until a loop closes."""
    names = [frame]
    while (link := tree.get(names[-1])) and link.parent not in names:
        names.append(link.parent)
    return names


def _transforms(message: bytes) -> Iterator[tuple[float, bytes, bytes, bytes, str]]:
    """Of a serialised TFMessage: each stamp, parent, child, seven numbers and their byte order.

    In CDR, four bytes of header give that order, and each field after them is aligned to its size.
    """
    order = "<" if message[1] else ">"
    at, head, size = 8, f"{order}iII", f"{order}I"
    for _ in range(struct.unpack_from(size, message, 4)[0]):
        seconds, nanoseconds, length = struct.unpack_from(head, message, at)
        parent = message[at + 12 : at + 11 + length]
        at += 12 + length + -length % 4
        (length,) = struct.unpack_from(size, message, at)
        child = message[at + 4 : at + 3 + length]
        at += 4 + length + -(at + length) % 8
        stamp, numbers = seconds + nanoseconds / 1e9, message[at : at + 56]
        yield stamp, parent.lstrip(b"/"), child.lstrip(b"/"), numbers, order
        at += 56
