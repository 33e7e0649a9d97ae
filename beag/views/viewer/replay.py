"""A saved run in the browser, with no ROS: its graph as it grew, then its policy at work."""

import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any

import numpy as np

from beag.evaluation import Episode, Moment
from beag.run import Run
from beag.views.first_episode import FirstEpisode
from beag.views.history import History
from beag.views.verdict import CAUSES
from beag.views.viewer.goal_fields import read_number
from beag.views.viewer.page import Page, Press
from beag_core.errors import BeagError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import validate
from beag_core.storage import State

_GROWTH_SECONDS, _LONGEST_MOMENT_SECONDS = 6.0, 0.6
_SPEEDS = (1, 20)
_REPLAY = "A replay, in simulation"


class _Interrupted(Exception):
    """The user asked for something else."""


class Playback:
    """The page's controls queue jobs, which `serve` does in turn. A new one ends the last."""

    def __init__(self, run: Run, port: int) -> None:
        self._history, self._evaluator = History(run), run.evaluator()
        self._stage, self._task, self._speed = self._history.stage, run.config.task, 2.0
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.page = page = Page(port, self._send_goal, self._on_press)
        page.frame(self._task, self._stage.overlay, run.goal_choices())
        page.allow_goals(None)
        page.draw("scene", self._stage.world)
        last = len(self._history.steps)
        page.show("playback", hidden=False)
        page.show("moments", hidden=last < 2)
        page.show("evaluation", max=last, value=last)
        self._jobs.put(self._show_saved)

    def serve(self) -> None:
        while True:
            job = self._jobs.get()
            self.page.announce(_REPLAY)
            try:
                job()
            except _Interrupted:
                self._say("stopped")
            except GoalRefusedError as refusal:
                self._say(f"goal refused: {refusal}")
            except BeagError as error:
                self._say(str(error))

    def _send_goal(self, goal: dict[str, Any]) -> None:
        self._jobs.put(partial(self._episode, goal))

    def _on_press(self, press: Press) -> None:
        self._speed = np.clip(read_number("Speed", press.fields.get("speed", "")), *_SPEEDS)
        jobs = {"training": self._training, "episode": self._episode, "stop": lambda: None}
        if press.name == "moment" and self._history.steps:
            number = read_number("Evaluation", press.fields.get("evaluation", ""))
            self._jobs.put(partial(self._moment, int(np.clip(number, 1, len(self._history.steps)))))
        elif press.name in jobs:
            self._jobs.put(jobs[press.name])

    def _training(self) -> None:
        count = len(self._history.steps)
        for number in range(1, count + 1):
            self.page.show("evaluation", value=number)
            self._moment(number)
            self._wait(min(_GROWTH_SECONDS / count, _LONGEST_MOMENT_SECONDS))
        self._episode()

    def _moment(self, number: int) -> None:
        steps = self._history.steps[number - 1]
        self._show(partial(self._history.snapshot, steps), f"{steps:,} steps")

    def _show_saved(self) -> None:
        self._show(self._history.saved_snapshot, "as saved")

    def _show(self, load: Callable[[], State | None], when: str) -> None:
        """A damaged picture is named, and the rest of the run can still be played."""
        stage = self._stage
        try:
            snapshot = load()
            note = stage.overlay.describe(snapshot) if snapshot else ""
        except BeagError as error:
            snapshot, note = None, str(error)
        self.page.draw("grid", stage.overlay.grid(snapshot) if snapshot else [])
        self.page.draw("robots", stage.robots(*stage.start()))
        self._say(when, note)

    def _episode(self, goal: dict[str, Any] | None = None) -> None:
        """Simulate a fresh episode from the start, to `goal` or to the task's own."""
        evaluator, period = self._evaluator, self._evaluator.robot.spec.control_period
        targets = [evaluator.robot.target(validate(Goal, goal, "goal"))] if goal else None
        self._show_saved()
        follower = FirstEpisode(self._stage, self._task, period)
        shown_at = time.monotonic()

        def watch(moment: Moment) -> None:
            nonlocal shown_at
            frame = follower.frame(moment)  # what is not shown runs at full speed, to its verdict
            self._wait(shown_at + period / self._speed - time.monotonic() if frame else 0)
            shown_at = time.monotonic()
            if frame:
                self.page.draw("robots", frame.shapes(self._stage))

        evaluator.seed, evaluator.watchers = evaluator.seed + 1, [watch]
        self._conclude(*evaluator.episodes(1, targets))

    def _conclude(self, episode: Episode) -> None:
        if episode.failure:
            self.page.announce(f"The episode failed. {CAUSES[episode.failure].meaning}")
            self._say(f"failed: {episode.failure}")
        else:
            seconds = (episode.arrived_at or 0) * self._evaluator.robot.spec.control_period
            self.page.announce("The robot reached its goal.")
            self._say(f"arrived after {seconds:.1f} s")

    def _say(self, *parts: str) -> None:
        self.page.say(" | ".join(filter(None, [self._task, *parts])))

    def _wait(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))
        if not self._jobs.empty():
            raise _Interrupted
