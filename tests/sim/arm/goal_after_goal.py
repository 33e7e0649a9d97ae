"""Drive a trained arm from goal to goal without a reset, as a deployment would.

    python tests/sim/arm/goal_after_goal.py RUN [--no-planner] [--untrained]

Each goal gets a new delay, gains and load. It counts only if the arm stands still within 15 mm
of it, judged on the simulator's exact state.
"""

import argparse
import json

import numpy as np
import onnx

from beag.run.run import POLICY, Run
from beag_core.schedule import random_stream
from beag_core.tick import Tick
from beag_policy.runtime import OnnxPolicy
from beag_sim.robots.arm.body import REST_TICKS


def drive(arm, policy, guide, goals, seed):
    """One record for each goal. Without a `guide`, the policy is handed the goal itself."""
    rng, places = random_stream(seed, "machine"), random_stream(seed, "goals")
    body, kinematics, records = arm.make_body(), arm.kinematics(), []
    body.start(arm.home, rng)
    for number in range(goals):
        goal = arm.workspace.draw(places)[0]
        body.disturb(rng)
        still = ticks = touched = 0
        while still < REST_TICKS and ticks < arm.episode_steps:
            reading = body.read()
            observation, waypoint = reading.observation[None], goal[None]
            if guide:
                tick = Tick.of(observation[:, :3], goal, episode=number, disabled=reading.disabled)
                waypoint = guide.step(tick).waypoint
            body.step(policy(observation, waypoint)[0])
            still = still + 1 if body.rests_at(goal) else 0
            ticks, touched = ticks + 1, touched or reading.collided
        miss = np.linalg.norm(kinematics.tool(body.plant.position) - goal)
        records.append((still == REST_TICKS, miss, ticks * arm.spec.control_period, touched))
    return np.array(records, float)


def figures(records):
    arrived, miss, seconds, touched = records.T
    good = arrived > 0
    return {
        "goals": len(records),
        "at_rest_within_15_mm": int(good.sum()),
        "within_5_mm": int((good & (miss <= 0.005)).sum()),
        "contacts": int(touched.sum()),
        "median_mm": round(1000 * np.median(miss[good]), 1),
        "median_seconds": round(np.median(seconds[good]), 1),
    }


def without_correction(content):
    """The ONNX policy with the actor's last layer zeroed, which leaves the prior alone."""
    model = onnx.load_from_string(content)
    arrays = [array for array in model.graph.initializer if array.name.startswith("weights.")]
    for array in sorted(arrays, key=lambda array: int(array.name.partition(".")[2]))[-2:]:
        array.raw_data = bytes(len(array.raw_data))
    return OnnxPolicy(model.SerializeToString())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Run)
    parser.add_argument("--goals", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-planner", action="store_true")
    parser.add_argument("--untrained", action="store_true", help="the prior without the actor")
    args = parser.parse_args()
    policy = args.run.load_policy()
    if args.untrained:
        policy = without_correction((args.run.path / POLICY).read_bytes())
    guide = None if args.no_planner else args.run.load_guide().frozen()
    print(json.dumps(figures(drive(args.run.robot, policy, guide, args.goals, args.seed))))
