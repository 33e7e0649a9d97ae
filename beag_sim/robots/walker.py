"""An environment that is a MuJoCo body on legs: its features, servo and symmetries, from its model.

The model is only read. The policy still sees nothing but the environment's observation, and acts
through its action space.
"""

import math
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from scipy.linalg import block_diag

from beag_core.gait import GRAVITY
from beag_core.spec import FeatureSpec, Servo, Symmetry, Term
from beag_sim.robots.base import QUICK_RATES

WALKING_LEARNER = QUICK_RATES | {"batch_size": 128, "exploration_noise": 0.3}
"""The policy settings that the benchmark's ant shares with other people's."""

_HINGE = int(mujoco.mjtJoint.mjJNT_HINGE)
_TILT_COST = 10.0  # per step, times 1 - cos(angle from upright)
_FLIPPED_TILT = 1.3  # about 107°, past which it never gets up
# For a joint that lifts a foot, and for one that does not: how quickly it closes on its target, and
# its damping over its inertia. Each is the less of so much per √(h / g), and so much per step. Any
# quicker, and a body on hard contacts trips itself up.
_RATE, _RATE_PER_STEP = (1.2, 1.8), (0.6, 0.75)
_DAMPING, _DAMPING_PER_STEP = (2.6, 2.3), (1.0, 0.8)


@dataclass(frozen=True)
class Walker:
    features: FeatureSpec
    radius: float  # metres from its centre to its furthest foot
    time: float  # √(h / g), where h is its standing height
    period: float  # seconds per step


def upset(quaternion: np.ndarray) -> tuple[float, bool]:
    """The cost of a body's tilt, and whether it lies on its back. `quaternion` starts w, x, y."""
    x, y = quaternion[1:3].tolist()
    tilt = 2 * (x * x + y * y)
    return _TILT_COST * tilt, tilt > _FLIPPED_TILT


def find_walker(
    model: mujoco.MjModel, period: float, observations: np.ndarray, states: np.ndarray
) -> Walker | None:
    """None unless it is one free body, with a torque motor on each of its limited hinges, and
    `observations` [T, n] start with its x and y and hold the rest of its `states` [T, nq + nv]."""
    hinges = model.njnt - 1
    driven = model.actuator_trnid[:, 0] - 1
    is_walker = (
        model.jnt_type.tolist() == [int(mujoco.mjtJoint.mjJNT_FREE)] + [_HINGE] * hinges
        and hinges >= 4
        and model.jnt_limited[1:].all()
        and sorted(driven.tolist()) == list(range(hinges))
        and (model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)).all()
        and not (model.actuator_biasprm.any() or model.actuator_ctrlrange.sum(axis=1).any())
    )
    if not is_walker or not np.allclose(observations[:, :2], states[:, :2]):
        return None
    pose = _find_columns(observations, states[:, 2 : model.nq])
    speeds = _find_columns(observations, states[:, model.nq :])
    if pose is None or speeds is None:
        return None
    return _derive(model, period, driven, pose, speeds)


def _find_columns(table: np.ndarray, columns: np.ndarray) -> int | None:
    width = columns.shape[1]
    starts = range(table.shape[1] - width + 1)
    return next(
        (at for at in starts if np.allclose(table[:, at : at + width], columns, atol=1e-4)), None
    )


def _derive(
    model: mujoco.MjModel, period: float, driven: np.ndarray, pose: int, speeds: int
) -> Walker:
    """`pose` and `speeds` say where z and the body's velocity are in the observation."""
    low, high = model.jnt_range[1:].T
    data = _posed(model, (low + high) / 2)
    tips = np.array([_tip(model, data, joint) for joint in range(1, model.njnt)])
    moves = np.cross(data.xaxis[1:], tips - data.xanchor[1:])
    lifts = np.abs(moves[:, 2]) > 0.5 * np.linalg.norm(moves, axis=1)
    symmetries = _symmetries(model, data, tips, driven)

    # A joint that lifts a foot stays near a wide, low stance and moves slowly, so that it cannot
    # launch the body. The others have all their range and speed, which is what makes it quick.
    centre = (low + high) / 2 + lifts * np.sign(moves[:, 2]) * (high - low) / 6
    reach = np.where(lifts, 0.32, 0.57) * (high - low)
    data = _posed(model, centre)
    tips = np.array([_tip(model, data, joint) for joint in range(1, model.njnt)])
    height = max(float(-tips[:, 2].min()), 1e-3)
    time = math.sqrt(height / GRAVITY)
    rate = np.where(lifts, *np.minimum(np.divide(_RATE, time), np.divide(_RATE_PER_STEP, period)))
    brake = np.minimum(np.divide(_DAMPING, time), np.divide(_DAMPING_PER_STEP, period))
    damping = np.where(lifts, *brake) * model.dof_M0[6:]
    gear = model.actuator_gear[:, 0] * model.actuator_gainprm[:, 0]
    angles, spins, hinges = pose + 5, speeds + 6, len(centre)
    features = FeatureSpec(
        terms=[
            Term(start=pose, stop=pose + 1, offset=height, scale=2.75 / height),
            Term(start=pose + 1, stop=angles, kind="gravity", offset=[0, 0, 1], scale=3.0),
            Term(start=speeds, stop=speeds + 3, kind="heading_vector", scale=1.6 * time / height),
            Term(start=speeds + 3, stop=spins, scale=2.5 * time),
            Term(
                start=angles,
                stop=angles + hinges,
                offset=centre.tolist(),
                scale=(1 / reach).tolist(),
            ),
            Term(start=spins, stop=spins + hinges, scale=(1 / (reach * rate)).tolist()),
        ],
        orientation=pose + 1,
        near=0.55 * height,
        far=11 * height,
        symmetries=symmetries if len(symmetries) > 1 else [],
        servo=Servo(
            position_index=(angles + driven).tolist(),
            velocity_index=(spins + driven).tolist(),
            centre=centre[driven].tolist(),
            gain=((damping * rate * reach)[driven] / gear).tolist(),
            stiffness=((damping * rate)[driven] / gear).tolist(),
            damping=(damping[driven] / gear).tolist(),
        ),
    )
    return Walker(features, float(np.linalg.norm(tips[:, :2], axis=1).max()), time, period)


def _posed(model: mujoco.MjModel, angles: np.ndarray) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos = [0, 0, 0, 1, 0, 0, 0, *angles]
    mujoco.mj_kinematics(model, data)
    return data


def _tip(model: mujoco.MjModel, data: mujoco.MjData, joint: int) -> np.ndarray:
    """The furthest point that a joint moves, taking each geom as a rod along its own z."""
    moved = {int(model.jnt_bodyid[joint])}
    for body, parent in enumerate(model.body_parentid.tolist()):
        moved |= {body} if parent in moved else set()
    geoms = np.isin(model.geom_bodyid, list(moved))
    rods = data.geom_xmat[geoms][:, 2::3] * model.geom_rbound[geoms, None]
    ends = np.vstack(
        [data.xanchor[joint], data.geom_xpos[geoms] + rods, data.geom_xpos[geoms] - rods]
    )
    tip: np.ndarray = ends[np.linalg.norm(ends - data.xanchor[joint], axis=1).argmax()]
    return tip


def _symmetries(
    model: mujoco.MjModel, data: mujoco.MjData, tips: np.ndarray, driven: np.ndarray
) -> list[Symmetry]:
    """Each quarter turn and mirror that takes every joint onto one like it."""
    anchors, axes, found = data.xanchor[1:], data.xaxis[1:], []
    torques = np.empty(len(driven))
    torques[driven] = model.actuator_gear[:, 0] * model.actuator_ctrlrange[:, 1]
    carried = model.body_subtreemass[model.jnt_bodyid[1:]]
    sizes = np.column_stack([np.ptp(model.jnt_range[1:], axis=1), carried, torques])
    alike = np.isclose(sizes[:, None], sizes, rtol=0.02).all(axis=2)
    near = 0.02 * np.linalg.norm(tips, axis=1).max()
    for quarters in range(4):
        for mirror in (1, -1):
            planar = np.linalg.matrix_power([[0, -1], [1, 0]], quarters) @ np.diag([1, mirror])
            turn = block_diag(planar, 1)
            # [new, old]. An axis is a pseudovector, so a mirror also reverses it.
            signs = mirror * axes @ turn @ axes.T
            lands = alike & (np.abs(signs) > 0.99)
            for points in (anchors, tips):
                lands &= np.linalg.norm(points[:, None] - points @ turn.T, axis=2) < near
            if (lands.sum(axis=0) == 1).all() and (lands.sum(axis=1) == 1).all():
                hinges = lands * np.sign(signs)
                features = block_diag(1, turn, turn, mirror * turn, hinges, hinges)
                found.append(Symmetry.of(planar, features, hinges[np.ix_(driven, driven)]))
    return found


def walker_defaults(walker: Walker) -> dict[str, dict[str, Any]]:
    """The settings that suit the benchmark's ant, at this body's size and rate."""

    def steps(times: float) -> int:
        return math.ceil(times * walker.time / walker.period)

    interval = float(f"{2 * walker.radius:.1g}")
    return {
        "planner": {
            "interval": interval,
            "waypoint_radius": interval / 2,
            "min_spacing": interval / 3,
            "timeout_steps": steps(42),
            "stall_steps": steps(5),
            "grace_steps": 0,
            "grace_waypoints": 100,
        },
        "policy": {
            **WALKING_LEARNER,
            "discount": round(1 - 1 / steps(14), 4),
            "relabel_window": min(steps(21), 1_000),
            "return_steps": min(steps(1.2), 20),
        },
        "train": {"random_steps": 1_000, "evaluation_steps": 25_000, "evaluation_episodes": 20},
    }
