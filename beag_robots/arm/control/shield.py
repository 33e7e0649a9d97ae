"""Keeps every link off the cell, the table and the rest of the arm.

A step is taken only if two things are proven on the true shapes, its braking included. The
commanded way keeps the clearance. And wherever lag and sag may put the real arm, a part of the
clearance is still left. A step that heads into something is bent to slide along it, and one that
is too fast for the room there is, is slowed.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import nnls

from beag_core.storage import State
from beag_robots.arm.control.shaper import PERIOD, Command, Shaper
from beag_robots.arm.control.slack import Boxes, Slack
from beag_robots.arm.geometry.clearance import Near
from beag_robots.arm.geometry.servos import sway

if TYPE_CHECKING:
    from beag_robots.arm.geometry.rig import Rig

# Shares of a pair's margin that are left to the command, the arm at rest, and the arm in motion.
_COMMANDED, _RESTING, _MOVING = 0.9, 0.5, 0.25
_HAIR = 1e-4  # metres
_ANYWHERE = 0.03  # of a joint's lever, since the nearest point of a flat face may be any
_RETREAT = 0.1  # inside a margin, back off by this share of the way the tool goes
_TRIES = 5


class Shield:
    """`seed` it, then `choose` each step, and `note` every command, braking included."""

    near: Near
    """What is near the last command. `kinematics` is left at that pose too."""

    def __init__(self, rig: "Rig") -> None:
        self._clearance, self._pairs, self._slack = rig.clearance(), rig.pairs, Slack(rig.sag)
        self._joint_space = np.diag(rig.limits.unit)
        self.kinematics = self._clearance.kinematics

    def seed(self, position: np.ndarray) -> None:
        self._clearance.forget()
        self.near = self._clearance.near(position)
        self._slack.seed(position, sway(self.kinematics))

    def note(self, position: np.ndarray) -> None:
        self.near = self._clearance.near(position)
        self._slack.note(position, sway(self.kinematics))

    def take_over(self, other: "Shield", position: np.ndarray) -> None:
        """From the shield of another cell, whose last command was `position`."""
        self.seed(position)
        self._slack.restore(other._slack.state())

    def can_stop(self, shaper: Shaper, measured: np.ndarray) -> bool:
        """Whether what is already commanded touches nothing."""
        stop, clear = shaper.command(shaper.step).stop - shaper.step, self._clearance.sweeps_clear
        return clear(measured, shaper.position, 0.0) and clear(shaper.position, stop, 0.0)

    def choose(
        self,
        shaper: Shaper,
        wish: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        measured: np.ndarray,
        metric: np.ndarray | None = None,
    ) -> np.ndarray:
        """The proven step within `low` and `high` that is most like `wish`, or else braking.

        `metric` [n, n] maps a deviation of length 1 to one of the joints.
        """
        near, braking, sag = self.near, shaper.braking(), self._slack.sag(measured)
        room = near.distance + near.gradient @ sag.middle - np.abs(near.gradient) @ sag.half
        spare = np.minimum(near.distance - _COMMANDED * near.margin, room - _RESTING * near.margin)
        step = wish.clip(low, high)
        command = shaper.command(step)
        closing = near.gradient @ (command.stop - shaper.position)
        sags_in = (room + closing < _RESTING * near.margin) & (room < near.distance / 2)
        clear = spare.min(initial=1) > 0 and not sags_in.any() and self._is_clear(command, shaper)
        if not clear:
            spare -= (1 - _COMMANDED) * near.margin
            allowed = spare / (2 + shaper.command(shaper.step).braking_time / PERIOD / 2)
            metric = self._joint_space if metric is None else metric
            bent = bend(wish, low, high, near.gradient, allowed, metric)
            step = step if bent is None else bent
        share = 1.0
        for _ in range(_TRIES):
            trial: np.ndarray = braking + share * (step - braking)
            command, excess = shaper.command(trial), 2.0
            if shaper.allows(command, measured) and (clear or self._is_clear(command, shaper)):
                excess = self._excess(trial, command, sag, room)
                # A controller may start each command from the measured pose.
                if excess <= 1 and self._clearance.sweeps_clear(measured, command.position, 0.0):
                    return trial
            share, clear = share * min(max(0.8 / excess, 0.1), 0.6), False
        return braking

    def state(self) -> State:
        return {"slack": self._slack.state(), "bound": self._clearance.bound.copy()}

    def restore(self, state: State) -> None:
        self.seed(state["slack"]["sent"][-1])
        self._slack.restore(state["slack"])
        self._clearance.bound = state["bound"].copy()

    def _is_clear(self, command: Command, shaper: Shaper) -> bool:
        return self._clearance.sweeps_clear(shaper.position, command.stop, _COMMANDED)

    def _excess(self, step: np.ndarray, command: Command, sag: Boxes, room: np.ndarray) -> float:
        """The most that lag could take of the room that it may take. Over 1 is too fast.

        `room` [K] is what each near pair has for certain if the arm stays where it is.
        """
        lag, pairs = self._slack.ahead(step, command.braking_time / PERIOD), self._pairs
        poses, has = lag.middle + sag.middle, np.full(len(pairs.margin), np.inf)
        has[self.near.pair] = room
        # Each pose answers for the way half to its neighbours.
        on = np.diff(poses, axis=0, append=poses[-1:]) / 2
        back, on = -on[:-1], on[1:]
        back[-1] = on[-2] = 0
        poses, half = poses[1:], lag.half[1:]
        spread = (1 + _ANYWHERE) * half + sag.half + np.maximum(np.abs(on), np.abs(back))
        at, near = self._clearance.along(poses, spread, _RESTING)
        if not len(at):
            return 0.0
        gradient, steepness, has = near.gradient, np.abs(near.gradient), has[near.pair]
        kept = np.where(
            at == len(poses) - 1,
            np.minimum(_RESTING * near.margin, has - _HAIR / 10),
            np.minimum(_MOVING * near.margin, has / 2),
        )
        free = near.distance - steepness @ sag.half - np.maximum(kept, _HAIR)
        taken = ((steepness + _ANYWHERE * pairs.lever[near.pair]) * half[at]).sum(axis=1)
        taken -= np.minimum(*((gradient * way[at]).sum(axis=1) for way in (on, back))).clip(max=0)
        return float(np.where(free > 0, taken / free.clip(min=1e-9), 2.0).max())


def bend(
    wish: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    gradient: np.ndarray,
    closing: np.ndarray,
    metric: np.ndarray,
) -> np.ndarray | None:
    """The step within `low` and `high` that is nearest to `wish`, of those that by a linear guess
    close no gap by more than `closing` [K]. None if there is no such step."""
    retreat = _RETREAT * np.sqrt(wish @ wish) * np.sqrt((gradient**2).sum(axis=1))
    identity = np.eye(len(wish))
    rows = np.concatenate([gradient, identity, -identity])
    # Between two close surfaces there is no backing off from both.
    for allowed in (np.maximum(closing, -retreat), np.maximum(closing, 0)):
        shortfall = np.concatenate([-allowed, low, -high]) - rows @ wish
        if shortfall.max() <= 1e-12:
            return wish
        if (deviation := _shortest(rows @ metric, shortfall)) is not None:
            step: np.ndarray = (wish + metric @ deviation).clip(low, high)
            return step
    return None


def _shortest(rows: np.ndarray, least: np.ndarray) -> np.ndarray | None:
    """The shortest x with `rows @ x >= least`: Lawson and Hanson's least distance programming."""
    lengths = np.sqrt((rows**2).sum(axis=1)) + 1e-12
    size = (least / lengths).max()
    system = np.concatenate([rows.T, least[None] / size]) / lengths
    target = np.zeros(len(system))
    target[-1] = 1
    try:
        weights, residual = nnls(system, target)
    except (RuntimeError, np.linalg.LinAlgError):  # it gave up; braking is always possible
        return None
    if residual < 1e-4:
        return None
    remainder = system @ weights - target
    shortest: np.ndarray = remainder[:-1] * (-size / remainder[-1])
    return shortest
