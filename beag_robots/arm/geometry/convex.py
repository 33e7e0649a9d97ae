"""Compiled distances between convex shapes, by the method of Gilbert, Johnson and Keerthi.

A shape is a core with a rounding: a box, a cylinder, a hull or a plane. A ball is a rounded box
of no size, and a capsule one with only a length. It is given as it lies with all joints at zero,
and a frame moves it from there.
"""

from typing import NamedTuple

import numpy as np

from beag_core.compiling import inner

BOX, CYLINDER, HULL, PLANE = range(4)
EXACT = 1e-6  # metres
CELLS = 10

_MOST_ITERATIONS = 48

Vector = tuple[float, float, float]


class Shapes(NamedTuple):
    labels: np.ndarray  # [G, 4] the kind, its frame, a hull's row of tips, and if it is the arm's
    boxes: np.ndarray  # [G, 6, 3] the box round the core: middle, three axes, half sizes; then
    # the rounding, the radius of a ball round the whole, and a spare
    corners: np.ndarray  # [V, 3] of all hulls
    first_neighbour: np.ndarray  # [V + 1]
    neighbours: np.ndarray  # the corners that an edge joins to each
    tips: np.ndarray  # [hulls, 6 CELLS²] the furthest corner in each of `cell_directions`


def cell_directions() -> np.ndarray:
    """[6 CELLS², 3] through the cells on the faces of a cube."""
    steps = (np.arange(CELLS) + 0.5) * 2 / CELLS - 1
    faces = [(side, u, v) for side in (-1, 1) for u in steps for v in steps]
    return np.concatenate([np.roll(faces, axis, axis=1) for axis in range(3)])


@inner
def _cell(direction: Vector) -> int:
    x, y, z = direction
    axis, out, u, v = 0, x, y, z
    if abs(y) > abs(out):
        axis, out, u, v = 1, y, z, x
    if abs(z) > abs(out):
        axis, out, u, v = 2, z, x, y
    scale = 0.499 * CELLS / abs(out)
    u, v = u * scale + CELLS / 2, v * scale + CELLS / 2
    if not 0 <= u + v <= 2 * CELLS:  # no direction at all
        return 0
    return ((2 * axis + (out > 0)) * CELLS + int(u)) * CELLS + int(v)


@inner
def dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@inner
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def plus(start: Vector, times: float, step: Vector) -> Vector:
    return start[0] + times * step[0], start[1] + times * step[1], start[2] + times * step[2]


@inner
def row(table: np.ndarray, index: int) -> Vector:
    return table[index, 0], table[index, 1], table[index, 2]


@inner
def part(table: np.ndarray, index: int, which: int) -> Vector:
    return table[index, which, 0], table[index, which, 1], table[index, which, 2]


@inner
def turned(frames: np.ndarray, frame: int, vector: Vector) -> Vector:
    """Frames [F, 4, 3] are three rows of a rotation, then a shift."""
    return (
        dot(part(frames, frame, 0), vector),
        dot(part(frames, frame, 1), vector),
        dot(part(frames, frame, 2), vector),
    )


@inner
def turned_back(frames: np.ndarray, frame: int, vector: Vector) -> Vector:
    back = plus((0.0, 0.0, 0.0), vector[0], part(frames, frame, 0))
    return plus(plus(back, vector[1], part(frames, frame, 1)), vector[2], part(frames, frame, 2))


@inner
def moved(frames: np.ndarray, frame: int, point: Vector) -> Vector:
    return plus(turned(frames, frame, point), 1.0, part(frames, frame, 3))


@inner
def from_box(shapes: Shapes, shape: int, frames: np.ndarray, point: Vector) -> Vector:
    """To a point from the nearest one of the box round a shape's core."""
    boxes, frame = shapes.boxes, shapes.labels[shape, 1]
    if frame:
        point = turned_back(frames, frame, plus(point, -1.0, part(frames, frame, 3)))
    offset, away = plus(point, -1.0, part(boxes, shape, 0)), (0.0, 0.0, 0.0)
    for side in range(3):
        axis, half = part(boxes, shape, side + 1), boxes[shape, 4, side]
        along = dot(offset, axis)
        away = plus(away, along - min(max(along, -half), half), axis)
    return turned(frames, frame, away) if frame else away


@inner
def _furthest(shapes: Shapes, shape: int, frames: np.ndarray, direction: Vector) -> Vector:
    """The core's furthest point in a direction."""
    boxes, kind, frame = shapes.boxes, shapes.labels[shape, 0], shapes.labels[shape, 1]
    direction, point = turned_back(frames, frame, direction), part(boxes, shape, 0)
    if kind == HULL:  # on a convex surface, climbing ends at the top
        tip, last = shapes.tips[shapes.labels[shape, 2], _cell(direction)], -1
        height = dot(row(shapes.corners, tip), direction)
        while tip != last:
            last = tip
            for edge in range(shapes.first_neighbour[last], shapes.first_neighbour[last + 1]):
                other = dot(row(shapes.corners, shapes.neighbours[edge]), direction)
                if other > height:
                    tip, height = shapes.neighbours[edge], other
        return moved(frames, frame, row(shapes.corners, tip))
    x, y, z = part(boxes, shape, 1), part(boxes, shape, 2), part(boxes, shape, 3)
    a, b, c = dot(direction, x), dot(direction, y), dot(direction, z)
    if kind == CYLINDER:
        scale = boxes[shape, 4, 0] / (np.sqrt(a * a + b * b) + 1e-300)
        a, b = a * scale, b * scale
    else:
        a, b = np.copysign(boxes[shape, 4, 0], a), np.copysign(boxes[shape, 4, 1], b)
    point = plus(plus(plus(point, a, x), b, y), np.copysign(boxes[shape, 4, 2], c), z)
    return moved(frames, frame, point)


@inner
def distance(
    shapes: Shapes,
    first: int,
    second: int,
    frames: np.ndarray,
    away: Vector,
    least: float,
    enough: float,
    slack: float,
    simplex: np.ndarray,
) -> tuple[float, int]:
    """A lower bound on the distance, and the iterations that it took.

    It stops as soon as it is sure of `enough`, or that there is less than `least`, or once what
    it has found beyond `least` is right within the share `slack`. `away` guesses the direction
    from the first shape to the second.
    """
    rounding = shapes.boxes[first, 5, 0] + shapes.boxes[second, 5, 0]
    if shapes.labels[first, 0] == PLANE:
        up = part(shapes.boxes, first, 3)
        lowest = _furthest(shapes, second, frames, (-up[0], -up[1], -up[2]))
        return dot(lowest, up) - dot(part(shapes.boxes, first, 0), up) - shapes.boxes[
            first, 4, 2
        ] - rounding, 1
    lower, count, length = -np.inf, 0, np.sqrt(dot(away, away))
    if length < EXACT:
        away, length = (0.0, 0.0, 1.0), 1.0
    for iteration in range(1, _MOST_ITERATIONS):
        towards = (-away[0], -away[1], -away[2])
        point = _furthest(shapes, second, frames, towards)
        point = plus(point, -1.0, _furthest(shapes, first, frames, away))
        lower = max(lower, dot(point, away) / length - rounding)
        if lower >= enough:
            return lower, iteration
        away, count = _nearest_on(simplex, count, point)
        length = np.sqrt(dot(away, away))
        upper = length - rounding
        if upper < least or length < EXACT or upper - lower <= max(EXACT, slack * (lower - least)):
            return lower, iteration
    return lower, _MOST_ITERATIONS


@inner
def _nearest_on(simplex: np.ndarray, count: int, new: Vector) -> tuple[Vector, int]:
    """Add a point to the first `count` rows of `simplex`, and keep the face that is nearest the
    origin, which has the new point in it. Returns the nearest point and the face's size."""
    best, keep = new, (-1, -1)
    for one in range(count):
        u = plus(row(simplex, one), -1.0, new)
        uu, un = dot(u, u), -dot(u, new)
        if 0 < un < uu:
            point = plus(new, un / uu, u)
            if dot(point, point) < dot(best, best):
                best, keep = point, (one, -1)
        for other in range(one):
            v = plus(row(simplex, other), -1.0, new)
            normal = cross(u, v)
            area = dot(normal, normal)
            a, b = dot(cross(v, new), normal), dot(cross(new, u), normal)
            if a > 0 and b > 0 and a + b < area:
                point = plus((0.0, 0.0, 0.0), dot(new, normal) / area, normal)
                if dot(point, point) < dot(best, best):
                    best, keep = point, (other, one)
    if count == 3:
        u, v = plus(row(simplex, 0), -1.0, new), plus(row(simplex, 1), -1.0, new)
        w = plus(row(simplex, 2), -1.0, new)
        volume = -dot(u, cross(v, w))
        if abs(volume) > 1e-18:
            a, b = dot(new, cross(v, w)) / volume, dot(new, cross(w, u)) / volume
            c = dot(new, cross(u, v)) / volume
            if a >= 0 and b >= 0 and c >= 0 and a + b + c <= 1:
                return (0.0, 0.0, 0.0), 0
    count = 0
    for kept in keep:
        if kept >= 0:
            simplex[count, 0], simplex[count, 1], simplex[count, 2] = row(simplex, kept)
            count += 1
    simplex[count, 0], simplex[count, 1], simplex[count, 2] = new
    return best, count + 1
