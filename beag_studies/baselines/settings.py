"""The baselines' settings. The defaults suit the ant in a small maze, under the fast learner.

Lengths are in goal radii (0.5 m for the ant), so that they carry over to other robots. Steps
between events count all robots' steps; distances and horizons count one robot's.
"""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from beag_core.settings import Settings, Share


class DistanceSettings(Settings):
    """The twin critics that estimate steps between places."""

    discount: float = Field(0.98, gt=0, lt=1)
    relabel_share: Share = 0.8
    """Share of samples whose goal is a position reached later; the rest keep their waypoint."""
    relabel_window: PositiveInt = 150
    updates_per_step: float = Field(0.0625, gt=0, le=8)


class HighLevelSettings(Settings):
    """The TD3 agent that chooses subgoals."""

    interval: int = Field(10, ge=1, le=1_000)
    """c: steps between subgoals."""
    reach_radii: PositiveFloat | None = 20.0
    """A subgoal is an offset of up to this per axis. Unset: it is a point of the goal box."""
    noise_radii: NonNegativeFloat = 4.0
    """Standard deviation of the noise on subgoals in training."""
    random_share: Share = 0.1
    """Share of training subgoals that are uniformly random."""
    discount: float = Field(0.9, gt=0, lt=1)
    """Per subgoal."""
    batch_size: int = Field(128, ge=1, le=4_096)
    updates_per_step: float = Field(0.1, gt=0, le=8)
    actor_rate: PositiveFloat = 1e-3


class GraphSettings(Settings):
    """Landmarks drawn from the replay."""

    nodes: int = Field(100, ge=2, le=1_000)
    """N: the most landmarks that farthest-point sampling takes."""
    candidates: int = Field(1_500, ge=2, le=20_000)
    """Replay states that they are taken from."""
    cutoff: PositiveFloat = 30.0
    """Steps beyond which an edge is not trusted."""
    near: PositiveFloat = 10.0
    """Steps. DHRL needs no further node this near to one; PIG and HIGL go straight to a goal."""
    start_steps: NonNegativeInt = 6_000
    """Training steps before the first graph."""
    rebuild_steps: PositiveInt = 2_500


class DhrlSettings(Settings):
    distance: DistanceSettings = DistanceSettings()
    high: HighLevelSettings = HighLevelSettings(interval=40, reach_radii=None)
    graph: GraphSettings = GraphSettings(nodes=300)
    hindsight_share: Share = 0.8
    """Share of high-level samples whose subgoal becomes the position reached."""
    reward_radii: PositiveFloat = 2.0
    """Within this, the high level has reached its goal, and the low level its subgoal."""
    miss_penalty: PositiveFloat = 1.3
    off_graph_penalty: PositiveFloat = 5.0
    """p: for a subgoal more than three cutoffs from every node."""
    frontier_shifting: bool = False
    """In training, swap a goal that the graph already reaches for a far node."""
    frontier_radii: NonNegativeFloat = 6.0
    """Half-width of the uniform noise on that node."""


class PigSettings(Settings):
    distance: DistanceSettings = DistanceSettings()
    graph: GraphSettings = GraphSettings(cutoff=38.0)
    planning_share: Share = 0.5
    """Share of training steps that follow the planner; the rest aim at the goal."""
    imitation_weight: NonNegativeFloat = 1e-3
    """λ, on squared actions in the robot's own unit."""
    skipping: NonNegativeFloat = 10.0
    """α."""


class HiroSettings(Settings):
    high: HighLevelSettings = HighLevelSettings(noise_radii=6.0, random_share=0.3)
    reward_radii: PositiveFloat = 10.0
    """The task's reward is 0 within this of the goal, and otherwise -1."""
    correction_stride: PositiveInt = 4
    """Off-policy correction compares the actions at every so many steps of a subgoal."""


class HiglSettings(HiroSettings):
    high: HighLevelSettings = HighLevelSettings()
    reward_radii: PositiveFloat = 1.0
    distance: DistanceSettings = DistanceSettings()
    graph: GraphSettings = GraphSettings(nodes=40, candidates=1_000, cutoff=38.0)
    novel_nodes: int = Field(20, ge=0, le=1_000)
    novelty_radii: NonNegativeFloat = 0.4
    """A novel state is dropped once a newer one lies within this."""
    cell_radii: PositiveFloat = 2.0
    """Side of the cells between which adjacency is learned."""
    shift_radii: NonNegativeFloat = 4.0
    """How far towards the first landmark the subgoal is pulled."""
    landmark_weight: NonNegativeFloat = 20.0
