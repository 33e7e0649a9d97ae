"""What each request makes of the scene, and whether an arm can stand in the result."""

from collections.abc import Callable

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import TABLE
from beag_robots.arm.geometry.hand import hand_links
from beag_robots.arm.geometry.holding import geoms_of, geoms_on
from beag_robots.arm.geometry.model import owner
from beag_robots.arm.job.requests import JobRequest, read_shape
from beag_robots.arm.scene import Scene, adding, moved, named
from beag_robots.arm.setup import ArmSetup
from beag_robots.task import MAX_OBSTACLES

_IN_HAND = 0.005  # metres from the hand, at most, of a part that is attached

Locate = Callable[[str], np.ndarray]
"""The [4, 4] pose of a frame in the run's."""


def changed(arm: ArmSetup, request: JobRequest, q: np.ndarray, locate: Locate) -> Scene:
    """For an arm at `q`. Raises InputError."""
    scene, name = arm.scene, request.name
    if request.do == "put":
        return _put(scene, request, locate)
    scene.find(name)
    if request.do == "remove":
        _refuse_held(scene, name)
        return scene.without(name)
    if request.do == "forbid":
        return scene.forbidding(name)
    if request.do == "allow":
        return _allowed(scene, name, request.surface)
    if scene.holds(name) == (request.do == "attach"):
        return scene
    return _attached(arm, name, q) if request.do == "attach" else released(arm, [name], q)


def released(arm: ArmSetup, names: list[str], q: np.ndarray) -> Scene:
    """The parts stay where they are, and the hand may touch them until it has drawn clear."""
    scene, tool = arm.scene, arm.kinematics().frame(arm.rig.chain.tool, q)
    for name in names:
        part, scene = moved(scene.find(name), tool), scene.without(name)
        scene = _allowed(scene.model_copy(update={"world": adding(scene.world, part)}), name)
        scene = scene.model_copy(update={"released": [*scene.released, name]})
    return scene


def gap_to_hand(arm: ArmSetup, name: str, q: np.ndarray) -> float:
    """Metres from a shape of the world to the hand, its fingers anywhere in their travel."""
    return _nearest(arm, name, geoms_on(arm.model, hand_links(arm.rig.chain)), q)[0]


def conflict(before: ArmSetup, after: ArmSetup, request: JobRequest, q: np.ndarray) -> str | None:
    """Why the arm, at `q`, cannot be in the new scene. One that touched something already may
    still have that taken away."""
    if request.do == "put":
        # Also the links that no joint moves, but for what merely stands beside or under them.
        model, chain = after.model, after.rig.chain
        hand = geoms_on(model, hand_links(chain) if request.graspable else set())
        gap, geom = _nearest(after, request.name, (model.geom_bodyid > 0) & ~hand, q)
        if gap < -_IN_HAND:
            return f"it would be on the arm: {owner(model, geom)} is there"
    problem = after.pose_problem(q)
    if problem and problem != before.pose_problem(q) and request.do not in ("remove", "allow"):
        return f"it would be on the arm: {problem}" if request.do == "put" else problem
    return None


def _put(scene: Scene, request: JobRequest, locate: Locate) -> Scene:
    name, known = request.name, named(scene.world).get(request.name)
    _refuse_held(scene, name)
    if name == TABLE:
        raise InputError(f"'{TABLE}' is the endless table's name; choose another")
    if len(named(scene.world)) >= MAX_OBSTACLES and not known:
        raise InputError(f"more named shapes than the limit of {MAX_OBSTACLES:,}")
    pose = locate(request.frame) if request.frame else np.eye(4)
    shape = read_shape(name, request.shape, known and moved(known, np.linalg.inv(pose)))
    scene = scene.without(name)
    world = adding(scene.world, moved(shape, pose) if request.frame else shape)
    scene = scene.model_copy(update={"world": world})
    return _allowed(scene, name) if request.graspable else scene


def _allowed(scene: Scene, name: str, surface: str = "") -> Scene:
    if not surface:
        if scene.holds(name):
            return scene
        graspable, released = {*scene.graspable, name}, set(scene.released) - {name}
        return scene.model_copy(
            update={"graspable": sorted(graspable), "released": sorted(released)}
        )
    if not (surface == TABLE and scene.world.table):
        scene.find(surface)
    return scene.model_copy(update={"surfaces": sorted({*scene.surfaces, (name, surface)})})


def _attached(arm: ArmSetup, name: str, q: np.ndarray) -> Scene:
    if (gap := gap_to_hand(arm, name, q)) > _IN_HAND:
        raise InputError(
            f"it would be attached to nothing: the hand is {1000 * gap:.0f} mm from it"
        )
    tool, surfaces = arm.kinematics().frame(arm.rig.chain.tool, q), arm.scene.surfaces
    part, scene = moved(arm.scene.find(name), np.linalg.inv(tool)), arm.scene.without(name)
    return scene.model_copy(update={"held": adding(scene.held, part), "surfaces": surfaces})


def _refuse_held(scene: Scene, name: str) -> None:
    if scene.holds(name):
        raise InputError("the arm holds it; release it first")


def _nearest(arm: ArmSetup, name: str, among: np.ndarray, q: np.ndarray) -> tuple[float, int]:
    """The least distance from a shape to any of the geoms `among` [G], and that geom."""
    kinematics = arm.kinematics()
    kinematics.move(q)
    return min(
        (mujoco.mj_geomDistance(arm.model, kinematics.data, one, other, 100, None), int(other))
        for one in np.flatnonzero(geoms_of(arm.model, name))
        for other in np.flatnonzero(among)
    )
