"""Finding one robot's route with foresight: search, ask, refine where it is cut, and again."""

from collections.abc import Generator
from itertools import pairwise

import numpy as np

from beag_core.storage import State
from beag_planner.grid import Grid
from beag_planner.growth import Growth
from beag_planner.links import UNASKED
from beag_planner.pricer import Care, Pricer
from beag_planner.roadmap import Roadmap, blank
from beag_planner.settings import PlannerSettings
from beag_planner.shortening import skipped
from beag_planner.wave import EXHAUSTED, FOUND, PAUSED, Aim, Wave

Legs = Generator[None, None, np.ndarray | None]
"""Yields wherever it may be paused, and returns None if there is no way."""

_GREED = 0.01
_GROWN_GREED = 0.5  # a grown route is polished anyway, so a quick search beats an exact one
_UNPROVED = 3.0  # so a grown graph prefers the edges that it need not ask about again
_SLICE = 1_000  # nodes that a wave expands between pauses
_EXPANSION = 0.6  # the work of expanding one, in checks
_TILE = 256  # lattice nodes whose edges are asked about together
_TILE_WORK = 250
_LINKS = 6  # of a new node to those added before
_MOST_CHANGES = 32  # boxes that wait for the next route, before they are merged
_AS_NEAR = 0.25  # intervals by which an end may lie further than the best, and still be tried first
_NEAR_EFFORT, _SHUNNING_EFFORT = 0.02, 0.1
_KEPT_NODES = 2_000
_SAME_PLACE = 0.03  # of the interval
_CRAMPED_REACH = 4  # intervals within which a robot that is too near something joins the lattice


class Scout:
    """Where a question is dear, as in a grown graph, only the edges of the best route are asked
    about. On a lattice that would take a search for each edge of each wall, so there the search
    asks about each tile as it enters it."""

    def __init__(
        self,
        grid: Grid,
        costs: np.ndarray,
        pricer: Pricer,
        settings: PlannerSettings,
        rng: np.random.Generator,
    ) -> None:
        self.pricer, self.roadmap = pricer, Roadmap(grid, costs)
        self._grid, self._settings, self._rng = grid, settings, rng
        self._on_lattice = len(grid) > 0
        self.cuts_corners = costs is grid.length
        """Unless the user's rules give the grid's edges their costs, which a short cut lacks."""
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []
        self._placed: dict[bytes, int] = {}
        self._first_wave: tuple[list[int], Wave] | None = None
        self._cramped: int | None = None  # the start's node, if it is too near something
        self._kept = (0, 0)
        self._shuns_snags = False

    def doubt(self, low: np.ndarray, high: np.ndarray) -> None:
        """Imagined evidence in this box goes, before the next route."""
        self._changes.append((low, high))
        if len(self._changes) > _MOST_CHANGES:
            lows, highs = zip(*self._changes, strict=True)
            self._changes = [(np.min(lows, axis=0), np.max(highs, axis=0))]

    @property
    def has_doubts(self) -> bool:
        return bool(self._changes)

    def forget_costs(self) -> None:
        """Ways may have opened, which the first search for this goal would hide."""
        self._first_wave = None

    def route(self, position: np.ndarray, ends: np.ndarray, box: np.ndarray) -> Legs:
        """The points [P, k] from `position` to one of `ends` [G, k], of which the first is best.
        A graph grows within `box` [2, k]."""
        self._box = box
        for best in [] if self._on_lattice or self.pricer.has_snags else self._best(position, ends):
            way = yield from self._route(position, best, _NEAR_EFFORT)
            if way is not None:
                return way
        # Only a cut makes a graph grow, so it goes round a snag only if that counts as one.
        if self.pricer.has_snags and not self._on_lattice:
            self._shuns_snags = True
            way = yield from self._route(position, ends, _SHUNNING_EFFORT)
            self.roadmap.line_factors[:] = UNASKED
            if way is not None:
                return way
        self._shuns_snags = False
        return (yield from self._route(position, ends))

    def _best(self, position: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
        """Ever more of `ends`, to try before all. A far end in plain sight would be the best route
        at once, and a short way round to a near one never grown."""
        if len(ends) < 2:
            return []
        gaps = np.linalg.norm(ends - position, axis=1)
        alike = self.pricer.foresight.alike(self.pricer.robot, ends)
        near = alike & (gaps <= gaps[0] + _AS_NEAR * self._settings.interval)
        tiers = [(near, alike), (alike, np.ones(len(ends)))]
        return [ends[tier] for tier, wider in tiers if tier.sum() < wider.sum()]

    def _route(self, position: np.ndarray, ends: np.ndarray, effort: float = 1.0) -> Legs:
        """`effort` is the share of the work allowed for growth that it may spend."""
        self._settle()
        points = np.concatenate([position[None], ends])
        shut = np.isinf(self._glance(np.full(len(points), -1), points, points))
        if shut[1:].all():
            return None
        start, *goals = map(self._place, [position, *ends[~shut[1:]]])
        if start in goals:
            return np.array([position, position])
        if shut[0]:
            self._cramped = start
            self.roadmap.doubt_at(np.array([start]))
            self._link(start, position, _CRAMPED_REACH)
        for goal in goals if self.cuts_corners else []:
            self.roadmap.join(start, goal)
        legs = yield from self._open_legs(start, np.array(goals), effort)
        if legs is None:
            return None
        way = self.roadmap.points(np.append(start, legs[:, 3]))
        if len(way) > 2 and self._on_lattice and self.cuts_corners:
            lengths = np.linalg.norm(np.diff(way, axis=0), axis=1)
            way = yield from skipped(
                self.pricer, way, lengths * self.roadmap.links.factor[legs[:, 0]]
            )
        return way

    def keep(self, way: np.ndarray) -> None:
        """A grown graph keeps its routes, and not what was grown to find them."""
        if self._on_lattice:
            return
        roadmap, nodes = self.roadmap, []
        roadmap.take_back(self._kept)
        self._cramped = None
        if len(way) <= 2:
            return
        for point in way:
            gaps = np.square(roadmap.added - point).sum(axis=1)
            if gaps.min(initial=np.inf) < (_SAME_PLACE * self._settings.interval) ** 2:
                nodes.append(int(gaps.argmin()))
            else:
                nodes.append(roadmap.add(point))
                roadmap.join_nearest(nodes[-1], 2, self._kept[0], self._settings.interval)
            roadmap.join(nodes[-1], nodes[max(len(nodes) - 2, 0)])
        if roadmap.size[0] > _KEPT_NODES:
            roadmap.drop_oldest(_KEPT_NODES // 4)
        self._kept = roadmap.size

    def kept(self) -> State:
        """The grown graph alone, for `restore` in a cell that may have changed."""
        nodes, edges = self._kept
        return {"roadmap": blank(self.roadmap.added[:nodes], self.roadmap.lines[: edges // 2])}

    def state(self) -> State:
        return {
            "roadmap": self.roadmap.state(),
            "rng": self._rng.bit_generator.state,
            "changes": np.array(self._changes),
            "marks": [self._cramped, self._kept],
        }

    def restore(self, state: State) -> None:
        self.roadmap.restore(state["roadmap"])
        self._kept, first = self.roadmap.size, self.roadmap.fixed_nodes
        if "rng" in state:
            self._rng.bit_generator.state = state["rng"]
            self._changes = [(low, high) for low, high in state["changes"]]
            self._cramped, (nodes, edges) = state["marks"]
            if not (0 <= nodes <= self._kept[0] and 0 <= edges <= self._kept[1]) or not (
                0 <= (self._cramped or 0) <= first + max(self._kept[0] - 1, 0)
            ):
                raise ValueError("it names nodes that it does not have")
            self._kept = (nodes, edges)
        self._placed = {p.tobytes(): first + row for row, p in enumerate(self.roadmap.added)}

    def _settle(self) -> None:
        """Clear up after the last route, and take in what has changed since."""
        roadmap = self.roadmap
        if self._cramped is not None:  # what was open for leaving it is not for passing through
            roadmap.doubt_at(np.array([self._cramped]))
            self._cramped = None
        if not self._on_lattice:
            roadmap.take_back(self._kept)
        elif roadmap.size[0] > max(self._settings.refine_nodes, len(self._grid) // 16):
            roadmap.clear()
            self._placed, self._first_wave = {}, None
        while self._changes:
            roadmap.doubt(*self._changes.pop())

    def _place(self, point: np.ndarray) -> int:
        if not self._on_lattice:
            node = self.roadmap.add(point)
            if self._kept[0]:
                self.roadmap.join_nearest(node, _LINKS, self._kept[0])
        elif (node := self._placed.get(point.tobytes(), -1)) < 0:
            self._placed[point.tobytes()] = node = self.roadmap.add(point)
            self._link(node, point, 1.5)
        return node

    def _link(self, node: int, point: np.ndarray, intervals: float) -> None:
        """To what lies within so many `intervals` on the lattice."""
        if not self._on_lattice:
            return
        grid, reach = self._grid, intervals * self._settings.interval
        for near in grid.tree.query_ball_point(point, reach, return_sorted=True) or [
            grid.nearest(point.tolist())
        ]:
            self.roadmap.join(node, near)
        self.roadmap.join_nearest(node, _LINKS, self.roadmap.size[0], 2 * reach)
        self.pricer.own_work += 100 + self.roadmap.size[0] / 300

    def _open_legs(self, start: int, goals: np.ndarray, effort: float) -> Legs:
        """The cheapest route [L, 4] of which foresight has passed every edge."""
        roadmap, settings, pricer = self.roadmap, self._settings, self.pricer
        growth, most_work = None, pricer.work + effort * settings.growth_work
        while self._on_lattice or (
            pricer.work <= most_work and roadmap.size[0] <= settings.refine_nodes
        ):
            legs = yield from self._search(start, goals)
            if legs is not None:
                if self._passes(legs[roadmap.links.factor[legs[:, 0]] == UNASKED]):
                    return legs
                yield
            elif self._on_lattice or settings.refinement == "off":
                return None
            else:
                growth = growth or Growth(
                    roadmap, self._box, settings.interval, self._rng, self._glance
                )
                for work in growth.bridge(start, goals):
                    pricer.own_work += work
                    if pricer.work > most_work or roadmap.size[0] > settings.refine_nodes:
                        return None
                    yield
        return None

    def _passes(self, legs: np.ndarray) -> bool:
        """Ask about a route's unasked legs. Whether they cost what the search took them to."""
        if not self._on_lattice and len(legs) > 1:  # a glance at all may save proving the rest
            shut = np.isinf(self._ask(legs, "plainly_blocked"))
            self.roadmap.note(legs, np.where(shut, np.inf, UNASKED))
            if shut.any():
                return False
        if not len(legs):
            return True
        factors = self._ask(legs, "costs" if self._on_lattice else "blocked")
        self.roadmap.note(legs, factors)
        return bool(factors.max() <= 1)

    def _search(self, start: int, goals: np.ndarray) -> Legs:
        """A long search is joined by one from the other end, so that a shut room is found to be
        shut whichever end lies in it."""
        known = self._first_wave
        earlier = known[1] if known and known[0] == goals.tolist() else None
        waves = [self._wave(start, goals, earlier is None, earlier)]
        if self._on_lattice and earlier is None:
            self._first_wave = (goals.tolist(), waves[0])
        while True:
            if len(waves) == 1 and waves[0].expanded >= _SLICE:
                waves.append(self._wave(start, goals, earlier is not None, None))
            wave = waves[-1] if 2 * waves[-1].expanded < waves[0].expanded else waves[0]
            before = wave.expanded
            outcome = wave.advance(self.roadmap.links, _SLICE, self._on_lattice)
            self.pricer.own_work += 20 + _EXPANSION * (wave.expanded - before)
            if outcome in (FOUND, EXHAUSTED):
                return wave.route(self.roadmap.links) if outcome == FOUND else None
            if outcome != PAUSED:
                self._survey(outcome, waves)
            yield

    def _wave(self, start: int, goals: np.ndarray, backward: bool, earlier: Wave | None) -> Wave:
        seeds, targets = (goals, np.array([start])) if backward else (np.array([start]), goals)
        points = self.roadmap.points(np.append(seeds[0], targets))
        aim = Aim(
            targets,
            np.zeros(len(targets)),
            points[1:],
            points[0],
            backward,
            self._grid.octile,
            _GREED if self._on_lattice else _GROWN_GREED,
            1.0 if self._on_lattice else _UNPROVED,
        )
        return Wave(self.roadmap.links, seeds, np.zeros(len(seeds)), aim, earlier)

    def _survey(self, node: int, waves: list[Wave]) -> None:
        """Ask about the tile round a node. Where edges are blocked, lay nodes through the gaps."""
        grid, roadmap, interval = self._grid, self.roadmap, self._settings.interval
        side = interval * round(_TILE ** (1 / roadmap.dimensions))
        corner = grid.low - interval / 2
        low = corner + side * ((roadmap.points(np.array([node]))[0] - corner) // side)
        legs = roadmap.unasked_at(np.union1d(roadmap.within(low, low + side), [node]))
        self.pricer.own_work += _TILE_WORK
        roadmap.note(legs, factors := self._ask(legs, "costs"))
        walled = np.isinf(factors[legs[:, 0] < roadmap.fixed_edges]).any()
        if not walled or self._settings.refinement == "off":
            return
        lines = len(roadmap.lines)
        # A gap's middle may lie in the next tile, which nothing else would lead into.
        box = low - 2 * interval, low + side + 2 * interval
        for chain in self.pricer.foresight.openings(self.pricer.robot, *box, interval):
            nodes = [self._place(point) for point in np.asarray(chain, float)]
            for one, other in pairwise(nodes):
                roadmap.join(one, other)
        for wave in waves:
            wave.reopen(roadmap.links, np.unique(roadmap.lines[lines:]).astype(np.int64))

    def _ask(self, legs: np.ndarray, care: Care) -> np.ndarray:
        if self._cramped is not None:
            legs = np.where(legs[:, 3:] == self._cramped, legs[:, [1, 0, 3, 2]], legs)
        tails, heads = self.roadmap.points(legs[:, 2]), self.roadmap.points(legs[:, 3])
        return self._factors(legs[:, 2], tails, heads, care)

    def _glance(self, nodes: np.ndarray, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
        return self._factors(nodes, tails, heads, "plainly_blocked")

    def _factors(
        self, nodes: np.ndarray, tails: np.ndarray, heads: np.ndarray, care: Care
    ) -> np.ndarray:
        """Of the edges from `nodes`, which lie at `tails`."""
        factors = self.pricer.factors(tails, heads, False, care)
        if self._cramped is not None and (own := nodes == self._cramped).any():
            factors[own] = self.pricer.factors(tails[own], heads[own], True, care)
        return np.where(factors > 1, np.inf, 1) if self._shuns_snags else factors
