"""What the planner knows and intends, as shapes: grid, plans, waypoints, goals, trails, status."""

import math
import textwrap
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from beag_core.scene import Colour, Kind, Shape, contours, cube
from beag_core.storage import State

# Okabe and Ito's palette, which holds up under colour blindness. Node states also differ in form.
COLOURS: dict[str, Colour] = {
    "edges": (0.6, 0.6, 0.6, 0.3),
    "refined": (0.94, 0.89, 0.26, 0.5),
    "untried": (0.6, 0.6, 0.6, 1.0),
    "reached": (0.0, 0.45, 0.7, 1.0),
    "nodes": (0.0, 0.45, 0.7, 1.0),
    "failed": (0.9, 0.62, 0.0, 1.0),
    "failed edges": (0.84, 0.37, 0.0, 1.0),
    "marked": (0.84, 0.37, 0.0, 1.0),
    "trail": (0.34, 0.71, 0.91, 1.0),
    "failed trail": (0.8, 0.47, 0.65, 1.0),
    "plan": (0.0, 0.0, 0.0, 1.0),
    "waypoint": (0.0, 0.0, 0.0, 1.0),
    "goal": (0.0, 0.62, 0.45, 0.8),
    "robots": (0.8, 0.6, 0.4, 1.0),
    "cages": (0.3, 0.32, 0.36, 1.0),
    "status": (0.1, 0.1, 0.1, 1.0),
}

# Each state's form, and its size as a share of the spacing. `refined` is a halo round the others.
_NODES: dict[str, tuple[Kind, float]] = {
    "refined": ("balls", 0.55),
    "untried": ("balls", 0.12),
    "reached": ("balls", 0.3),
    "nodes": ("balls", 0.2),
    "failed": ("cubes", 0.2),
    "marked": ("cubes", 0.32),
}
_NODE_SIZES = 3
_TRAIL_POINTS = 100
_LINE_LETTERS, _MOST_LINES = 64, 12


class Overlay:
    """Draws points of k coordinates at a scale that suits the goal box from `low` to `high`."""

    def __init__(self, low: Sequence[float], high: Sequence[float], goal_radius: float) -> None:
        self.goal_size, self.flat = len(low), len(low) < 3
        self.extent = float(np.max(np.subtract(high, low)))
        self._width = min(self.extent / 200, goal_radius / 3)
        self.hover = self._width
        self._goal_width = 2 * max(goal_radius, self.extent / 100)
        self.low, self.high = self.lift(np.array([low, high]))

    def lift(self, points: np.ndarray) -> np.ndarray:
        """[P, k] to [P, 3]. Points on a floor hover just above it, so that it never hides them."""
        lifted = np.zeros((len(points), 3))
        lifted[:, 2] = self.hover
        lifted[:, : points.shape[1]] = points[:, :3]
        return lifted

    def grid(self, snapshot: State) -> list[Shape]:
        """A guide's snapshot as at most 17 shapes, however large its grid is."""
        points, edges = self.lift(snapshot["position"]), snapshot["edges"]
        if not len(points):
            return []
        if not self.flat:
            # A whole 3-D lattice would hide everything inside it.
            edges = edges[(snapshot["reached"] & ~snapshot["marked"])[edges].all(axis=1)]
        spacing = float(snapshot["spacing"].max())
        halvings = np.log2(spacing / snapshot["spacing"]).round().clip(0, _NODE_SIZES - 1)
        spacing *= 1 if self.flat else 0.5
        # Between postures the tool moves along curves, which the snapshot then holds.
        known = snapshot.get("edges_curves", points[edges])
        failed = snapshot.get("failed_edges_curves", points[snapshot["failed_edges"]])
        shapes = self._list("edges", "lines", known, spacing / 60)
        shapes += self._list("failed edges", "lines", failed, spacing / 16)
        for state, nodes in node_states(snapshot).items():
            kind, share = _NODES[state]
            for level in range(_NODE_SIZES):
                chosen = points[nodes & (halvings == level)]
                shapes += self._list(state, kind, chosen, share * spacing / 2**level)
        return shapes

    def describe(self, snapshot: State) -> str:
        """Counts of its nodes. A lattice's border lies outside the goal box, and is left out."""
        states, k = node_states(snapshot), self.goal_size
        if "nodes" in states:
            return f"{count:,} nodes" if (count := len(states["nodes"])) else ""
        points, slack = snapshot["position"], self.extent * 1e-6
        inside = ((points >= self.low[:k] - slack) & (points <= self.high[:k] + slack)).all(axis=1)
        reached, failed, marked = (states[s][inside].sum() for s in ("reached", "failed", "marked"))
        if not reached + failed + marked:
            return f"{inside.sum():,} nodes"
        return (
            f"{reached:,} of {inside.sum():,} nodes reached, {failed:,} failed, {marked:,} marked"
        )

    def plans(
        self, plans: Sequence[np.ndarray], positions: np.ndarray | None = None
    ) -> list[Shape]:
        """Each robot's points ahead [P, k], joined to its position [N, k] if that is known."""
        waypoints = [self.lift(plan[:1]) for plan in plans]
        if positions is not None and len(positions) == len(plans):
            plans = [np.vstack(pair) for pair in zip(positions, plans, strict=True)]
        return self.paths("plan", plans) + self._list(
            "waypoint", "cubes", _joined(waypoints), 5 * self._width
        )

    def goals(self, goals: Iterable[Sequence[float] | np.ndarray]) -> list[Shape]:
        """An empty goal is that of an idle robot."""
        points = _joined([self.lift(np.array([goal])) for goal in goals if len(goal)])
        return self._list("goal", "balls", np.unique(points, axis=0), self._goal_width)

    def paths(self, layer: str, paths: Iterable[np.ndarray]) -> list[Shape]:
        """Lines through each of `paths` [P, k]."""
        lifted = (self.lift(path) for path in paths)
        ends = _joined([np.stack([path[:-1], path[1:]], axis=1) for path in lifted])
        return self._list(layer, "lines", ends, self._width * (1 if layer == "plan" else 0.7))

    def balls(self, positions: np.ndarray) -> list[Shape]:
        """Robots whose bodies are not known, at `positions` [N, k]."""
        return self._list("robots", "balls", self.lift(positions), self.extent / 35)

    def view(self) -> tuple[np.ndarray, np.ndarray]:
        """Where a camera with a 45° field stands to see it all, and the point it looks at."""
        centre = (self.low + self.high) / 2
        direction = np.array([0, -0.4, 1.6] if self.flat else [1.6, -0.8, 0.9])
        return centre + self.extent * direction, centre

    def beside(self) -> np.ndarray:
        """[3] a place on the floor before the near edge of the goal box."""
        return np.array(
            [(self.low[0] + self.high[0]) / 2, self.low[1] - self.extent / 11, self.hover]
        )

    def status(self, text: str) -> list[Shape]:
        """Short lines, beyond the far edge or above the top of the goal box."""
        lines = _wrapped(text)
        position, height = (self.low + self.high) / 2, self.extent / 30
        half = len(lines) * height / 2
        if self.flat:
            position[1:] = self.high[1] + self.extent / 10 + half, height / 2 + half
        else:
            position[2] = self.high[2] + self.extent / 4 + half
        size = (0.4 * height, height, height)
        return [Shape("status", "text", COLOURS["status"], size, position, text="\n".join(lines))]

    def cages(self, world: Iterable[Shape]) -> list[Shape]:
        """The obstacles as wire. RViz lets no click through a surface, however translucent."""
        wires = [contours(one, self.extent / 10) for one in world if one.layer == "obstacles"]
        return self._list("cages", "lines", _joined(wires), self.extent / 600)

    def _list(self, layer: str, kind: Kind, points: np.ndarray, size: float) -> list[Shape]:
        # One NaN, as from a lost sensor, would make RViz drop the whole list.
        items = points.reshape(-1, 6 if kind == "lines" else 3)
        points = items[np.isfinite(items).all(axis=1)].reshape(-1, 3)
        return (
            [Shape(layer, kind, COLOURS[layer], cube(size), points=points)] if len(points) else []
        )


class Trails:
    """Where each robot has lately been. A jump, as at the start of an episode, ends its trail."""

    def __init__(self, overlay: Overlay) -> None:
        self._step, self._jump = overlay.extent / 100, overlay.extent / 8
        self._trails: list[deque[list[float]]] = []

    def add(self, positions: np.ndarray) -> None:
        """`positions` [N, k] must come often enough that a robot moves little in between."""
        self._trails += [deque(maxlen=_TRAIL_POINTS) for _ in positions[len(self._trails) :]]
        for trail, position in zip(self._trails, positions.tolist(), strict=False):
            gap = math.dist(trail[-1], position) if trail else math.inf
            if gap > self._jump:
                trail.clear()
            if gap > self._step:
                trail.append(position)

    def paths(self) -> list[np.ndarray]:
        return [np.array(trail) for trail in self._trails if trail]


def node_states(snapshot: State) -> dict[str, np.ndarray]:
    """For each layer of nodes, which of the snapshot's belong to it."""
    marked, reached, tried = snapshot["marked"], snapshot["reached"], snapshot["attempts"] > 0
    if (reached | marked).all() and not tried.any():  # landmarks or postures, known to be free
        return {"nodes": ~marked, "marked": marked}
    return {
        "refined": snapshot["refined"],
        "untried": ~reached & ~marked & ~tried,
        "reached": reached & ~marked,
        "failed": ~reached & ~marked & tried,
        "marked": marked,
    }


def _wrapped(text: str) -> list[str]:
    """Lines end after a `|` where they can. Each break takes the place of one space."""
    lines = [""]
    for part in text.replace(" | ", " |\n").splitlines():
        if len(joined := f"{lines[-1]} {part}".lstrip()) <= _LINE_LETTERS:
            lines[-1] = joined
        else:
            lines += textwrap.wrap(part, _LINE_LETTERS, break_on_hyphens=False)
    return list(filter(None, lines))[:_MOST_LINES]


def _joined(points: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty((0, 3)), *(part.reshape(-1, 3) for part in points)])
