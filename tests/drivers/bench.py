"""A pilot, a planner, a policy and a simulated driver in one process, on the driver's clock."""

from dataclasses import replace

import numpy as np

from beag_core.goals import Goal
from beag_robots.arm.control.machine import ArmMachine
from beag_robots.arm.control.output import ForwardOutput, TrajectoryOutput
from beag_robots.arm.matching import controller_joints
from beag_robots.piloting.pilot import Pilot
from beag_robots.piloting.profile import load_profile
from beag_robots.wheeled.machine import BaseMachine
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.base_habits import BaseEvent
from beag_sim.drivers.base_senses import description
from beag_sim.drivers.controllers import Trajectory, Waypoint
from beag_sim.drivers.wheeled import BaseDriver
from beag_sim.robots.arm import write_urdf


class Bench:
    """It is the pilot's ring, too. Set `policy` to None to hold its answer back."""

    def __init__(self, planner, policy, dry_run=False):
        self.planner, self.policy = planner, policy
        self.period = self.machine.robot.spec.control_period
        self._tick = None
        self.sent = []  # (time, command)
        self.bridge_runs = True
        self.pilot = Pilot(self.machine, self, dry_run)
        self.owner, self._cycles = self.pilot.owner, 0

    @property
    def now(self):
        return self.driver.time

    @property
    def position(self):
        return self.pilot.ticker.position

    @property
    def status(self):
        return self.owner.status()

    def run(self, seconds, until=lambda: False):
        """Returns whether `until` came to hold."""
        per_tick, per_look = (round(each / self.driver.period) for each in (self.period, 0.05))
        for _ in range(round(seconds / self.driver.period)):
            self.driver.step()
            self._cycles += 1
            if not self.bridge_runs:
                continue
            if not self.driver.silent:
                self.feed()
            if self._cycles % min(per_tick, per_look) == 0:
                self.pilot.watch(self.now)
            if self._cycles % per_tick == 0:
                self.pilot.tick(self.now)
            if self._tick and self.policy:
                self._answer()
            self.machine.flush(self.now + 1e-9)
            if until():
                return True
        return False

    def try_enable(self, seconds=0.5):
        self.run(seconds)
        return self.pilot.enable(self.now, [])

    def enable(self, seconds=0.5):
        enabled, reason = self.try_enable(seconds)
        assert enabled, reason
        return self

    def start(self, goal, key=""):
        """`goal` is a position, or the keys of a `Goal`."""
        errand = self.owner.submit(Goal.model_validate(goal), key)
        self.decide(errand)
        return errand

    def decide(self, errand):
        self.owner.decide(errand, lambda: self.machine.target(errand.goal, self.position))
        self.pilot.follow_owner(self.now)

    def cancel(self):
        self.owner.cancel("by the test")
        self.pilot.follow_owner(self.now)

    def finish(self):
        assert self.run(3_000, lambda: self.status[0] != "moving")
        return self.status[0]

    def goto(self, goal):
        self.start(goal)
        return self.finish()

    def miss(self, goal):
        return np.linalg.norm(np.subtract(self.driver.figures()["position"], goal))

    def send(self, tick, pace):
        self.planner.set_pace(pace)
        self._tick = tick

    def _answer(self):
        tick, self._tick = self._tick, None
        guidance = self.planner.step(tick)
        action = self.policy(tick.observation, guidance.waypoint)[0]
        self.pilot.answer(tick.index, action, guidance.progress[0], self.now)

    def _command(self, command):
        self.sent.append((self.now, command))
        self.driver.receive(command)


class ArmBench(Bench):
    """`garble` changes each joint state, as (names, positions, velocities), into a list of them."""

    def __init__(
        self,
        arm,
        planner,
        policy,
        seed=0,
        from_desired=False,
        dry_run=False,
        name="ur5e",
        stroke=None,
        **changes,
    ):
        profile = load_profile(name, {"speed": 1, "rate": 200} | changes)
        forward = profile.output == "forward"
        order = controller_joints(arm, profile)
        output = (
            ForwardOutput(lambda q: self._command(q[self._order]), profile.rate)
            if forward
            else TrajectoryOutput(self._trajectory, profile.catch_up)
        )
        self.machine = ArmMachine(arm, profile, output)
        names, rng = self.machine.names, np.random.default_rng(seed)
        self._order = [names.index(joint) for joint in order]
        self.driver = ArmDriver(arm, names, order, profile.rate, rng, forward, from_desired, stroke)
        if profile.robot_description:
            self.machine.hear_description(write_urdf(arm.description))
        self.garble = lambda *state: [state]
        self.tells_scaling = True
        super().__init__(planner, policy, dry_run)

    @property
    def q(self):
        return self.driver.plant.position

    def feed(self):
        driver = self.driver
        position, velocity = driver.joint_state()
        for state in self.garble(driver.names, position.tolist(), velocity.tolist()):
            self.machine.joints.hear(*state, self.now, self.now)
        if self.tells_scaling:
            self.machine.hear_scaling(100 * driver.scaling * (not driver.stopped))

    def _trajectory(self, points):
        self._command(Trajectory(self.machine.names, [Waypoint(*point) for point in points]))


class BaseBench(Bench):
    """`garble` changes each scan, as a `Laser`; None drops it. `habits` are the driver's."""

    def __init__(self, robot, planner, policy, seed=0, habits=(), **changes):
        profile = load_profile("diff_drive", {"speed": 1} | changes)
        self.machine = BaseMachine(robot, profile, self._command)
        self.driver = BaseDriver(robot, np.random.default_rng(seed), profile.pose_topic is not None)
        self.driver.take_up(**dict(habits))
        self.machine.hear_description(description(robot.settings))
        self.garble = lambda laser: laser
        super().__init__(planner, policy)

    def cause(self, **event):
        BaseEvent(**event).apply(self.driver)

    def feed(self):
        driver, machine, now = self.driver, self.machine, self.now
        pose, twist = driver.odometry()
        yaw = np.arctan2(np.sin(pose[2]), np.cos(pose[2]))  # as it comes out of a quaternion
        machine.hear_odometry((*pose[:2], yaw), twist, now, now)
        if self._cycles % 5 == 0:
            if fix := driver.fix():
                machine.hear_fix(tuple(fix.pose), "map", (fix.variance, fix.variance), now, now)
            if (laser := driver.scan()) and (laser := self.garble(laser)):
                machine.hear_scan(laser, now, now)


def turning_past_pi(arm):
    """The URDF and home of `arm` with a continuous first joint that starts just short of π."""
    shoulder, offset = arm.description.links["shoulder_link"], np.pi - 0.15
    roll, pitch, yaw = shoulder.origin.rpy
    turned = replace(
        shoulder,
        origin=shoulder.origin._replace(rpy=(roll, pitch, yaw - offset)),
        joint=replace(shoulder.joint, low=-np.inf, high=np.inf),
    )
    links = (arm.description.links | {"shoulder_link": turned}).values()
    urdf = write_urdf(type(arm.description)("ur5e", list(links)))
    return urdf, (arm.home + offset * np.eye(6)[0]).tolist()
