"""When a manoeuvre takes over from the policy, and when it hands back."""

import math

import numpy as np

from beag_core.storage import State
from beag_robots.wheeled.control.manoeuvres import ClearSpace, Leg, steer
from beag_robots.wheeled.control.sweep import Scene
from beag_robots.wheeled.poses import Numbers, Pose
from beag_robots.wheeled.settings import BaseSettings
from beag_robots.wheeled.target import GOAL_RADIUS, BaseTarget

_AT_REST = np.array([0.02, 0.06])  # m/s and rad/s
_STUCK_METRES = 0.02
_WEDGED_SECONDS, _FAILED_SECONDS = 0.4, 1.5  # more than its reaction, without moving that far
_ESCAPES = 3  # from one place, after which the planner must see that this way fails
_ESCAPE_WITHIN = (0.015, 0.025)  # metres and radians


def at_rest(twist: Numbers) -> bool:
    return bool((np.abs(twist) < _AT_REST).all())


class Takeover:
    """Serves one goal."""

    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings
        self.legs: list[Leg] = []
        self._docking = self._settling = False
        self._stood_at, self._stood_for = np.zeros(3), 0.0
        self._escaped_at, self._escapes = np.zeros(2), 0

    @property
    def docks(self) -> bool:
        return self._docking and bool(self.legs)

    def dock(
        self, scene: Scene, here: np.ndarray, twist: Numbers, goal: Pose, target: BaseTarget
    ) -> None:
        """Begin docking, if the goal is near and the way to it is known to be clear."""
        settings, away = self._settings, math.dist(here[:2], goal[:2])
        if away > 3 * settings.clearance + GOAL_RADIUS:
            return
        if away > 1.5 * GOAL_RADIUS + settings.stopping_distance(abs(twist[0])):
            # A body that cannot turn at the goal must line up before it gets there.
            room = np.hypot(*(scene.points - goal[:2]).T).min(initial=np.inf)
            if not settings.swing or room > settings.clearance:
                return
        any_heading = target.yaw is None
        if legs := ClearSpace(scene, here, settings).docking(
            goal, any_heading, target.aimed_within
        ):
            self._begin(legs, docking=True)

    def follow(self, here: np.ndarray, twist: Numbers, target: BaseTarget | None) -> Numbers:
        """The twist for the present leg. The base comes to rest between two."""
        within = _ESCAPE_WITHIN
        if self._docking and target:
            within = (min(target.tolerance / 4, 0.02), min(target.angle_tolerance / 2, 0.025))
        while self.legs and (not self._settling or at_rest(twist)):
            if self._settling:
                self.legs, self._settling = self.legs[1:], False
            elif wanted := steer(self.legs[0], here, twist, within, self._settings):
                return wanted
            elif self.legs[1:] and self.legs[1].runs and abs(twist[1]) < 0.3:
                self.legs = self.legs[1:]  # a run corrects what is left of its heading
            else:
                self._settling = True
        return (0.0, 0.0)

    def note(self, scene: Scene, here: np.ndarray, wanted: Numbers, hindered: bool) -> None:
        """After each command: was the twist `wanted` `hindered` by the shield?"""
        settings, moved = self._settings, here - self._stood_at
        travel = math.hypot(*moved[:2]) + abs(math.remainder(moved[2], math.tau)) * settings.extent
        if travel > _STUCK_METRES or not (hindered or self.legs):
            self._stood_at, self._stood_for = here, 0.0
            return
        self._stood_for += settings.period
        waited = self._stood_for - settings.reaction
        if self.legs:
            if waited > _FAILED_SECONDS:
                self._begin([])
            return
        if math.dist(here[:2], self._escaped_at) > settings.clearance:
            self._escaped_at, self._escapes = here[:2], 0
        patience = _WEDGED_SECONDS if self._escapes < _ESCAPES else 2 * settings.patience
        if waited > patience:
            self._escapes += 1
            self._begin(ClearSpace(scene, here, settings).escape(wanted[1]) or [])

    def state(self) -> State:
        return {
            "legs": [[*map(float, leg[:3]), leg.runs] for leg in self.legs],
            "flags": [self._docking, self._settling],
            "stood": [self._stood_at, self._stood_for],
            "escaped": [self._escaped_at, self._escapes],
        }

    def restore(self, state: State) -> None:
        self.legs = [Leg(*leg) for leg in state["legs"]]
        self._docking, self._settling = state["flags"]
        self._stood_at, self._stood_for = state["stood"]
        self._escaped_at, self._escapes = state["escaped"]

    def _begin(self, legs: list[Leg], docking: bool = False) -> None:
        self.legs, self._docking, self._settling, self._stood_for = legs, docking, False, 0.0
