"""Compiled proofs that a straight line of postures keeps its clearance.

No pair of shapes closes faster than its lever, so one distance at the middle of a stretch proves
the whole stretch if there is room enough. The stretch is halved only for the pairs that lack it.
"""

from typing import NamedTuple

import numpy as np

from beag_core.compiling import compiled, inner
from beag_robots.arm.geometry.convex import (
    EXACT,
    Shapes,
    cross,
    distance,
    dot,
    from_box,
    moved,
    part,
    plus,
    row,
    turned,
)

DEPTH = 24
"""The most halvings, after which a stretch is shorter than any shape is exact."""

_BETWEEN = 0.5  # of the margin, proved between the postures that keep all of it
GLANCE, PROOF, GRADE = range(3)
"""How closely a line is looked at: at a few postures, all along, or for its room as well."""

_PROBES = (1.0, 0.5, 0.25, 0.75)  # most blocked lines show it at one of these
_LONG = 1.0  # radians, from which a line is glanced at before it is proved
_NUDGE = 3e-3  # radians
_SAMPLE = 0.12  # radians, at most, between the postures at which tightness is measured
_POSTURE, _BALL, _ITERATION = 0.5, 0.012, 0.15  # their work, in checks


class Arm(NamedTuple):
    """m joints move, of which n are commanded; frame j + 1 moves with joint j."""

    joints: np.ndarray  # [m, 3, 3] with all at zero: the axis, a point on it, and then
    # the parent's frame, whether it slides, and its offset
    coupling: np.ndarray  # [m, n]
    pairs: np.ndarray  # [P, 2] shapes
    sizes: np.ndarray  # [P, 2 + n] the margin, the room wanted beyond it, and the levers


class Scratch(NamedTuple):
    frames: np.ndarray  # [m + 1, 4, 3]
    middles: np.ndarray  # [G + 4, 3] of the shapes' boxes, after four rows for a simplex
    needs: np.ndarray  # [P, 2] the distance that each pair must keep, and how far it can move
    watched: np.ndarray  # [DEPTH + 2, > P + 1] per halving: pairs; last, how many, and which half
    work: np.ndarray  # [1]


@compiled
def sweep(
    shapes: Shapes,
    arm: Arm,
    scratch: Scratch,
    tails: np.ndarray,
    heads: np.ndarray,
    leaving: bool,
    care: int,
    factors: np.ndarray,
) -> None:
    """Fill `factors` [E] as `Foresight.costs`. Unless `care` is GRADE, all that is open has 1."""
    for edge in range(len(tails)):
        factors[edge] = _factor(shapes, arm, scratch, tails[edge], heads[edge], leaving, care)


@compiled
def crowd(
    shapes: Shapes,
    arm: Arm,
    scratch: Scratch,
    postures: np.ndarray,
    lacking: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Fill in, over zeros, the share of its room that each of the K tightest pairs lacks [B, K],
    and how each joint changes that [B, K, n]. `postures` [B + 1, n] end with a spare row."""
    tightest, nudged = scratch.watched[0], postures[-1]
    for point in range(len(lacking)):
        posture, shares = postures[point], lacking[point]
        _pose(shapes, arm, scratch, posture, posture, 0.0)
        for pair in range(len(arm.pairs)):
            share, rank = _lack(shapes, arm, scratch, pair), len(shares) - 1
            if share > shares[rank]:
                while rank and share > shares[rank - 1]:
                    shares[rank], tightest[rank] = shares[rank - 1], tightest[rank - 1]
                    rank -= 1
                shares[rank], tightest[rank] = share, pair
        for joint in range(len(posture) if shares[0] > 0 else 0):
            for other in range(len(posture)):
                nudged[other] = posture[other] + _NUDGE * (other == joint)
            _pose(shapes, arm, scratch, nudged, nudged, 0.0)
            for rank in range(len(shares)):
                if shares[rank] > 0 and arm.sizes[tightest[rank], 2 + joint]:
                    change = _lack(shapes, arm, scratch, tightest[rank]) - shares[rank]
                    slopes[point, rank, joint] = change / _NUDGE


@inner
def _lack(shapes: Shapes, arm: Arm, scratch: Scratch, pair: int) -> float:
    margin, room = arm.sizes[pair, 0], arm.sizes[pair, 1]
    gap = _gap(shapes, arm, scratch, pair, 0.0, margin + 1.1 * room, 1e-3)
    return float(1 - (gap - margin) / room)


@inner
def _factor(
    shapes: Shapes,
    arm: Arm,
    scratch: Scratch,
    tail: np.ndarray,
    head: np.ndarray,
    leaving: bool,
    care: int,
) -> float:
    needs, watched, count = scratch.needs, scratch.watched, len(arm.pairs)
    length = 0.0
    for joint in range(len(tail)):
        length += (head[joint] - tail[joint]) ** 2
    length = np.sqrt(length)
    if not length < np.inf:
        return np.inf
    for pair in range(count):
        needs[pair, 0], watched[0, pair] = arm.sizes[pair, 0] - 2 * EXACT, pair
    watched[0, -2] = count
    if leaving:
        _pose(shapes, arm, scratch, tail, head, 0.0)
    for pair in range(count if leaving else 0):
        gap = _gap(shapes, arm, scratch, pair, 0.0, needs[pair, 0], 0.0)
        if gap <= 100 * EXACT:
            return np.inf
        if gap < needs[pair, 0]:
            needs[pair, 0] = gap - 10 * EXACT
    for along in _PROBES:
        if along < 1 and not (length > (0 if care == GLANCE else _LONG)):
            break
        _pose(shapes, arm, scratch, tail, head, along)
        if _measure(shapes, arm, scratch, 0, 0.0, False, False) == np.inf:
            return np.inf
    if length and care != GLANCE and not leaving:
        _pose(shapes, arm, scratch, tail, head, 0.0)
        if _measure(shapes, arm, scratch, 0, 0.0, False, False) == np.inf:
            return np.inf
    if care == GLANCE or not (length or care == GRADE):
        return 1.0
    for pair in range(count):
        travel = 0.0
        for joint in range(len(tail)):
            travel += arm.sizes[pair, 2 + joint] * abs(head[joint] - tail[joint])
        needs[pair, 1] = travel

    # Depth first through the halvings. The stretch is `middle` ± `half`.
    depth, middle, half, tightness = 0, 0.5, 0.5, 0.0
    graded = care == GRADE
    while True:
        _pose(shapes, arm, scratch, tail, head, middle)
        coarse = graded and 2 * half * length > _SAMPLE
        sampled = graded and not coarse and (depth == 0 or 4 * half * length > _SAMPLE)
        worst = _measure(shapes, arm, scratch, depth, half, coarse, sampled)
        if worst == np.inf or (depth == DEPTH and watched[depth + 1, -2]):
            return np.inf
        tightness += 2 * half * worst
        if watched[depth + 1, -2]:
            depth, half = depth + 1, half / 2
            middle, watched[depth, -1] = middle - half, 0
            continue
        while depth and watched[depth, -1]:
            depth, middle, half = depth - 1, middle - half, 2 * half
        if not depth:
            return 1 + tightness
        middle, watched[depth, -1] = middle + 2 * half, 1


@inner
def _measure(
    shapes: Shapes, arm: Arm, scratch: Scratch, depth: int, half: float, coarse: bool, sampled: bool
) -> float:
    """Check the pairs watched at `depth`, and list below it those that this posture does not
    prove for ± `half` of the line; if `coarse`, also those that may be tight there.

    Returns infinity if one is too near. If `sampled`, how much longer a move takes there: the
    shield keeps the speed in proportion to the least gap."""
    watched, worst, left = scratch.watched, 0.0, 0
    for slot in range(watched[depth, -2]):
        pair = watched[depth, slot]
        need, room = scratch.needs[pair, 0], arm.sizes[pair, 1]
        travel = half * scratch.needs[pair, 1] if half else 0.0
        proof = need + room + travel if coarse else _BETWEEN * need + travel
        enough = max(proof, need + room if sampled else need)
        gap = _gap(shapes, arm, scratch, pair, need, enough, 0.02 if sampled else 4.0)
        if gap < need:
            return np.inf
        if sampled:
            worst = max(worst, (need + room) / gap - 1)
        if gap < proof:
            watched[depth + 1, left] = pair
            left += 1
    watched[depth + 1, -2] = left
    return worst


@inner
def _gap(
    shapes: Shapes, arm: Arm, scratch: Scratch, pair: int, least: float, enough: float, slack: float
) -> float:
    """As `distance`, but first from a ball round the second shape to a box round the first."""
    first, second = arm.pairs[pair, 0], arm.pairs[pair, 1]
    away = from_box(shapes, first, scratch.frames, row(scratch.middles, 4 + second))
    gap = np.sqrt(dot(away, away)) - shapes.boxes[first, 5, 0] - shapes.boxes[second, 5, 1]
    scratch.work[0] += _BALL
    # Where the ball is clear but a halving is due, it is cheaper than the true shapes.
    if gap >= enough or (slack > 1 and gap > least + shapes.boxes[second, 5, 1]):
        return float(gap)
    frames, simplex = scratch.frames, scratch.middles
    gap, iterations = distance(
        shapes, first, second, frames, away, least, enough, min(slack, 0.5), simplex
    )
    scratch.work[0] += _ITERATION * iterations
    return float(gap)


@inner
def _pose(
    shapes: Shapes, arm: Arm, scratch: Scratch, tail: np.ndarray, head: np.ndarray, along: float
) -> None:
    """Move the frames, and the shapes' middles, to a posture on the line."""
    frames, joints = scratch.frames, arm.joints
    for joint in range(len(joints)):
        value, parent = joints[joint, 2, 2], int(joints[joint, 2, 0])
        for leader in range(len(tail)):
            value += arm.coupling[joint, leader] * (
                tail[leader] + along * (head[leader] - tail[leader])
            )
        axis, anchor = part(joints, joint, 0), part(joints, joint, 1)
        turn, slide = (0.0, value) if joints[joint, 2, 1] else (value, 0.0)
        sine, cosine = np.sin(turn), np.cos(turn)
        for side in range(3):  # each row of the parent's rotation, turned back about the axis
            old = part(frames, parent, side)
            new = plus((0.0, 0.0, 0.0), cosine, old)
            new = plus(plus(new, sine, cross(old, axis)), (1 - cosine) * dot(old, axis), axis)
            frames[joint + 1, side, 0], frames[joint + 1, side, 1], frames[joint + 1, side, 2] = new
        shift = moved(frames, parent, plus(anchor, slide, axis))
        shift = plus(shift, -1.0, turned(frames, joint + 1, anchor))
        frames[joint + 1, 3, 0], frames[joint + 1, 3, 1], frames[joint + 1, 3, 2] = shift
    middles = scratch.middles
    for shape in range(len(shapes.labels) - 1, -1, -1):
        if not shapes.labels[shape, 3]:  # the cell's shapes come first
            break
        middle = moved(frames, shapes.labels[shape, 1], part(shapes.boxes, shape, 0))
        middles[4 + shape, 0], middles[4 + shape, 1], middles[4 + shape, 2] = middle
    scratch.work[0] += _POSTURE
