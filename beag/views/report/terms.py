"""The figures that pages show: each one's label, and what it means."""

from typing import NamedTuple


class Metric(NamedTuple):
    label: str
    meaning: str


TERMS = {
    "method": Metric("method", "How waypoints are chosen: by beag's planner, or by a baseline."),
    "seed": Metric("seed", "The number that fixes all of a training's random choices."),
    "success": Metric(
        "success",
        "The share of episodes that meet the task's own rule, which on the paper's tasks asks "
        "only that the robot ends near the goal.",
    ),
    "strict_success": Metric(
        "strict success", "The share of episodes in which the robot got to the goal itself."
    ),
    "coverage": Metric("coverage", "Success on goals that are spread evenly over the whole world."),
    "strict_coverage": Metric("strict coverage", "Strict success on goals over the whole world."),
    "coverage_episodes": Metric("coverage episodes", "How many goals those two rest on."),
    "collisions": Metric("collisions", "Episodes in which the robot touched something."),
    "episodes": Metric("episodes", "Attempts at a goal in the final evaluation."),
    "episode_length": Metric("episode length", "The mean number of steps in an episode."),
    "path_ratio": Metric(
        "path ratio",
        "The distance travelled, divided by the shortest way that the robot fits through.",
    ),
    "planning_ms": Metric("planning ms", "Median CPU milliseconds from a goal to its first route."),
    "steps_to_80": Metric("steps to 80%", "Training steps until success, strict too, reached 80%."),
    "seconds_to_80": Metric("seconds to 80%", "Training seconds until then."),
    "steps": Metric("training steps", "Actions taken in training, summed over all its robots."),
    "seconds": Metric("training seconds", "Time spent on training, without the evaluations."),
    "steps_per_s": Metric("steps per second", "How fast the training ran."),
    "wall_s": Metric("seconds in all", "Time from start to end, with the evaluations."),
    "nodes_reached": Metric(
        "nodes reached",
        "Nodes, the places in the planner's graph, where a robot has been in training.",
    ),
}
RATES = ("success", "strict_success", "coverage", "strict_coverage")
