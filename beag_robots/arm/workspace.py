"""What each kind of goal means for an arm in its cell, judged by geometry alone."""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np

from beag_core.errors import InputError, unknown
from beag_core.goals import Goal, GoalRefusedError
from beag_core.spaces import Postures, ToolPoses
from beag_robots.arm.geometry.ik import CLOSE_ENOUGH, EXACT, InverseKinematics
from beag_robots.arm.geometry.ik_kernels import AXIS, POSITION
from beag_robots.arm.geometry.line import Lines
from beag_robots.arm.geometry.model import owner
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.room import RoomMaker, too_near
from beag_robots.arm.geometry.tool import ToolAim, rotation_with_z
from beag_robots.arm.targets import ArmTarget
from beag_robots.task import Task

GOAL_RADIUS = 0.015
"""Metres within which a position is reached."""

_AXES = {"down": (0.0, 0.0, -1.0), "up": (0.0, 0.0, 1.0)}
_DRAWS = 400
_NO_JOINTS = np.empty((2, 0))
_FINEST_METRES, _FINEST_RADIANS = 0.001, 0.002  # the policy ignores errors below half of this

Joints = Sequence[float] | dict[str, float]


class Workspace:
    """Threads may share it. `box` [2, 3] is where goals are drawn; it bounds the tool's goals
    only if the task gives it."""

    def __init__(self, rig: Rig, home: np.ndarray, box: np.ndarray, task: Task) -> None:
        self._rig, self._home, self._box, self._task = rig, home, box, task
        self._ik = InverseKinematics(rig, home)
        self._lines, self.tool = Lines(rig, self._ik), self._ik.tool
        self.poses: dict[str, Joints] = {"home": home.tolist(), **task.poses}

    def target(self, goal: Goal, start: np.ndarray) -> ArmTarget:
        """Raises GoalRefusedError."""
        _refuse_fine_tolerances(goal)
        limits, clear = self._rig.limits, self._rig.collisions.free(start[None])[0]
        usual = clear and ((start >= limits.low) & (start <= limits.high)).all()
        if not usual and (problem := self._rig.pose_problem(start)):
            raise GoalRefusedError(f"the arm cannot start from where it is: {problem}")
        if goal.position:
            aim = self._aim(goal)
            target = self._target(self._meeting(aim, start), aim)
        else:
            target = self._to_posture(goal, start)
        if not goal.line:
            return target
        knots = self._lines.knots(start, target.aim, target.postures)
        return replace(target, point=knots[-1], others=knots[:0], line=knots)

    def draw(self, rng: np.random.Generator, start: np.ndarray | None = None) -> ArmTarget:
        """A uniform reachable position of the box."""
        start = self._home if start is None else start
        for _ in range(_DRAWS):
            aim = self._aim(Goal(position=rng.uniform(*self._box).tolist()))
            if len(postures := self._ik.postures(aim, start, thorough=False)):
                return self._target(postures, aim)
        raise InputError(
            f"goal_box: none of {_DRAWS} points in it is reachable; move it into the arm's "
            f"reach of {self._rig.reach:.2f} m and clear of obstacles"
        )

    def _target(
        self, postures: np.ndarray, aim: ToolAim | None, joints: np.ndarray = _NO_JOINTS
    ) -> ArmTarget:
        space = self._rig.limits.space
        return ArmTarget(postures[0], postures[1:], aim, joints, None, self.tool, space)

    def _aim(self, goal: Goal) -> ToolAim:
        assert goal.position
        if len(goal.position) != 3:
            raise GoalRefusedError("it needs x, y and z")
        axis = self._rig.axis if goal.axis is None else read_axis(goal.axis)
        turn = goal.rotation()
        if goal.yaw is not None:
            axis = read_axis("down") if axis is None else axis
            heading = np.array([np.cos(goal.yaw), np.sin(goal.yaw), 0])
            if abs(axis[2]) < 0.1:
                raise GoalRefusedError("a tool that lies level has no yaw; give rpy instead")
            turn = rotation_with_z(axis, heading - [0, 0, heading @ axis / axis[2]])
        usual = (ToolPoses.tolerance, ToolPoses.angle_tolerance)
        if turn is None:
            turn, usual = axis, (GOAL_RADIUS, self._rig.axis_tolerance)
        tolerances = (goal.tolerance or usual[0], goal.angle_tolerance or usual[1])
        return ToolAim.of(np.array(goal.position), turn, *tolerances)

    def _meeting(self, aim: ToolAim, start: np.ndarray) -> np.ndarray:
        low, high = self._box
        outside = self._task.goal_box and ((aim.position < low) | (aim.position > high)).any()
        postures = np.empty((0, len(start))) if outside else self._ik.postures(aim, start)
        # A point too near an obstacle is refused, even if one within its tolerance is not.
        exact = len(postures) and self.tool.miss(aim, postures[0]) <= EXACT
        if not exact and (blocked := self._blocked(aim.position)):
            raise GoalRefusedError(blocked)
        if len(postures):
            return postures
        if not len(self._ik.ignoring_shapes(replace(aim, kind=POSITION), start)):
            raise GoalRefusedError(
                f"out of reach: the arm stretches {self._rig.reach:.2f} m, within its joint limits"
            )
        if outside:
            corners = f"{low.round(3).tolist()} to {high.round(3).tolist()}"
            raise GoalRefusedError(f"outside the goal box {corners}")
        if not len(touching := self._ik.ignoring_shapes(aim, start)):
            held = "along that axis" if aim.kind == AXIS else "in that orientation"
            raise GoalRefusedError(f"out of reach with the tool {held}")
        best = too_near(self._rig, RoomMaker(self._rig).roomiest(touching, 1)[0])
        raise GoalRefusedError(f"out of reach in any clear posture: at best, {best}")

    def _to_posture(self, goal: Goal, start: np.ndarray) -> ArmTarget:
        """To the goal's, or to one within its tolerance that keeps the clearance and the limits."""
        rig, limits = self._rig, self._rig.limits
        if goal.pose is not None and goal.pose not in self.poses:
            raise GoalRefusedError(unknown("pose", goal.pose, self.poses))
        given = (goal.joints or []) if goal.pose is None else self.poses[goal.pose]
        asked = read_posture(given, rig.chain.names)
        asked = np.where(np.isinf(limits.low), start + limits.space.difference(start, asked), asked)
        radians = (goal.angle_tolerance or Postures.tolerance) * limits.unit
        tolerances = np.where(rig.chain.slides, goal.tolerance or radians, radians)
        play, q = CLOSE_ENOUGH * tolerances, asked.clip(limits.lowest, limits.highest)
        for joint in np.flatnonzero(np.abs(q - asked) > play):
            name, span = rig.chain.names[joint], (rig.chain.low[joint], rig.chain.high[joint])
            raise GoalRefusedError(
                f"{name} is at {asked[joint]:.3f}, outside {span[0]:.3f} to {span[1]:.3f}"
            )
        if not rig.collisions.free(q[None])[0]:
            low, high = np.clip([asked - play, asked + play], limits.lowest, limits.highest)
            if (moved := RoomMaker(rig).make(q, low, high)) is None:
                raise GoalRefusedError(too_near(rig, q))
            q = moved
        return self._target(q[None], None, np.array([asked, tolerances]))

    def _blocked(self, position: np.ndarray) -> str | None:
        """Put the small sphere that marks the tool point there, and measure the cell."""
        model, pairs, kinematics = self._rig.model, self._rig.pairs, self._rig.kinematics()
        kinematics.move(self._home)
        tip = model.body_geomadr[model.site_bodyid[0]]
        kinematics.data.geom_xpos[tip] = position
        with_cell = (pairs.geoms[:, 1] == tip) & (model.geom_bodyid[pairs.geoms[:, 0]] == 0)
        for geom, room in zip(pairs.geoms[with_cell, 0], pairs.margin[with_cell], strict=True):
            gap = mujoco.mj_geomDistance(model, kinematics.data, geom, tip, 2 * room, None)
            if gap >= room:
                continue
            if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
                height = f"z is {position[2]:.3f}, but must be over {1000 * room:.0f} mm"
                return f"on or under the table: {height}"
            where = "in" if gap <= 0 else f"within {1000 * room:.0f} mm of"
            return f"{where} an obstacle ({owner(model, geom)})"
        return None


def read_axis(axis: str | Sequence[float]) -> np.ndarray:
    """A unit vector [3]. Raises GoalRefusedError."""
    if isinstance(axis, str) and axis not in _AXES:
        raise GoalRefusedError(f"{unknown('axis', axis, _AXES)}; or give [x, y, z]")
    direction = np.array(_AXES[axis] if isinstance(axis, str) else axis)
    if not 1e-9 < (length := np.linalg.norm(direction)) < np.inf:
        raise GoalRefusedError("the axis has no direction; give down, up or [x, y, z]")
    return np.asarray(direction / length)


def read_posture(joints: Joints, names: list[str]) -> np.ndarray:
    """[n] from values in order or by name. Raises GoalRefusedError."""
    if isinstance(joints, dict):
        if strangers := joints.keys() - set(names):
            raise GoalRefusedError(unknown("joint", min(strangers), names))
        joints = [joints[name] for name in names if name in joints]
    if len(joints) != len(names):
        raise GoalRefusedError(f"needs one value for each of {', '.join(names)}")
    return np.array(joints, float)


def _refuse_fine_tolerances(goal: Goal) -> None:
    for key, finest in (("tolerance", _FINEST_METRES), ("angle_tolerance", _FINEST_RADIANS)):
        if (getattr(goal, key) or finest) < finest:
            raise GoalRefusedError(f"{key}: the arm cannot promise less than {finest:g}")
