"""Features for a robot that declares a `Gait`. Its action is a stride, which the trot carries out.

Untrained, it turns to its waypoint, walks forwards, and stops there. The networks see only
corrections to that.
"""

import torch
from torch import Tensor

from beag_core.gait import STRIDE
from beag_core.spec import RobotSpec
from beag_policy.features import DeclaredFeatures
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

    authority: Tensor
    stride_scale: Tensor

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        self.trot, self._radius = Trot(spec), spec.goal_radius
        self.choices = len(STRIDE)
        assert spec.features.gait is not None
        top = spec.features.gait.top_speed
        self._cruise, self._creep = _CRUISE * top, min(_CREEP, _CRUISE * top)
        self._constant("authority", [(top - self._cruise) / STRIDE_SCALE[0], *_AUTHORITY])
        self._constant("stride_scale", STRIDE_SCALE)

    def aim(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None]:
        features, symmetry = super().aim(body, goal)
        direction = features[:, self.position]
        ahead, left = direction.split(1, 1)
        radii = (goal - body[:, self.position]).square().sum(1, keepdim=True).sqrt() / self._radius
        going = ((radii - _STOP) * 50).clamp(0, 1)
        far = ((radii - 1) / (_SLOW - 1)).clamp(0, 1)
        # Near the goal it shuffles there whichever way it faces, since turning would circle it.
        creep = self._creep * (1 - far) * direction
        forwards = self._cruise * far * ahead.relu().square()
        turn = _TURN * far * (2 * left + ahead.neg().relu() * 4 * left.sign()).clamp(-1, 1)
        stride = torch.cat([creep[:, :1] + forwards, creep[:, 1:], turn, 0 * direction], 1)
        which = 0 * far if symmetry is None else symmetry[:, None].float()
        return features, torch.cat([going * stride / self.stride_scale, far, which], 1)

    def to_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        stride, share, mirror = self._parts(symmetry)
        correction = (super().to_view(action, mirror) - stride) / self.authority
        return (correction / share.clamp(min=_LEAST_SHARE)).clamp(
            -_WIDEST_CORRECTION, _WIDEST_CORRECTION
        )

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        stride, share, mirror = self._parts(symmetry)
        return super().from_view((stride + share * self.authority * action).clamp(-1, 1), mirror)

    def actuate(self, observation: Tensor, action: Tensor) -> Tensor:
        targets: Tensor = self.trot(observation, action)
        return targets

    def _parts(self, view: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        assert view is not None
        return view[:, :-2], view[:, -2:-1], view[:, -1].long() if self._spec.symmetries else None
