"""The one scene description. RViz, the browser, videos and reports each draw a list of `Shape`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

Colour = tuple[float, float, float, float]
"""Red, green, blue and opacity, each from 0 to 1."""

_MOST_CONTOURS = 40

Kind = Literal["box", "ball", "cylinder", "triangles", "balls", "cubes", "lines", "text"]


@dataclass(frozen=True, eq=False)
class Shape:
    """Lengths are metres, in the robot spec's frame.

    | kind | `size` | `points` [P, 3], relative to the pose |
    |---|---|---|
    | box, ball, cylinder (along z) | full extents | |
    | triangles | 1 | three corners each, anticlockwise seen from outside |
    | balls, cubes | full extents of each | their centres |
    | lines | the width | two ends each |
    | text | a space's width, then the height twice | |
    """

    layer: str  # what it shows, such as "reached"; viewers switch whole layers on and off
    kind: Kind
    colour: Colour
    size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    quaternion: np.ndarray = field(default_factory=lambda: np.array([1.0, 0, 0, 0]))  # wxyz
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    text: str = ""

    def triangles(self) -> np.ndarray:
        """[T, 3, 3]: the surface of a box, ball, cylinder or mesh, relative to its pose."""
        if self.kind == "triangles":
            return self.points.reshape(-1, 3, 3)
        scaled: np.ndarray = unit_surface(self.kind) * self.size
        return scaled

    def placed(self, points: np.ndarray) -> np.ndarray:
        """`points` [..., 3] moved from the shape's own frame to the world's."""
        w, axis = self.quaternion[0], self.quaternion[1:]
        turned = points + 2 * np.cross(axis, np.cross(axis, points) + w * points)
        moved: np.ndarray = turned + self.position
        return moved


def cube(side: float) -> tuple[float, float, float]:
    return (float(side),) * 3


def merged(solids: Iterable[Shape]) -> list[Shape]:
    """The same surfaces as one mesh per layer and colour, which viewers draw far faster."""
    groups: dict[tuple[str, Colour], list[np.ndarray]] = {}
    for solid in solids:
        groups.setdefault((solid.layer, solid.colour), []).append(solid.placed(solid.triangles()))
    return [
        Shape(layer, "triangles", colour, points=np.concatenate(surfaces).reshape(-1, 3))
        for (layer, colour), surfaces in groups.items()
    ]


def contours(solid: Shape, spacing: float) -> np.ndarray:
    """[L, 2, 3] in the world: where planes across the solid's own axes cut its surface. They are
    about `spacing` apart, and the outermost lie at its ends."""
    corners = solid.triangles()
    ahead, lines = np.roll(corners, -1, axis=1), [np.empty((0, 3))]
    for axis in range(3):
        low, high = corners[..., axis].min(), corners[..., axis].max()
        count, inset = min(round((high - low) / spacing), _MOST_CONTOURS), 1e-4 * (high - low)
        for level in np.linspace(low + inset, high - inset, max(count, 1) + 1):
            # Each triangle that a plane cuts has two sides that cross it.
            crossing = (corners[..., axis] < level) != (ahead[..., axis] < level)
            start, side = corners[crossing], (ahead - corners)[crossing]
            lines.append(start + side * ((level - start[:, axis]) / side[:, axis])[:, None])
    return solid.placed(np.concatenate(lines).reshape(-1, 2, 3))


@cache
def unit_surface(kind: str) -> np.ndarray:
    """[T, 3, 3] for a box, ball or cylinder that fills the unit cube around the origin."""
    sides, radius = (4, 0.5**0.5) if kind == "box" else (16, 0.5)
    if kind == "ball":
        latitudes = np.linspace(-np.pi / 2, np.pi / 2, 9)
        radii, heights = radius * np.cos(latitudes), radius * np.sin(latitudes)
    else:
        radii, heights = np.array([0, radius, radius, 0]), np.array([-0.5, -0.5, 0.5, 0.5])
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    radii, heights = radii.round(12)[:, None], np.repeat(heights[:, None], sides, axis=1)
    rings = np.stack([radii * np.cos(angles), radii * np.sin(angles), heights], axis=-1)
    ahead = np.roll(rings, -1, axis=1)
    # The first and last rings are single points, so each gives one triangle a side, not two.
    lower = np.stack([rings[1:-1], ahead[1:-1], ahead[2:]], axis=2)
    upper = np.stack([rings[:-2], ahead[1:-1], rings[1:-1]], axis=2)
    return np.concatenate([lower, upper]).reshape(-1, 3, 3)
