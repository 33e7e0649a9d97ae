"""The simulated quadruped: its spec and default settings, all scaled by its size."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from beag_core import gait
from beag_core.errors import under
from beag_core.settings import Preset, validate
from beag_core.spec import FeatureSpec, RobotSpec, Symmetry, Term
from beag_core.storage import make_folder, write_bytes
from beag_robots.description.meshes import hull_stl
from beag_robots.description.source import SOURCE_KEYS, keep_mesh
from beag_robots.description.urdf import write_urdf
from beag_robots.legged.options import LeggedOptions
from beag_robots.legged.quadruped import Quadruped
from beag_robots.task import Task
from beag_sim.episode import Episode
from beag_sim.robots.base import Body, Robot
from beag_sim.robots.legged.body import LeggedBody
from beag_sim.robots.legged.figures import gait_figures
from beag_sim.robots.legged.model import build_model
from beag_sim.worlds.ground import Ground

_SLOW_WALK = 0.25  # √(g h): the speed that episodes and waypoints allow for
_ABOUT_TURN = 10.0  # √(h / g)


class Legged(Robot):
    model: mujoco.MjModel
    can_flip = True

    def __init__(self, task: Task, folder: Path) -> None:
        self.task = task
        self.options = options = validate(LeggedOptions, task.robot, "robot", folder)
        with under("robot"):
            self.quadruped = quadruped = Quadruped(options, folder)
        self.ground = ground = Ground(task, quadruped.radius, quadruped.top)
        with under("robot"):
            self.model = build_model(
                quadruped, ground, options.conditions, task.world.wall_friction
            )
        self._turn_steps = math.ceil(_ABOUT_TURN * quadruped.time / quadruped.period)
        self.episode_steps = task.episode_steps or 100 * math.ceil(
            (self._steps_to_walk(ground.longest_route()) + 4 * self._turn_steps) / 100
        )
        features = _features(quadruped)
        assert features.gait is not None
        self.spec = RobotSpec(
            name=quadruped.name,
            frame="map",
            joints=quadruped.joints,
            observation_layout=gait.observation_layout(len(quadruped.joints)),
            position_start=gait.POSITION,
            action_scale=np.ceil(
                np.abs([features.gait.low, features.gait.high]).max(0) + 1e-3
            ).tolist(),
            action_unit="rad, as joint targets",
            control_period=quadruped.period,
            goal_low=ground.low.tolist(),
            goal_high=ground.high.tolist(),
            goal_radius=round(quadruped.height, 2),
            features=features,
        )

    def make_body(self, evaluating: bool = False) -> Body:
        return LeggedBody(self, evaluating)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        radius = self.quadruped.radius
        interval = round(4 * radius, 2)
        planner: dict[str, Any] = {
            "interval": interval,
            "waypoint_radius": round(interval / 2.5, 2),
            "timeout_steps": self._steps_to_walk(1.5 * interval) + 2 * self._turn_steps,
            "min_spacing": round(radius, 2),
        }
        if preset == "paper":
            return {"planner": planner}
        return {
            "planner": planner
            | {
                "stall_steps": self._turn_steps,
                "grace_steps": 0,  # it can walk from its first step, so any failure counts
                "memory_steps": None,
                "goal_shifting": False,
            },
            "sim": {"end_at_goal": True},
            "policy": {
                "batch_size": 128,
                "discount": 0.98,
                "return_steps": 6,
                "relabel_window": 100,
                "exploration_noise": 0.12,
                "random_share": 0.0,
                "action_penalty": 0.01,
            },
            "train": {"random_steps": 0, "evaluation_steps": 10_000, "evaluation_episodes": 8},
        }

    def figures(self, episodes: Sequence[Episode]) -> dict[str, Any]:
        rest = self.spec.goal_radius
        trips = [(one.path[0], one.goal, one.length + rest) for one in episodes if one.arrived_at]
        return {
            "path_ratio": self.ground.path_ratio(trips, self.quadruped.half_width),
            "gait": gait_figures(episodes, self.quadruped),
        }

    def describe(self) -> str:
        quadruped = self.quadruped
        feet = ", ".join(leg.foot_geom.rpartition("#")[0] for leg in quadruped.legs)
        return "\n".join(
            [
                f"joints: {', '.join(quadruped.joints)}",
                f"feet: {feet}",
                quadruped.facing,
                f"mass {quadruped.mass:.3g} kg; standing height {quadruped.height:.3f} m",
                f"stance: {(quadruped.stance.round(3) + 0.0).tolist()}",
                f"  (from {quadruped.stance_source})",
                f"servo: stiffness {quadruped.stiffness:.3g} N·m/rad, damping "
                f"{quadruped.damping:.3g} N·m·s/rad; period {1000 * quadruped.period:.0f} ms",
            ]
        )

    def close_view(self) -> tuple[np.ndarray, np.ndarray]:
        quadruped = self.quadruped
        qpos = np.array([0, 0, -quadruped.floor, 1, 0, 0, 0, *quadruped.stance])
        x, y = quadruped.radius, 1.2 * quadruped.half_width
        return qpos, np.array([[-x, -y, 0], [x, y, quadruped.top]])

    def goal_problem(self, goal: np.ndarray) -> str | None:
        return self.ground.goal_problem(goal)

    def has_room(self, positions: np.ndarray) -> np.ndarray:
        return self.ground.has_room(positions)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        return self.ground.coverage_goals(rng)

    def random_place(self, rng: np.random.Generator) -> np.ndarray:
        """The centre of a pixel where it can turn round, and to which it can get."""
        pixels = self.ground.reachable_pixels
        return self.ground.plan.point(*pixels[int(rng.integers(len(pixels)))] + 0.5)

    def bundle(self, folder: Path) -> dict[str, Any]:
        """Writes `model/`: a plain URDF with the shapes that collide."""
        quadruped, files = self.quadruped, {*SOURCE_KEYS, "srdf"}
        urdf = write_urdf(quadruped.tree, lambda points: keep_mesh(folder, hull_stl(points)))
        write_bytes(make_folder(folder / "model") / "robot.urdf", urdf.encode())
        robot = self.options.model_dump(mode="json", exclude_defaults=True, exclude=files)
        stance = dict(zip(quadruped.joints, quadruped.stance.tolist(), strict=True))
        robot |= {"kind": "legged", "urdf": "model/robot.urdf", "stance": stance}
        robot |= {"forwards": "x", "up": "z"}  # of the root that the copy has
        return super().bundle(folder) | {"robot": robot}

    def _steps_to_walk(self, metres: float) -> int:
        return math.ceil(metres / (_SLOW_WALK * self.quadruped.pace) / self.quadruped.period)


def _features(quadruped: Quadruped) -> FeatureSpec:
    """Tilt, speeds and the clock. A mirror swaps the diagonals, which is half a cycle."""
    mirrors = [
        Symmetry(
            direction=[[1, 0], [0, side]],
            feature_order=list(range(11)),
            feature_sign=[1, side, 1, 1, side, 1, side, 1, side, side, side],
            action_order=list(range(len(gait.STRIDE))),
            action_sign=[1, side, side, 1, side],
        )
        for side in (1, -1)
    ]
    return FeatureSpec(
        terms=[
            Term(
                start=gait.ORIENTATION,
                stop=gait.VELOCITY,
                kind="gravity",
                offset=[0, 0, 1],
                scale=6.0,
            ),
            Term(start=gait.VELOCITY, stop=gait.SPIN, scale=3 / quadruped.pace),
            Term(start=gait.SPIN, stop=gait.CLOCK, scale=3 * quadruped.time),
            Term(start=gait.CLOCK, stop=gait.ANGLES, scale=0.5),
        ],
        orientation=gait.ORIENTATION,
        near=quadruped.height,
        far=12 * quadruped.height,
        symmetries=mirrors if quadruped.is_mirrored() else [],
        gait=quadruped.gait(),
    )
