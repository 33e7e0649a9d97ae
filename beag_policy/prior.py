"""What a robot that declares a `Prior` does before it has learned anything."""

import numpy as np

from beag_core.spec import Prior, RobotSpec


def prior_limits(spec: RobotSpec) -> np.ndarray:
    """[3, actions] for `head_for`: the longest step, its braking, and the dead zone."""
    assert spec.features.prior is not None
    return np.array([spec.action_scale, spec.features.prior.braking, spec.features.prior.dead_zone])


def head_for(
    error: np.ndarray, away: np.ndarray, limits: np.ndarray, prior: Prior
) -> tuple[np.ndarray, np.ndarray]:
    """The step [B, actions] in ±1, and the share [B, 1] of a correction that has not faded.

    It is the quickest along `error` that can still stop at its end, bent `away` from what is
    near.
    """

    def size(error: np.ndarray, row: int) -> np.ndarray:
        largest: np.ndarray = (abs(error) / limits[row]).max(1, keepdims=True)
        return largest

    error = error * (1 - 1 / size(error, 2).clip(min=1))
    ticks, brakings = size(error, 0), size(error, 1).clip(min=1)
    # A step of u brakings, and then one fewer each tick, covers u (u + 1) / 2 of them.
    share = (np.sqrt(2 * brakings + 0.25) - 0.5) / brakings
    straight = error / limits[0] * np.minimum(share, 1 / ticks.clip(min=1))
    unfaded = (ticks / prior.fade).clip(max=1)
    return within_one(straight + unfaded * prior.shyness * away), unfaded


def within_one(action: np.ndarray) -> np.ndarray:
    """The whole action shrinks, since clipping single joints would turn it off its line."""
    shrunk: np.ndarray = action / abs(action).max(1, keepdims=True).clip(min=1)
    return shrunk


class PriorPolicy:
    """A policy with no learned correction."""

    def __init__(self, spec: RobotSpec) -> None:
        assert spec.features.prior is not None
        self.spec, self._limits, self._space = spec, prior_limits(spec), spec.space
        self._prior = spec.features.prior

    def __call__(self, observation: np.ndarray, waypoint: np.ndarray) -> np.ndarray:
        prior, size = self._prior, self.spec.goal_size
        pending, away = (observation[:, at : at + size] for at in (prior.pending, prior.away))
        error = self._space.difference(observation[:, self.spec.position_slice], waypoint)
        step, _ = head_for(error - pending, away, self._limits, prior)
        return np.asarray(step * self._limits[0], np.float32)
