"""What came of a run, in plain words. The terminal, reports and the viewer all say these."""

import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from beag.evaluation import PASS_RATE
from beag.run import Run
from beag.run.folder import CONFIG, NAVIGATION, RunFolder
from beag_core.user_code import TRUSTED, is_trusted


class Cause(NamedTuple):
    meaning: str
    advice: str
    remedies: tuple[str, ...]  # keys of `_commands`


CAUSES = {
    "did not follow": Cause(
        "The policy does not follow its waypoints: the robot stood still or strayed where the way "
        "was free.",
        "This says nothing about the planner or the world. The policy needs more training.",
        ("longer",),
    ),
    "no path": Cause(
        "The planner has no route: every way that it knows to the goal is shut. The policy did "
        "not fail where the way was free.",
        "Look for a passage that is closed or too narrow. A tight one may need a finer grid.",
        ("view", "finer"),
    ),
    "blocked": Cause(
        "The policy follows its waypoints, but the planner led the robot to an obstacle and found "
        "no way round in time.",
        "See whether there is a way that is wide enough. If so, more training helps to find it.",
        ("view", "longer"),
    ),
    "timed out": Cause(
        "The policy follows its waypoints, but time ran out while the robot was still under way.",
        "Either the planner is still searching for a route, which more training cures, or the "
        "task's episode_steps are too few.",
        ("view", "more time", "longer"),
    ),
    "collided": Cause(
        "The robot touched an obstacle or itself.",
        "Watch where, and give an arm more robot.clearance or a base more robot.margin.",
        ("view",),
    ),
    "flipped": Cause(
        "The robot fell over and could not get up.", "The policy needs more training.", ("longer",)
    ),
    "unstable": Cause(
        "The simulation's physics blew up.",
        "Check the robot's masses, and that it does not start inside an obstacle.",
        ("view",),
    ),
}


class Verdict(NamedTuple):
    works: bool
    headline: str
    reasons: list[str]
    commands: list[str]  # what to run next

    def text(self) -> str:
        """For a terminal."""
        steps = ["Next:", *(f"  {command}" for command in self.commands)] if self.commands else []
        return "\n".join([self.headline, *self.reasons, *steps])


def verdict(folder: RunFolder, figures: Mapping[str, Any] | None = None) -> Verdict:
    """On the run's final evaluation, or on the `figures` of a later one."""
    if figures is None:
        figures = folder.summary()
        if not figures.get("finished", bool(figures)):
            return _unfinished(folder, figures)
    if folder.kind != NAVIGATION:
        works = figures["success"] >= PASS_RATE
        opening = "It works" if works else "It does not work yet"
        return Verdict(works, f"{opening}: success is {success_rate(figures)}.", [], [])
    count, failures = figures["episodes"], figures["failures"]
    reached = count - sum(failures.values())
    works = reached >= PASS_RATE * count and not figures["collisions"]
    opening = "It works" if works else "It collides" if figures["collisions"] else "It fails"
    headline = f"{opening}: the robot reached {reached:,} of {count:,} goals."
    reasons: list[str] = []
    remedies: tuple[str, ...] = ("eval", "launch")
    if failures and judged_by_older_rule(figures):
        reasons = [
            "An older beag judged this run, and may name the wrong cause. Evaluate it again."
        ]
        remedies = ("eval",)
    elif failures:
        # A collision matters most, however rare it is.
        ranked = sorted(failures, key=lambda cause: (cause != "collided", -failures[cause]))
        reasons = [f"In {failures[one]:,} of {count:,}: {CAUSES[one].meaning}" for one in ranked]
        if not works:
            reasons.insert(1, CAUSES[ranked[0]].advice)
            remedies = CAUSES[ranked[0]].remedies
    if figures.get("strict_coverage", 1) < PASS_RATE:
        share, spread = figures["strict_coverage"], figures.get("coverage_episodes", "the")
        reasons.append(f"Of {spread} goals spread over the whole world, it reached {share:.0%}.")
    commands = _commands(folder, remedies)
    return Verdict(works, headline, reasons, [commands[key] for key in remedies if key in commands])


def success_rate(figures: Mapping[str, Any]) -> str:
    count = figures["episodes"]
    return f"{figures['success']:.0%} of {count:,} episode{'s' * (count != 1)}"


def judged_by_older_rule(figures: Mapping[str, Any]) -> bool:
    """Version 0.2 called a robot blocked whenever it stood still, even if it could not walk."""
    return "episodes" in figures and "control_period" not in figures


def _unfinished(folder: RunFolder, summary: Mapping[str, Any]) -> Verdict:
    headline = (
        f"Stopped at {summary['steps']:,} steps; all that was learned is saved."
        if summary
        else "Not finished: the training is still running, or it was killed."
    )
    reasons = [
        f"At {row['steps']:,} steps, its latest evaluation, success was {success_rate(row)}."
        for row in folder.metrics()[-1:]
    ]
    return Verdict(False, headline, reasons, [_commands(folder)["resume"]])


def _commands(folder: RunFolder, wanted: tuple[str, ...] = ()) -> dict[str, str]:
    run = shlex.quote(str(folder.path))
    beag = f"{TRUSTED}={run} beag" if is_trusted(folder.path) else "beag"
    if folder.kind != NAVIGATION:
        return {"resume": f"{beag} escape-room train --out {run} --resume"}
    again = f"{beag} train --config {shlex.quote(str(folder.path / CONFIG))}"
    stored = folder if isinstance(folder, Run) else Run(folder.path)
    config = stored.config
    train, planner = config.train, config.planner
    # A run of so many steps goes on to stop by rule, and one that met its cap gets twice as much.
    more = [] if train.steps is None else ["steps=null"]
    if (cap := 2 * (train.max_steps if train.steps is None else train.steps)) > train.max_steps:
        more.append(f"max_steps={cap}")
    if config.initial_policy:  # its settings alone would start from nothing
        again += f" --policy {run}"
    commands = {
        "resume": f"{beag} train --out {run} --resume",
        "eval": f"{beag} eval {run}",
        "view": f"{beag} view {run}",
        "launch": f"{beag} launch sim_run run:={run} view:=true",
        "longer": " --set train.".join([again, *more]),
    }
    if config.method == "beag" and planner.graph == "grid":
        commands["finer"] = f"{again} --set planner.interval={planner.interval / 2:g}"
    if "more time" in wanted and stored.spec.has_prior:  # training hardly makes such a one quicker
        commands["more time"] = f"{again} --set task.episode_steps={2 * stored.robot.episode_steps}"
    return commands
