"""From the policy's action to a twist that is safe to send, in simulation and on hardware."""

import math

import numpy as np

from beag_sim.robots.diff_drive.sensing import Numbers, Scan
from beag_sim.robots.diff_drive.settings import BaseSettings

_SPEEDS_TRIED = np.linspace(1, 0, 6)[:-1]  # from the speed asked for towards full braking


def shape(
    action: Numbers, previous: Numbers, settings: BaseSettings, speed_scale: float = 1.0
) -> np.ndarray:
    """The twist nearest to `action` within the limits, one period after the command `previous`.

    `speed_scale`, from 0 to 1, slows driving and turning alike, so paths keep their shape. An
    action that is not finite means stop.
    """
    speed, turn = action if math.isfinite(sum(action)) else (0.0, 0.0)
    speed = speed_scale * _within(speed, 0, settings.max_speed)
    turn = speed_scale * _within(turn, -settings.max_turn_rate, settings.max_turn_rate)
    faster = settings.max_acceleration * settings.period
    sharper = settings.max_turn_acceleration * settings.period
    return np.array(
        [
            _within(speed, previous[0] - faster, previous[0] + faster),
            _within(turn, previous[1] - sharper, previous[1] + sharper),
        ]
    )


def shield(twist: np.ndarray, previous: Numbers, scan: Scan, settings: BaseSettings) -> np.ndarray:
    """The shaped `twist`, slowed until the base could still stop short of all that `scan` shows.

    If no speed will do, the base brakes along the arc of `previous`, which was found clear when
    that was sent. At rest it may always turn, being round.
    """
    speed, turn = twist
    if speed == 0:
        return twist
    slowest = max(previous[0] - settings.max_acceleration * settings.period, 0.0)
    if not scan.blind:
        reach = settings.clearance + settings.stopping_distance(speed)
        near = scan.points[np.square(scan.points).sum(axis=1) < reach**2]
        if not len(near):
            return twist
        for tried in slowest + (speed - slowest) * _SPEEDS_TRIED:
            if _can_stop(tried, turn, near, settings):
                return np.array([tried, turn])
    braking = (slowest, previous[1] * slowest / previous[0]) if slowest else (0.0, turn)
    return shape(braking, previous, settings)


def _can_stop(speed: float, turn: float, points: np.ndarray, settings: BaseSettings) -> bool:
    """Whether the arc to a standstill keeps its distance from all `points` [P, 2]. From a point
    that is already too near, the base may only move away."""
    distance = settings.stopping_distance(speed)
    samples = max(6, math.ceil(4 * distance / settings.margin))
    along = np.arange(1, samples + 1) * (distance / samples)
    half_turn = along * (turn / speed / 2)
    chord = along * np.sinc(half_turn / math.pi)
    centres = chord * np.exp(1j * half_turn)
    places = points @ (1, 1j)
    gaps = np.abs(places - centres[:, None])
    return bool((gaps >= np.minimum(np.abs(places), settings.clearance)).all())


def _within(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
