"""The in-process bench with a job, which answers to the same calls as `Remote`."""

from concurrent.futures import Future

import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.job.gripper import Gripper
from beag_robots.arm.job.job import Job
from beag_robots.arm.job.requests import JobRequest
from beag_ros.goals.client import Outcome
from beag_ros.job.client import JobCalls
from tests.drivers.bench import ArmBench


class JobBench(ArmBench, JobCalls):
    def __init__(self, run, arm=None, **changes):
        arm = arm or run.robot
        stroke, planner = arm.fingers().stroke(), run.load_guide().frozen()
        super().__init__(arm, planner, run.load_policy(), stroke=stroke, rate=100, **changes)
        self.workcell, self.answers = self.driver.workcell, {}
        self.machine.gripper = stroke and Gripper(stroke, self._grip)
        self.job = Job(self.machine, self.owner, self, lambda _: np.eye(4), self._follow)
        self.run(0.3)

    def feed(self):
        super().feed()
        if self.machine.gripper:
            self.machine.gripper.hear(self.workcell.position, self.now)
        self.answers |= {answer.key: answer for answer in self.job.poll(self.now)}
        self.pilot.follow_owner(self.now)

    def submit(self, work, *arguments):
        """As the job's executor."""
        done = Future()
        try:
            done.set_result(work(*arguments))
        except Exception as error:
            done.set_exception(error)
        return done

    def goto(self, *point, **goal):
        errand = self.start(goal | ({"position": point} if point else {}))
        assert self.run(120, lambda: errand.ended)
        return Outcome(errand.id, errand.state, errand.reason, errand.distance)

    def until(self, condition, timeout=60):
        return self.run(timeout, condition)

    def _ask(self, do, **more):
        key = f"{do} at {self.now}"
        self.job.submit(JobRequest(do=do, key=key, **more))
        assert self.until(lambda: key in self.answers)
        if not (answer := self.answers[key]).ok:
            raise InputError(answer.text)
        return answer.text

    def _grip(self, position):
        if not self.driver.habits.gripper_deaf:
            self.workcell.command(position)

    def _follow(self, scene):
        if scene != self.workcell.told:
            self.planner.foresee(self.machine.robot.foresight(True))
            self.driver.enter(self.workcell.prepare(scene))
        return True
