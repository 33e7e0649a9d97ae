"""A part from a bin to a shelf. docs/arm-jobs.md says how to start the launch that it talks to."""

import math
import random

from beag import Remote


def cycle(robot: Remote, number: int = 0) -> None:
    def go(x, y, z, **goal):
        if not (outcome := robot.goto(x, y, z, **goal)):
            raise RuntimeError(f"{outcome.state}: {outcome.reason}")

    camera = random.Random(number)  # stands in for whatever finds the part and the fixture
    x, y, yaw = camera.uniform(0.42, 0.48), camera.uniform(-0.38, -0.32), camera.uniform(-1, 1)
    robot.put("part", center=[x, y, 0.07], rpy=[0, 0, yaw], size=[0.04, 0.04, 0.12])
    if number % 10 == 0:
        spot = [camera.uniform(0.4, 0.6), camera.uniform(-0.12, -0.04), 0.15]
        robot.put("fixture", center=spot, radius=0.04, height=0.3)
    robot.open_gripper()
    go(x, y, 0.17, yaw=yaw)  # a yaw alone means that the tool points down
    robot.allow("part")
    go(x, y, 0.11, yaw=yaw, line=True)
    robot.close_gripper()
    robot.attach("part")
    go(x, y, 0.15, yaw=yaw, line=True)
    level = {"rpy": [0, math.pi / 2, 0]}
    go(0.68, 0.3, 0.35, **level)
    robot.allow("part", "shelf")
    go(0.72, 0.3, 0.322, **level, line=True)
    robot.open_gripper()
    go(0.66, 0.3, 0.322, **level, line=True)


if __name__ == "__main__":
    with Remote() as robot:
        robot.enable()
        cycle(robot)
