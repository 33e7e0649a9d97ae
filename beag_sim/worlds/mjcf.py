"""Obstacles as MJCF text."""

from collections.abc import Iterable

from beag_robots.description.xml_text import numbers
from beag_robots.obstacles import Box, Cylinder


def box_geoms(solids: Iterable[Box | Cylinder], attributes: str) -> str:
    """One `<geom>` per box or cylinder. The compiler needs `angle="radian" eulerseq="XYZ"`."""
    return "".join(
        f'<geom name="wall_{number}" {_form(solid)} pos="{numbers(solid.center)}" '
        f'euler="{numbers(solid.rpy)}" rgba="0.55 0.57 0.62 1" {attributes}/>'
        for number, solid in enumerate(solids)
    )


def _form(solid: Box | Cylinder) -> str:
    if isinstance(solid, Box):
        return f'type="box" size="{numbers(side / 2 for side in solid.size)}"'
    return f'type="cylinder" size="{solid.radius} {solid.height / 2}"'
