"""From the policy's action to a twist that is safe to send, in simulation and on hardware."""

import math

import numpy as np

from beag_robots.wheeled.sensing import Numbers, Scan
from beag_robots.wheeled.settings import BaseSettings

_SPEEDS_TRIED = np.linspace(1, 0, 6)[:-1]  # from the speed asked for towards full braking
_SWERVES = np.array([0, 0.25, -0.25, 0.5, -0.5, 1, -1])  # shares of the sharpest change of turn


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

    If no speed will do, the base brakes and steers for the most room. At rest it may always
    turn, being round.
    """
    speed, turn = twist.tolist()
    slowest = max(previous[0] - settings.max_acceleration * settings.period, 0.0)
    if speed == 0:
        return twist
    if scan.blind:
        return shape((0.0, 0.0), previous, settings)
    points = scan.points @ (1, 1j)
    reach = settings.clearance + settings.stopping_distance(max(speed, previous[0]))
    if not len(near := points[np.abs(points) < reach]):
        return twist
    for tried in slowest + (speed - slowest) * _SPEEDS_TRIED:
        if _room_to_stop((tried, turn), previous, near, settings) >= 0:
            return np.array([tried, turn])
    if slowest == 0:
        return np.array([0.0, turn])
    same_arc = previous[1] * slowest / previous[0]
    turns = same_arc + _SWERVES * settings.max_turn_acceleration * settings.period
    options = [shape((slowest, swerve), previous, settings) for swerve in turns]
    return max(options, key=lambda option: _room_to_stop(option, previous, near, settings))


def _room_to_stop(
    twist: Numbers, previous: Numbers, points: np.ndarray, settings: BaseSettings
) -> float:
    """Metres by which the arc to a standstill clears `points` [P], given as x + iy, whether the
    wheels obey at once or late. From a point that is already too near, it must move away."""
    speed, turn = twist
    distance = settings.stopping_distance(speed)
    samples = max(6, math.ceil(2 * distance / settings.margin))
    seconds = np.arange(1, samples + 1) * (distance / speed / samples)
    prompt = _arc(speed, turn, seconds)
    late = settings.latency
    rest = prompt[seconds <= seconds[-1] - late + 1e-9] * np.exp(1j * previous[1] * late)
    centres = np.concatenate([prompt, _arc(previous[0], previous[1], late) + rest])
    gaps = np.abs(points - centres[:, None])
    return float((gaps - np.minimum(np.abs(points), settings.clearance)).min())


def _arc(speed: float, turn: float, seconds: np.ndarray | float) -> np.ndarray:
    """Where a steady twist leads, as x + iy."""
    half_turn = turn * seconds / 2
    places: np.ndarray = speed * seconds * np.sinc(half_turn / math.pi) * np.exp(1j * half_turn)
    return places


def _within(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
