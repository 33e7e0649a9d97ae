"""The shield, with a hostile policy and the worst servos that training allows."""

import numpy as np
import pytest

from beag_robots.arm.control.output import TrajectoryOutput
from beag_robots.arm.control.shaper import PERIOD, Shaper
from beag_robots.arm.control.shield import Shield
from beag_robots.arm.control.slack import Slack
from beag_robots.arm.geometry.servos import GAIN_ERROR, unknown_load
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.controllers import Trajectory, Waypoint

CROWDED = {
    "boxes": [
        {"center": [0.6, 0, 0.16], "size": [0.6, 0.02, 0.38]},
        {"center": [0, 0, 1], "size": [2, 2, 0.02]},
    ],
    "cylinders": [
        {"center": [0.3, 0.45, 0.5], "radius": 0.002, "height": 1},
        {"center": [0.3, -0.45, 0.5], "radius": 0.03, "height": 1},
    ],
}
TOP = {"clearance": 0.002, "max_speed": 2, "max_acceleration": 50}
LADEN = {
    "payload": 5,
    "tool_offset": [0, 0, 0.2],
    "attached": {"boxes": [{"center": [0, 0, 0.2], "size": [0.2, 0.1, 0.05]}]},
}


class Rig:
    """Shaper and shield before a trajectory controller, whose servos are each as quick or as slow
    as can be, under the heaviest load."""

    def __init__(self, arm, start, rng, from_desired=True):
        self.top = arm.limits.speed * PERIOD
        self.shaper, self.shield = Shaper(arm.limits), Shield(arm.rig)
        self.driver = ArmDriver(arm, arm.joints, arm.joints, 100, rng, from_desired=from_desired)
        errors = rng.choice([-GAIN_ERROR, GAIN_ERROR], len(start))
        self.driver.plant.set_errors(np.array([1 + errors, 1 - errors]), unknown_load(arm.model))
        for part in (self.shaper, self.shield):
            part.seed(start)
        self.driver.place(start)
        self.output = TrajectoryOutput(self._deliver, 0.3)

    def _deliver(self, points):
        self.driver.receive(Trajectory(self.driver.names, [Waypoint(*point) for point in points]))

    def tick(self, direction):
        measured, start = self.driver.joint_state()[0], self.shaper.position
        wish = self.shaper.smooth(direction * self.top / np.abs(direction).max(), measured)
        command = self.shaper.take(self.shield.choose(self.shaper, *wish, measured))
        self.shield.note(command.position)
        self.output.send(start, command, PERIOD, 1, self.driver.time)
        for _ in range(5):
            self.driver.step()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("robot", [TOP, TOP | LADEN, {"clearance": 0.004}], ids=str)
def test_a_hostile_policy_touches_nothing(load, robot, seed):
    """It dashes, shakes, and grinds along whatever is nearest."""
    arm, rng = load(robot={"name": "ur5e"} | robot, world=CROWDED), np.random.default_rng(seed)
    rig, close, travel = Rig(arm, arm.home, rng, from_desired=seed % 2), 0, 0.0
    for _ in range(20):
        way, grind, shake = rng.normal(size=6), rng.choice([0, 1, 3]), rng.random() < 0.25
        for tick in range(25):
            near, direction = rig.shield.near, way * (-1 if shake and tick % 4 < 2 else 1)
            if len(near.pair):
                away = near.gradient[(near.distance + (near.margin < arm.rig.margin)).argmin()]
                direction = direction - grind * away / (np.linalg.norm(away) + 1e-9)
            rig.tick(direction)
            close += near.distance.min(initial=1) < 3 * arm.rig.margin
            travel += np.abs(rig.shaper.step).max()
    assert rig.driver.record.contacts == 0
    assert close > 100
    assert travel > 4


def test_a_roomy_way_is_not_slowed_and_a_tight_one_is_passed(small):
    def ticks_to_swing(gap):
        roof = {"center": [0.5, 0, 0.265 + gap], "size": [0.6, 1.5, 0.1]}
        world = {"boxes": [roof], "table": False}
        arm = small(robot={"clearance": 0.004, "home": [-0.5, 0, 0, 0]}, world=world)
        rig, ticks = Rig(arm, arm.home, np.random.default_rng(0)), 0
        while rig.shaper.position[0] < 0.5 and ticks < 200:
            rig.tick(np.eye(4)[0])
            ticks += 1
        assert rig.driver.record.contacts == 0
        return ticks

    fastest = (1 / 0.8 + 0.8 / 5 / 2) / PERIOD  # one radian from rest, at 0.8 rad/s and 5 rad/s²
    assert ticks_to_swing(0.05) == ticks_to_swing(1) < 1.1 * fastest
    assert ticks_to_swing(0.01) <= 1.3 * fastest


@pytest.mark.parametrize("lag", [0.022, 0.05, 0.1])
def test_the_boxes_hold_a_servo_that_is_integrated_step_by_step(lag):
    slack, position, steps = Slack(np.zeros(1)), 0.0, [0.01, 0.02, 0.03]
    for sent in np.cumsum(steps):
        slack.note(np.array([sent]), np.zeros((1, 1)))
    boxes, ticks = slack.ahead(np.array([0.04]), braking=3), np.arange(0, 8.5, 0.001)
    speed = np.where(ticks < 4, np.take([*steps, 0.04], ticks.astype(int), mode="clip"), 0)
    speed += np.where(ticks >= 4, 0.04 * (1 - (ticks - 4) / 3).clip(min=0), 0)
    way = []
    for command in np.cumsum(speed) * 0.001:
        way.append(position := position + (command - position) * 0.001 * PERIOD / lag)
    at_boxes = np.interp(np.linspace(3, 8.5, len(boxes.half) - 1), ticks, way)
    outside = np.abs(at_boxes - boxes.middle[:-1, 0]) - boxes.half[:-1, 0]
    assert outside.max() < 1e-4
    assert (np.abs(outside).max() < 1e-4) == (lag != 0.05)  # the extremes are the boxes' edges
    assert boxes.middle[-1] == pytest.approx(0.1 + 0.04 * 3 / 2)
