"""Features for a robot that declares `Steering`: the networks see only corrections to it."""

import numpy as np

from beag_core.spec import RobotSpec
from beag_policy.correction import CorrectingFeatures
from beag_policy.features import View
from beag_policy.steering import steer

_CRAMPED_SHARE = 0.25  # of the actor's authority that is left where there is no room


class SteeringFeatures(CorrectingFeatures):
    """`body` has the turn rate and the least room before its heading."""

    def __init__(self, spec: RobotSpec, critic_sees_position: bool) -> None:
        super().__init__(spec, critic_sees_position)
        assert spec.features.steering is not None
        self._robot, self._law = spec, spec.features.steering
        self._least_share = _CRAMPED_SHARE * self._law.authority

    def body(self, observation: np.ndarray) -> np.ndarray:
        law, body = self._law, super().body(observation)
        turning = observation[:, law.turn_rate : law.turn_rate + 1]
        room = observation[:, slice(*law.room)].min(1, keepdims=True).clip(0, 1)
        return np.concatenate([body[:, :-2], turning, room, body[:, -2:]], 1)

    def aim(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View]:
        turning, room, heading = body[:, -4:-3], body[:, -3:-2], body[:, -2:]
        offset = self.difference(body[:, self.position], goal)
        speed, turn, away = steer(offset, heading, turning, self._robot)
        share = away * self._law.authority * (_CRAMPED_SHARE + (1 - _CRAMPED_SHARE) * room)
        return super().aim(body, goal)[0], np.concatenate([speed, turn, share], 1)

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        return super().from_view(action, view).clip(-1, 1)
