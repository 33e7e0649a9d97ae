"""All that foresight adds to a planner: a scout for each robot, and the snags that they share."""

from collections.abc import Sequence

import numpy as np

from beag_core.foresight import Foresight
from beag_core.schedule import random_stream
from beag_core.storage import State
from beag_core.tick import Tick
from beag_planner.grid import Grid
from beag_planner.journey import Journey
from beag_planner.memory import UNREACHED_MEMORY
from beag_planner.pricer import Pricer
from beag_planner.rules import Rules
from beag_planner.scout import Scout
from beag_planner.snags import Snags
from beag_planner.warming import load_compiled


class Outlook:
    """Robots share nothing imagined, so an episode is the same in any batch."""

    def __init__(
        self,
        foresight: Foresight,
        grid: Grid,
        costs: np.ndarray,
        rules: Rules,
        seed: int,
    ) -> None:
        self.foresight = foresight
        self._grid, self._costs, self._rules, self._seed = grid, costs, rules, seed
        self.snags = Snags(rules, len(grid.low))
        self._scouts: dict[int, Scout] = {}
        self._inherited: State | None = None
        self._changed: set[int] = set()
        load_compiled(grows=not len(grid))

    def scout(self, robot: int) -> Scout:
        if robot not in self._scouts:
            pricer = Pricer(self.foresight, robot, self.snags, self._rules)
            rng = random_stream(self._seed, "growth")
            self._scouts[robot] = Scout(self._grid, self._costs, pricer, self._rules.settings, rng)
            if self._inherited:
                self._scouts[robot].restore(self._inherited)
        return self._scouts[robot]

    def see(self, tick: Tick, journeys: Sequence[Journey]) -> None:
        for robot, low, high in self.foresight.see(tick):
            self.scout(robot).doubt(low, high)
            self._changed.add(robot)
        while self._changed:
            if (robot := self._changed.pop()) < len(journeys):
                journeys[robot].changed = True

    def swap(self, foresight: Foresight) -> None:
        self.foresight = foresight
        for robot, scout in self._scouts.items():
            scout.pricer.swap(foresight)
            self.doubt_all(robot)

    def doubt_all(self, robot: int) -> None:
        everywhere = np.full(len(self._grid.low), np.inf)
        self.scout(robot).doubt(-everywhere, everywhere)
        self.scout(robot).forget_costs()
        self._changed.add(robot)

    def begin(self, robot: int) -> None:
        """A new goal, to which no way has failed yet."""
        self.scout(robot).forget_costs()
        if len(recent := self.scout(robot).pricer.recent):
            self._doubt_round(recent.fade(0), [robot])

    def fail(self, robot: int, centre: np.ndarray, lasting: bool) -> int:
        """Returns how often it has failed there on the way to this goal."""
        recent = self.scout(robot).pricer.recent
        row = recent.fail(centre)
        self._doubt_round(recent.centres[row : row + 1], [robot])
        if lasting:
            kept = self.snags.fail(centre)
            self._doubt_round(self.snags.centres[kept : kept + 1], list(self._scouts))
        return int(recent.failures[row])

    def learn(self, positions: np.ndarray) -> None:
        """A tick in which robots moved: snags fade, and those that one stands on go."""
        if not len(self.snags):
            return
        half_life = self._rules.settings.memory_steps
        kept = 0.5 ** (1 / half_life / UNREACHED_MEMORY) if half_life else 1
        gone = [self.snags.fade(kept), *map(self.snags.visit, positions)]
        self._doubt_round(np.concatenate(gone), list(self._scouts))

    @property
    def added_nodes(self) -> int:
        return self.scout(0).roadmap.size[0]

    def drawn_over(self, snapshot: State) -> State:
        """The grid's snapshot with the first robot's nodes as refined ones, and snags as marks."""
        roadmap, snags = self.scout(0).roadmap, self.snags
        points = np.concatenate([roadmap.added, snags.centres])
        is_snag = np.arange(len(points)) >= len(roadmap.added)
        shut = np.isinf(roadmap.line_factors[:, 0])
        more = {
            "position": points,
            "spacing": np.full(len(points), self._rules.settings.interval),
            "attempts": np.zeros(len(points)),
            "reached": np.zeros(len(points)),
            "marked": is_snag,
            "refined": ~is_snag,
            "edges": roadmap.lines[~shut],
        }
        return snapshot | {
            name: np.concatenate([snapshot[name], values.astype(snapshot[name].dtype)])
            for name, values in more.items()
        }

    def state(self, whole: bool) -> State:
        """What lasts: the snags, and the first robot's grown graph. If `whole`, also all that a
        training needs to go on exactly."""
        state: State = {"snags": self.snags.state(), "grown": None}
        if not len(self._grid):
            state["grown"] = self.scout(0).kept()
        if whole:
            state["scouts"] = {str(robot): scout.state() for robot, scout in self._scouts.items()}
            state["foresight"], state["changed"] = self.foresight.state(), sorted(self._changed)
        return state

    def restore(self, state: State, whole: bool) -> None:
        self.snags.restore(state["snags"])
        self._scouts, self._inherited = {}, state["grown"]
        if whole and "scouts" in state:
            self._inherited, self._changed = None, set(state["changed"])
            self.foresight.restore(state["foresight"])
            for robot, saved in state["scouts"].items():
                self.scout(int(robot)).restore(saved)
        self.scout(0)  # so that a graph that does not fit is refused now

    def _doubt_round(self, centres: np.ndarray, robots: list[int]) -> None:
        for robot in robots:
            for centre in centres:
                self._scouts[robot].doubt(centre - self.snags.radius, centre + self.snags.radius)
