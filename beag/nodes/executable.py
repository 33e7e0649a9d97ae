"""What every node's module provides, and the parameters that several nodes share."""

from __future__ import annotations

from dataclasses import dataclass
from operator import lt
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PositiveFloat, ValidationInfo, model_validator

from beag.run import Run
from beag_core.paths import user_path
from beag_core.settings import RelativePath, Settings, merge
from beag_robots.task import Point

if TYPE_CHECKING:
    from beag_ros.process import Start


class NodeSettings(Settings):
    needs_run: ClassVar[bool] = True

    run: RelativePath | None = None
    """A run folder."""

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        """Those that depend on the run."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _over_defaults(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if (folder := given_path(given, "run", info)) is None and cls.needs_run:
            raise ValueError("run: give a run folder, as in --ros-args -p run:=FOLDER")
        return merge(cls.defaults(Run(folder) if folder else None), given)


class RegionSettings(NodeSettings):
    """Where goals may lie. With a run, the defaults are the run's."""

    needs_run = False

    low: Point = [-10.0, -10.0]
    """The goal box's low corner in metres. Three numbers plan in 3-D."""
    high: Point = [10.0, 10.0]
    """The goal box's high corner."""
    frame: str = "map"
    """The frame of poses, goals and waypoints."""
    goal_radius: PositiveFloat = 0.25
    """Metres within which a goal is reached."""

    @classmethod
    def defaults(cls, run: Run | None) -> dict[str, Any]:
        if run is None:
            return {}
        box = run.spec.shown
        return {
            "low": box.low,
            "high": box.high,
            "frame": run.spec.frame,
            "goal_radius": box.radius,
        }

    def region(self) -> dict[str, Any]:
        return self.model_dump(include={"low", "high", "frame", "goal_radius"})

    @model_validator(mode="after")
    def _ordered_box(self) -> Self:
        if len(self.low) != len(self.high) or not all(map(lt, self.low, self.high)):
            raise ValueError("low must be below high on every axis")
        return self


@dataclass(frozen=True)
class Executable:
    command: str
    """As in `ros2 run beag COMMAND`."""
    start: Start
    settings: type[Settings] = NodeSettings
    """The node's parameters. It finds their values in `node.settings`."""
    node_name: str | None = None
    """If that is not the command."""

    @property
    def name(self) -> str:
        return self.node_name or self.command


def given_path(given: dict[str, Any], key: str, info: ValidationInfo) -> Path | None:
    """The path under `key`, for a validator that runs before the fields' own."""
    folder = (info.context or {}).get("folder")
    return user_path(str(given[key]), folder) if given.get(key) else None
