"""The four nodes of a training. Each one's parameters are a section of the run's settings."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from beag.nodes.executable import Executable, NodeSettings
from beag.run import Run
from beag.run.config import refuse_changes
from beag.training.team import carry_out
from beag_core.cores import physics_threads
from beag_core.episodes import SimSettings
from beag_core.schedule import Schedule
from beag_planner import PlannerSettings
from beag_policy.settings import PolicySettings

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work


class _Section(NodeSettings):
    section: ClassVar[str]

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        assert run
        return dict(getattr(run.config, cls.section).model_dump())

    def unchanged_run(self) -> Run:
        assert self.run
        refusal = "ROS parameters differ from the run's settings; give them in params_file"
        run = Run(self.run)
        refuse_changes(self.defaults(run), self.model_dump(exclude={"run"}), refusal)
        return run


class _Sim(SimSettings, _Section):
    section = "sim"


class _Planner(PlannerSettings, _Section):
    section = "planner"


class _Policy(PolicySettings, _Section):
    section = "policy"


class _Train(Schedule, _Section):
    section = "train"


def _start_sim(node: BeagNode) -> Work:
    from beag_sim.node import TrainingSimNode

    simulation = node.settings.unchanged_run().make_simulation()
    return TrainingSimNode(node, simulation, carry_out, physics_threads()).serve


def _start_planner(node: BeagNode) -> Work:
    from beag_planner.node import TrainingPlannerNode

    run = node.settings.unchanged_run()
    return TrainingPlannerNode(node, run.make_guide(), carry_out, run.spec.frame, run.places).serve


def _start_policy(node: BeagNode) -> Work:
    from beag_policy.node import LearnerNode

    return LearnerNode(node, node.settings.unchanged_run().make_learner(), carry_out).serve


def _start_supervisor(node: BeagNode) -> Work:
    from beag.training.node import supervise

    return partial(supervise, node, node.settings.unchanged_run())


SIM = Executable("training_sim", _start_sim, _Sim, node_name="sim_bridge")
PLANNER = Executable("training_planner", _start_planner, _Planner, node_name="planner")
POLICY = Executable("training_policy", _start_policy, _Policy, node_name="policy")
SUPERVISOR = Executable("supervisor", _start_supervisor, _Train)
