"""A navigation run: its folder, and the parts that its settings describe.

The loop and the nodes both build their parts here, so they cannot differ.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from beag.methods import find_method
from beag.run import first_format, tool_space_arm
from beag.run.checksums import CHECKSUMS, GRID, INITIAL_POLICY, POLICY, SPEC, TASK, refusal
from beag.run.config import Config, refuse_changes
from beag.run.folder import CONFIG, NAVIGATION
from beag.run.verified import VerifiedFolder
from beag_core.errors import InputError, under
from beag_core.goals import GoalChoices
from beag_core.parts import Guide, as_guide
from beag_core.places import Places
from beag_core.settings import validate
from beag_core.spec import RobotSpec
from beag_core.storage import load_json, load_state, restore_from
from beag_core.user_code import require_trust, trust
from beag_robots.kinds import find_kind
from beag_robots.task import load_task

if TYPE_CHECKING:
    from beag.evaluation import Evaluator
    from beag_policy.learner import Learner
    from beag_policy.prior import PriorPolicy
    from beag_policy.runtime import OnnxPolicy
    from beag_robots.setup import RobotSetup
    from beag_sim.robots.base import Robot
    from beag_sim.simulation import TrainingSimulation

EPISODES, HISTORY = "episodes.npz", "history"


class Run(VerifiedFolder):
    def settings(self) -> dict[str, Any]:
        if self.kind != NAVIGATION:
            raise InputError(f"{self.path} is an EscapeRoom run; use beag escape-room")
        return super().settings()

    @cached_property
    def config(self) -> Config:
        config = validate(Config, self.settings(), str(self.path / CONFIG), self.path)
        self._require(CONFIG)
        if self.is_tool_space_arm:
            return tool_space_arm.config_for_postures(config, self.setup)
        return config

    @cached_property
    def spec(self) -> RobotSpec:
        return self.setup.spec if self.is_tool_space_arm else self._stored_spec

    @cached_property
    def is_tool_space_arm(self) -> bool:
        return (self.path / "model/arm.urdf").exists() and tool_space_arm.is_one(self._stored_spec)

    @cached_property
    def _stored_spec(self) -> RobotSpec:
        self.settings()
        spec = validate(RobotSpec, load_json(self.path / SPEC, "robot"), str(self.path / SPEC))
        self._require(SPEC)
        return spec

    @cached_property
    def robot(self) -> Robot:
        """Built from the folder's own copy of the task and its files."""
        from beag_sim.robots import load_robot

        self.settings()
        robot = load_robot(self.task_file(), self._task_changes())
        self._require_own_world(robot.spec)
        return robot

    @cached_property
    def setup(self) -> RobotSetup:
        """The robot as hardware needs it. A kind that has a driver loads no simulator."""
        self.settings()
        task = load_task(path := self.task_file(), self._task_changes())
        with under(path):
            if kind := find_kind(task.robot):
                setup: RobotSetup = resolve_name(kind.setup)(task, self.path)
                self._require_own_world(setup.spec)
                return setup
        return self.robot

    @property
    def places(self) -> Places:
        """The robot is built only if its positions are no places as they are."""
        return self.setup.places if self.spec.tool_box else Places()

    def task_file(self) -> Path:
        """The folder's copy of the task. One that names code is refused unless it is trusted."""
        if code := load_task(self.path / TASK).code:
            require_trust(self.path, code)
        self._require(TASK, *self.checksums.task_files())
        return self.path / TASK

    def _task_changes(self) -> dict[str, Any] | None:
        is_old = self._stamped_settings.get("format") == 1
        return first_format.task_changes(load_task(self.task_file()).robot) if is_old else None

    def goal_choices(self) -> GoalChoices:
        """Read from the files, since building the robot takes a while."""
        task = load_task(self.task_file())
        if self.spec.tool_box:
            return GoalChoices(joints=self.spec.joints, poses=task.pose_names)
        return GoalChoices(heading=bool((kind := find_kind(task.robot)) and kind.takes_heading))

    @property
    def has_code(self) -> bool:
        """Whether its rules or its task name a user's Python."""
        return bool(self.config.planner.rules or load_task(self.path / TASK).code)

    def trust(self) -> None:
        """Allow the code that this folder names, in this process and in those it starts."""
        trust(self.path)

    def make_simulation(self) -> TrainingSimulation:
        from beag_sim.simulation import TrainingSimulation

        config = self.config
        return TrainingSimulation(self.robot, config.sim, config.train.robots, config.seed)

    def make_guide(
        self, learner: Learner | None = None, robot: RobotSetup | None = None, mapped: bool = True
    ) -> Guide:
        """A blank guide, for the run's own robot and world or for `robot` in another."""
        if self.config.planner.rules:
            require_trust(self.path, self.config.planner.rules)
            self._require(*self.checksums.task_files())
        config, spec = self.config, robot.spec if robot else self.spec
        if robot and config.planner.foresight and spec.shown != self.spec.shown:
            interval = max(config.planner.interval, robot.least_interval())
            planner = config.planner.model_copy(update={"interval": interval})
            config = config.model_copy(update={"planner": planner})
        guide = as_guide(find_method(config.method).make_guide(config, spec, learner))
        if self.config.planner.foresight:
            built = robot or vars(self).get("robot")  # a large map takes seconds to read again
            guide.foresee((built or self.setup).foresight(mapped))
        return guide

    def make_learner(self) -> Learner:
        from beag_policy.learner import Learner

        if self.is_tool_space_arm:
            raise tool_space_arm.cannot_learn_on(self.path)
        learner = Learner(self.spec, self.config.policy, self.config.train, self.config.seed)
        if self.config.initial_policy:
            restore_from(self.path / INITIAL_POLICY, "networks", learner.adopt)
            self._require(INITIAL_POLICY)
        return learner

    def load_policy(self, folder: Path | None = None) -> OnnxPolicy | PriorPolicy:
        from beag_policy.prior import PriorPolicy
        from beag_policy.runtime import OnnxPolicy

        spec, policy = self._stored_spec, OnnxPolicy.load((folder or self.path) / POLICY)
        require_same_robot(policy.spec, spec, str(self.path / POLICY))
        if folder in (None, self.path):
            self._require(POLICY)
            if not (self.checksums.exist() or self._accepting or policy.spec == spec):
                raise refusal(self.path, SPEC, f"it is not the spec that {POLICY} holds")
        return PriorPolicy(self.spec) if self.is_tool_space_arm else policy

    def load_guide(self, folder: Path | None = None, robot: RobotSetup | None = None) -> Guide:
        """The saved guide, as it was in training. Use its `frozen()` copy to move a robot."""
        guide = self.make_guide(robot=robot)
        if not self.is_tool_space_arm:
            restore_from((folder or self.path) / GRID, "grid", guide.restore)
        if folder in (None, self.path):
            self._require(GRID)
        return guide

    def verify(self) -> None:
        """Refuse the run unless all that moves a robot is whole and belongs together."""
        self.load_policy()
        load_state(self.path / GRID, "grid")
        load_task(self.path / TASK)
        self._require(CONFIG, TASK, *self.checksums.task_files(), GRID)

    def accept(self, files: Iterable[Path | str]) -> list[str]:
        """Take changed files as the run's own, if the run works with them. Returns their names."""
        names = [self._name_of(Path(file)) for file in files]
        trial = Run(self.path)
        trial._accepting = names
        for name in names:
            if not (
                (self.path / name).is_file()
                or name == CHECKSUMS
                or name in self.checksums.task_files()
            ):
                raise InputError(f"{self.path} has no file {name}")
        require_same_robot(trial.spec, trial.setup.spec, str(self.path))
        if (self.path / POLICY).exists():
            trial.verify()
            trial.load_guide()
        else:
            trial.make_guide()
        if CHECKSUMS in names:
            self.checksums.discard()
        self.checksums.record(*(name for name in names if name != CHECKSUMS))
        return names

    def _require_own_world(self, rebuilt: RobotSpec) -> None:
        unproven = self._accepting or not self.checksums.exist()
        if unproven and (cause := first_format.box_problem(self, self._stored_spec, rebuilt)):
            raise (
                refusal(self.path, TASK, cause)
                if not self._accepting
                else InputError(
                    f"{self.path / TASK} does not fit this run: {cause}; train it as a new run"
                )
            )

    def evaluator(
        self,
        seed: int = 0,
        task: str | Path | None = None,
        unmapped: bool = False,
        in_a_row: bool = False,
        changes: dict[str, Any] | None = None,
    ) -> Evaluator:
        """For the saved policy, on the run's own task or on another one for the same robot.
        `changes` are laid over that task's keys."""
        from beag.evaluation import Evaluator
        from beag_sim.robots import load_robot

        task = task or (self.task_file() if changes else None)
        policy, robot = self.load_policy(), load_robot(task, changes) if task else self.robot
        require_same_robot(self.spec, robot.spec, str(self.path))
        if unmapped or (task and not self._grid_suits(robot)):
            guide = self.make_guide(robot=robot, mapped=not unmapped)
        else:
            guide = self.load_guide(robot=robot)
        self.verify()
        return Evaluator(robot, policy, guide, seed, "evaluation", in_a_row=in_a_row, timed=True)

    def _grid_suits(self, robot: RobotSetup) -> bool:
        """The saved grid covers one goal box, and what it was told by foresight, one world."""
        box = {"frame", "goal_low", "goal_high"}
        same_box = robot.spec.model_dump(include=box) == self.spec.model_dump(include=box)
        same_world = robot.task.world == load_task(self.path / TASK).world
        return same_box and (same_world or not self.config.planner.foresight)


def require_same_robot(trained: RobotSpec, present: RobotSpec, source: str) -> None:
    keys = {"name", "joints", "observation_layout", "action_scale", "control_period"}
    refuse_changes(
        trained.model_dump(include=keys),
        present.model_dump(include=keys),
        f"{source} was trained for another robot",
    )
