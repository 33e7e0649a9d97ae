"""The `sim_train` launch: three parts in lock step, and a supervisor that coaches them."""

import shlex
from pathlib import Path

from beag.launching.table import Launch, Plan
from beag.methods import find_method
from beag.nodes.display import DISPLAY
from beag.nodes.training import PLANNER, POLICY, SIM, SUPERVISOR
from beag.run import Run
from beag.run.config import Config, user_settings
from beag.run.preparing import prepare_run, require_device
from beag_core.errors import InputError
from beag_core.settings import Settings, merge
from beag_robots.task import load_task

# By section of the run's settings.
_NODES = {"policy": POLICY, "sim": SIM, "planner": PLANNER, "train": SUPERVISOR}
# Not rclpy, whose tracing library starts threads as it loads.
_SHARED_IMPORTS = [
    "beag_sim.scene",
    "diagnostic_msgs.msg",
    "nav_msgs.msg",
    "sensor_msgs.msg",
    "rcl_interfaces.srv",
]


class Arguments(Settings):
    task: str | None = None
    """A built-in task or a YAML file. Unset: ant_u."""
    seed: int | None = None
    """The same seed gives the same weights as `beag train`. Unset: 0."""
    out: Path | None = None
    """The run folder, new or empty. Unset: a new one in runs/."""
    steps: int | None = None
    """Train this many steps. Unset: stop by rule."""
    preset: str | None = None
    """fast or paper. Unset: fast."""
    method: str | None = None
    """beag, or a baseline that can run apart from its learner. Unset: beag."""
    config: Path | None = None
    """A YAML file of settings. `params_file` goes on top of it."""
    set: str = ""
    """Settings as `a.b=value`, with spaces between. They go on top of both files."""
    policy: str | None = None
    """Start from that run's networks, on a fresh grid."""
    resume: bool = False
    """Continue the run in `out`."""


def _check(config: Config) -> None:
    require_device(config)
    if find_method(config.method).needs_learner(config):
        raise InputError(
            f"with these settings, the {config.method} method's guide reads the learner's critic, "
            "so the two cannot be separate nodes; use `beag train`"
        )


def _runs_only_our_code(run: Run) -> bool:
    """Checking a run has run its code. OpenMP or CUDA, once started, do not survive a fork, and a
    copy calls nobody's `atexit`."""
    foreign = run.has_code or "gym" in load_task(run.task_file()).robot
    return not foreign and run.config.policy.device == "cpu"


def _prepare(arguments: Arguments, plan: Plan) -> None:
    if any(node.name in plan.without for node in _NODES.values()):
        raise InputError("without: a training needs all four of its own nodes")
    from_params = {}
    for section, node in _NODES.items():
        if values := plan.from_file.pop(node.name, None):
            settings = plan.read(node.name, type(getattr(Config(), section)), values)
            from_params[section] = settings.model_dump(mode="json", exclude_unset=True)
    try:
        assignments = shlex.split(arguments.set)
    except ValueError as error:
        raise InputError(f"set: {error}") from None
    options = arguments.model_dump(include={"seed", "steps", "preset", "method"})
    typed = user_settings(None, assignments, initial_policy=arguments.policy, **options)
    asked = merge(user_settings(arguments.config), from_params, typed)
    run = prepare_run(arguments.task, asked, arguments.out, arguments.resume, _check)
    with run.locked():  # refuse a run that is under way before any node starts
        plan.notes.append(f"Training {run.config.task} in {run.path}")
    for node in _NODES.values():
        plan.add(node, run=run.path)
    plan.add(DISPLAY, run=run.path, simulated=True, training=True, state_publisher=True)
    plan.rviz_topics = {"Map": None}  # the scene has the same walls
    if _runs_only_our_code(run):
        plan.shared_imports = _SHARED_IMPORTS


LAUNCH = Launch(
    Arguments, tuple(_NODES.values()), _prepare, simulated=lambda _: True, lead="supervisor"
)
