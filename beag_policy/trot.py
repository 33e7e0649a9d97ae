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

from beag_core.gait import ANGLES, CLOCK, GRAVITY, ORIENTATION, SPIN, VELOCITY
from beag_core.spec import RobotSpec
from beag_policy.features import length, pair_products
from beag_policy.tracing import rows, single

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

_UP, _FLAT = np.array([[0, 0, 1], [1, 1, 0]], np.float32)
_SIDE = np.array([[0, 1, 0], [0, -1, 0]] * 2, np.float32)
_DAMPER = single(0.004 * np.eye(3))


class Trot:
    def __init__(self, spec: RobotSpec) -> None:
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
        kinematics = np.array(gait.kinematics) / gait.height
        self.kinematics = single(_with_slopes(kinematics, self._leg_joints))
        self.pick, self.held = single(pick), single(ready - pick @ ready[legs.ravel()])
        self.low, self.high = single(gait.low)[legs], single(gait.high)[legs]
        self.to_up, self.crossing = single(to_up.reshape(16, 3)), single(levi_civita.reshape(9, 3))
        self.ticks = single([np.cos(angles), np.sin(angles)])
        self.swing = single(_swing_table(gait.ticks))
        self.neutral, slopes = self._feet(single(ready[legs][None]))
        across = self._cross(_UP, self.neutral - self.neutral[:, ::-1])
        self.across = across / length(across)
        self.standing = single(ready[legs] - self._give / 4 * slopes[..., 2])

    def __call__(self, observation: np.ndarray, stride: np.ndarray) -> np.ndarray:
        """Joint targets [B, joints], from a `stride` [B, 5] in ±1."""
        quaternion = observation[:, ORIENTATION : ORIENTATION + 4]
        up = pair_products(quaternion[:, None], quaternion[:, None]) @ self.to_up
        velocity = observation[:, None, VELOCITY : VELOCITY + 3] * _FLAT / self._pace
        spin = observation[:, None, SPIN : SPIN + 3] * self._time
        angles = observation[:, ANGLES : ANGLES + self._joints] @ self.pick
        angles = angles.reshape(-1, 4, self._leg_joints)
        tick = (observation[:, CLOCK : CLOCK + 2] @ self.ticks).argmax(1)
        swing = rows(self.swing, tick)
        in_air, closing, lift = swing[..., :1], swing[..., 1:2], swing[..., 2:]
        feet, slopes = self._feet(angles)

        stride = (stride * single(STRIDE_SCALE))[:, None]
        change = _no_longer(stride[..., :3] * _FLAT - velocity, _MOST_CHANGE)
        turn = spin[..., 2:]
        turn = turn + (stride[..., 2:3] - turn).clip(-_MOST_TURN_CHANGE, _MOST_TURN_CHANGE)
        ground_speed = velocity + turn * self._cross(_UP, feet)  # of the body over each foot

        planted = self._planted(feet, ground_speed, change, up, spin)
        step = (
            _STEP_AHEAD * self._stance_time * ground_speed
            - _CAPTURE * change
            + _CORNERING * turn * self._cross(velocity, _UP)
            + stride[..., [3, 4, 4]] * _FLAT
        )
        landing = self._landing(step, lift)
        swung = landing + (1 - closing) * (feet - landing) * _FLAT
        targets = self._solve(angles, feet, slopes, planted + in_air * (swung - planted))
        # A servo gives way under load, so its target leads by the torque over the stiffness.
        force = self._forces(feet, 1 - in_air, up)
        targets = targets + self._give * (slopes * force[:, :, None]).sum(3)

        unrest = (
            abs(stride).max(2, keepdims=True)
            + (length(velocity) - _STILL_SPEED).clip(min=0)
            + (length(feet - self.neutral).max(1, keepdims=True) - _STILL_FEET).clip(min=0)
        )
        targets = self.standing + (100 * unrest).clip(max=1) * (targets - self.standing)
        return self._allowed(targets).reshape(-1, self.low.size) @ self.pick.T + self.held

    def _planted(
        self,
        feet: np.ndarray,
        ground_speed: np.ndarray,
        change: np.ndarray,
        up: np.ndarray,
        spin: np.ndarray,
    ) -> np.ndarray:
        """Where feet on the ground should be by the time that their servos have followed."""
        rolling = _ACROSS_RIGHTING * up + _ACROSS_DAMPING * self._cross(_UP, spin)
        righting = _no_longer(_RIGHTING * up * _FLAT + self._across(rolling), _MOST_RIGHTING)
        speed = ground_speed + change - _ACROSS_YIELD * self._across(change)
        return (feet + righting - self._lead * speed) * _FLAT + self.neutral * _UP

    def _across(self, vectors: np.ndarray) -> np.ndarray:
        """Their level part across the line from each foot to its diagonal partner."""
        return (vectors * self.across).sum(2, keepdims=True) * self.across

    def _landing(self, step: np.ndarray, lift: np.ndarray) -> np.ndarray:
        step = _no_longer(step, _LONGEST_STEP)
        inwards = -(step * _SIDE).sum(2, keepdims=True)
        step = step + _SIDE * (_WIDER + (inwards - _FURTHEST_IN).clip(min=0))
        return self.neutral + step + lift * _UP

    def _forces(self, feet: np.ndarray, on_ground: np.ndarray, up: np.ndarray) -> np.ndarray:
        """What each foot should push the floor with, in weights. Together they push straight
        away from the centre of mass, which does not turn the body."""
        support = ((feet - self.neutral) * on_ground).sum(1, keepdims=True) * _FLAT / 2
        return on_ground * _LOAD / 2 * (support - up)

    def _feet(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each foot, and its slopes [B, 4, n, 3] by its leg's `angles` [B, 4, n]."""
        each = angles[..., None]
        waves = np.concatenate([0 * each + 1, np.cos(each), np.sin(each)], 3)
        products = reduce(pair_products, (waves[:, :, joint] for joint in range(self._leg_joints)))
        found = (products.transpose(1, 0, 2) @ self.kinematics).transpose(1, 0, 2)
        return found[..., :3], found[..., 3:].reshape(-1, 4, self._leg_joints, 3)

    def _solve(
        self, angles: np.ndarray, feet: np.ndarray, slopes: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """Two damped Newton steps of inverse kinematics."""
        for step in range(2):
            if step:
                feet, slopes = self._feet(angles)
            # The rows of a symmetric 3 × 3 matrix's inverse are cross products of its own.
            square = slopes.transpose(0, 1, 3, 2) @ slopes + _DAMPER
            crosses = self._cross(square[:, :, [1, 2, 0]], square[:, :, [2, 0, 1]])
            determinant = (crosses[:, :, :1] * square[:, :, :1]).sum(3, keepdims=True)
            move = slopes @ (crosses @ (wanted - feet)[..., None] / determinant)
            angles = self._allowed(angles + _no_longer(move[..., 0], 1.0))
        return angles

    def _allowed(self, angles: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(angles, self.low), self.high)

    def _cross(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pair_products(first, second) @ self.crossing


def _no_longer(vectors: np.ndarray, most: float) -> np.ndarray:
    return vectors * (most / length(vectors).clip(min=most))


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
