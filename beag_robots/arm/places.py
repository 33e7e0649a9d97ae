"""Postures, and the ways between them, as the places of the tool."""

import numpy as np

from beag_core.places import Places
from beag_core.storage import State
from beag_robots.arm.geometry.rig import Rig
from beag_robots.arm.geometry.tool import Tool

_DRAWN_STEP = 0.08  # radians between the points of a drawn way
_EDGE_PIECES, _MOST_EDGES = 8, 1_500


class ToolPlaces(Places):
    """A straight edge between postures is a curve of the tool, and is drawn as one."""

    def __init__(self, tool: Tool, rig: Rig) -> None:
        self._tool, self._rig, self._space = tool, rig, rig.limits.space

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self._tool.points(positions)

    def way(self, start: np.ndarray, plan: np.ndarray) -> np.ndarray:
        postures = [plan[:0]]
        for tail, head in zip([start, *plan], plan, strict=False):
            move = np.nan_to_num(self._space.difference(tail, head))
            pieces = int(np.abs(move / self._rig.limits.unit).max() / _DRAWN_STEP) + 1
            postures.append(head - np.linspace(1, 0, pieces + 1)[1:, None] * move)
        return self.points(np.concatenate(postures))

    def graph(self, snapshot: State | None) -> State | None:
        if snapshot is None:
            return None
        nodes = snapshot["position"]
        curves = {
            f"{name}_curves": self._curves(nodes[snapshot[name][-_MOST_EDGES:]])
            for name in ("edges", "failed_edges")
        }
        goals = [self.points(np.array(goal)) if len(goal) else goal for goal in snapshot["goals"]]
        plans = [plan for plan in snapshot["plans"] if len(plan)]
        return (snapshot | curves) | {
            "position": self.points(nodes).astype(np.float32),
            "spacing": np.full(len(nodes), 0.15 * self._rig.reach, np.float32),
            # A grown graph keeps only the postures of routes that it has found.
            "reached": ~snapshot["marked"],
            "refined": np.zeros(len(nodes), bool),
            "plans": [self.way(plan[0], plan) for plan in plans],
            "goals": goals,
            "last_qpos": [self._rig.chain.qpos(plan[-1]) for plan in plans],
        }

    def _curves(self, edges: np.ndarray) -> np.ndarray:
        """Short lines [L, 2, 3] along `edges` [E, 2, n]."""
        moves = self._space.difference(edges[:, :1], edges[:, 1:])
        points = self.points(edges[:, :1] + np.linspace(0, 1, _EDGE_PIECES + 1)[:, None] * moves)
        return (
            np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3).astype(np.float32)
        )
