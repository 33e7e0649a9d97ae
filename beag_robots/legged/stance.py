"""Postures of one leg: a stance for a robot that gives none, and inverse kinematics."""

import numpy as np

from beag_robots.legged.legs import Leg

EXTENSION = 0.72
"""A found stance holds the foot this share of the leg's reach below its hip."""

_SAMPLES = 40  # of each of the last two joints
_CLEARLY_BENT = 0.5  # the sine of a knee's angle; less may be only a curved shin


def limits(leg: Leg) -> tuple[np.ndarray, np.ndarray]:
    """Lowest and highest angles [n], within one turn."""
    low, high = np.array([(joint.low, joint.high) for joint in leg.joints]).T
    endless = high - low > 2 * np.pi
    return np.where(endless, -np.pi, low), np.where(endless, np.pi, high)


def solve(leg: Leg, angles: np.ndarray, foot: np.ndarray) -> np.ndarray:
    """The posture near `angles` that brings the foot nearest to `foot`, within the limits."""
    low, high = np.array([(joint.low, joint.high) for joint in leg.joints]).T
    for _ in range(30):
        jacobian = leg.jacobian(angles)
        damped = jacobian @ jacobian.T + (0.05 * leg.length) ** 2 * np.eye(3)
        step = jacobian.T @ np.linalg.solve(damped, foot - leg.foot(angles))
        angles = np.clip(angles + step.clip(-0.3, 0.3), low, high)
    return angles


def reach(leg: Leg, angles: np.ndarray) -> float:
    """How far below its hip the foot can be, by moving the last two joints from `angles`."""
    return float(leg.hip[2] - leg.foot(_postures(leg, angles))[:, 2].min())


def find_stance(leg: Leg) -> np.ndarray:
    """The foot under its leg. The knee bends the way that it was drawn, or else points back."""
    rest = np.clip(0.0, *limits(leg))
    postures = _postures(leg, rest)
    feet = leg.foot(postures)
    knees = (feet + leg.foot(postures + np.pi * np.eye(len(rest))[-1])) / 2
    # Half a turn of a joint swings the foot round it, so this is where the thigh starts.
    thigh = leg.foot(rest + np.pi * np.eye(len(rest))[-2]) / 2 + leg.foot(rest) / 2
    wanted = np.array([thigh[0], thigh[1], leg.hip[2] - EXTENSION * reach(leg, rest)])
    drawn_knee = (leg.foot(rest) + leg.foot(rest + np.pi * np.eye(len(rest))[-1])) / 2
    upper, lower = drawn_knee - thigh, leg.foot(rest) - drawn_knee
    bend = np.cross(upper, lower)[1]
    forwards = bend > _CLEARLY_BENT * np.linalg.norm(upper) * np.linalg.norm(lower)
    wrong_way = (knees[:, 0] > feet[:, 0]) != forwards
    misses = np.linalg.norm(feet - wanted, axis=1) + 0.1 * leg.length * wrong_way
    return solve(leg, postures[(misses + 1e-3 * np.abs(postures).sum(axis=1)).argmin()], wanted)


def _postures(leg: Leg, angles: np.ndarray) -> np.ndarray:
    low, high = limits(leg)
    postures = np.tile(angles, (_SAMPLES**2, 1))
    spans = np.linspace(low[-2:], high[-2:], _SAMPLES).T
    postures[:, -2:] = np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 2)
    return postures
