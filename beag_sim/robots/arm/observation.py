"""What the policy sees of an arm, and the declaration that tells the learner how to read it."""

from itertools import accumulate

import numpy as np

from beag_core.spec import FeatureSpec, Prior, Term
from beag_sim.robots.arm.clearance import Near
from beag_sim.robots.arm.shaper import PERIOD, Limits

TUNE = dict(
    damp=0.05,
    post=0.6,
    rep=0.6,
    lim=1.0,
    gain=0.3,
    auth=0.25,
    tilt=0.2,
    top=0.03,
    ldamp=0.1,
    hor=0.12,
    tarm=0.3,
)

_LIMIT_ZONE = 0.3  # radians before a position limit in which a joint drifts back


def layout(joints: int) -> dict[str, int]:
    return {
        "tool_position": 3,
        "joints_from_home": joints,
        "joint_velocities": joints,
        "commanded_step": joints,
        "away_from_obstacles": joints,
        "drift_step": joints,
        "aligning_step": joints,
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
            bias=starts["aligning_step"],
            drift=starts["drift_step"],
            gain=TUNE["gain"],
            longest_step=TUNE["top"] * reach,
            dead_zone=min(0.001, 0.001 * reach),
            fade=0.06 * reach,
            authority=TUNE["auth"],
        ),
    )


def away_from_obstacles(near: Near, horizon: np.ndarray, reach: float) -> np.ndarray:
    """The joint direction [n], at most 1 long, that opens the near gaps, the narrowest most."""
    urgency = ((horizon - near.distance) / (horizon - near.margin)).clip(0, 1) ** 2
    direction: np.ndarray = urgency @ near.gradient * (5 / reach)
    return direction / max(1.0, np.sqrt(direction @ direction))


def drift(q: np.ndarray, from_home: np.ndarray, away: np.ndarray, limits: Limits) -> np.ndarray:
    """The step [n] that joints would like if the tool did not matter: towards home, and away
    from obstacles and position limits. The first joint aims the arm, and has no home."""
    homeward = -(from_home / limits.unit).clip(-1, 1)
    homeward[0] = 0
    zone = _LIMIT_ZONE * limits.unit
    inward = (1 - (q - limits.low) / zone).clip(0, 1) - (1 - (limits.high - q) / zone).clip(0, 1)
    speed = TUNE["post"] * homeward + TUNE["rep"] * away + TUNE["lim"] * inward
    step: np.ndarray = speed * limits.unit * PERIOD
    return step
