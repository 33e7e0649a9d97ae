"""The figures that pages show: each one's label, and what it means."""

from typing import NamedTuple


class Term(NamedTuple):
    label: str
    meaning: str


TERMS = {
    "success": Term(
        "success",
        "The share of episodes that meet the task's own rule, which on the paper's tasks asks "
        "only that the robot ends near the goal.",
    ),
    "strict_success": Term(
        "strict success", "The share of episodes in which the robot got to the goal itself."
    ),
    "coverage": Term("coverage", "Success on goals that are spread evenly over the whole world."),
    "strict_coverage": Term("strict coverage", "Strict success on goals over the whole world."),
    "collisions": Term("collisions", "Episodes in which the robot touched something."),
    "episodes": Term("episodes", "Attempts at a goal in the final evaluation."),
    "episode_length": Term("episode length", "The mean number of steps in an episode."),
    "path_ratio": Term("path ratio", "The distance travelled, over the shortest way for the body."),
    "planning_ms": Term("planning ms", "Median CPU milliseconds from a goal to its first route."),
    "steps_to_80": Term("steps to 80%", "Training steps until success, strict too, reached 80%."),
    "seconds_to_80": Term("seconds to 80%", "Training seconds until then."),
    "steps": Term("training steps", "Actions taken in training, summed over all its robots."),
    "seconds": Term("training seconds", "Time spent on training, without the evaluations."),
    "steps_per_s": Term("steps per second", "How fast the training ran."),
    "wall_s": Term("seconds in all", "Time from start to end, with the evaluations."),
    "nodes_reached": Term(
        "nodes reached", "Places in the planner's graph where a robot has been in training."
    ),
}
RATES = ("success", "strict_success", "coverage", "strict_coverage")
