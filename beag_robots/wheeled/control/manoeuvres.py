"""Slow moves in a small space, made of turns on the spot and straight runs: docking at a pose,
and getting out of a place too tight to turn in. Poses are in the odometry's frame."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from beag_robots.wheeled.control.sweep import Scene, clear_seconds, near_body
from beag_robots.wheeled.poses import Numbers, Pose, compose, inverse
from beag_robots.wheeled.settings import BaseSettings

PLANNED_MARGIN, KEPT_MARGIN = 0.9, 0.7
"""Shares of the margin. A body that stands at its margin cannot turn without using some."""

_SLOWEST, _SLOWEST_TURN = 0.04, 0.3  # cheap motors ignore less
_FASTEST = 0.5
_SHORT_RUN = 0.35  # metres that it reverses rather than turn round twice
_STAGES = np.linspace(0.25, 6, 24).reshape(2, -1)  # clearances from a goal at which it may line up
_LONGEST_ESCAPE = 2.0
_ESCAPE_TURNS = [0, *(side * turn for turn in (0.05, 0.1, 0.2, 0.35, 0.6) for side in (1, -1))]
_ESCAPE_RUNS = np.geomspace(0.05, _LONGEST_ESCAPE, 18)


class Leg(NamedTuple):
    """Turn on the spot to `yaw`, which is not wrapped; or run along it to x and y."""

    x: float
    y: float
    yaw: float
    runs: bool


class ClearSpace:
    """What a base at `here` may do, as far as it knows the space to be clear."""

    def __init__(self, scene: Scene, here: np.ndarray, settings: BaseSettings) -> None:
        self._scene, self._settings = scene, settings
        self._here: Pose = (here[0], here[1], here[2])
        within = max(_LONGEST_ESCAPE, _STAGES.max() * settings.clearance) + settings.margin
        self._near = near_body(scene, here, within, PLANNED_MARGIN * settings.margin)

    def docking(self, goal: Pose, any_heading: bool, tolerance: float) -> list[Leg] | None:
        """To a place on the goal's axis where the body can turn, and from there straight in."""
        ahead, aside, _ = compose(inverse(goal), self._here)
        offsets = [0.0]
        if not any_heading and self._settings.swing:
            near, far = _STAGES * self._settings.clearance
            offsets += [*[ahead] * (abs(aside) < tolerance / 2), *-near, *near, *-far, *far]
        for offset in offsets:
            stage = compose(goal, (offset, 0, 0))
            if self._run(stage, -offset) < abs(offset):
                continue
            if (legs := self._approach(stage, any_heading, tolerance / 2)) is not None:
                return [*legs, Leg(*goal[:2], legs[-1].yaw, True)] if offset else legs
        return None

    def escape(self, turn: float) -> list[Leg] | None:
        """To the nearest place where it can turn round in the direction of `turn`. Failing that,
        as far back as it knows the way, or to where it can turn the most. A round body can
        always turn, so it only edges forwards past what it grazes."""
        options: list[tuple[tuple[int, float], list[Leg]]] = []
        for first, way in product(_ESCAPE_TURNS, (1, -1) if self._settings.swing else (1,)):
            if self._turn(self._here, first) < abs(first):
                continue
            start = compose(self._here, (0, 0, first))
            room = self._run(start, way * _LONGEST_ESCAPE)
            for metres in [*_ESCAPE_RUNS[room > _ESCAPE_RUNS], room] if room > 0.02 else []:
                end = compose(start, (way * metres, 0, 0))
                legs = [Leg(*start, False), Leg(*end, True)]
                turned = self._turn(end, math.copysign(math.pi, turn))
                if turned >= math.pi:
                    further = compose(
                        start, (way * min(metres + self._settings.margin, room), 0, 0)
                    )
                    effort = metres * (1 if way > 0 else 1.5) + 0.2 * abs(first)
                    options.append(((0, effort), [legs[0], Leg(*further, True)]))
                    break
                backs_out = way < 0 and metres > _SHORT_RUN
                options.append(((1, -metres) if backs_out else (2, -turned), legs))
        return min(options)[1] if options else None

    def _approach(self, end: Pose, any_heading: bool, near: float) -> list[Leg] | None:
        x, y, yaw = self._here
        metres, bearing = math.dist((x, y), end[:2]), math.atan2(end[1] - y, end[0] - x)
        if metres <= near:
            return [Leg(x, y, yaw, False)] if any_heading else self._facing(self._here, end[2])
        behind = math.cos(bearing - yaw) < 0 and metres < _SHORT_RUN
        for way in (-1, 1) if behind else (1, -1):
            if (first := self._facing(self._here, bearing + math.pi * (way < 0))) is None:
                continue
            there = (end[0], end[1], first[0].yaw)
            last = [] if any_heading else self._facing(there, end[2])
            if last is not None and self._run(first[0][:3], way * metres) >= metres:
                return [*first, Leg(*there, True), *last]
        return None

    def _facing(self, pose: Pose, yaw: float) -> list[Leg] | None:
        short = math.remainder(yaw - pose[2], math.tau)
        for turn in (short, short - math.copysign(math.tau, short)):
            if self._turn(pose, turn) >= abs(turn):
                return [Leg(pose[0], pose[1], pose[2] + turn, False)]
        return None

    def _turn(self, pose: Numbers, radians: float) -> float:
        """How much of it is clear, unsigned. Likewise `_run`."""
        return self._clear(pose, 0.0, math.copysign(1, radians), abs(radians))

    def _run(self, pose: Numbers, metres: float) -> float:
        if metres < 0 and not self._settings.max_reverse_speed:
            return 0.0
        return self._clear(pose, math.copysign(1, metres), 0.0, abs(metres))

    def _clear(self, pose: Numbers, speed: float, turn: float, amount: float) -> float:
        leg = np.array([[speed, turn, amount]])
        return min(clear_seconds(self._scene, self._near, np.array(pose, float), leg), amount)


def steer(
    leg: Leg, here: Numbers, twist: Numbers, within: tuple[float, float], settings: BaseSettings
) -> tuple[float, float] | None:
    """The twist that follows `leg`, or None once the base will coast to `within` metres or
    radians of its end."""
    ahead, aside, heading = compose(inverse(leg[:3]), here)
    coasting, easing = settings.lag / 2, 1.2 * settings.reaction

    def ends(left: float, moving: float, near: float) -> bool:
        """One that is overshooting a little stops too, or it would swing to and fro."""
        return abs(left) <= near * (2 if left * moving < 0 else 1)

    def rate(left: float, slowest: float, fastest: float, braking: float) -> float:
        eased = min(abs(left) / easing, math.sqrt(braking * abs(left)))
        return math.copysign(min(max(eased, slowest), fastest), left)

    if not leg.runs:
        if ends(left := -heading - twist[1] * coasting, twist[1], within[1]):
            return None
        slowest = min(_SLOWEST_TURN, 2 * within[1] / settings.period)
        return 0.0, rate(left, slowest, settings.max_turn_rate, settings.max_turn_acceleration)
    if ends(left := -ahead - twist[0] * coasting, twist[0], within[0]):
        return None
    fastest = min(settings.max_speed, _FASTEST if left > 0 else settings.max_reverse_speed)
    slowest = min(_SLOWEST, 2 * within[0] / settings.period)
    speed = rate(left, slowest, fastest, settings.max_acceleration)
    aim = -math.atan2(aside, math.copysign(max(3 * abs(speed) * easing, 0.25), left))
    turn = (math.remainder(aim, math.pi) - heading) / easing
    return speed, min(max(turn, -settings.max_turn_rate), settings.max_turn_rate)
