"""The other commands, each on a small input and on one ten times the size. Times are seconds."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from beag.bench.parts import median_ms
from beag.bench.process import time_command
from beag_core.yaml_io import dump_yaml
from beag_sim.robots import load_robot


def command_times(run: Path, scratch: Path, scale: int) -> dict[str, float]:
    """`scale` multiplies the episodes, weights, runs, pixels and steps."""
    width = round(64 * scale**0.5)
    network = scratch / f"network{scale}"
    brief = ["task.episode_steps=5", "train.final_episodes=1", f"policy.hidden=[{width},{width}]"]
    time_command("train", f"--out={network}", "--steps=8", *(f"--set={s}" for s in brief))
    copies = [shutil.copytree(run, scratch / f"copy{scale}_{n}") for n in range(scale)]
    commands: dict[str, list[object]] = {
        "eval": ["eval", run, f"--episodes={5 * scale}"],
        "export": ["export", network],
        "report": ["report", *copies, f"--out={scratch}/report{scale}.html"],
        "escape_room": [
            *("escape-room", "train", "a"),
            *(f"--steps={20_000 * scale}", f"--out={scratch}/room{scale}"),
        ],
    }
    times = {name: time_command(*arguments).seconds for name, arguments in commands.items()}
    task = _map_task(scratch / f"map{scale}", round(2_000 * (scale / 10) ** 0.5))
    return times | {"map_loading": median_ms(lambda: load_robot(task), 1) / 1e3}


def new_map_figures(scratch: Path) -> dict[str, float]:
    """From a map of 200 m square to a base's run that has driven to a goal anywhere on it."""
    task = _map_task(scratch / "new_map", 4_000)
    timing = time_command("train", task, "--steps=0", f"--out={task.parent}/run")
    return {"first_goal_s": timing.seconds, "peak_mb": timing.peak_megabytes}


def _map_task(folder: Path, side: int) -> Path:
    """A walled hall of `side` pixels square, with a rack on about every 10 m²."""
    rng = np.random.default_rng(0)
    image = np.full((side, side), 254, np.uint8)
    image[[0, -1]] = image[:, [0, -1]] = 0
    for row, column, height, width in rng.integers(4, [side, side, 20, 20], (side**2 // 4_000, 4)):
        image[row : row + height, column : column + width] = 0
    folder.mkdir()
    Image.fromarray(image).save(folder / "hall.pgm")
    reading = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    (folder / "hall.yaml").write_text(
        dump_yaml({"image": "hall.pgm", "resolution": 0.05, "origin": [0, 0, 0]} | reading)
    )
    (task := folder / "task.yaml").write_text("robot: diff_drive\nworld: {map: hall.yaml}\n")
    return task
