"""Obstacles as MJCF text."""

from collections.abc import Iterable

from beag_robots.description.xml_text import numbers
from beag_robots.obstacles import Box


def box_geoms(boxes: Iterable[Box], attributes: str) -> str:
    """One `<geom>` per box. The model's compiler needs `angle="radian" eulerseq="XYZ"`."""
    return "".join(
        f'<geom name="wall_{number}" type="box" pos="{numbers(box.center)}" '
        f'euler="{numbers(box.rpy)}" size="{numbers(side / 2 for side in box.size)}" '
        f'rgba="0.55 0.57 0.62 1" {attributes}/>'
        for number, box in enumerate(boxes)
    )
