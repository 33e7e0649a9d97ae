"""The base as a simulated driver runs it, in a world that can change."""

import mujoco

from beag_robots.obstacles import Box
from beag_robots.wheeled.poses import Numbers
from beag_sim.robots.diff_drive.chassis import Chassis, build_model
from beag_sim.robots.diff_drive.robot import DiffDrive
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from beag_sim.worlds.ground import LOW_WALL


class SimulatedBase(Chassis):
    """Begins at the task's start. If that has no yaw, it faces along x."""

    def __init__(self, robot: DiffDrive) -> None:
        super().__init__(robot.model, robot.scanner)
        self._robot = robot
        self.obstacles: dict[str, Box] = {}
        self.place([*robot.ground.plan.start, robot.ground.start_yaw or 0.0])

    def add_obstacle(
        self, name: str, center: Numbers, size: Numbers, yaw: float = 0.0, height: float = LOW_WALL
    ) -> None:
        """Stand a box on the floor, replacing any of that name. `size` is its full x and y."""
        self.obstacles[name] = Box(
            center=(center[0], center[1], height / 2),
            size=(size[0], size[1], height),
            rpy=(0.0, 0.0, yaw),
        )
        self._rebuild()

    def remove_obstacle(self, name: str) -> None:
        del self.obstacles[name]
        self._rebuild()

    def _rebuild(self) -> None:
        pose, velocity = self.pose, self.data.qvel
        walls = [*self._robot.ground.plan.walls, *self.obstacles.values()]
        self.model = build_model(walls, self._robot.settings)
        self.data, self.scanner = mujoco.MjData(self.model), SimulatedScanner(walls)
        self.place(pose)
        self.data.qvel = velocity
