"""From the policy's action to a twist that is safe to send, in simulation and on hardware."""

import math

import numpy as np

from beag_robots.wheeled.control.surroundings import Surroundings
from beag_robots.wheeled.control.sweep import Scene, first_safe, near_body
from beag_robots.wheeled.poses import Numbers
from beag_robots.wheeled.scans.sensing import Scan
from beag_robots.wheeled.settings import BaseSettings

CRAWL = 0.06
"""m/s, below which nothing that stands still slows the base."""

_SPEEDS = np.array([1, 0.75, 0.5, 0.3, 0.15, 0])  # from the speed asked for towards full braking
_TURNS = np.array([1, 1, 1, 1, 1, 1, 1, 0.5, 0.2])  # shares of the turn asked for
_SWERVES = np.array([0, 0.04, -0.04, 0.12, -0.12, 0.3, -0.3, 0, 0])  # and of the fastest turn


def shape(
    action: Numbers, previous: Numbers, settings: BaseSettings, speed_scale: float = 1.0
) -> np.ndarray:
    """The twist nearest to `action` within the limits, one period after the command `previous`.

    `speed_scale`, from 0 to 1, slows driving and turning alike, so paths keep their shape. An
    action that is not finite means stop, and none reverses.
    """
    return accelerated(speed_scale * allowed(action, settings), previous, settings)


def allowed(action: Numbers, settings: BaseSettings) -> np.ndarray:
    """Within the top speeds."""
    speed, turn = action if math.isfinite(sum(action)) else (0.0, 0.0)
    most = settings.max_turn_rate
    return np.array([_within(speed, 0, settings.max_speed), _within(turn, -most, most)])


def accelerated(twist: Numbers, previous: Numbers, settings: BaseSettings) -> np.ndarray:
    """As near to `twist` as the base gets in one period."""
    faster, sharper = _changes(settings)
    return np.array(
        [
            _within(twist[0], previous[0] - faster, previous[0] + faster),
            _within(twist[1], previous[1] - sharper, previous[1] + sharper),
        ]
    )


def braked(previous: np.ndarray, settings: BaseSettings) -> np.ndarray:
    """Full braking along the arc of the command `previous`, which the shield found clear."""
    periods = (np.abs(previous) / _changes(settings)).max()
    return previous * (1 - 1 / periods) if periods > 1 + 1e-9 else np.zeros(2)


def shield(twist: np.ndarray, previous: Numbers, scan: Scan, settings: BaseSettings) -> np.ndarray:
    """The shaped `twist`, changed until the base could still stop short of all that `scan` shows,
    within the space that it shows free. A `Helm` also draws on earlier scans and commands."""
    surroundings, here = Surroundings(settings), np.zeros(3)
    surroundings.see(scan, here, 0.0)
    sent = np.tile(np.asarray(previous, float), (commands_in_flight(settings), 1))
    if scan.blind:
        return braked(sent[-1], settings)
    return shielded(twist, surroundings.scene(here), here, sent, sent[-1], settings)


def commands_in_flight(settings: BaseSettings) -> int:
    return math.ceil(settings.lag / settings.period - 1e-9)


def shielded(
    twist: np.ndarray,
    scene: Scene,
    pose: np.ndarray,
    sent: np.ndarray,
    measured: np.ndarray,
    settings: BaseSettings,
    margin: float | None = None,
) -> np.ndarray:
    """The safe twist nearest to `twist`, after the commands `sent` [S, 2]. With none, it brakes.

    Near things it also slows, so that it never covers more than its gap before it can react.
    """
    previous, changes = sent[-1], _changes(settings)
    fastest = max(abs(twist[0]), abs(measured[0]), *np.abs(sent[:, 0]).tolist())
    # A fast turn takes long to brake, and the speed falls no sooner along its arc.
    braking = max(fastest / changes[0], settings.max_turn_rate / changes[1]) * settings.period
    within = fastest * (settings.reaction + settings.period + braking / 2) + settings.margin
    near = near_body(scene, pose, within, margin or settings.margin)
    limit = max(near[:, 3].min(initial=np.inf) / settings.reaction, CRAWL)
    wanted = accelerated((_within(twist[0], -limit, limit), twist[1]), previous, settings)
    timing = (sent, measured, changes, settings.period, settings.lag)
    if first_safe(scene, near, pose, wanted[None], *timing) == 0:
        return wanted
    others = _alternatives(wanted, previous, settings)
    number = first_safe(scene, near, pose, others, *timing)
    return others[number] if number >= 0 else braked(previous, settings)


def _alternatives(wanted: np.ndarray, previous: np.ndarray, settings: BaseSettings) -> np.ndarray:
    """[T, 2] slower and swerving twists, the most like `wanted` first."""
    slowest = accelerated((0, 0), previous, settings)[0]
    sharper, most = _changes(settings)[1], settings.max_turn_rate
    speeds = slowest + (wanted[0] - slowest) * _SPEEDS
    turns = wanted[1] * _TURNS + most * _SWERVES * (wanted[0] != 0)
    turns = turns.clip(max(previous[1] - sharper, -most), min(previous[1] + sharper, most))
    speeds, turns = np.unique(speeds)[:, None], np.unique(turns)
    loss = np.abs(speeds - wanted[0]) / max(abs(wanted[0]), CRAWL)
    loss = loss + 2 * np.abs(turns - wanted[1]) / most
    rows, columns = np.unravel_index(loss.argsort(axis=None, kind="stable")[1:], loss.shape)
    return np.column_stack([speeds[rows, 0], turns[columns]])


def _changes(settings: BaseSettings) -> np.ndarray:
    """The most that speed and turn rate change in a period."""
    return np.array([settings.max_acceleration, settings.max_turn_acceleration]) * settings.period


def _within(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
