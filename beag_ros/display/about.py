"""What viewers are told of a launch, and the words in which they all give its state."""

import json
import math
from dataclasses import asdict, dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus

from beag_core.goal_owner import DISARMED
from beag_core.goals import GoalChoices
from beag_core.overlay import Overlay
from beag_ros.messages import read_values, status_message


@dataclass
class About:
    """What is being shown. Viewers get it on `markers/about`, twice a second."""

    title: str
    frame: str
    low: list[float]
    high: list[float]
    goal_radius: float
    simulated: bool
    choices: GoalChoices = field(default_factory=GoalChoices)
    training: bool = False
    ending: str = field(default="", compare=False)
    """How the launch ended, in its last message."""

    def message(self) -> DiagnosticStatus:
        choices = json.dumps(asdict(self.choices))
        return status_message("display", self.title, vars(self) | {"choices": choices})

    @classmethod
    def read(cls, message: DiagnosticStatus) -> "About":
        values = read_values(message)
        low, high = ([float(word) for word in values[key].split()] for key in ("low", "high"))
        return cls(
            message.message,
            values["frame"],
            low,
            high,
            float(values["goal_radius"]),
            values["simulated"] == "True",
            GoalChoices(**json.loads(values["choices"])),
            values["training"] == "True",
            values["ending"],
        )

    def overlay(self) -> Overlay:
        return Overlay(self.low, self.high, self.goal_radius)


def describe_robot(status: dict[str, str]) -> str:
    """Armed, disarmed or faulted, from the values of `status`."""
    if status["robot"] == "armed":
        return "Armed: the robot moves when it gets a goal"
    reason = status["robot_reason"].removeprefix("disarmed; ")
    return f"{status['robot'].capitalize()}: {reason}"


def describe_status(status: dict[str, str]) -> str:
    """The latest goal, after the robot's own state unless that is armed."""
    state, reason, number = status["state"], status["reason"], status["goal_id"]
    if reason and reason == status["robot_reason"]:
        return describe_robot(status)
    if reason == DISARMED and status["robot"] == "armed":
        reason = "it was sent before enable; send it again"
    text = state if number == "0" else f"goal {number} {state}"
    if reason:
        text += f": {reason}"
    elif math.isfinite(distance := float(status["distance"])):
        text += f", {distance:.2f} m"
    return text if status["robot"] == "armed" else f"{status['robot']} | {text}"
