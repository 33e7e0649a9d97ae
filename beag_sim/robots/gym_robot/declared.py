"""Checking the features that a task file declares against the environment's sizes."""

import numpy as np

from beag_core.spec import RobotSpec, Symmetry


def features_problem(spec: RobotSpec) -> str | None:
    """Why `spec.features` does not fit the rest of `spec`, or None."""
    features, size, actions = spec.features, spec.observation_size, spec.action_size
    allowed = {"terms", "orientation", "near", "far", "symmetries", "servo"}
    if others := features.model_dump(exclude_defaults=True).keys() - allowed:
        return f"{min(others)}: an environment cannot have one"
    if not (features.terms and features.near > 0 and features.far > 0):
        return "needs at least one term, and near and far above 0"
    turns = features.orientation is not None
    if turns and not (0 <= (features.orientation or 0) <= size - 4 and spec.goal_size == 2):
        return f"orientation: needs goals of 2 numbers, and 4 numbers among the {size} observed"
    count = 0
    for number, term in enumerate(features.terms):
        width = 3 if term.kind == "gravity" else term.stop - term.start
        if not 0 <= term.start < term.stop <= size:
            return f"terms.{number}: start and stop must lie among the {size} numbers observed"
        if term.kind != "plain" and not (turns and width >= 2):
            return f"terms.{number}: {term.kind} needs orientation, and at least 2 numbers"
        if any(np.shape(part) not in ((), (width,)) for part in (term.offset, term.scale)):
            return f"terms.{number}: offset and scale each need one number, or {width}"
        count += width
    if servo := features.servo:
        if any(len(values) != actions for values in servo.model_dump().values()):
            return f"servo: each list needs {actions} numbers, one for each action"
        if not all(0 <= index < size for index in servo.position_index + servo.velocity_index):
            return f"servo: each index must lie among the {size} numbers observed"
    for number, symmetry in enumerate(features.symmetries):
        if not _permutes(symmetry, spec.goal_size, count, actions):
            return (
                f"symmetries.{number}: must reorder, with signs of ±1, {spec.goal_size} "
                f"directions, {count} features and {actions} actions"
            )
    return None


def _permutes(symmetry: Symmetry, axes: int, features: int, actions: int) -> bool:
    rows = sorted([abs(value) for value in row] for row in symmetry.direction)
    return rows == np.eye(axes)[::-1].tolist() and all(
        sorted(order) == list(range(size)) and np.abs(signs).tolist() == [1] * size
        for order, signs, size in [
            (symmetry.feature_order, symmetry.feature_sign, features),
            (symmetry.action_order, symmetry.action_sign, actions),
        ]
    )
