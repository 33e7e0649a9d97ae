"""Keeping the physics of every evaluated step, for replay in any MuJoCo."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from beag.evaluation import Moment
from beag_core.errors import InputError
from beag_core.storage import atomic_write


class Recorder:
    """Row i holds the state before a step and the `ctrl` applied in it, so stepping row i gives
    row i + 1 of the same `episode`."""

    def __init__(self) -> None:
        self._states: dict[int, list[dict[str, np.ndarray]]] = defaultdict(list)

    def __call__(self, moment: Moment) -> None:
        for number, body, moved in zip(moment.numbers, moment.bodies, moment.moved, strict=True):
            if not (physics := body.physics()):
                raise InputError("--record: this environment does not show its physics")
            if moved:
                self._states[number].append(physics)

    def save(self, path: Path) -> None:
        episodes = list(self._states.values())
        arrays: dict[str, Any] = {
            name: np.array([state[name] for states in episodes for state in states[steps]])
            for name, steps in {"qpos": np.s_[:-1], "qvel": np.s_[:-1], "ctrl": np.s_[1:]}.items()
        }
        arrays["episode"] = np.repeat(list(self._states), [len(states) - 1 for states in episodes])
        with atomic_write(path) as file:
            np.savez(file, **arrays)
