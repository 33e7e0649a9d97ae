"""Inverse kinematics: every configuration that meets an aim and keeps clear, the best first.

No formula is assumed. Descents start from postures spread over the joints' whole range, and more
are tried for as long as none is clear.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from beag_robots.arm.geometry.ik_kernels import POSE
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.room import RoomMaker
from beag_robots.arm.geometry.sweeps import GRADE
from beag_robots.arm.geometry.tool import Tool, ToolAim

MOST_POSTURES = 12
CLOSE_ENOUGH = 0.6
"""The share of a goal's tolerance that a posture may use up. The rest is the servos'."""

_TURN = 2 * np.pi
_ROUNDS = (96, 512, 4096)  # seeds
EXACT, _NEARLY = 0.02, 8.0  # misses, in tolerances
_INSET = 0.06  # radians from a limit, within which the shaper slows a joint
_SAME = 0.15  # radians within which two postures count as one
_RESCUES = 40  # postures that are pushed out of what they touch, when none is clear as found
# What makes one posture better than another, beside the seconds that it takes to get there.
_SWING = 0.3  # for each reach that the links sweep, so that turning a wrist beats flipping an elbow
_OTHER_JOINTS, _FROM_HOME, _AT_A_LIMIT, _TIGHT = 0.3, 0.25, 0.5, 0.3
_FLIP = 100.0  # of the shoulder or the elbow, which is only for when nothing else is clear


class InverseKinematics:
    def __init__(self, rig: Rig, home: np.ndarray) -> None:
        self._rig, self._home, self.tool = rig, home, Tool(rig.chain)
        limits, self._configurations = rig.limits, rig.configurations
        self._turns = ~rig.chain.slides & (np.abs(rig.chain.coupling) % 1 == 0).all(axis=0)
        self._wraps = self._turns & (limits.high - limits.low >= _TURN)
        self._levers = rig.pairs.lever.max(axis=0, initial=0) / rig.reach
        inset = np.minimum(_INSET * limits.unit, (limits.high - limits.low) / 4)
        self._usual = self._bounds(limits.low + inset, limits.high - inset)
        self._widest = self._bounds(limits.lowest, limits.highest)

    def postures(self, aim: ToolAim, start: np.ndarray, thorough: bool = True) -> np.ndarray:
        """Up to `MOST_POSTURES` clear postures [P, n] for `aim`, those nearest to `start` first."""
        touching = []
        for found in self._rounds(aim, start, len(_ROUNDS) if thorough else 1):
            found = self._on_nearest_turn(found, start)
            if len(clear := found[self._order(found, start)]):
                return self._with_other_turns(self._distinct(clear), start)
            touching.append(found)
        if thorough:
            room = RoomMaker(self._rig)
            for q in room.roomiest(np.concatenate(touching), _RESCUES):
                moved = room.make(q, self._rig.limits.lowest, self._rig.limits.highest, aim)
                if moved is not None and self.tool.miss(aim, moved) <= CLOSE_ENOUGH:
                    return self._with_other_turns(moved[None], start)
        return np.empty((0, len(start)))

    def ignoring_shapes(self, aim: ToolAim, start: np.ndarray) -> np.ndarray:
        """Some postures [P, n] that meet `aim`, whatever they touch."""
        return next(filter(len, self._rounds(aim, start, len(_ROUNDS))), np.empty((0, len(start))))

    def _rounds(self, aim: ToolAim, start: np.ndarray, count: int) -> Iterator[np.ndarray]:
        for number, seeds in enumerate(np.split(self._seeds, np.cumsum(_ROUNDS))[:count]):
            if number == 0:
                # A goal that leaves joints free is best met close to where the arm is, or to home.
                near = 8 if aim.kind == POSE else 24
                offsets = np.linspace(0, 0.5, near)[:, None] * (
                    seeds[:near] - self._rig.chain.middle
                )
                seeds = np.concatenate([start + offsets, self._home + offsets, seeds[2 * near :]])
            # Later rounds go right to the limits, where the only clear postures may lie.
            found, misses = self.tool.descend(aim, seeds, self._widest if number else self._usual)
            if number == 0:
                again = (misses > EXACT) & (misses < _NEARLY)
                found[again], misses[again] = self.tool.descend(aim, found[again], self._widest)
            exact = misses <= EXACT
            yield found[exact]
            if number or not exact.any():
                yield found[~exact & (misses <= CLOSE_ENOUGH)]

    @cached_property
    def _seeds(self) -> np.ndarray:
        return self._rig.chain.sample(np.random.default_rng(0), sum(_ROUNDS))

    def _bounds(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """A joint that can make a whole turn descends freely, and is turned back afterwards."""
        free = np.where(self._wraps, np.inf, 0)
        return np.array([low - free, high + free, self._rig.limits.unit])

    def _on_nearest_turn(self, postures: np.ndarray, start: np.ndarray) -> np.ndarray:
        limits = self._rig.limits
        fewest = np.ceil((limits.low - postures) / _TURN)
        most = np.floor((limits.high - postures) / _TURN)
        turns = np.round((start - postures) / _TURN).clip(fewest, most)
        return np.asarray(postures + _TURN * np.where(self._wraps, turns, 0))

    def _with_other_turns(self, postures: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The nearest turn of a joint may lie through the table, so add the way round to each of
        `postures`, which are ranked."""
        limits, others = self._rig.limits, [postures]
        for joint in np.flatnonzero(self._wraps & np.isfinite(limits.low)):
            turned = postures.copy()
            turned[:, joint] -= _TURN * np.sign(postures[:, joint] - start[joint])
            inside = (turned[:, joint] >= limits.low[joint]) & (
                turned[:, joint] <= limits.high[joint]
            )
            others.append(turned[inside])
        if len(others) == 1:
            return postures
        # These only fill the spare places, or they would crowd out the other configurations.
        order = self._order(both := np.concatenate(others), start)
        added = order >= len(postures)
        kept = order[~added | (added.cumsum() <= MOST_POSTURES - len(postures))]
        return np.asarray(both[kept])

    def _order(self, postures: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The rows of those that are clear, the best first."""
        limits = self._rig.limits
        tightness = self._rig.collisions.sweep(postures, postures, care=GRADE)[0] - 1
        seconds = np.abs(postures - start) / limits.speed
        from_home = np.abs(limits.space.difference(self._home, postures)) / limits.speed
        room = np.minimum(postures - limits.low, limits.high - postures) / limits.unit
        cost = (
            seconds.max(axis=1)
            + _OTHER_JOINTS * seconds.mean(axis=1)
            + _SWING * np.abs(postures - start) @ self._levers
            + _FROM_HOME * from_home.mean(axis=1)
            + _AT_A_LIMIT * (1 - room.min(axis=1) / _INSET).clip(min=0)
            + _TIGHT * tightness
            + _FLIP * self._configurations.flips(start, postures)
        )
        return np.asarray(cost.argsort(kind="stable")[: np.isfinite(cost).sum()])

    def _distinct(self, postures: np.ndarray) -> np.ndarray:
        """The best few, then those least like them: the best may all lie behind one obstacle."""
        scaled = postures / self._rig.limits.unit
        apart, chosen = np.full(len(postures), np.inf), list[int]()
        while len(chosen) < MOST_POSTURES * 2 // 3 and apart.max() > _SAME:
            by_rank = len(chosen) < MOST_POSTURES // 3
            chosen.append(int((apart > _SAME).argmax() if by_rank else apart.argmax()))
            apart = np.minimum(apart, np.abs(scaled - scaled[chosen[-1]]).max(axis=1))
        return postures[sorted(chosen)]
