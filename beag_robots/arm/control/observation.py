"""What the policy sees of an arm, and the declaration that tells the learner how to read it.

None of it is scaled by the cell, so a policy carries to any cell of the same arm.
"""

from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from beag_core.spec import FeatureSpec, Prior, Term
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.geometry.clearance import Near
from beag_robots.arm.geometry.limits import Limits

if TYPE_CHECKING:
    from beag_robots.arm.geometry.rig import Rig

POSTURE_START = 3

_BRAKING = 0.92  # of the acceleration limit; braking in whole ticks needs the rest
# A gap is narrow if the shield would slow the arm in it: within this share of the horizon at the
# usual speed, which is about 40 mm for an arm of 0.85 m.
_NARROW, _USUAL_SPEED = 0.4, 0.8
_DEAD_ZONE = 5e-4  # radians


def layout(joints: int) -> dict[str, int]:
    return {
        "tool_position": 3,
        "joint_positions": joints,
        "joint_velocities": joints,
        "commanded_step": joints,
        "motion_pending": joints,
        "away_from_obstacles": joints,
    }


def features(limits: Limits) -> FeatureSpec:
    sizes, top = layout(len(limits.speed)), limits.speed * PERIOD
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))

    def term(name: str, scale: np.ndarray | float) -> Term:
        stop = starts[name] + sizes[name]
        return Term(start=starts[name], stop=stop, scale=np.asarray(scale).tolist())

    return FeatureSpec(
        terms=[
            term("joint_velocities", 1 / limits.speed),
            term("commanded_step", 1 / top),
            term("motion_pending", 0.5 / top),
            term("away_from_obstacles", 1.0),
        ],
        near=0.02,
        far=1.0,
        prior=Prior(
            pending=starts["motion_pending"],
            braking=(_BRAKING * limits.acceleration * PERIOD**2).tolist(),
            dead_zone=(_DEAD_ZONE * limits.unit).tolist(),
            away=starts["away_from_obstacles"],
            shyness=0.45,
            fade=4.0,
            authority=0.25,
        ),
    )


def away_from_obstacles(near: Near, rig: "Rig") -> np.ndarray:
    """The joint direction [n], at most 1 long, that opens the narrow gaps, the narrowest most."""
    speed = np.clip((rig.limits.speed / rig.limits.unit).max() / _USUAL_SPEED, 1, 1 / _NARROW)
    room = _NARROW * speed * (rig.horizon[near.pair] - near.margin)
    urgency = (1 - (near.distance - near.margin) / room).clip(0, 1) ** 2
    direction: np.ndarray = urgency @ near.gradient * rig.limits.unit * (5 / rig.reach)
    return direction / max(1.0, np.sqrt(direction @ direction))
