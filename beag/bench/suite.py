"""Running the sections of the benchmark, and the ratios between their figures."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from beag.bench import commands, parts, training, whole_runs
from beag.bench.process import time_command
from beag.run import Run
from beag_core.cores import allowed_cores
from beag_core.errors import InputError

Figures = dict[str, Any]

_ROS_REMEDY = 'pip install ".[ros]"'
_RATIOS = {
    "ros_vs_sb3": ("ros", "sb3"),
    "ros_vs_physics": ("ros", "physics"),
    "ros_vs_train": ("ros", "train"),
    "train_vs_sb3": ("train", "sb3"),
    "train_vs_physics": ("train", "physics"),
}


class Suite:
    """One method per section. `note` is told what is being measured, and what is left out."""

    def __init__(
        self,
        scratch: Path,
        repeats: int,
        note: Callable[[str], None],
        problems: Path | None = None,
        worlds: Path | None = None,
        policy: Path | None = None,
        against: Path | None = None,
        first_seed: int = 0,
    ) -> None:
        if against and not (against / "beag" / "__main__.py").is_file():
            raise InputError(f"--against: {against} is not a checkout of beag")
        self._against = against and against.absolute()
        self._problems, self._worlds, self._policy = problems, worlds, policy
        self._scratch, self._repeats, self._note = scratch, repeats, note
        self._seeds = range(first_seed, first_seed + repeats)

    def training(self) -> Figures:
        """Contenders take turns, so that a busy moment does not fall on one of them alone."""
        has_ros = self._has("rclpy", _ROS_REMEDY)
        has_peer = self._has("stable_baselines3", "pip install stable-baselines3")
        fast, paper = training.learner_settings("fast"), training.learner_settings("paper")
        thread_counts = sorted({1, min(allowed_cores(), 4)})
        samples: dict[str, list[float]] = defaultdict(list)
        for repeat in range(self._repeats):
            self._note(f"training rates, round {repeat + 1} of {self._repeats}")
            samples["physics_steps_per_s"].append(training.physics_rate())
            for name in ["train", "ros"] if has_ros else ["train"]:
                rate, timing = training.train_rate(self._scratch / f"{name}{repeat}", name == "ros")
                samples[f"{name}_steps_per_s"].append(rate)
                samples[f"{name}_first_step_s"].append(timing.first_step_seconds)
                samples[f"{name}_peak_mb"].append(timing.peak_megabytes)
            if has_peer:
                for name, settings, steps in (("sb3", fast, 3_200), ("sb3_paper", paper, 80)):
                    rates = [training.peer_rate(settings, n, steps) for n in thread_counts]
                    samples[f"{name}_steps_per_s"].append(max(rates))
            rate = training.paper_rate(self._scratch / f"paper{repeat}", thread_counts[-1])
            samples["paper_steps_per_s"].append(rate)
            seconds = training.seconds_to_80(self._scratch / f"seed{repeat}", seed=repeat)
            samples["seconds_to_80"].append(seconds)
        figures = {name: statistics.median(values) for name, values in samples.items()}
        for name, pair in _RATIOS.items():
            ours, theirs = (figures.get(f"{contender}_steps_per_s") for contender in pair)
            if ours and theirs:
                figures[name] = ours / theirs
        if has_peer:
            estimate = training.PUBLISHED_UPDATES / figures["sb3_paper_steps_per_s"]
            figures["estimated_published_seconds_to_80"] = estimate
            figures["estimated_speed_up_to_80"] = estimate / figures["seconds_to_80"]
        return figures

    def runs(self) -> Figures:
        """One for each seed. Another checkout runs straight after this one."""
        ways = {"train": False} | ({"ros": True} if self._has("rclpy", _ROS_REMEDY) else {})
        figures: Figures = defaultdict(dict)
        for seed, task, (way, over_ros) in product(self._seeds, whole_runs.TASKS, ways.items()):
            self._note(f"{task}, seed {seed}, {way}")
            out = self._scratch / f"{task}_{way}_{seed}"
            own: Figures = whole_runs.run_figures(task, seed, over_ros, out)
            if self._against:
                out = out.with_suffix(".other")
                own["other"] = whole_runs.run_figures(task, seed, over_ros, out, self._against)
                own["times_quicker"] = own["other"]["seconds"] / own["seconds"]
            figures[task][f"{way}_seed{seed}"] = own
        return figures

    def learner(self) -> Figures:
        return {"update_ms": parts.update_ms(self._ant)} | parts.inference_times(self._ant)

    def planner(self) -> Figures:
        return {f"{10**power}_nodes": parts.planning_times(10**power) for power in range(3, 7)}

    def arm(self) -> Figures:
        if self._problems is None:
            self._note("leaving out the arm; to measure it, name a folder with --problems")
            return {}
        from beag.bench.arm_planning import planning_figures

        return planning_figures(self._problems, self._has("ompl", "pip install ompl"), self._note)

    def arm_motion(self) -> Figures:
        if self._problems is None:
            self._note("leaving out the arm's motion; to measure it, name a folder with --problems")
            return {}
        from beag.bench.arm_motion import motion_figures

        timed = self._has("toppra", "pip install toppra")
        run = Run(self._policy) if self._policy else None
        return motion_figures(self._problems, run, timed, self._note)

    def base(self) -> Figures:
        from beag.bench import base_trials

        self._note("a base: narrow gaps, docking, walkers and a new map")
        return {
            "gap": base_trials.gap_figures(50),
            "docking": base_trials.docking_figures(50),
            "walkers": base_trials.walker_figures(200),
            "new_map": commands.new_map_figures(self._scratch),
        }

    def barn(self) -> Figures:
        if self._worlds is None:
            self._note("leaving out BARN; to measure it, name a file with --worlds")
            return {}
        from beag.bench.barn import barn_figures

        return barn_figures(self._worlds, self._scratch, self._note)

    def latency(self) -> Figures:
        """From a joint state to its command, through `deploy` and the simulated driver."""
        if not self._has("rclpy", _ROS_REMEDY):
            return {}
        from beag.ros.rehearsal import measure_latency

        brief = ["--set=train.evaluation_episodes=1", "--set=train.final_episodes=1"]
        time_command("train", "ur5e_wall", f"--out={self._scratch / 'arm'}", "--steps=800", *brief)
        return measure_latency(Run(self._scratch / "arm"))

    def commands(self) -> Figures:
        figures: Figures = {
            "help_s": statistics.median(time_command("--help").seconds for _ in range(5))
        }
        for name, scale in (("small_input_s", 1), ("tenfold_input_s", 10)):
            figures[name] = commands.command_times(self._ant.path, self._scratch, scale)
        return figures

    @cached_property
    def _ant(self) -> Run:
        folder = self._scratch / "train0"
        if not folder.exists():
            training.train_rate(folder, over_ros=False)
        return Run(folder)

    def _has(self, module: str, remedy: str) -> bool:
        if find_spec(module) is None:
            self._note(f"leaving out what needs {module}; to measure it, {remedy}")
            return False
        return True
