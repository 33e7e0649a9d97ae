"""The obstacles that one base has seen and its map does not show, in the map frame."""

import numpy as np

from beag_core.storage import State
from beag_robots.wheeled.foresight.passage import Buckets, Layers, distances, sort_points
from beag_robots.wheeled.scans import sight

_FIRST, _LAST, _NEW = 2, 3, 4  # after x and y: the seconds when seen, and how it is new
_APPEARED, _SEEN_COMING = 1, 2
_CELL = 0.02  # metres; one point is kept for each square
_ON_THE_MAP, _OFF_THE_MAP = 0.04, 0.15  # metres from the nearest mapped obstacle
_ARRIVAL_METRES, _ARRIVAL_SECONDS = 0.3, 2.0  # within which it stands where something moved
_SUDDEN_SECONDS = 0.7  # for which a thing that was put down at once may seem to move
_BUSY_SECONDS = 30.0  # after something has moved for longer
_SECOND_LOOK_SECONDS, _SAME_PLACE = (0.19, 0.95), 0.1  # when quiet and when busy; and metres
_GLIMPSE_SECONDS, _STALE_SECONDS = 1.5, 60.0
_MOST_POINTS = 200_000

Box = tuple[np.ndarray, np.ndarray]


class Sightings:
    """A point stays until beams pass through its place. What is moving is left to the shield."""

    def __init__(self, fixed: Buckets, mapped: bool) -> None:
        self._fixed, self._mapped = fixed, mapped
        self._nothing = sort_points(np.empty((0, 2)), fixed.side)
        self._moved = np.empty((0, 3))  # x, y and when
        self._unsure = np.empty((0, 5))  # hits that wait for a second look
        self._episode, self._goal_since, self._now = -1, 0.0, 0.0
        self._busy_at = -_BUSY_SECONDS
        self.last_view = np.empty(0)
        self._keep(np.empty((0, 5)))

    @property
    def is_busy(self) -> bool:
        """Whether people seem to be about. All that is new is then taken to have walked there."""
        return self._now - self._busy_at < _BUSY_SECONDS

    def see(self, view: np.ndarray, episode: int, seconds: float) -> Box | None:
        """Take in a tick's context, `seconds` after the last. Returns where anything changed."""
        self._now, self.last_view = self._now + seconds, view
        points = self._points
        gone = np.zeros(len(points), bool)
        if episode != self._episode:
            self._episode, self._goal_since = episode, self._now
            passing = (points[:, _NEW] > 0) | self._mapped
            gone = passing & (points[:, _LAST] < self._now - _STALE_SECONDS)
        if len(points) + len(self._unsure):
            free = sight.sectors(view)
            gone |= sight.seen_through(points, free, _CELL)
            self._unsure = self._unsure[~sight.seen_through(self._unsure, free, _CELL)]
        hits = self._settled(self._unmapped_hits(view))
        if not len(hits) and not gone.any():
            return None
        kept = points[~gone] if gone.any() else points
        first = sight.first_in_cell(np.concatenate([kept, hits]), _CELL)[len(kept) :]
        kept[first[first < len(kept)], _LAST] = self._now
        added = hits[first == len(kept) + np.arange(len(hits))]
        if not len(changed := np.concatenate([points[gone], added])):
            return None
        self._keep(np.concatenate([kept, added])[-_MOST_POINTS:])
        return changed[:, :2].min(axis=0), changed[:, :2].max(axis=0)

    def newcomers(self, moved: bool) -> Layers:
        """Those that stand where there was free space; or only those that were seen to come."""
        new = self._points[self._points[:, _NEW] >= (_SEEN_COMING if moved else _APPEARED)]
        return sort_points(new, self._fixed.side), self._nothing

    def doubt(self) -> bool:
        """Drop what it has not seen on the way to this goal, and what may have been passing by."""
        first, last, new = self._points[:, _FIRST:].T
        glimpsed = (new > 0) & (last - first < _GLIMPSE_SECONDS) & (last < self._now)
        doubted = (last < self._goal_since) | glimpsed
        self._keep(self._points[~doubted])
        return bool(doubted.any())

    def state(self) -> State:
        times = [self._episode, self._goal_since, self._now, self._busy_at]
        arrays = {"points": self._points.copy(), "moved": self._moved, "view": self.last_view}
        return arrays | {"unsure": self._unsure, "times": times}

    def restore(self, state: State) -> None:
        self._episode, self._goal_since, self._now, self._busy_at = state["times"]
        self.last_view = state["view"]
        self._unsure = np.array(state["unsure"], float).reshape(-1, 5)
        self._moved = np.array(state["moved"], float).reshape(-1, 3)
        self._keep(np.array(state["points"], float).reshape(-1, 5))

    def _keep(self, points: np.ndarray) -> None:
        self._points, self.buckets = points, sort_points(points, self._fixed.side)

    def _settled(self, seen: np.ndarray) -> np.ndarray:
        """Of the hits just `seen` and earlier ones, those to plan by, marked by how they came.

        One glimpse does not tell a crate from a person who walks by. So what is new must still be
        there at a second look, which comes later while people are about."""
        hits, ages = np.concatenate([self._unsure, seen]), self._now - self._moved[:, 2]
        if len(ages) and np.ptp(ages) > _SUDDEN_SECONDS:
            self._busy_at = self._now
        if not len(hits) or not (len(ages) or hits[:, _NEW].any()):
            return hits
        sudden = self._near(hits, self._moved, _ARRIVAL_METRES)
        hits[sudden, _NEW] = _APPEARED
        doubted = hits[:, _NEW] > 0
        if self.is_busy:
            hits[doubted, _NEW] = _SEEN_COMING
        else:
            coming = self._near(hits, self._moved[ages == 0], _ARRIVAL_METRES)
            hits[coming, _NEW] = _SEEN_COMING
            doubted &= coming | ~sudden  # what was put down has been watched already
        waits = doubted & (self._now - hits[:, _FIRST] < _SECOND_LOOK_SECONDS[self.is_busy])
        self._unsure = hits[waits]
        hits[:, _LAST] = self._now
        return hits[~waits & self._near(hits, seen, _SAME_PLACE)]

    def _near(self, hits: np.ndarray, others: np.ndarray, metres: float) -> np.ndarray:
        layers = sort_points(others, self._fixed.side), self._nothing
        return distances(layers, hits, 1.01 * metres) < metres

    def _unmapped_hits(self, view: np.ndarray) -> np.ndarray:
        """As rows of `_points`. Also notes where things moved, which have negative ranges."""
        if len(self._moved) or (view[sight.RANGES :] < 0).any():
            moving = sight.hits(
                np.append(view[: sight.RANGES], -view[sight.RANGES :]), sight.FURTHEST
            )
            moving[:, 2] = self._now
            recent = self._moved[:, 2] > self._now - _ARRIVAL_SECONDS
            self._moved = np.concatenate([self._moved[recent], moving])
        hits = sight.hits(view, sight.FURTHEST)
        off = distances((self._fixed, self._nothing), hits, 1.01 * _OFF_THE_MAP)
        rows = np.empty((np.count_nonzero(strange := off > _ON_THE_MAP), 5))
        rows[:, :2], rows[:, _FIRST:_NEW] = hits[strange, :2], self._now
        rows[:, _NEW] = _APPEARED * (self._mapped & (off[strange] > _OFF_THE_MAP))
        return rows
