"""What a robot that declares `Steering` does before it has learned anything."""

import math

import numpy as np

from beag_core.spec import RobotSpec


def steer(
    offset: np.ndarray, heading: np.ndarray, turning: np.ndarray, spec: RobotSpec
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The speed and the turn rate in ±1, and a share that falls to 0 at the waypoint, all [B, 1].

    `offset` [B, 2] leads to the waypoint, `heading` [B, 2] is a cosine and a sine, and `turning`
    [B, 1] is the measured turn rate.
    """
    law, (top_speed, top_turn) = spec.features.steering, spec.action_scale
    assert law is not None
    x, y, cos, sin = offset[:, :1], offset[:, 1:], heading[:, :1], heading[:, 1:]
    distance = np.sqrt(x * x + y * y).clip(min=law.dead_zone)
    ahead, left = cos * x + sin * y, cos * y - sin * x
    # ONNX has no atan2.
    side = np.sign(np.sign(left) + 0.5)
    bearing = side * (math.pi / 2 - np.arctan(ahead / abs(left).clip(min=1e-6)))
    turn = (law.gain * (bearing - law.lead * turning) / top_turn).clip(-1, 1)
    speed = np.minimum(distance / law.easing, np.sqrt(law.braking * distance))
    speed = np.minimum(speed, law.gain * law.drift / abs(bearing).clip(min=1e-3))
    speed = (speed / top_speed).clip(max=1) * (1 - (bearing / law.cone) ** 2).clip(min=0)
    away = (distance / law.dead_zone - 1).clip(max=1)
    return away * speed, away * turn, away


class SteeringPolicy:
    """A policy with no learned correction."""

    def __init__(self, spec: RobotSpec) -> None:
        self.spec = spec

    def __call__(self, observation: np.ndarray, waypoint: np.ndarray) -> np.ndarray:
        spec, law, start = self.spec, self.spec.features.steering, self.spec.features.orientation
        assert law is not None and start is not None
        w, z = observation[:, start], observation[:, start + 3]
        heading = np.column_stack([w * w - z * z, 2 * w * z])
        offset = waypoint - observation[:, spec.position_slice]
        speed, turn, _ = steer(offset, heading, observation[:, [law.turn_rate]], spec)
        action: np.ndarray = np.hstack([speed, turn]) * spec.action_scale
        return action
