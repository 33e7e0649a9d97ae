"""What a base knows of the space close by, from its latest scans, in the odometry's frame."""

import math

import numpy as np

from beag_core.storage import State
from beag_robots.wheeled.control.sweep import Scene
from beag_robots.wheeled.poses import ORIGIN, Numbers, compose
from beag_robots.wheeled.scans import sight
from beag_robots.wheeled.scans.movers import Movers
from beag_robots.wheeled.scans.sensing import Scan, feeler_length
from beag_robots.wheeled.settings import BaseSettings

NO_POINTS = np.empty((0, 2))

CONTEXT_BEAMS = 720

_KEPT_VIEWS = 64  # which is how far back it knows the way: about 6 m
_VIEW_METRES, _VIEW_RADIANS = 0.1, 0.5  # between them
_LOST_SECONDS = 3.0  # for which a mover counts that has passed behind the scanner
_SAME_SURFACE = 0.02  # metres behind a new hit within which it replaces an old one


class Surroundings:
    """Hits are kept until a scan shows their place again, so the base still avoids what has
    slipped behind its scanner, too near to it, or between two beams."""

    def __init__(self, settings: BaseSettings) -> None:
        self._settings, self._rim = settings, _rim(settings)
        self.within = max(settings.lookout, settings.clearance + feeler_length(settings), 1.5)
        self._core = -float(settings.outside_body(np.zeros((1, 2)))[0]) / 4
        self.forget()

    def forget(self) -> None:
        self.points, self._movers = NO_POINTS, np.empty((0, 3))  # x, y and when
        self.corners = NO_POINTS
        """While people are about, the edges of things that could hide one."""
        self._latest = Scan.nothing().view(ORIGIN)
        self.blind = True
        self._lasting = NO_POINTS
        self._moving = Movers()
        # Row 0 is the present. The others are places that it has passed, the newest first.
        self._views, self._stands = sight.sectors(self._latest)[None], np.zeros((1, 4))

    @property
    def movers(self) -> np.ndarray:
        """[M, 2] hits on things that move, and where such things have just left its view."""
        return self._movers[:, :2]

    def see(self, scan: Scan, pose: Numbers, seconds: float) -> None:
        """Take in a scan that was measured at `pose` and at that time."""
        self._latest = view = scan.view(pose)
        self.blind = scan.blind
        free = sight.sectors(view)
        hits = sight.hits(view, max(sight.FURTHEST, self._settings.scan_range))
        moving, brisk = self._moving.find(hits, free, seconds)
        # What lies deep inside the body has come there, though it hides all that would show it.
        inside = np.hypot(*(hits[:, :2] - pose[:2]).T) < self._core
        moving, brisk = moving | inside, brisk | inside
        view[sight.RANGES + hits[brisk, 2].astype(int)] *= -1
        old = self._lasting[~sight.seen_through(self._lasting, free, -_SAME_SURFACE)]
        points = np.concatenate([hits[~moving, :2], old])
        points = points[np.hypot(*(points - view[:2]).T) < self.within + self._settings.clearance]
        first = sight.first_in_cell(points, self._settings.margin / 5)
        self._lasting = points[first == np.arange(len(first))]
        lost = self._movers[np.abs(seconds - self._movers[:, 2]) < _LOST_SECONDS]
        hits[:, 2] = seconds
        self._movers = np.concatenate([hits[moving], lost[sight.out_of_view(lost, view)]])
        wary = self._settings.expects_people or self._moving.seen_lately(seconds)
        self.corners = sight.corners(hits, view) if wary else NO_POINTS
        self.points = np.concatenate([self._lasting, hits[moving, :2]])
        self._keep_view(free, pose)

    def scene(self, pose: np.ndarray, forbidden: np.ndarray = NO_POINTS) -> Scene:
        """For the base at `pose`, with more points [P, 2] to keep away from."""
        settings, body = self._settings, self._settings.body
        self._stands[0] = (*pose, settings.margin / 2)
        return Scene(
            body.corners,
            body.radius,
            settings.swing,
            settings.margin,
            settings.thinnest,
            self._rim,
            np.concatenate([self.points, forbidden]) if len(forbidden) else self.points,
            self._views,
            self._stands,
        )

    def context(self, frame: Numbers) -> np.ndarray:
        """The latest scan as a view of fixed length, in a frame in which the odometry's lies at
        `frame`. Ranges are negated where they hit something that is moving right now."""
        view, context = self._latest, np.zeros(sight.RANGES + CONTEXT_BEAMS)
        every = max(math.ceil(view[sight.COUNT] / CONTEXT_BEAMS), 1)
        ranges = view[sight.RANGES :: every]
        scanner = compose(frame, view[: sight.STEP].tolist())
        limits = view[sight.NEAR], view[sight.REACH]
        context[: sight.RANGES] = (*scanner, every * view[sight.STEP], *limits, len(ranges))
        context[sight.RANGES : sight.RANGES + len(ranges)] = ranges
        return context

    def state(self) -> State:
        return {
            "lasting": self._lasting,
            "points": self.points,
            "movers": self._movers,
            "corners": self.corners,
            "latest": self._latest,
            "blind": self.blind,
            "moving": self._moving.state(),
            "views": self._views.copy(),
            "stands": self._stands.copy(),
        }

    def restore(self, state: State) -> None:
        self._lasting, self._movers = np.array(state["lasting"]), np.array(state["movers"])
        self.points = np.array(state["points"])
        self.corners = np.array(state["corners"])
        self._latest, self.blind = state["latest"], state["blind"]
        self._moving.restore(state["moving"])
        self._views, self._stands = np.array(state["views"]), np.array(state["stands"])

    def _keep_view(self, free: np.ndarray, pose: Numbers) -> None:
        if (wider := len(free) - self._views.shape[1]) > 0:
            self._views = np.pad(self._views, ((0, 0), (0, wider)))
        self._views[0, : len(free)] = free
        apart = self._stands[1:, :3] - pose
        alike = np.hypot(apart[:, 0], apart[:, 1]) < _VIEW_METRES
        alike &= np.cos(apart[:, 2]) > math.cos(_VIEW_RADIANS)
        if alike.any():
            self._views[1 + alike.argmax()] = self._views[0]
            return
        # Where it is first put down, its margin is taken to be free, or it might never move.
        around = self._settings.margin / (2 if len(apart) else 1)
        self._stands[0] = (*pose, around)
        rows = [0, *range(min(len(self._stands), _KEPT_VIEWS))]
        self._views, self._stands = self._views[rows], self._stands[rows]


def _rim(settings: BaseSettings) -> np.ndarray:
    """[R, 2] points half a margin outside the body, a few centimetres apart."""
    body, spacing = settings.body, settings.clearance / 4
    out = body.radius + settings.margin / 2
    angles = np.linspace(0, math.tau, 8 if settings.footprint else 24, endpoint=False)
    points = [(body.corners @ (1, 1j))[:, None] + out * np.exp(1j * angles)]
    for start, end in body.sides() @ (1, 1j) if settings.footprint else []:
        along = np.linspace(start, end, 2 + int(abs(end - start) / spacing))
        points.append(along - 1j * out * (end - start) / abs(end - start))
    rim = np.unique(np.concatenate(points, axis=None).round(9))
    rim = np.column_stack([rim.real, rim.imag])
    outermost: np.ndarray = rim[body.outside(rim) > settings.margin / 2 - 1e-6]
    return outermost
