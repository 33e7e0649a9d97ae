"""A trot with feedback, from a stride to joint targets. It keeps no state but the robot's clock.

Diagonal feet move together. A foot on the ground carries half the weight, holds the body level
and pushes it towards the speed wanted. A foot in the air goes to where it will keep that speed
(Raibert, Legged Robots That Balance, 1986), which also catches a push.

No downward force of two feet can stop the body from rolling about the line between them. Only a
level push across that line can, so across it the feet serve the tilt first and the speed second.

Inside, lengths are in standing heights h and times in √(h / g), so one set of gains suits robots
of any size. Feet are [B, 4, 3], in the body's frame.
"""

import math
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn

from beag_core.gait import ANGLES, CLOCK, GRAVITY, ORIENTATION, SPIN, VELOCITY
from beag_core.spec import RobotSpec

STRIDE_SCALE = (1.0, 0.4, 0.5, 0.15, 0.15)
"""What ±1 stands for in each part of `beag_core.gait.STRIDE`."""

# One search set these for four robots of 2.5 to 52 kg at once, with pushes and late sensors.
_MOST_CHANGE, _MOST_TURN_CHANGE = 0.27, 0.18  # of the speeds; so it leans gently on a wall
_LATENESS = 0.07  # how old a measurement is taken to be
_LOAD = 0.85  # of the weight; the servos' springs find the rest
_RIGHTING = 1.1  # how far planted feet shift per radian of tilt
_ACROSS_RIGHTING, _ACROSS_DAMPING = 1.4, 0.36  # more across their line, and per rate of tilt
_MOST_RIGHTING = 0.12  # a longer shift only makes feet skid from under it on a slippery floor
_ACROSS_YIELD = 0.5  # the share of a change of speed across that line which is left to later steps
_STEP_AHEAD = 0.4  # the share of a stance's travel by which a foot lands ahead of its place
_CAPTURE, _CORNERING = 0.4, 0.5  # step per speed unwanted, and per sideways acceleration
_LONGEST_STEP, _FURTHEST_IN, _WIDER = 0.65, 0.22, 0.05
_LIFT, _PRESS = 0.2, 0.01  # a swinging foot's highest point, and how far under the floor it ends
_SWING_LEAD, _SWING_TRAVEL = 1.2, 0.6  # ticks ahead; the share of a swing in which it moves over
_STILL_SPEED, _STILL_FEET = 0.12, 0.13  # with less of both and no stride, it stands


class Trot(nn.Module):
    kinematics: Tensor
    pick: Tensor
    held: Tensor
    ready: Tensor
    neutral: Tensor
    across: Tensor
    standing: Tensor
    low: Tensor
    high: Tensor
    up: Tensor
    flat: Tensor
    side: Tensor
    to_up: Tensor
    crossing: Tensor
    damper: Tensor
    stride_scale: Tensor
    ticks: Tensor
    swing: Tensor

    def __init__(self, spec: RobotSpec) -> None:
        super().__init__()
        assert spec.features.gait is not None
        gait = spec.features.gait
        legs, ready = np.array(gait.legs), np.array(gait.ready)
        self._joints, self._leg_joints = len(ready), legs.shape[1]
        self._time = math.sqrt(gait.height / GRAVITY)
        self._pace, tick = gait.height / self._time, spec.control_period / self._time
        self._stance_time = tick * gait.ticks / 2
        self._lead = _LATENESS + tick / 2 + gait.damping / gait.stiffness / self._time
        self._give = gait.weight * gait.height / gait.stiffness
        pick = np.eye(len(ready))[:, legs.ravel()]
        levi_civita = np.cross(np.eye(3)[:, None], np.eye(3))
        to_up = np.zeros((4, 4, 3))
        to_up[1, 3, 0] = to_up[2, 3, 1] = to_up[0, 1, 1] = 2
        to_up[0, 2, 0], to_up[..., 2] = -2, np.diag([1, -1, -1, 1])
        angles = 2 * np.pi * np.arange(gait.ticks) / gait.ticks
        constants = {
            "kinematics": _with_slopes(np.array(gait.kinematics) / gait.height, self._leg_joints),
            "pick": pick,
            "held": ready - pick @ ready[legs.ravel()],
            "ready": ready[legs],
            "low": np.array(gait.low)[legs],
            "high": np.array(gait.high)[legs],
            "up": [0, 0, 1],
            "flat": [1, 1, 0],
            "side": [[0, 1, 0], [0, -1, 0]] * 2,
            "to_up": to_up.reshape(16, 3),
            "crossing": levi_civita.reshape(9, 3),
            "damper": 0.004 * np.eye(3),
            "stride_scale": STRIDE_SCALE,
            "ticks": [np.cos(angles), np.sin(angles)],
            "swing": _swing_table(gait.ticks),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(np.array(values), dtype=torch.float32))
        feet, slopes = self._feet(self.ready[None])
        self.register_buffer("neutral", feet)
        across = self._cross(self.up, feet - feet[:, [3, 2, 1, 0]])
        self.register_buffer("across", across / _length(across))
        self.register_buffer("standing", self.ready - self._give / 4 * slopes[..., 2])

    def forward(self, observation: Tensor, stride: Tensor) -> Tensor:
        """Joint targets [B, joints], from a `stride` [B, 5] in ±1."""
        quaternion = observation[:, ORIENTATION : ORIENTATION + 4]
        up = ((quaternion[:, :, None] * quaternion[:, None]).flatten(1) @ self.to_up)[:, None]
        velocity = observation[:, None, VELOCITY : VELOCITY + 3] * self.flat / self._pace
        spin = observation[:, None, SPIN : SPIN + 3] * self._time
        angles = observation[:, ANGLES : ANGLES + self._joints] @ self.pick
        angles = angles.reshape(-1, 4, self._leg_joints)
        tick = (observation[:, CLOCK : CLOCK + 2] @ self.ticks).argmax(1)
        in_air, closing, lift = self.swing.index_select(0, tick).split(1, 2)
        feet, slopes = self._feet(angles)

        stride = (stride * self.stride_scale)[:, None]
        change = _no_longer(stride[..., :3] * self.flat - velocity, _MOST_CHANGE)
        turn = spin[..., 2:]
        turn = turn + (stride[..., 2:3] - turn).clamp(-_MOST_TURN_CHANGE, _MOST_TURN_CHANGE)
        ground_speed = velocity + turn * self._cross(self.up, feet)  # of the body over each foot

        planted = self._planted(feet, ground_speed, change, up, spin)
        step = (
            _STEP_AHEAD * self._stance_time * ground_speed
            - _CAPTURE * change
            + _CORNERING * turn * self._cross(velocity, self.up)
            + stride[..., [3, 4, 4]] * self.flat
        )
        landing = self._landing(step, lift)
        swung = landing + (1 - closing) * (feet - landing) * self.flat
        targets = self._solve(angles, feet, slopes, planted + in_air * (swung - planted))
        # A servo gives way under load, so its target leads by the torque over the stiffness.
        force = self._forces(feet, 1 - in_air, up)
        targets = targets + self._give * (slopes * force[:, :, None]).sum(3)

        unrest = (
            stride.abs().amax(2, keepdim=True)
            + (_length(velocity) - _STILL_SPEED).relu()
            + (_length(feet - self.neutral).amax(1, keepdim=True) - _STILL_FEET).relu()
        )
        targets = self.standing + (100 * unrest).clamp(max=1) * (targets - self.standing)
        return targets.clamp(self.low, self.high).flatten(1) @ self.pick.T + self.held

    def _planted(
        self, feet: Tensor, ground_speed: Tensor, change: Tensor, up: Tensor, spin: Tensor
    ) -> Tensor:
        """Where feet on the ground should be by the time that their servos have followed."""
        rolling = _ACROSS_RIGHTING * up + _ACROSS_DAMPING * self._cross(self.up, spin)
        righting = _no_longer(_RIGHTING * up * self.flat + self._across(rolling), _MOST_RIGHTING)
        speed = ground_speed + change - _ACROSS_YIELD * self._across(change)
        return (feet + righting - self._lead * speed) * self.flat + self.neutral * self.up

    def _across(self, vectors: Tensor) -> Tensor:
        """Their level part across the line from each foot to its diagonal partner."""
        return (vectors * self.across).sum(2, keepdim=True) * self.across

    def _landing(self, step: Tensor, lift: Tensor) -> Tensor:
        step = _no_longer(step, _LONGEST_STEP)
        inwards = -(step * self.side).sum(2, keepdim=True)
        step = step + self.side * (_WIDER + (inwards - _FURTHEST_IN).relu())
        return self.neutral + step + lift * self.up

    def _forces(self, feet: Tensor, on_ground: Tensor, up: Tensor) -> Tensor:
        """What each foot should push the floor with, in weights. Together they push straight
        away from the centre of mass, which does not turn the body."""
        support = ((feet - self.neutral) * on_ground).sum(1, keepdim=True) * self.flat / 2
        return on_ground * _LOAD / 2 * (support - up)

    def _feet(self, angles: Tensor) -> tuple[Tensor, Tensor]:
        """Each foot, and its slopes [B, 4, n, 3] by its leg's `angles` [B, 4, n]."""
        parts = torch.stack([torch.ones_like(angles), angles.cos(), angles.sin()], 3).unbind(2)
        products = reduce(lambda a, b: (a[..., None] * b[:, :, None]).flatten(2), parts)
        found = (products.transpose(0, 1) @ self.kinematics).transpose(0, 1)
        return found[..., :3], found[..., 3:].reshape(-1, 4, self._leg_joints, 3)

    def _solve(self, angles: Tensor, feet: Tensor, slopes: Tensor, wanted: Tensor) -> Tensor:
        """Two damped Newton steps of inverse kinematics."""
        for step in range(2):
            if step:
                feet, slopes = self._feet(angles)
            # The rows of a symmetric 3 × 3 matrix's inverse are cross products of its own.
            square = slopes.transpose(2, 3) @ slopes + self.damper
            rows = self._cross(square[:, :, [1, 2, 0]], square[:, :, [2, 0, 1]])
            determinant = (rows[:, :, :1] * square[:, :, :1]).sum(3, keepdim=True)
            move = slopes @ (rows @ (wanted - feet)[..., None] / determinant)
            angles = (angles + _no_longer(move[..., 0], 1.0)).clamp(self.low, self.high)
        return angles

    def _cross(self, first: Tensor, second: Tensor) -> Tensor:
        return (first[..., :, None] * second[..., None, :]).flatten(-2) @ self.crossing


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True).sqrt()


def _no_longer(vectors: Tensor, most: float) -> Tensor:
    return vectors * (most / _length(vectors).clamp(min=most))


def _with_slopes(kinematics: np.ndarray, joints: int) -> np.ndarray:
    """[4, 3^n, 3 + 3n]: the foot's coefficients, then those of its slope by each joint."""
    derivative = np.array([[0, 0, 0], [0, 0, 1], [0, -1, 0]])
    slopes = [
        reduce(np.kron, [derivative if other == joint else np.eye(3) for other in range(joints)])
        for joint in range(joints)
    ]
    return np.concatenate([kinematics, *(slope @ kinematics for slope in slopes)], axis=2)


def _swing_table(ticks: int) -> np.ndarray:
    """[ticks, 4, 3]: whether a foot is in the air, the share of the way to its landing that it is
    sent, and its height. The front left and hind right feet swing first."""
    half = ticks // 2
    done = (np.arange(half) + _SWING_LEAD) / half
    closing = np.minimum(done / _SWING_TRAVEL, 1) ** 1.5
    lift = _LIFT * np.sin(np.pi * done) - _PRESS * done
    first = np.vstack([np.column_stack([np.ones(half), closing, lift]), np.zeros((half, 3))])
    second = np.roll(first, half, axis=0)
    return np.stack([first, second, second, first], axis=1)
