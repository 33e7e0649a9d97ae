"""OMPL's RRT-Connect on the same problems, with no smoothing."""

import copy
import time
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from ompl import base, geometric, util

from beag.bench.arm_problems import Problem
from beag_robots.arm.geometry.rig import Rig

Checker = Callable[[list[float]], bool]

_RESOLUTION = 0.03  # radians between the postures that it checks along an edge
_RANGE = 0.5  # radians a step: it is far slower at its default, a fifth of the space
_SECONDS = 5.0


def mujoco_checker(rig: Rig) -> Checker:
    """MuJoCo's own broad and narrow phases, on the same shapes and pairs, with the clearance."""
    model = copy.copy(rig.model)
    # The margins of two geoms add up, so the arm's carry it all.
    model.geom_margin = model.body_margin[model.geom_bodyid] = np.where(
        model.geom_bodyid, rig.margin, 0
    )
    margins = dict(zip(map(frozenset, rig.pairs.geoms.tolist()), rig.pairs.margin, strict=True))
    listed = zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True)
    model.pair_margin = [margins[frozenset(pair)] for pair in listed]
    data, chain = mujoco.MjData(model), rig.chain
    qpos, plain = data.qpos, model.nq == len(chain.names)

    def is_free(posture: list[float]) -> bool:
        qpos[:] = posture if plain else chain.qpos(np.array(posture))
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return not data.ncon

    return is_free


def own_checker(rig: Rig) -> Checker:
    """The compiled check that the arm's foresight uses, one posture a call."""
    collisions = rig.collisions
    return lambda posture: bool(collisions.free(np.array([posture]))[0])


def seed_peer(seed: int) -> None:
    util.noOutputHandler()
    util.RNG.setSeed(seed + 1)


def peer_milliseconds(problem: Problem, is_free: Checker) -> tuple[float, bool]:
    """The CPU time of its search alone, and whether it found a route."""
    spec, joints = problem.arm.spec, len(problem.start)
    space, bounds = base.RealVectorStateSpace(joints), base.RealVectorBounds(joints)
    corners = np.array([spec.goal_low, spec.goal_high, problem.start, problem.goal])
    for joint, values in enumerate(corners.T):
        bounds.setLow(joint, values.min())
        bounds.setHigh(joint, values.max())
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: is_free(state[0:joints]))
    information = setup.getSpaceInformation()
    information.setStateValidityCheckingResolution(_RESOLUTION / space.getMaximumExtent())

    def state_at(posture: np.ndarray) -> Any:
        state = space.allocState()
        state[0:joints] = posture.tolist()
        return state

    setup.setStartAndGoalStates(state_at(problem.start), state_at(problem.goal))
    planner = geometric.RRTConnect(information)
    planner.setRange(_RANGE)
    setup.setPlanner(planner)
    setup.setup()
    started = time.thread_time()
    setup.solve(_SECONDS)
    return 1e3 * (time.thread_time() - started), setup.haveExactSolutionPath()
