"""The once-a-tick messages between robot, planner and policy, as flat arrays of doubles.

Doubles hold every value exactly, so the nodes learn the same weights as the plain loop.
They are published and taken serialised (`raw`), which spares each hop two conversions.
Users' nodes rely on the order of the values, which docs/nodes.md gives.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray

from beag_core.errors import BeagError
from beag_core.tick import Guidance, Tick
from beag_ros import topics

_TICK_HEADER = 5  # index, N, observation size, k, context size
_LAYOUT_BYTES = 8  # the encoding, and the count of dimensions
_FLAGS = 6  # episode, cost, disabled, paused, terminated, truncated


@dataclass(frozen=True, slots=True)
class Actions:
    """Policy to robot."""

    index: int  # of the tick it answers
    action: np.ndarray  # [N, actions] float32, in the spec's `action_unit`
    progress: np.ndarray  # [N] Progress values


def tick_message(tick: Tick, guidance: Guidance | None = None) -> bytes:
    parts = [
        (tick.index, *tick.observation.shape, tick.position.shape[1], tick.context.shape[1]),
        tick.observation,
        tick.position,
        tick.goal,
        tick.episode,
        tick.cost,
        tick.disabled,
        tick.paused,
        tick.terminated,
        tick.truncated,
        tick.context,
    ]
    return _message([*parts, guidance.waypoint, guidance.progress] if guidance else parts)


def read_tick(message: bytes) -> Tick:
    with _well_formed(topics.TICKS):
        return _read_tick(message)[0]


def read_guided_tick(message: bytes) -> tuple[Tick, Guidance]:
    with _well_formed(topics.GUIDED_TICKS):
        tick, rest = _read_tick(message)
        waypoint = rest[: tick.position.size].reshape(tick.position.shape)
        progress = rest[tick.position.size :].reshape(len(waypoint))
        return tick, Guidance(waypoint, progress.astype(int))


def actions_message(actions: Actions) -> bytes:
    return _message([(actions.index, len(actions.action)), actions.progress, actions.action])


def read_actions(message: bytes) -> Actions:
    values = _values(message)
    with _well_formed(topics.ACTIONS):
        index, count = int(values[0]), int(values[1])
        action = values[2 + count :].reshape(max(count, 0), -1).astype(np.float32)
        return Actions(index, action, values[2 : 2 + count].astype(int))


def second_publisher(topic: str) -> str:
    return f"{topic} has a second publisher; stop it, or give each robot a namespace of its own"


@contextmanager
def _well_formed(topic: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, OverflowError):
        raise BeagError(f"{topic}: a message is not laid out as docs/nodes.md says") from None


@cache
def _preamble(count: int) -> bytes:
    """All of a serialised message but its `count` doubles, which come last."""
    return bytes(serialize_message(Float64MultiArray(data=[0.0] * count))[: -8 * count])


def _message(parts: list) -> bytes:
    values = np.concatenate(parts, axis=None, dtype=float)
    return _preamble(len(values)) + values.tobytes()


def _values(message: bytes) -> np.ndarray:
    preamble = _preamble(1)
    if message[:_LAYOUT_BYTES] != preamble[:_LAYOUT_BYTES]:  # a user's node filled in `layout`
        return np.array(deserialize_message(message, Float64MultiArray).data)
    return np.frombuffer(bytearray(message[len(preamble) :]))


def _read_tick(message: bytes) -> tuple[Tick, np.ndarray]:
    """The tick, and the values that follow it."""
    values = _values(message)
    index, count, width, k, m = map(int, values[:_TICK_HEADER].tolist())
    points_at = _TICK_HEADER + count * width
    flags_at = points_at + 2 * count * k
    context_at = flags_at + _FLAGS * count
    end = context_at + count * m
    position, goal = values[points_at:flags_at].reshape(2, count, k)
    flags = values[flags_at:context_at].reshape(_FLAGS, count)
    observation = values[_TICK_HEADER:points_at].reshape(count, width)
    context = values[context_at:end].reshape(count, m)
    rest = (flags[0].astype(int), flags[1], *(flags[2:] != 0), context)
    return Tick(index, observation, position, goal, *rest), values[end:]
