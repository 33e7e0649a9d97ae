"""What the policy sees of an arm, and the declaration that tells the learner how to read it."""

from itertools import accumulate

import numpy as np

from beag_core.spec import FeatureSpec, Prior, Term
from beag_robots.arm.control.shaper import PERIOD, Limits
from beag_robots.arm.geometry.clearance import Near


def layout(joints: int) -> dict[str, int]:
    return {
        "tool_position": 3,
        "joints_from_home": joints,
        "joint_velocities": joints,
        "commanded_step": joints,
        "away_from_obstacles": joints,
        "drift_step": joints,
        "urgent_step": joints,
        "tool_motion_pending": 3,
        "inverse_jacobian": 3 * joints,
    }


def features(limits: Limits, reach: float, centre: np.ndarray) -> FeatureSpec:
    sizes = layout(len(limits.speed))
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))

    def term(name: str, scale: np.ndarray | float, offset: np.ndarray | float = 0.0) -> Term:
        scales, offsets = np.asarray(scale).tolist(), np.asarray(offset).tolist()
        return Term(
            start=starts[name], stop=starts[name] + sizes[name], scale=scales, offset=offsets
        )

    return FeatureSpec(
        terms=[
            term("tool_position", 3 / reach, centre),
            term("joints_from_home", 1 / limits.unit),
            term("joint_velocities", 1 / limits.speed),
            term("commanded_step", 1 / (limits.speed * PERIOD)),
            term("away_from_obstacles", 1.0),
            term("tool_motion_pending", 20 / reach),
        ],
        near=0.03 * reach,
        far=0.3 * reach,
        prior=Prior(
            inverse_jacobian=starts["inverse_jacobian"],
            pending=starts["tool_motion_pending"],
            bias=starts["urgent_step"],
            drift=starts["drift_step"],
            gain=0.3,
            longest_step=0.03 * reach,
            dead_zone=min(0.001, 0.001 * reach),
            fade=0.06 * reach,
            authority=0.25,
        ),
    )


def away_from_obstacles(near: Near, horizon: np.ndarray, reach: float) -> np.ndarray:
    """The joint direction [n], at most 1 long, that opens the near gaps, the narrowest most."""
    urgency = ((horizon - near.distance) / (horizon - near.margin)).clip(0, 1) ** 2
    direction: np.ndarray = urgency @ near.gradient * (5 / reach)
    return direction / max(1.0, np.sqrt(direction @ direction))
