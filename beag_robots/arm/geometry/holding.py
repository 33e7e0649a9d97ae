"""Parts in the hand, and what may touch what.

A part that stands on something touches it, which no clearance allows. So a held part is shielded
as a core that is a little smaller, and keeps that much more room from all but its surfaces.

A part that may be grasped may lie in the fingers' travel. The palm and the wide open fingers are
still kept from being driven into it, so a way that is planned goes round it.
"""

from dataclasses import replace

import mujoco
import numpy as np

from beag_robots.arm.geometry.cell import TABLE, solids
from beag_robots.arm.geometry.chain import GRIPPER, HELD, Chain
from beag_robots.arm.geometry.hand import Fingers, hand_links
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.pairs import Pairs
from beag_robots.arm.scene import Scene, named
from beag_robots.description.tree import Inertial, Link, Pose, Solid

SKIN = 0.003
"""Metres between a held part's faces and its core."""

_FROM_SURFACE = 0.002  # that the core keeps, so the part may be commanded 1 mm into its surface
_AT_THE_POINT = 0.02  # metres
_OPEN = "an open finger"
_HELD_COLOUR = (0.9, 0.62, 0.0, 1.0)  # or a part would look like one more piece of the hand
_WEIGHTLESS = Inertial(1e-4, Pose(), (1e-9,) * 3 + (0.0,) * 3)  # its weight is in `payload`


def holding(chain: Chain, scene: Scene, fingers: Fingers) -> Chain:
    """With the scene's held parts, and no others, as links on the tool's."""
    links = [link for link in chain.tree.links.values() if not link.name.startswith(HELD)]
    added = {HELD + name: _core(solids(shape)) for name, shape in named(scene.held).items()}
    links = [link for link in links if link.name != _OPEN]
    if scene.graspable:
        added[_OPEN] = tuple(fingers.opened())
    for name, shapes in added.items():
        colour = None if name == _OPEN else _HELD_COLOUR
        links.append(Link(name, chain.tool, shapes=shapes, inertial=_WEIGHTLESS, colour=colour))
    return chain.with_links(links)


def geoms_of(model: mujoco.MjModel, name: str) -> np.ndarray:
    """[G] bool: those of a named shape of the cell, or of the table."""
    keys = [model.geom(geom).name.rpartition("#")[0] or TABLE for geom in range(model.ngeom)]
    ours = [key.split(".", 1)[-1] == name for key in keys]
    return np.asarray(ours & (model.geom_bodyid == 0))


def geoms_on(model: mujoco.MjModel, links: set[str]) -> np.ndarray:
    """[G] bool."""
    return np.array([model.body(body).name in links for body in model.geom_bodyid])


def allowing(pairs: Pairs, model: mujoco.MjModel, chain: Chain, scene: Scene) -> Pairs:
    first, second = pairs.geoms.T
    held = geoms_on(model, {HELD + name for name in named(scene.held)})
    margin = pairs.margin + 3**0.5 * SKIN * held[pairs.geoms].any(axis=1)  # at a corner
    for part, surface in scene.surfaces:
        resting = geoms_of(model, surface)[first] & geoms_on(model, {HELD + part})[second]
        margin[resting] = _FROM_SURFACE
    hand, tips = geoms_on(model, hand_links(chain)), _tips(model, chain)
    opened = geoms_on(model, {_OPEN})
    keep = ~opened[pairs.geoms].any(axis=1)
    for part in scene.graspable:
        by_hand = geoms_of(model, part)[first] & hand[second]
        margin[by_hand], keep[by_hand] = _FROM_SURFACE, (opened | ~tips)[second[by_hand]]
    return Pairs(pairs.geoms[keep], margin[keep], pairs.side[keep], pairs.lever[keep])


def _tips(model: mujoco.MjModel, chain: Chain) -> np.ndarray:
    """[G] bool: fingers, and whatever is at the tool point, such as a fixed jaw or a cup."""
    kinematics, point = Kinematics(model, chain), model.body_geomadr[model.site_bodyid[0]]
    kinematics.move(chain.middle)
    gaps = [
        0 if geom == point else mujoco.mj_geomDistance(model, kinematics.data, geom, point, 1, None)
        for geom in range(model.ngeom)
    ]
    fingers = {name for name in chain.tree.links if name in chain.swept or GRIPPER.search(name)}
    return np.asarray(geoms_on(model, fingers) | (np.array(gaps) < _AT_THE_POINT))


def _core(pieces: list[Solid]) -> tuple[Solid, ...]:
    if (only := pieces[0]).kind == "box":
        return (replace(only, size=tuple(_inside(np.array(only.size)).tolist())),)
    if only.kind == "cylinder":
        width, height = _inside(np.array(only.size) * [2, 1]).tolist()
        return (replace(only, size=(width / 2, height)),)
    points = np.vstack([piece.points for piece in pieces])
    size = np.ptp(points, axis=0)
    centre, scale = points.min(axis=0) + size / 2, _inside(size) / size
    return tuple(replace(one, points=centre + (one.points - centre) * scale) for one in pieces)


def _inside(size: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(size - 2 * SKIN, size / 4))
