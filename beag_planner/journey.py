"""One robot's way to one goal."""

from dataclasses import dataclass, field

from beag_core.tick import Progress
from beag_planner.grid import Grid

NO_NODE = -1
"""In a route, the goal itself. As an anchor, no node yet."""


@dataclass
class Journey:
    """Points are k metres in the world frame. All fields are plain values, so they save as JSON."""

    robot: int
    episode: int = -1
    progress: int = Progress.IDLE
    goal: list[float] = field(default_factory=list)
    shifted_to: int = NO_NODE  # the untried node that replaced a reached goal
    route: list[int] = field(default_factory=list)  # nodes still ahead; the first is the waypoint
    planned_at: int = 0  # the planner's clock when the route was made
    relaxed: bool = False  # with no open route left, it is retrying closed edges
    failed: list[list[int]] = field(default_factory=list)  # this episode's (tail, head) failures
    walked: list[list[int]] = field(default_factory=list)  # and its successes, until it arrives

    # The leg under way, from the anchor to the waypoint.
    anchor: int = NO_NODE  # the node it last stood at
    before_anchor: int = NO_NODE
    waypoint: list[float] = field(default_factory=list)
    radius: float = 0.0
    blame: float = 1.0  # what a failure of this leg counts for
    steps: float = 0
    closest: float = 0.0
    steps_since_closer: float = 0

    stuck_at: list[float] = field(default_factory=list)  # where its latest failures happened
    stuck_count: int = 0

    # With foresight, in place of the route and the anchors.
    way: list[list[float]] = field(default_factory=list)  # from beside the robot to its end
    prescribed: bool = False  # the robot keeps to a way of its own
    changed: bool = False  # foresight's answers may have, since the way was last checked
    tightness: float = -1  # what the way cost beyond its length, at least; negative if unchecked
    blocked_at: int | None = None  # the clock when something that may leave came in the way

    def claim(self, grid: Grid) -> int | None:
        """The first node on its route that no robot has reached: the one it is going to try."""
        return next((n for n in self.route if n != NO_NODE and not grid.reached[n]), None)

    def point(self, node: int, grid: Grid) -> list[float]:
        point: list[float] = self.goal if node == NO_NODE else grid.position[node].tolist()
        return point
