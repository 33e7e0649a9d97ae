"""Compiled checks of the space that the base's body would sweep, in the odometry's frame."""

import math
from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner
from beag_robots.wheeled.scans.sight import REACH, STEP, X, Y, free_towards


class Scene(NamedTuple):
    """The body, and all that it knows of the space around it."""

    corners: np.ndarray  # [V, 2] and
    radius: float  # as in an `Outline`
    swing: float
    margin: float
    thinnest: float
    rim: np.ndarray  # [R, 2] points half a margin outside the body, which must stay in seen space
    points: np.ndarray  # [P, 2] obstacles
    views: np.ndarray  # [K, any] sectors of scans, the newest first
    stands: np.ndarray  # [K, 4] poses that it has held, and the metres then free around the body


@inner
def _outside(corners: np.ndarray, radius: float, x: float, y: float) -> float:
    """As `Outline.outside`, for one point."""
    least, inside = np.inf, False
    for n in range(len(corners)):
        x0, y0 = corners[n - 1, 0], corners[n - 1, 1]
        dx, dy = corners[n, 0] - x0, corners[n, 1] - y0
        share = min(max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
        least = min(least, (x - x0 - share * dx) ** 2 + (y - y0 - share * dy) ** 2)
        if (y0 > y) != (corners[n, 1] > y) and x < x0 + (y - y0) * dx / dy:
            inside = not inside
    return (-math.sqrt(least) if inside else math.sqrt(least)) - radius


def near_body(scene: Scene, pose: np.ndarray, within: float, margin: float) -> np.ndarray:
    """[Q, 4] for the obstacles `within` metres of the body at `pose`: x, y, the gap that must be
    kept, and the present gap.

    A body that is already inside its `margin` may go no nearer than it is."""
    near = np.empty((len(scene.points), 4))
    near = near[: _near_body(scene, pose, float(within), near)]
    gaps = near[:, 3]
    near[:, 2] = np.minimum(gaps, max(gaps.min(initial=margin), scene.margin / 2))
    return near


@compiled
def _near_body(scene: Scene, pose: np.ndarray, within: float, near: np.ndarray) -> int:
    count, cos, sin, points = 0, math.cos(pose[2]), math.sin(pose[2]), scene.points
    for n in range(len(points)):
        x, y = points[n, 0] - pose[0], points[n, 1] - pose[1]
        if x * x + y * y < (within + scene.swing + scene.radius) ** 2:
            gap = _outside(scene.corners, scene.radius, cos * x + sin * y, cos * y - sin * x)
            near[count, 0], near[count, 1], near[count, 3] = points[n, 0], points[n, 1], gap
            count += 1
    return count


@inner
def _spare(scene: Scene, near: np.ndarray, x: float, y: float, yaw: float) -> float:
    """Metres that the body has to spare at a pose."""
    spare, cos, sin = 1.0, math.cos(yaw), math.sin(yaw)
    corners, reach = scene.corners, scene.swing + scene.radius + scene.margin
    for n in range(len(near)):
        dx, dy = near[n, 0] - x, near[n, 1] - y
        if dx * dx + dy * dy < (reach + max(spare, 0.0)) ** 2:
            gap = _outside(corners, scene.radius, cos * dx + sin * dy, cos * dy - sin * dx)
            spare = min(spare, gap - near[n, 2])
    return spare


@inner
def _in_seen_space(scene: Scene, x: float, y: float, yaw: float) -> bool:
    """Whether each point of the rim lies where the body has stood, or close beams have passed."""
    cos, sin, rim, stands = math.cos(yaw), math.sin(yaw), scene.rim, scene.stands
    for n in range(len(rim)):
        px, py = x + cos * rim[n, 0] - sin * rim[n, 1], y + sin * rim[n, 0] + cos * rim[n, 1]
        for k in range(len(stands)):
            free = scene.views[k]
            away = math.sqrt((px - free[X]) ** 2 + (py - free[Y]) ** 2)
            sharp = away < free[REACH] and away * free[STEP] <= scene.thinnest
            if sharp and away < abs(free_towards(free, px, py)):
                break
            dx, dy = px - stands[k, 0], py - stands[k, 1]
            c, s = math.cos(stands[k, 2]), math.sin(stands[k, 2])
            gap = _outside(scene.corners, scene.radius, c * dx + s * dy, c * dy - s * dx)
            if gap <= stands[k, 3] + 1e-6:
                break
        else:
            return False
    return True


@compiled
def clear_seconds(scene: Scene, near: np.ndarray, pose: np.ndarray, legs: np.ndarray) -> float:
    """For how long the body stays clear and in seen space, from `pose` along `legs` [L, 3] of
    speed, turn rate and seconds. Infinite if it does to the end."""
    x, y, yaw = pose[0], pose[1], pose[2]
    stride = min(max((scene.swing + scene.radius) / 4, scene.margin / 2), 0.1)
    spare = unseen = seconds = seen_until = 0.0
    for leg in range(len(legs)):
        speed, turn, left = legs[leg, 0], legs[leg, 1], legs[leg, 2]
        pace = abs(speed) + abs(turn) * scene.swing  # of the body's fastest point
        while left > 0:
            step = min(left, min(max(spare, scene.margin / 8), stride) / (pace + 1e-12))
            half = turn * step / 2
            chord = speed * step * (math.sin(half) / half if half else 1.0)
            x, y = x + chord * math.cos(yaw + half), y + chord * math.sin(yaw + half)
            yaw, left = yaw + 2 * half, left - step
            spare, unseen = spare - pace * step, unseen + pace * step
            if spare < 0:
                spare = _spare(scene, near, x, y, yaw)
            touches, ends = spare < -1e-9, left <= 0 and leg == len(legs) - 1
            if touches or unseen >= stride or (ends and unseen > 0):
                if not _in_seen_space(scene, x, y, yaw):
                    return seen_until
                if touches:
                    return seconds
                unseen, seen_until = 0.0, seconds + step
            seconds += step
    return np.inf


def first_safe(
    scene: Scene,
    near: np.ndarray,
    pose: np.ndarray,
    twists: np.ndarray,
    sent: np.ndarray,
    measured: np.ndarray,
    braking: np.ndarray,
    period: float,
    lag: float,
) -> int:
    """The number of the first of `twists` [T, 2] that the base can obey for a period, and then
    brake from along the same arc by `braking` [2] a period; or -1.

    That must hold whether the wheels obey at once, are still working through the last commands
    `sent` [S, 2] up to `lag` seconds late, or creep from the `measured` twist towards each.
    """
    most_periods = math.ceil((np.abs(twists) / braking).max(initial=1))
    legs = np.empty((len(sent) + 2 * most_periods + 8, 3))
    return _first_safe(scene, near, pose, twists, sent, measured, braking, period, lag, legs)


@compiled
def _first_safe(
    scene: Scene,
    near: np.ndarray,
    pose: np.ndarray,
    twists: np.ndarray,
    sent: np.ndarray,
    measured: np.ndarray,
    braking: np.ndarray,
    period: float,
    lag: float,
    legs: np.ndarray,
) -> int:
    for number in range(len(twists)):
        speed, turn = twists[number, 0], twists[number, 1]
        periods = max(max(abs(speed) / braking[0], abs(turn) / braking[1]), 1e-9)
        # The delays tried are so close that the ways they lead to overlap.
        drive = bend = 0.0
        for n in range(len(sent)):
            drive, bend = max(drive, abs(sent[n, 0])), max(bend, abs(sent[n, 1]))
        fan = lag * (drive + bend * (abs(speed) * period * (periods + 1) / 2 + scene.swing))
        delays = min(math.ceil(fan / (2 * scene.margin)), 12)
        for wheels in range(delays + 2):
            count, creeping = 0, wheels > delays
            late = 0.0 if creeping else lag * wheels / max(delays, 1)
            for back in range(min(math.ceil(late / period - 1e-9), len(sent)), 0, -1):
                legs[count, 0], legs[count, 1] = sent[-back, 0], sent[-back, 1]
                legs[count, 2] = min(late - (back - 1) * period, period)
                count += 1
            now_speed, now_turn = measured[0], measured[1]
            for half in range(2 * math.ceil(periods) + 8 * creeping):
                share = max(1 - half // 2 / periods, 0.0)
                seconds = period / 2 if share else lag
                closed = 1 - math.exp(-seconds / lag) if creeping else 1.0
                behind = closed * lag / seconds * creeping
                legs[count, 0] = share * speed + (now_speed - share * speed) * behind
                legs[count, 1] = share * turn + (now_turn - share * turn) * behind
                legs[count, 2] = seconds
                now_speed += closed * (share * speed - now_speed)
                now_turn += closed * (share * turn - now_turn)
                count += 1
            if clear_seconds(scene, near, pose, legs[:count]) < np.inf:
                break
        else:
            return number
    return -1
