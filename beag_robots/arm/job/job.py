"""Carries out a job's requests one after the other, in simulation and on hardware alike.

Building an arm's model takes too long for a control loop, so that is done on a worker. The loop
only takes the result over, once it has seen that the arm still fits.
"""

import math
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np

from beag_core.errors import BeagError
from beag_core.goal_owner import GoalOwner
from beag_core.goals import GoalRefusedError
from beag_robots.arm.job import changes
from beag_robots.arm.job.gripper import Gripper
from beag_robots.arm.job.requests import JobRequest
from beag_robots.arm.scene import Scene, named
from beag_robots.arm.setup import ArmSetup
from beag_robots.arm.targets import ArmTarget

BY_ITSELF = "by itself"
"""The key of a request that no client made."""

_MOST_WAITING = 100
_LOOKING_SECONDS = 0.2  # between looks at whether the hand has drawn clear
_DRAWN_CLEAR = 2.0  # clearances
_SETTLING_SECONDS, _PLANNER_SECONDS = 1.5, 30.0

_Steps = Generator[None, None, Any]


class Worker(Protocol):
    """The arm that does the job."""

    @property
    def robot(self) -> ArmSetup: ...

    @property
    def gripper(self) -> Gripper | None: ...

    def posture(self, now: float) -> np.ndarray:
        """As measured. Raises BeagError if it is not known."""

    def is_still(self, now: float) -> bool: ...

    def adopt(self, arm: Any) -> bool:
        """Shield `arm` from now on. False if the way to the present stop is not clear in it."""


class Answer(NamedTuple):
    key: str
    ok: bool
    text: str


class Job:
    """Call `poll` often. `planned_in` says whether the planner has taken a scene over."""

    def __init__(
        self,
        worker: Worker,
        owner: GoalOwner,
        executor: Executor,
        locate: changes.Locate,
        planned_in: Callable[[Scene], bool],
    ) -> None:
        self._worker, self._owner, self._executor = worker, owner, executor
        self._locate, self._planned_in = locate, planned_in
        self._waiting: deque[tuple[JobRequest, _Steps]] = deque()
        self._now = self._looked_at = -math.inf

    def submit(self, request: JobRequest) -> None:
        """Raises BeagError if too many wait already."""
        if len(self._waiting) >= _MOST_WAITING:
            raise BeagError(f"more requests are waiting than the limit of {_MOST_WAITING}")
        gripper = self._worker.gripper
        # No later enable lets one through that came to a disarmed arm.
        halts = gripper.halts if gripper and self._owner.armed else None
        steps = self._grip(request, halts) if request.moves else self._change(request)
        self._waiting.append((request, steps))

    def poll(self, now: float) -> list[Answer]:
        self._now, answers = now, []
        self._watch_grip()
        if not self._waiting and not 0 <= now - self._looked_at < _LOOKING_SECONDS:
            self._looked_at = now
            self._forbid_what_is_left_behind()
        while self._waiting:
            request, steps = self._waiting[0]
            try:
                next(steps)
                break
            except StopIteration as done:
                answers.append(Answer(request.key, True, done.value))
            except BeagError as refusal:
                what = f"{request.do} {request.name}".strip()
                answers.append(Answer(request.key, False, f"{what}: {refusal}"))
            self._waiting.popleft()
        return answers

    def _grip(self, request: JobRequest, halts: int | None) -> _Steps:
        if (gripper := self._worker.gripper) is None:
            raise BeagError("beag commands no gripper here; see the profile's gripper keys")
        if not self._owner.armed or halts != gripper.halts:
            raise BeagError("the robot is disarmed; call enable, then ask again")
        held = list(named(self._worker.robot.scene.held)) if request.do == "open" else []
        if held:
            yield from self._until_still()
            q = self._worker.posture(self._now)
        if not self._owner.armed or halts != gripper.halts:
            raise BeagError(self._owner.why_disarmed or "the robot was stopped")
        gripper.start(request.do == "open", self._now)
        while (outcome := gripper.outcome(self._now)) is None:
            yield
        if held:
            yield from self._enter(request, lambda arm, _: changes.released(arm, held, q))
        return outcome + "".join(f"; released {name}" for name in held)

    def _change(self, request: JobRequest) -> _Steps:
        gripper, scene = self._worker.gripper, self._worker.robot.scene
        if request.do in ("attach", "release"):
            scene.find(request.name)
            yield from self._until_still()
        if request.do == "attach" and gripper and (empty := gripper.emptiness(self._now)):
            raise BeagError(f"it would be attached to nothing: {empty}")
        if request.do == "release" and scene.holds(request.name) and gripper and gripper.gripping:
            raise BeagError("the gripper still grips it; open the gripper, which releases it")
        yield from self._enter(
            request, lambda arm, q: changes.changed(arm, request, q, self._locate)
        )
        return "done"

    def _enter(self, request: JobRequest, make: Callable[[ArmSetup, np.ndarray], Scene]) -> _Steps:
        """Take the new scene over, and wait until the planner has too."""
        worker, before = self._worker, None
        while worker.robot is not before:  # enable may bring in the driver's calibration
            before = worker.robot
            building = self._executor.submit(_build, before, make, worker.posture(self._now))
            while not building.done():
                yield
        if (after := _outcome(building)) is not before:
            problem = changes.conflict(before, after, request, worker.posture(self._now))
            if problem or not worker.adopt(after):
                problem = problem or "the arm could not stop short of it"
                if request.key != BY_ITSELF:  # whatever it is, it may really be there
                    self._owner.cancel(f"{request.do} {request.name} was refused: {problem}")
                raise BeagError(problem)
            self._check_line(before, after)
        limit = self._now + _PLANNER_SECONDS
        while not self._planned_in(after.scene):
            if self._now > limit:
                raise BeagError("the shield has the change, but the planner has not confirmed it")
            yield

    def _until_still(self) -> _Steps:
        limit = self._now + _SETTLING_SECONDS
        while self._owner.moving or not self._worker.is_still(self._now):
            if self._owner.moving or self._now > limit:
                raise BeagError("the arm is moving; wait until it stands still")
            yield

    def _check_line(self, before: ArmSetup, after: ArmSetup) -> None:
        """The planner finds another way to any goal but a line."""
        errand = self._owner.moving
        if errand and isinstance(errand.target, ArmTarget) and errand.target.line is not None:
            knots, q = errand.target.line, self._worker.posture(self._now)
            ahead = knots[np.abs(knots - q).max(axis=1).argmin() :]
            if (before.rig.collisions.free(ahead) & ~after.rig.collisions.free(ahead)).any():
                self._owner.end(errand, "unreachable", "the cell has changed, and blocks the line")

    def _watch_grip(self) -> None:
        gripper, held = self._worker.gripper, named(self._worker.robot.scene.held)
        if gripper and gripper.gripping and not self._waiting and gripper.emptiness(self._now):
            gripper.gripping = False
            if held:
                self._owner.cancel(f"the gripper has lost {', '.join(held)}", "unreachable")

    def _forbid_what_is_left_behind(self) -> None:
        arm = self._worker.robot
        for name in arm.scene.released:
            with suppress(BeagError):
                gap = changes.gap_to_hand(arm, name, self._worker.posture(self._now))
                if gap > _DRAWN_CLEAR * arm.rig.margin:
                    self.submit(JobRequest(do="forbid", name=name, key=BY_ITSELF))


def _outcome(building: Future[ArmSetup]) -> ArmSetup:
    try:
        return building.result()
    except GoalRefusedError as refusal:  # a frame that nobody knows
        raise BeagError(str(refusal).replace("the goal", "it")) from None


def _build(
    before: ArmSetup, make: Callable[[ArmSetup, np.ndarray], Scene], q: np.ndarray
) -> ArmSetup:
    if (scene := make(before, q)) == before.scene:
        return before
    after = before.in_scene(scene)
    _ = after.rig.sag, after.rig.collisions, after.workspace  # made on first use
    return after
