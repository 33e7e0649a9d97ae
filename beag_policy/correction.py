"""Features for a robot that declares a `Prior`: the networks see only corrections to it.

The prior depends on the goal, so replay keeps the whole action, and each relabelled goal sees
it as a different correction.
"""

import numpy as np

from beag_core.spec import RobotSpec
from beag_policy.features import DeclaredFeatures, View
from beag_policy.prior import head_for, prior_limits, within_one

_LEAST_NEARNESS = 0.25  # below this the goal is as good as reached, and dividing would blow up
_WIDEST_CORRECTION = 4.0


class CorrectingFeatures(DeclaredFeatures):
    """The view [B, actions + 1] that `aim` returns is a built-in controller's action, and the
    share that the actor may add to it."""

    _least_share: float

    def to_view(self, action: np.ndarray, view: View) -> np.ndarray:
        assert view is not None
        share = view[:, -1:].clip(min=self._least_share)
        return ((action - view[:, :-1]) / share).clip(-_WIDEST_CORRECTION, _WIDEST_CORRECTION)

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        assert view is not None
        return view[:, :-1] + view[:, -1:] * action

    def slope_in_view(self, slope: np.ndarray, view: View) -> np.ndarray:
        assert view is not None
        return view[:, -1:] * slope


class PriorFeatures(CorrectingFeatures):
    """`body` ends with what the prior reads."""

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        assert spec.features.prior is not None
        self._prior = spec.features.prior
        self._least_share = _LEAST_NEARNESS * self._prior.authority
        self.limits = np.array(prior_limits(spec), np.float32)

    def body(self, observation: np.ndarray) -> np.ndarray:
        starts = (self._prior.pending, self._prior.away)
        arrays = [observation[:, start : start + self._goal_size] for start in starts]
        return np.concatenate([super().body(observation), *arrays], 1)

    def aim(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View]:
        pending, away = (
            body[:, -2 * self._goal_size : -self._goal_size],
            body[:, -self._goal_size :],
        )
        error = self.difference(body[:, self.position], goal) - pending
        action, unfaded = head_for(error, away, self.limits, self._prior)
        share = unfaded * self._prior.authority
        return np.concatenate([super().aim(body, goal)[0], action], 1), np.concatenate(
            [action, share], 1
        )

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        assert view is not None
        prior, action = view[:, :-1], super().from_view(action, view)
        # A correction steers, and may hurry, but never holds the robot back: in a cell that it was
        # not trained in, that would only lose time.
        fastest, usual = (abs(each).max(1, keepdims=True) for each in (action, prior))
        return within_one(action * (usual / fastest.clip(min=1e-6)).clip(min=1))
