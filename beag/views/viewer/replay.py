"""A saved run in the browser, with no ROS: its grid as it grew, then its policy at work."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from beag.evaluation import Moment
from beag.run import Run
from beag.views.first_episode import FirstEpisode
from beag.views.history import History
from beag.views.viewer.page import Page
from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.overlay import describe_grid
from beag_core.settings import validate
from beag_core.storage import State

_GROWTH_SECONDS, _LONGEST_MOMENT_SECONDS = 6.0, 0.6


class _Over(Exception):
    """The episode has nothing more to show, or the user asked for something else."""


class Playback:
    """The page's controls queue jobs, which `serve` does in turn. A new one ends the last."""

    def __init__(self, run: Run, port: int) -> None:
        self._history, self._evaluator = History(run), run.evaluator()
        self._stage, self._task = self._history.stage, run.config.task
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.page = page = Page(port, lambda goal: self._jobs.put(partial(self._episode, goal)))
        page.frame(self._stage.overlay, run.robot.task.pose_names if run.spec.tool_box else ())
        page.allow_goals(None)
        page.draw("scene", self._stage.world)
        self._show_saved()
        gui, last = page.server.gui, len(self._history.steps)
        with gui.add_folder("Playback"):
            self._slider: Any = gui.add_slider("Evaluation", 1, max(last, 2), 1, max(last, 1))
            self._slider.visible = last > 1
            self._speed = gui.add_slider("Speed", 1, 20, 1, 2)
            gui.add_button("Playback training").on_click(lambda _: self._jobs.put(self._training))
            gui.add_button("Run an episode").on_click(lambda _: self._jobs.put(self._episode))
        self._slider.on_update(
            lambda event: self._jobs.put(self._show_moment) if event.client else None
        )

    def serve(self) -> None:
        while True:
            with suppress(_Over):
                self._jobs.get()()

    def _training(self) -> None:
        count = len(self._history.steps)
        for number in range(1, count + 1):
            self._slider.value = number
            self._show_moment()
            self._wait(min(_GROWTH_SECONDS / count, _LONGEST_MOMENT_SECONDS))
        self._episode()

    def _show_moment(self) -> None:
        steps = self._history.steps[self._slider.value - 1]
        self._show(self._history.snapshot(steps), f"{steps:,} steps")

    def _show_saved(self) -> None:
        self._show(self._history.saved_snapshot(), "as saved")

    def _show(self, snapshot: State | None, when: str) -> None:
        stage = self._stage
        self.page.draw("grid", stage.overlay.grid(snapshot) if snapshot else [])
        self.page.draw("robots", stage.robots(*stage.start()))
        self.page.say(
            " | ".join([self._task, when, *([describe_grid(snapshot)] if snapshot else [])])
        )

    def _episode(self, goal: dict[str, Any] | None = None) -> None:
        """Simulate a fresh episode from the start, to `goal` or to the task's own."""
        evaluator, period = self._evaluator, self._evaluator.robot.spec.control_period
        try:
            targets = [evaluator.robot.target(validate(Goal, goal, "goal"))] if goal else None
        except (GoalRefusedError, InputError) as problem:
            self.page.say(f"{self._task} | goal refused: {problem}")
            return
        self._show_saved()
        follower = FirstEpisode(self._stage, self._task, period)
        shown_at = time.monotonic()

        def watch(moment: Moment) -> None:
            nonlocal shown_at
            if (frame := follower.frame(moment)) is None:
                raise _Over
            self._wait(shown_at + period / self._speed.value - time.monotonic())
            shown_at = time.monotonic()
            self.page.draw("robots", frame.shapes(self._stage))

        evaluator.seed, evaluator.watchers = evaluator.seed + 1, [watch]
        evaluator.episodes(1, targets)

    def _wait(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))
        if not self._jobs.empty():
            raise _Over
