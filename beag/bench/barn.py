"""The BARN challenge: a Jackal with no map crosses fields of cylinders against the clock."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, RootModel

import beag
from beag.bench.base_trials import RECTANGLE, drive, make_base
from beag.evaluation.evaluator import Moment
from beag_core.errors import InputError
from beag_core.parts import Policy
from beag_core.settings import Settings, validate
from beag_core.storage import read_bytes, write_bytes
from beag_core.yaml_io import dump_yaml
from beag_robots.task import MAX_OBSTACLES
from beag_sim.robots.diff_drive.hardships import Hardships

JACKAL = RECTANGLE | {
    "max_speed": 2.0,
    "max_turn_rate": 3.14,
    "max_acceleration": 10.0,
    "max_turn_acceleration": 20.0,
    "period": 0.1,
    "latency": 0.1,
}
HARDSHIPS = {
    "odometry_drift": Hardships(drift=0.03),
    "scan_noise": Hardships(noise=0.02),
    "wheel_slip": Hardships(slip=0.2),
    "all_three": Hardships(drift=0.03, noise=0.02, slip=0.2),
}

_START, _FLOOR = [-2.25, 3.0, 1.57], {"low": [-4.5, 0.0], "high": [0.0, 14.0]}
_GOAL = {"position": [-2.25, 13.0], "tolerance": 1.0}
_STEPS = 1_000  # 100 s
_CLOCK_STARTS = 0.1  # metres from the start


class BarnWorld(Settings):
    optimal_time: PositiveFloat
    cylinders: list[tuple[float, float]] = Field(max_length=MAX_OBSTACLES)


def read_worlds(path: Path) -> dict[str, BarnWorld]:
    """A JSON object of worlds by name, each with its `optimal_time` and its cylinders' centres."""
    try:
        content = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not (worlds := validate(RootModel[dict[str, BarnWorld]], content, str(path)).root):
        raise InputError(f"{path} holds no worlds")
    return worlds


def barn_figures(path: Path, scratch: Path, note: Callable[[str], None]) -> dict[str, Any]:
    """One run of each world for each row, all but the last with one policy."""
    worlds = list(read_worlds(path).values())
    note("training a Jackal among cylinders of our own")
    run = _train(scratch)
    rows: dict[str, tuple[Policy | None, Hardships]] = {"policy": (run.load_policy(), Hardships())}
    rows |= {name: (rows["policy"][0], hardships) for name, hardships in HARDSHIPS.items()}
    rows["plain_steering"] = None, Hardships()
    figures: dict[str, Any] = {"worlds": len(worlds), "policy_steps": run.summary()["kept_steps"]}
    for name, (policy, hardships) in rows.items():
        note(f"BARN: {name}")
        figures[name] = score_worlds(worlds, policy, hardships)
    return figures


def score_worlds(
    worlds: list[BarnWorld], policy: Policy | None, hardships: Hardships
) -> dict[str, Any]:
    runs = [_cross(world, seed, policy, hardships) for seed, world in enumerate(worlds)]
    seconds, collided = np.transpose(runs)
    optimal = np.array([world.optimal_time for world in worlds])
    arrived = np.isfinite(seconds)
    return {
        "score": float(np.mean(arrived * optimal / seconds.clip(2 * optimal, 8 * optimal))),
        "success": float(arrived.mean()),
        "collisions": int(collided.sum()),
        "mean_s": float(seconds[arrived].mean()) if arrived.any() else math.nan,
    }


def _cross(
    world: BarnWorld, seed: int, policy: Policy | None, hardships: Hardships
) -> tuple[float, bool]:
    """The seconds on the challenge's clock, infinite for a failure; and whether it touched."""
    base = make_base(JACKAL, **_field(world.cylinders), goals=[_GOAL], episode_steps=_STEPS)
    base.hardships, off = hardships, []

    def watch(moment: Moment) -> None:
        off.append(math.dist(moment.bodies[0].physics()["qpos"][:2], _START[:2]) > _CLOCK_STARTS)

    [(episode, _)] = drive(base, 1, seed, False, policy, watch)
    if episode.arrived_at is None:
        return math.inf, episode.collided
    return (episode.arrived_at - off.index(True) + 1) * base.settings.period, False


def _field(centres: Any) -> dict[str, Any]:
    cylinders = [{"center": [x, y, 0.5], "radius": 0.075, "height": 1.0} for x, y in centres]
    return {"world": {"cylinders": cylinders}, "goal_box": _FLOOR, "start": _START}


def _train(scratch: Path) -> "beag.Run":
    centres = np.random.default_rng(0).uniform((-4.5, 4), (0, 14), (45, 2)).round(2).tolist()
    task = {"robot": {"name": "diff_drive"} | JACKAL} | _field(centres)
    write_bytes(scratch / "jackal.yaml", dump_yaml(task).encode())
    brief = {"train": {"final_episodes": 1}}
    return beag.train(scratch / "jackal.yaml", brief, out=scratch / "jackal", quiet=True)
