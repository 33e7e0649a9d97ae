"""Task files: a robot, a world and where to go."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    NonNegativeFloat,
    PlainSerializer,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import RelativePath, Settings, merge, validate
from beag_core.user_code import class_beside_source
from beag_core.yaml_io import load_yaml
from beag_robots.obstacles import MAX_EXTENT, Box, Coordinate, Cylinder, Length, Mesh

MAX_OBSTACLES = 1_000

Point = Annotated[list[Coordinate], Field(min_length=2, max_length=3)]


class World(Settings):
    maze: str | None = None
    """Rows of `#` wall, `.` free, `S` start and origin, `G` goal and `=` narrow gate."""
    cell: Length = 8.0
    """Side of a maze cell in metres."""
    wall_friction: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] | None = None
    """Sliding, torsional and rolling friction of walls. Unset: the robot's own."""
    map: RelativePath | None = None
    """A Nav2 map's YAML file, instead of a maze."""
    keepout: RelativePath | None = None
    """A Nav2 keep-out mask's YAML file. A base stays off its occupied pixels."""
    boxes: list[Box] = Field([], max_length=MAX_OBSTACLES)
    """Obstacles, each with `center`, `rpy` and `size` (full extents)."""
    cylinders: list[Cylinder] = Field([], max_length=MAX_OBSTACLES)
    """The same, with `radius` and `height`."""
    meshes: list[Mesh] = Field([], max_length=MAX_OBSTACLES)
    """Arms: the same, with `file` and `scale`."""
    table: bool = True
    """Arms: whether there is an endless table at z = 0."""

    @model_validator(mode="after")
    def _one_floor_plan(self) -> "World":
        if self.maze is not None and self.map is not None:
            raise ValueError("give either maze or map, not both")
        return self


class GoalBox(Settings):
    low: Point
    high: Point

    @model_validator(mode="after")
    def _ordered(self) -> "GoalBox":
        if len(self.low) != len(self.high) or any(
            low >= high for low, high in zip(self.low, self.high, strict=True)
        ):
            raise ValueError("low must be below high on every axis")
        return self


def _as_written(goal: Goal) -> Any:
    keys = goal.model_dump(mode="json", exclude_defaults=True)
    return keys["position"] if list(keys) == ["position"] else keys


class Task(Settings):
    name: str
    """Defaults to the file's name."""
    description: str = ""
    """One line, as `beag tasks` shows it."""
    robot: dict[str, Any]
    """A robot's name, or a mapping of its options (`name: ant` is the same as `ant`)."""
    world: World = Field(default_factory=World)
    """What the robot moves through. The planner is never shown it."""
    start: Point | None = None
    """A ground robot's x, y and perhaps yaw. Unset: a maze's `S`, or a map's clearest point."""
    exact_start: bool = False
    """The ant starts exactly there, without the benchmark's ±0.1 m of noise."""
    goals: list[Annotated[Goal, PlainSerializer(_as_written)]] = Field([], max_length=10_000)
    """Evaluation goals; a bare list is a position. Unset: the maze's `G` cells, or else anywhere
    reachable."""
    poses: dict[str, list[float] | dict[str, float]] = Field({}, max_length=1_000)
    """Arms: postures that goals may name, each in joint order or by joint name."""
    goal_spread: float = Field(0.0, ge=0, le=MAX_EXTENT)
    """Standard deviation in metres of noise added to each coordinate of a listed goal."""
    goal_box: GoalBox | None = None
    """`low` and `high` corners of the planner's region. Unset: derived from robot and world. With
    no maze or map, it bounds an open floor."""
    episode_steps: int | None = Field(None, ge=1, le=100_000)
    """Unset: derived from the robot and the world."""
    tool_axis: str | tuple[float, float, float] | None = None
    """Arms: where the tool's z axis points at a goal that gives no orientation, such as `down`."""
    tool_axis_tolerance: PositiveFloat = 0.1
    """Radians that the tool's axis may be off."""

    @field_validator("robot", mode="before")
    @classmethod
    def _name_as_options(cls, robot: Any) -> Any:
        return {"name": robot} if isinstance(robot, str) else robot

    @field_validator("robot")
    @classmethod
    def _class_beside_task(cls, robot: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if "class" not in robot:
            return robot
        return robot | {"class": class_beside_source(str(robot["class"]), info)}

    @field_validator("goals")
    @classmethod
    def _within_the_world(cls, goals: list[Goal]) -> list[Goal]:
        for goal in goals:
            if goal.position and max(map(abs, goal.position)) > MAX_EXTENT:
                raise ValueError(f"{goal.position} is past the limit of {MAX_EXTENT:,g} m")
        return goals

    @property
    def pose_names(self) -> list[str]:
        """The postures that an arm's goal may name."""
        return list({"home": None, **self.poses})

    def goal_positions(self, *other_keys: str) -> list[list[float]]:
        """Where the goals are, for a robot that takes a position and at most `other_keys`."""
        for number, goal in enumerate(self.goals):
            try:
                goal.refuse_unless("position", *other_keys)
            except GoalRefusedError as refusal:
                raise InputError(f"goals.{number}: {refusal}") from None
        return [goal.position for goal in self.goals if goal.position]

    @property
    def code(self) -> str | None:
        """What the task names that would run Python when loaded, as xacro does too."""
        if "class" in self.robot:
            return str(self.robot["class"])
        environment, description = (str(self.robot.get(key)) for key in ("gym", "urdf"))
        # These environments load whatever task or module their arguments name.
        loads_more = environment.startswith(("beag/", "GymV")) and self.robot.get("arguments")
        if ":" in environment or loads_more:
            return environment
        return description if ".xacro" in description else None


def load_task(path: Path, changes: dict[str, Any] | None = None) -> Task:
    content = {"name": path.stem} | load_yaml(path)
    if content.get("world") is None:  # all that was under it may be commented out
        content["world"] = {}
    if isinstance(content.get("robot"), str):
        content["robot"] = {"name": content["robot"]}
    source = f"{path}, with the changes under task" if changes else str(path)
    return validate(Task, merge(content, changes or {}), source, path.parent)
