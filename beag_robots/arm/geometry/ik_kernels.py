"""The compiled part of inverse kinematics: the tool's pose, its Jacobian, and one descent.

A chain is two arrays. `frames` [m + 1, 3, 4] leads from each joint's frame to the next, and from
the last to the tool; every joint moves about or along its frame's z. `drives` [m, 4] holds, for
each, the commanded joint that leads it, a multiplier, an offset, and 1 if it slides.

Loops are spelt out, since array expressions take numba several times longer to compile.
"""

import math

import numpy as np

from beag_core.compiling import compiled, inner

POSITION, AXIS, POSE = 0, 1, 2
"""How much of a wanted [3, 4] pose counts: its last column, its last two, or all."""

_ITERATIONS, _PATIENCE = 100, 6
_EXACT = 2e-6  # metres
_LONGEST_STEP = 0.8  # radians


@inner
def _place_tool(
    frames: np.ndarray, drives: np.ndarray, q: np.ndarray, pose: np.ndarray, twists: np.ndarray
) -> None:
    """Fill `pose` [3, 4], and `twists` [6, n] with each joint's effect on the tool's position and
    then on its orientation."""
    for row in range(3):
        for column in range(4):
            pose[row, column] = frames[0, row, column]
    twists.fill(0.0)
    for joint in range(len(drives)):
        leader, ratio = int(drives[joint, 0]), drives[joint, 1]
        value, slides = ratio * q[leader] + drives[joint, 2], drives[joint, 3]
        cos, sin = math.cos(value * (1 - slides)), math.sin(value * (1 - slides))
        for row in range(3):
            one, two = (row + 1) % 3, (row + 2) % 3
            moment = pose[one, 3] * pose[two, 2] - pose[two, 3] * pose[one, 2]
            twists[row, leader] += ratio * (pose[row, 2] if slides else moment)
            twists[row + 3, leader] += ratio * (1 - slides) * pose[row, 2]
        onward = frames[joint + 1]
        for row in range(3):
            x, y = cos * pose[row, 0] + sin * pose[row, 1], cos * pose[row, 1] - sin * pose[row, 0]
            z, origin = pose[row, 2], pose[row, 3] + slides * value * pose[row, 2]
            for column in range(4):
                pose[row, column] = (
                    x * onward[0, column] + y * onward[1, column] + z * onward[2, column]
                )
            pose[row, 3] += origin
    for joint in range(len(q)):  # so far, the velocity of a point at the origin
        for row in range(3):
            one, two = (row + 1) % 3, (row + 2) % 3
            twists[row, joint] += (
                twists[one + 3, joint] * pose[two, 3] - twists[two + 3, joint] * pose[one, 3]
            )


@compiled
def place_tools(
    frames: np.ndarray,
    drives: np.ndarray,
    postures: np.ndarray,
    poses: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Fill `poses` [P, 3, 4], and `rows` [6, n] with the Jacobian at the last of `postures`."""
    for index in range(len(postures)):
        _place_tool(frames, drives, postures[index], poses[index], rows)


@compiled
def compare(
    pose: np.ndarray,
    wanted: np.ndarray,
    kind: int,
    radius: float,
    rows: np.ndarray,
    gap: np.ndarray,
) -> float:
    """Fill `gap` [6] with the move that is left, and keep of `rows` [6, n] what bears on it.

    Angles count as arcs of `radius`, so that all is in metres. Returns the angle.
    """
    cosine = -0.5 if kind == POSE else 0.0
    for row in range(3):
        gap[row], gap[row + 3] = wanted[row, 3] - pose[row, 3], 0.0
    share = 0.5 if kind == POSE else 1.0
    for column in range(0 if kind == POSE else 3 - kind, 3):
        for row in range(3):
            one, two = (row + 1) % 3, (row + 2) % 3
            cosine += share * pose[row, column] * wanted[row, column]
            gap[row + 3] += share * (
                pose[one, column] * wanted[two, column] - pose[two, column] * wanted[one, column]
            )
    sine = math.sqrt(gap[3] * gap[3] + gap[4] * gap[4] + gap[5] * gap[5])
    angle = math.atan2(sine, cosine)
    for row in range(3):  # half a turn has no axis of its own, and any will get it going
        gap[row + 3] = radius * angle * (gap[row + 3] / sine if sine > 1e-9 else pose[row, 0])
    for joint in range(rows.shape[1]):
        spin = 0.0
        for row in range(3):
            spin += (kind == AXIS) * rows[row + 3, joint] * pose[row, 2]
        for row in range(3):
            turn = rows[row + 3, joint] - spin * pose[row, 2]
            rows[row + 3, joint] = (kind != POSITION) * radius * turn
    return angle


@inner
def _damped_step(rows: np.ndarray, gap: np.ndarray, damping: float, system: np.ndarray) -> None:
    """Solve `(rows @ rows.T + damping) y = gap` into the last column of `system` [6, 7]."""
    for row in range(6):
        for column in range(6):
            total = damping * (row == column)
            for joint in range(rows.shape[1]):
                total += rows[row, joint] * rows[column, joint]
            system[row, column] = total
        system[row, 6] = gap[row]
    for pivot in range(6):
        for row in range(6):
            factor = (row != pivot) * system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, 7):
                system[row, column] -= factor * system[pivot, column]
    for row in range(6):
        system[row, 6] /= system[row, row]


@compiled
def descend(
    frames: np.ndarray,
    drives: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
    kind: int,
    radius: float,
    postures: np.ndarray,
    misses: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> None:
    """Levenberg-Marquardt from each of `postures` [S, n], in place, within `bounds` [3, n]: low,
    high and unit. `misses` [S, 2] gets the metres and radians left."""
    count = postures.shape[1]
    pose, rows, system, gap, step = scratch
    for index in range(len(postures)):
        q, best, waited = postures[index], math.inf, 0
        for iteration in range(_ITERATIONS + 1):
            _place_tool(frames, drives, q, pose, rows)
            angle = compare(pose, wanted, kind, radius, rows, gap)
            metres = math.sqrt(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2])
            misses[index, 0], misses[index, 1] = metres, angle
            size = math.hypot(metres, radius * angle)
            waited = 0 if size < 0.9 * best else waited + 1
            best = best if waited else size
            if size < _EXACT or waited > _PATIENCE or iteration == _ITERATIONS:
                break
            for joint in range(count):
                for row in range(6):
                    rows[row, joint] *= bounds[2, joint]
            longest, stopped = 1.0, True
            while stopped:  # a joint that is pressed against its limit leaves the rest to others
                _damped_step(rows, gap, 0.05 * size * size + 1e-8, system)
                longest, stopped = 1.0, False
                for joint in range(count):
                    step[joint] = 0.0
                    for row in range(6):
                        step[joint] += rows[row, joint] * system[row, 6]
                    longest = max(longest, abs(step[joint]) / _LONGEST_STEP)
                    moves = abs(step[joint]) > 0  # NaN must end the loop too
                    if moves and q[joint] == bounds[int(step[joint] > 0), joint]:
                        stopped = True
                        for row in range(6):
                            rows[row, joint] = 0.0
            for joint in range(count):
                moved = q[joint] + step[joint] * bounds[2, joint] / longest
                q[joint] = min(max(moved, bounds[0, joint]), bounds[1, joint])
