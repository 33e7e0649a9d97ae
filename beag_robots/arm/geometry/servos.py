"""The position servos of the model, and how far they yield to what they do not expect."""

import mujoco
import numpy as np

from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.kinematics import Kinematics

SERVO_BANDWIDTH = 40.0  # rad/s; critically damped, so the arm trails its target by 50 ms
GAIN_ERROR = 0.3
"""Each joint's stiffness and damping, and the payload, may be off by this share."""


def tune_servos(model: mujoco.MjModel, chain: Chain, acceleration: np.ndarray) -> None:
    """Give each joint a geared position servo, sized from the inertia that it moves."""
    data = mujoco.MjData(model)
    inertia, weight = np.zeros(model.nv), np.zeros(model.nv)
    for q in chain.sample(np.random.default_rng(0), 20):
        data.qpos = chain.qpos(q)
        mujoco.mj_kinematics(model, data)
        matrix = _mass_matrix(model, data)
        gravity = np.empty(model.nv)
        mujoco.mj_rne(model, data, 0, gravity)
        inertia, weight = np.maximum(inertia, matrix.diagonal()), np.maximum(weight, abs(gravity))
    # The rotor behind a gearbox weighs about as much as the load; wrists share one motor size.
    slides = model.jnt_type == int(mujoco.mjtJoint.mjJNT_SLIDE)
    rotor = np.maximum(0.5 * inertia, 0.03 * inertia[~slides].max(initial=0))
    model.dof_armature = rotor
    inertia += rotor
    stiffness, damping = inertia * SERVO_BANDWIDTH**2, 2 * inertia * SERVO_BANDWIDTH
    model.actuator_gainprm[:, 0] = stiffness
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -stiffness, -damping
    # An effort too small to lift and brake the arm is a placeholder, not a limit.
    effort = np.array([joint.effort for joint in chain.tree.joints.values()])
    needed = weight + inertia * (abs(chain.coupling) @ acceleration)
    spare = np.where(np.isfinite(effort) & (effort > needed), effort - weight, 0)
    model.actuator_forcelimited[:] = spare > 0
    model.actuator_forcerange = np.column_stack([-spare, spare])
    mujoco.mj_setConst(model, data)


def unknown_load(model: mujoco.MjModel) -> float:
    """The most kilograms at the tool that the controller may not know of."""
    payload = model.body_mass[model.site_bodyid[0]]
    moving = model.body_subtreemass[model.jnt_bodyid[0]]
    return float(GAIN_ERROR * payload + 0.03 * (moving - payload))


def most_sag(kinematics: Kinematics) -> np.ndarray:
    """The most [n] that each joint yields to the unknown load."""
    model, chain = kinematics.model, kinematics.chain
    weight, torque = unknown_load(model) * model.opt.gravity, np.zeros(len(chain.names))
    for q in chain.sample(np.random.default_rng(0), 50):
        kinematics.move(q)
        torque = np.maximum(torque, np.abs(weight @ kinematics.jacobian()[:3]))
    return np.asarray(torque / _softest(kinematics))


def sway(kinematics: Kinematics) -> np.ndarray:
    """[n, n] from the joints' accelerations to how far each is pushed aside by the others, at the
    pose that `kinematics` is in."""
    coupling = kinematics.chain.coupling
    matrix = coupling.T @ _mass_matrix(kinematics.model, kinematics.data) @ coupling
    np.fill_diagonal(matrix, 0)
    return np.asarray(matrix / _softest(kinematics)[:, None])


def _softest(kinematics: Kinematics) -> np.ndarray:
    stiffness = kinematics.model.actuator_gainprm[:, 0] @ kinematics.chain.coupling**2
    return np.asarray((1 - GAIN_ERROR) * stiffness)


def _mass_matrix(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    mujoco.mj_comPos(model, data)
    mujoco.mj_crb(model, data)
    matrix = np.empty((model.nv, model.nv))
    for column, unit in zip(matrix, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    return matrix
