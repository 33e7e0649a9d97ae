"""Features for a robot that declares a `Gait`. Its action is a stride, which the trot carries out.

Untrained, it turns to its waypoint, walks forwards, and stops there. The networks see only
corrections to that.
"""

import numpy as np

from beag_core.gait import STRIDE
from beag_core.spec import RobotSpec
from beag_policy.features import DeclaredFeatures, View, length
from beag_policy.trot import STRIDE_SCALE, Trot

# Speeds are in √(g h), and turn rates in √(g / h).
_CREEP, _TURN = 0.25, 0.35
_CRUISE = 0.72  # of its top speed; the actor may add the rest
_AUTHORITY = (0.15, 0.3, 0.2, 0.2)  # of each other part of the stride
# In goal radii from the waypoint: where it stops, and from where it goes at full speed.
_STOP, _SLOW = 0.6, 2.0
_LEAST_SHARE, _WIDEST_CORRECTION = 0.25, 4.0


class GaitFeatures(DeclaredFeatures):
    """The view [B, 7] that `aim` returns is the untrained stride, the actor's share, and which
    symmetry both are seen through."""

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        self.trot, self._radius = Trot(spec), spec.goal_radius
        self.choices = len(STRIDE)
        assert spec.features.gait is not None
        top = spec.features.gait.top_speed
        self._cruise, self._creep = _CRUISE * top, min(_CREEP, _CRUISE * top)
        self.authority = np.array([(top - self._cruise) / STRIDE_SCALE[0], *_AUTHORITY], np.float32)
        self.stride_scale = np.array(STRIDE_SCALE, np.float32)

    def aim(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View]:
        features, symmetry = super().aim(body, goal)
        direction = features[:, self.position]
        ahead, left = direction[:, :1], direction[:, 1:]
        radii = length(goal - body[:, self.position]) / self._radius
        going = ((radii - _STOP) * 50).clip(0, 1)
        far = ((radii - 1) / (_SLOW - 1)).clip(0, 1)
        # Near the goal it shuffles there whichever way it faces, since turning would circle it.
        creep = self._creep * (1 - far) * direction
        forwards = self._cruise * far * ahead.clip(min=0) ** 2
        turn = _TURN * far * (2 * left + (-ahead).clip(min=0) * 4 * np.sign(left)).clip(-1, 1)
        stride = np.concatenate([creep[:, :1] + forwards, creep[:, 1:], turn, 0 * direction], 1)
        which = 0 * far if symmetry is None else symmetry[:, None].astype(np.float32)
        return features, np.concatenate([going * stride / self.stride_scale, far, which], 1)

    def to_view(self, action: np.ndarray, view: View) -> np.ndarray:
        stride, share, mirror = self._parts(view)
        correction = (super().to_view(action, mirror) - stride) / self.authority
        return (correction / share.clip(min=_LEAST_SHARE)).clip(
            -_WIDEST_CORRECTION, _WIDEST_CORRECTION
        )

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        stride, share, mirror = self._parts(view)
        return super().from_view((stride + share * self.authority * action).clip(-1, 1), mirror)

    def slope_in_view(self, slope: np.ndarray, view: View) -> np.ndarray:
        _, share, mirror = self._parts(view)
        return share * self.authority * super().to_view(slope, mirror)

    def actuate(self, observation: np.ndarray, action: np.ndarray) -> np.ndarray:
        return self.trot(observation, action)

    def _parts(self, view: View) -> tuple[np.ndarray, np.ndarray, View]:
        assert view is not None
        mirror = view[:, -1].astype(np.int64) if self._spec.symmetries else None
        return view[:, :-2], view[:, -2:-1], mirror
