"""One simulated quadruped: what it senses, what befalls it, and how well it walks."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from beag_core.gait import ANGLES, CLOCK, ORIENTATION, POSITION, SPIN, VELOCITY
from beag_core.goals import Target
from beag_core.storage import State
from beag_robots.legged.quadruped import TICKS_PER_CYCLE
from beag_sim.robots.base import GoalMode, MujocoBody, Reading
from beag_sim.robots.legged.figures import GaitLog
from beag_sim.robots.legged.model import FLOOR

if TYPE_CHECKING:
    from beag_sim.robots.legged.robot import Legged

# Standard deviations: m, quaternion parts (half a radian each), m/s, rad/s, rad and rad/s.
_POSITION_NOISE, _ORIENTATION_NOISE, _VELOCITY_NOISE, _SPIN_NOISE = 0.005, 0.0025, 0.03, 0.03
_ANGLE_NOISE, _SPEED_NOISE = 0.002, 0.1

_FALLEN_TILT, _FALLEN_HEIGHT = math.radians(60), 0.35  # the height is in standing heights
_STILL_SPEED, _STILL_JOINTS, _STILL_SECONDS = 0.03, 0.5, 0.5  # √(g h), rad/s, s
_TILT_COST, _TOUCH_COST = 20.0, 1.0  # per step: times 1 - cos(tilt), and for more than feet
_PRACTICE_PUSH = 0.5  # √(g h): training's pushes are up to this strong


@dataclass
class _Episode:
    goal: list[float]
    next_push: float  # seconds
    ticks: int = 0
    still_ticks: int = 0
    fallen: bool = False


class LeggedBody(MujocoBody):
    def __init__(self, robot: Legged, evaluating: bool) -> None:
        quadruped, timestep = robot.quadruped, robot.model.opt.timestep
        super().__init__(robot.model, round(quadruped.period / timestep))
        self._robot, self._quadruped, self._evaluating = robot, quadruped, evaluating
        self._conditions, joints = robot.options.conditions, len(quadruped.joints)
        # It is sensed some substeps before the end of a period, and told some periods later.
        late = math.ceil(self._conditions.delay / timestep - 0.25)
        self._late_ticks, self._late_substeps = divmod(late, self.substeps)
        noises = [_POSITION_NOISE, _ORIENTATION_NOISE, _VELOCITY_NOISE, _SPIN_NOISE, 0]
        self._noise = self._conditions.noise * np.repeat(
            [*noises, _ANGLE_NOISE, _SPEED_NOISE], [*robot.spec.observation_layout.values()]
        )
        self._targets, self._joint_speeds = self.data.ctrl[:joints], self.data.qvel[6:]
        self._rotation = np.empty(9)
        self._feet = {self.model.geom(leg.foot_geom).id: leg.foot_radius for leg in quadruped.legs}

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        robot, plan, qpos = self._robot, self._robot.ground.plan, self.data.qpos
        mujoco.mj_resetData(self.model, self.data)
        self._rng, yaw = rng, rng.uniform(-math.pi, math.pi)
        # With no goals of its own, a task is to go from anywhere to anywhere.
        if not (self._evaluating or len(plan.goals)):
            qpos[:2] = robot.random_place(rng)
        elif robot.ground.start_yaw is not None:
            yaw = robot.ground.start_yaw
        qpos[3:7] = math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        qpos[7:] = self._targets[:] = self._quadruped.stance
        self._now = _Episode([], self._conditions.push_interval * rng.uniform(0.5, 1))
        self._sensed = [self._sense()] * (self._late_ticks + 1)
        self._stumbled = False
        is_listed = goals == "task" and len(plan.goals)
        self._listed = int(rng.integers(len(plan.goals))) if is_listed else None
        return self._draw_goal(rng)

    def next_goal(self, rng: np.random.Generator) -> np.ndarray:
        """Listed goals come in turn, and a single one is walked to from the start again."""
        if (count := len(self._robot.ground.plan.goals)) == 1:
            return self.reset(rng, "task")
        if self._listed is not None:
            self._listed = (self._listed + 1) % count
        return self._draw_goal(rng)

    def begin(self, target: Target) -> None:
        self._now.goal, self._now.still_ticks = target.point.tolist(), 0
        self._log = GaitLog(self._quadruped.period)

    def step(self, action: np.ndarray) -> None:
        model, data = self.model, self.data
        self._targets[:] = action
        if data.time >= self._now.next_push:
            self._push()
        mujoco.mj_step(model, data, self.substeps - self._late_substeps)
        self._sensed = [*self._sensed[1:], self._sense()]
        if self._late_substeps:
            mujoco.mj_step(model, data, self._late_substeps)
        self._now.ticks += 1
        self._stumbled = any(
            first == FLOOR and second not in self._feet and not self._is_at_a_foot(contact)
            for contact, (first, second) in enumerate(data.contact.geom.tolist())
        )

    def read(self) -> Reading:
        now, quadruped = self._now, self._quadruped
        x, y, z, qw, qx, qy, qz = self.data.qpos[:7].tolist()
        tilt = math.acos(max(1 - 2 * (qx * qx + qy * qy), -1))
        sunk = z + quadruped.floor < (_FALLEN_HEIGHT - 1) * quadruped.height
        now.fallen |= tilt > _FALLEN_TILT or sunk
        away = math.dist((x, y), now.goal) / self._robot.spec.goal_radius
        velocity = complex(*self.data.qvel[:2].tolist())
        still = (
            away <= 1
            and abs(velocity) < _STILL_SPEED * quadruped.pace
            and np.abs(self._joint_speeds).max() < _STILL_JOINTS
        )
        now.still_ticks = now.still_ticks + 1 if still else 0
        if self._evaluating:
            heading = complex(qw, qz) ** 2
            self._log.add(complex(x, y), heading, tilt, self._stumbled, under_way=away > 2)
        observation = self._sensed[0].copy()
        phase = math.tau * (now.ticks % TICKS_PER_CYCLE) / TICKS_PER_CYCLE
        observation[CLOCK:ANGLES] = math.cos(phase), math.sin(phase)
        cost = _TILT_COST * (1 - math.cos(tilt)) + _TOUCH_COST * self._stumbled
        return Reading(observation, cost, now.fallen, arrived=away <= 1 and not now.fallen)

    def settled(self) -> bool:
        return self._now.still_ticks * self._quadruped.period >= _STILL_SECONDS

    def ended(self) -> bool:
        return self._evaluating and (self._now.fallen or self.settled())

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        return self.settled() and not self._now.fallen

    def notes(self) -> dict[str, float]:
        return dict(self._log.totals)

    def state(self) -> State:
        return super().state() | {"now": asdict(self._now), "sensed": np.array(self._sensed)}

    def restore(self, state: State, rng: np.random.Generator) -> None:
        super().restore(state, rng)
        self._rng, self._now, self._sensed = rng, _Episode(**state["now"]), list(state["sensed"])
        self._stumbled, self._log = False, GaitLog(self._quadruped.period)

    def _draw_goal(self, rng: np.random.Generator) -> np.ndarray:
        robot = self._robot
        if self._listed is None:
            goal = robot.random_place(rng)
        else:
            goal = rng.normal(robot.ground.plan.goals[self._listed], robot.task.goal_spread)
        self.begin(Target(goal))
        return goal

    def _is_at_a_foot(self, contact: int) -> bool:
        """A shin's shape may reach down into its foot."""
        place, centres = self.data.contact.pos[contact], self.data.geom_xpos
        return any(
            math.dist(place, centres[foot]) < 1.5 * size for foot, size in self._feet.items()
        )

    def _push(self) -> None:
        strength, direction = self._conditions.push, self._rng.uniform(0, math.tau)
        if not self._evaluating:
            strength = max(strength, _PRACTICE_PUSH) * self._rng.random()
        speed = strength * self._quadruped.pace
        self.data.qvel[:2] += speed * math.cos(direction), speed * math.sin(direction)
        self._now.next_push += self._conditions.push_interval

    def _sense(self) -> np.ndarray:
        qpos, qvel, joints = self.data.qpos, self.data.qvel, len(self._targets)
        sensed = self._noise * self._rng.standard_normal(len(self._noise))
        mujoco.mju_quat2Mat(self._rotation, qpos[3:7])
        sensed[POSITION:ORIENTATION] += qpos[:2]
        sensed[ORIENTATION:VELOCITY] += qpos[3:7]
        sensed[VELOCITY:SPIN] += qvel[:3] @ self._rotation.reshape(3, 3)
        sensed[SPIN:CLOCK] += qvel[3:6]
        sensed[ANGLES:-joints] += qpos[7:]
        sensed[-joints:] += qvel[6:]
        mujoco.mju_normalize4(sensed[ORIENTATION:VELOCITY])
        return sensed
