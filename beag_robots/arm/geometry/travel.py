"""Links that joints of somebody else's move: a gripper's fingers, or a second arm."""

from dataclasses import replace

import numpy as np
from scipy.spatial import HalfspaceIntersection

from beag_robots.description.meshes import hull, outline
from beag_robots.description.tree import Description, Joint, Link, Solid, transformed

_STEP = 0.2  # radians between the poses that a hull is made from
_SLIDING_POSES = 2
_FACES = 200


def moved_by(description: Description, leaders: set[str]) -> list[str]:
    """The links that any of these joints, or one that mimics them, moves."""
    moved: list[str] = []
    for link in description.links.values():
        if link.parent in moved or (
            link.joint and description.leaders[link.joint.name].joint in leaders
        ):
            moved.append(link.name)
    return moved


def frozen(description: Description, idle: set[str]) -> list[Link]:
    """All links, with the `idle` joints fixed, and each link that they move as the hull of its
    whole travel."""
    links = dict(description.links)
    for name in moved_by(description, idle):
        link, shapes = links[name], []
        if link.shapes:
            points = hull(np.vstack([outline(shape) for shape in link.shapes]))
            shapes.append(Solid("hull", points=_swept(description, idle, name, points)))
        links[name] = replace(link, joint=None, shapes=tuple(shapes))
    return list(links.values())


def _swept(description: Description, idle: set[str], name: str, points: np.ndarray) -> np.ndarray:
    """`points` [V, 3] of a link, swept by each joint from the link up, in the link's own frame.

    Joints that follow one leader, as in a gripper's linkage, are swept together.
    """
    path, leaders = description.path(name), description.leaders
    leading = [leaders[link.joint.name].joint if link.joint else None for link in path]
    end = len(path)
    while turns := [at for at in range(end) if leading[at] in idle]:
        leader, start = str(leading[turns[-1]]), turns[-1]
        while turns and leading[turns[-1]] == leader:
            start = turns.pop()
        part = [(link, leader == leading[at]) for at, link in enumerate(path)][start:end]
        joints = [link.joint for link, moves in part if link.joint and moves]
        turning = sum(abs(leaders[j.name].multiplier) for j in joints if not j.slides)
        low, high = _travel(description.joints[leader])
        count = _SLIDING_POSES + int(min(turning * (high - low) / _STEP, 100))
        moves = [_pose(description, part, at) for at in np.linspace(low, high, count)]
        swept = np.stack([transformed(move, points) for move in moves])
        if turning:  # between two poses a point follows an arc, which its tangents' corner covers
            halves = np.linspace(low, high, 2 * count - 1)[1::2]
            arcs = np.stack([transformed(_pose(description, part, at), points) for at in halves])
            swept = np.concatenate([swept, 2 * arcs - (swept[1:] + swept[:-1]) / 2])
        only_joint = end == len(path) and not turns
        points, end = (hull if only_joint else _wrapped)(swept.reshape(-1, 3)), start
    still = _pose(description, [(link, False) for link in path[end:]], 0.0)
    return hull(transformed(np.linalg.inv(still), points))


def _pose(description: Description, part: list[tuple[Link, bool]], position: float) -> np.ndarray:
    """Of the last link in the first one's parent, with the marked links' leader at `position`."""
    pose = np.eye(4)
    for link, moves in part:
        pose = pose @ link.origin.matrix()
        if link.joint and moves:
            _, multiplier, offset = description.leaders[link.joint.name]
            pose = pose @ link.joint.motion(multiplier * position + offset)
    return pose


def _wrapped(points: np.ndarray) -> np.ndarray:
    """The corners of a solid of few faces round `points`. Their hull would take seconds."""
    centre, turn = points.mean(axis=0), np.arange(_FACES) * np.pi * (3 - 5**0.5)
    z = np.linspace(-1, 1, _FACES)
    normals = np.column_stack([np.cos(turn), np.sin(turn), z])
    normals[:, :2] *= np.sqrt(1 - z * z)[:, None]
    normals = np.vstack([normals, np.eye(3)[:2], -np.eye(3)[:2]])
    reach = (normals @ (points - centre).T).max(axis=1)
    faces = HalfspaceIntersection(np.column_stack([normals, -reach]), np.zeros(3))
    return np.asarray(centre + faces.intersections)


def _travel(joint: Joint) -> tuple[float, float]:
    """More than one turn sweeps nothing new."""
    endless = not joint.slides and joint.high - joint.low > 2 * np.pi
    return (-np.pi, np.pi) if endless else (joint.low, joint.high)
