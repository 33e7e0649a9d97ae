"""What the layers of a scene mean, for the pages that show them."""

from typing import NamedTuple

from beag_core.overlay import COLOURS


class Key(NamedTuple):
    layer: str
    sign: str
    meaning: str

    @property
    def colour(self) -> str:
        return "#" + bytes(round(255 * share) for share in COLOURS[self.layer][:3]).hex()


LEGEND = [
    Key(
        "untried", "·", "A node, which is a place in the planner's graph, that no robot has tried."
    ),
    Key("reached", "●", "A node where a robot has been."),
    Key("failed", "▪", "A node that was tried and never reached. Routes may still use it."),
    Key("marked", "■", "A node that has failed so often that routes avoid it."),
    Key("refined", "⬤", "The planner has added nodes here, to find a tight passage."),
    Key("nodes", "•", "A node of a graph that keeps no record of attempts, such as an arm's."),
    Key("failed edges", "━", "A move between two nodes that has lately failed."),
    Key("plan", "━", "The route ahead."),
    Key("waypoint", "■", "The next point of the route, which the policy steers for."),
    Key("trail", "━", "Where the robot went."),
    Key("failed trail", "━", "Where the robot went in an episode that failed."),
    Key("goal", "⬤", "Where the robot was sent."),
]
