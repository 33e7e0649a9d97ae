"""The MuJoCo model of a chain in its cell."""

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import TABLE, Cell, obstacles
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.description.bodies import (
    FLOOR_COLOUR,
    OBSTACLE_COLOUR,
    add_geoms,
    add_links,
    empty_spec,
)

TIMESTEP = 0.01


class Blueprint:
    """A model under construction. Geoms are named `link#k`, `boxes.0#k` and `table`; nothing
    collides until `compile` is told which pairs do."""

    def __init__(self, chain: Chain, cell: Cell) -> None:
        self._spec = empty_spec(chain.tree.name, TIMESTEP)
        world = self._spec.worldbody
        self._tables = int(TABLE in cell)
        if self._tables:
            world.add_geom(
                name=TABLE, type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=FLOOR_COLOUR
            )
        for name, shapes in obstacles(cell).items():
            add_geoms(self._spec, world, name, shapes, OBSTACLE_COLOUR)
        bodies = add_links(self._spec, chain.tree)
        for body in bodies.values():
            body.gravcomp = 1
        bodies[TOOL].add_site(name="tool")
        for joint in chain.tree.joints:
            servo = self._spec.add_actuator(name=joint, target=joint)
            servo.trntype = mujoco.mjtTrn.mjTRN_JOINT
            servo.set_to_position(kp=1, kv=1)

    def compile(self, pairs: np.ndarray | None = None) -> mujoco.MjModel:
        """`pairs` [P, 2] are geom ids. Those with the cell go by contact bits, since MuJoCo
        tests listed pairs one by one and a cell can make thousands."""
        if pairs is not None:
            table, cell, tables = 1, 2, self._tables
            geoms, fixed = self._spec.geoms, len(self._spec.worldbody.geoms)
            for index, geom in enumerate(geoms[:fixed]):
                geom.conaffinity = table if index < tables else cell
            with_cell = np.bincount(pairs[(pairs[:, 0] >= tables) & (pairs[:, 0] < fixed), 1])
            by_bits = set(np.flatnonzero(with_cell == fixed - tables).tolist())
            for first, second in pairs.tolist():
                if first < tables or (first < fixed and second in by_bits):
                    geoms[second].contype |= table if first < tables else cell
                else:
                    self._spec.add_pair(geomname1=geoms[first].name, geomname2=geoms[second].name)
        try:
            return self._spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build the arm: {str(error).strip()}") from None


def owner(model: mujoco.MjModel, geom: int) -> str:
    """The link or cell object of a geom, as a message should call it."""
    name = model.geom(geom).name.rpartition("#")[0]
    if model.geom_bodyid[geom] == 0:
        return f"world.{name}" if name else "the table"
    return "the tool point" if name == TOOL else name
