"""What a run folder remembers of its grid and its episodes, as scenes."""

from functools import cached_property

from beag.evaluation import Episode
from beag.run.folder import RunFolder
from beag.run.run import EPISODES, GRID, HISTORY, Run
from beag_core.scene import Shape
from beag_core.storage import State, fitting, load_state
from beag_sim.scene import Stage


class History:
    def __init__(self, folder: RunFolder) -> None:
        self.run = folder if isinstance(folder, Run) else Run(folder.path)
        self.stage = Stage(self.run.robot)

    @cached_property
    def steps(self) -> list[int]:
        """The training steps at which the grid was noted, in order."""
        # A killed run may have left pictures past the checkpoint that it was resumed from.
        evaluated = [row["steps"] for row in self.run.metrics()]
        return [steps for steps in evaluated if (self.run.path / HISTORY / f"{steps}.npz").exists()]

    def snapshot(self, steps: int) -> State:
        snapshot = load_state(path := self.run.path / HISTORY / f"{steps}.npz", "snapshot")
        with fitting(path):
            self.stage.overlay.grid(snapshot)
        return snapshot

    def saved_snapshot(self) -> State | None:
        """The grid that goes with `policy.onnx`. None before any export, or without a grid."""
        if not (self.run.path / GRID).exists():
            return None
        if self.run.is_tool_space_arm:  # its grid is only a picture now
            kept = self.run.summary().get("kept_steps")
            return self.snapshot(kept) if kept in self.steps else None
        return self.stage.places.graph(self.run.load_guide().snapshot())

    @cached_property
    def episodes(self) -> list[Episode]:
        """Those of the final evaluation; none until the run has finished."""
        if not (path := self.run.path / EPISODES).exists():
            return []
        with fitting(path):
            return [Episode(**episode) for episode in load_state(path, "episodes")["episodes"]]

    @cached_property
    def backdrop(self) -> list[Shape]:
        """The world, with the robot where an episode starts."""
        return self.stage.world + self.stage.robots(*self.stage.start())

    def paths(self, count: int) -> list[Shape]:
        """The first `count` final episodes, with their goals."""
        overlay, episodes = self.stage.overlay, self.episodes[:count]
        return (
            overlay.paths("trail", [one.path for one in episodes if not one.failure])
            + overlay.paths("failed trail", [one.path for one in episodes if one.failure])
            + overlay.goals([one.goal for one in episodes])
        )
