"""Simulation, guide and learner as the coach commands them, here in one process."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from beag.run.checkpoint import restore_part, save_part
from beag.run.run import GRID, POLICY, Run
from beag_core.cores import allowed_cores, physics_threads
from beag_core.parts import Part
from beag_core.storage import save_state, write_bytes

if TYPE_CHECKING:
    from beag_policy.learner import Learner


class Team(Protocol):
    """Between calls, all three parts rest at the same tick."""

    def advance(self, tick: int) -> dict[str, float]:
        """Train until the simulation holds `tick`, unseen by the others. Returns all stats."""

    def order(self, verb: str, folder: Path) -> None:
        """Have every part `carry_out`."""


def carry_out(name: str, part: Part, verb: str, folder: Path) -> None:
    """`save` or `restore` a checkpoint, or `export` what deployment needs."""
    if verb == "save":
        save_part(folder, name, part)
    elif verb == "restore":
        restore_part(folder, name, part)
    elif name == "planner":
        save_state(folder / GRID, "grid", part.state())
    elif name == "policy":
        write_bytes(folder / POLICY, cast("Learner", part).export())


class LocalTeam:
    def __init__(self, run: Run) -> None:
        self.learner = run.make_learner()
        self.simulation = run.make_simulation()
        self.guide = run.make_guide(self.learner)
        self._parts: dict[str, Part] = {
            "sim": self.simulation,
            "planner": self.guide,
            "policy": self.learner,
        }
        self._physics = ThreadPoolExecutor(1)

    def advance(self, tick: int) -> dict[str, float]:
        self.simulation.threads = physics_threads()
        overlap = allowed_cores() > 1
        with self.learner.own_threads():
            while self.simulation.tick.index < tick:
                self._step(overlap)
        return {key: value for part in self._parts.values() for key, value in part.stats().items()}

    def order(self, verb: str, folder: Path) -> None:
        for name, part in self._parts.items():
            carry_out(name, part, verb, folder)

    def _step(self, overlap: bool) -> None:
        simulation, learner, now = self.simulation, self.learner, self.simulation.tick
        actions = learner.act(now, self.guide.step(now).waypoint)
        if overlap:
            moving = self._physics.submit(simulation.step, actions)
            learner.update()
            moving.result()
        else:
            simulation.step(actions)
            learner.update()
