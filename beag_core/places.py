"""Positions as people see them. All that is drawn, published or reported goes through here."""

import numpy as np

from beag_core.storage import State


class Places:
    """For a robot whose positions are places already. An arm's are those of its tool."""

    def points(self, positions: np.ndarray) -> np.ndarray:
        """Metres [..., 2 or 3] in the spec's frame, for `positions` [..., k]."""
        return positions

    def way(self, start: np.ndarray, plan: np.ndarray) -> np.ndarray:
        """The places passed after `start` [k], on the way through the waypoints `plan` [P, k]."""
        return plan

    def graph(self, snapshot: State | None) -> State | None:
        """A guide's snapshot, for `Overlay` to draw."""
        return snapshot
