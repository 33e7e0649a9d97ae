"""The planner's settings. The defaults are the `fast` preset. Steps are one robot's ticks."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from beag_core.settings import Preset, Settings
from beag_core.user_code import ClassReference

MAX_NODES = 2_000_000


class PlannerSettings(Settings):
    preset: Preset = "fast"
    """Which planner to start from: ours, or the published one."""
    graph: Literal["grid", "random", "grown", "none"] = "grid"
    """`random` scatters nodes uniformly. `grown` starts empty and needs foresight. `none` hands
    every goal straight to the policy."""
    interval: PositiveFloat = 2.0
    """Metres between grid nodes; in a random or grown graph, the longest edge."""
    offset: float | list[float] | None = None
    """Metres from the goal box's low corner to a node, per axis. Unset: half an interval."""
    random_nodes: int = Field(400, ge=2, le=20_000)
    """Size of a random graph."""
    diagonals: bool = True
    """Also join nodes that are one step apart on two axes."""
    weights: Literal["euclidean", "learned"] = "euclidean"
    """`learned`: once tried, an edge is as long as the critic says (equation 1)."""
    waypoint_radius: PositiveFloat = 1.0
    """Metres within which a waypoint is reached; never over half the local spacing."""

    timeout_steps: PositiveInt = 100
    """τ_t: steps after which a waypoint has failed."""
    stall_steps: PositiveInt | None = 12
    """Also fail a waypoint after this many steps without getting closer."""
    failure_limit: NonNegativeInt = 2
    """τ_n: a node with more failures than this is marked."""
    episode_tries: PositiveInt = 3
    """Failures after which a robot bans an edge for the rest of its episode."""
    grace_steps: NonNegativeInt = 6_000
    """Training steps, over all robots, before failures count: until then the policy is at fault."""
    grace_waypoints: NonNegativeInt = 0
    """Failures also wait until robots have reached this many waypoints, and so can move."""
    edge_evidence: bool = True
    """Keep failures per directed edge as well as per node."""
    forgiving: bool = True
    """Judge by recent outcomes. Otherwise one success protects a node for ever."""
    memory_steps: PositiveInt | None = 3_000
    """Half-life of a failure; ten times longer at nodes never reached. Unset: for ever."""
    failure_cost: float = Field(8.0, ge=1, le=1_000)
    """Each recent failure multiplies an edge's cost by this."""
    obstacle_cost: float = Field(1.0, ge=1, le=1_000)
    """A further factor on a node that has failed and was never reached."""
    neighbour_cost: NonNegativeFloat = 0.5
    """Share added to the cost of entering a node for each failed, unreached node beside it."""
    untried_cost: float = Field(1.2, ge=1, le=1_000)
    """Cost factor on nodes never reached, while learning."""
    frozen_untried_cost: float = Field(8.0, ge=1, le=1_000)
    """The same in evaluation and deployment."""
    unproven_cost: float = Field(1.0, ge=1, le=1_000)
    """Cost factor on edges that have never been part of a way to a goal. Above 1, robots keep to a
    way that works, and so practise it."""
    claim_cost: float = Field(1.0, ge=1, le=1_000)
    """In training, cost factor on a node never reached, for each other robot that is on its way to
    try it. Above 1, robots spread out instead of repeating each other's attempts."""
    goal_shifting: bool = True
    """In training, go on from a reached goal to the nearest node never tried."""

    refinement: Literal["when_cut", "before_retry", "periodic", "off"] = "when_cut"
    """Refine as soon as no route is left, or as published, every `refine_episodes`.
    `before_retry` also refines a failed, unreached node before a route tries it again."""
    refine_episodes: PositiveInt = 15
    """Episodes between periodic refinements, which wait while new nodes are being reached."""
    refine_depth: int = Field(3, ge=0, le=10)
    """How many times a node's spacing may be halved."""
    min_spacing: NonNegativeFloat = 0.0
    """Metres below which refinement does not go."""
    refine_nodes: int = Field(20_000, ge=0, le=MAX_NODES)
    """The most nodes that refinement may add."""

    foresight: bool = False
    """Ask the robot which edges are blocked before trying them, if it can tell."""
    lookahead: PositiveFloat = 3.0
    """With foresight: how far along the route the waypoint may lie, in metres or radians."""
    stop_cost: NonNegativeFloat = 0.0
    """With foresight: the length of way that a stop at a corner costs the robot in time."""
    wait_seconds: NonNegativeFloat = 5.0
    """With foresight: how long to wait for something new in the way to leave."""
    step_work: PositiveInt = 15_000
    """With foresight: the checks, of about a microsecond each, that one step may spend on a
    robot's route. If they are not enough, it holds still and planning goes on at the next."""

    growth_work: PositiveInt = 1_500_000
    """The checks after which a grown graph gives a goal up as unreachable."""

    rules: ClassReference | None = None
    """Your own subclass of `Rules`, as `file.py:Class`."""
    rule_options: dict[str, Any] = {}
    """The settings of that class, as its `Options` declares them."""


PRESETS: dict[Preset, dict[str, Any]] = {
    "fast": {},
    "paper": {
        "diagonals": False,
        "waypoint_radius": 0.5,
        "stall_steps": None,
        "failure_limit": 3,
        "episode_tries": 1,
        "grace_steps": 0,
        "edge_evidence": False,
        "forgiving": False,
        "memory_steps": None,
        "failure_cost": 1.0,
        "neighbour_cost": 0.0,
        "untried_cost": 1.0,
        "frozen_untried_cost": 1.0,
        "refinement": "periodic",
    },
}
