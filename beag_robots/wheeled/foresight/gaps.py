"""Finding the narrow gaps among points on obstacles, and a way along the middle of each."""

import math

import numpy as np

from beag_core.compiling import compiled, inner
from beag_robots.wheeled.foresight.passage import (
    Buckets,
    Layers,
    Needs,
    bucket_of,
    leg_cost,
    nearest,
)

_MOST_STEPS = 60  # to either side of a gap's middle


def gap_chains(
    layers: Layers, low: np.ndarray, high: np.ndarray, needs: Needs, widest: float
) -> list[np.ndarray]:
    """Points [P, 2] along the middle of each gap in a box that the body fits through with less
    than `widest` metres to either side."""
    middles = _ridges(layers, low, high, needs.passing, widest)
    points = np.empty(len(middles) * (2 * _MOST_STEPS + 1), complex)
    marks = np.empty((len(middles), 3), np.int64)
    count = _trace(layers, middles, needs, widest, points, marks)
    places = points.view(float).reshape(-1, 2)
    return [
        np.concatenate([places[first:back][::-1], places[back:end]])
        for first, back, end in marks[:count].tolist()
    ]


def _ridges(
    layers: Layers, low: np.ndarray, high: np.ndarray, passing: float, widest: float
) -> np.ndarray:
    """Places [R] as x + iy in a box where the nearest obstacle, within `widest`, jumps to the
    opposite side."""
    spacing = 0.7 * passing
    first, reach = np.floor(low / spacing), widest + spacing
    shape = (np.ceil(high / spacing) - first + 1).astype(int)
    corner, squares, rays = (
        complex(*first) * spacing,
        np.full(shape, reach**2),
        np.zeros(shape, complex),
    )
    for layer in layers:
        _spread(layer, corner, spacing, reach, squares, rays)
    ridges = np.empty(2 * rays.size, complex)
    return corner + ridges[: _facing(rays, spacing, 2 * passing, ridges)]


@compiled
def _spread(
    layer: Buckets,
    corner: complex,
    spacing: float,
    reach: float,
    squares: np.ndarray,
    rays: np.ndarray,
) -> None:
    """Note the way from each node of a lattice to its nearest point within `reach`, and the
    square of its length."""
    (points, starts, side), (columns, rows) = layer, squares.shape
    left, bottom = corner.real - reach, corner.imag - reach
    right, top = left + columns * spacing + 2 * reach, bottom + rows * spacing + 2 * reach
    cells = math.ceil(reach / spacing)
    for column in range(math.floor(left / side), math.ceil(right / side)):
        for row in range(math.floor(bottom / side), math.ceil(top / side)):
            bucket = bucket_of(column, row, len(starts) - 1)
            for n in range(starts[bucket], starts[bucket + 1]):
                x, y = points[n, 0], points[n, 1]
                if math.floor(x / side) != column or math.floor(y / side) != row:
                    continue
                x, y = x - corner.real, y - corner.imag
                across, up = math.floor(x / spacing + 0.5), math.floor(y / spacing + 0.5)
                for i in range(max(across - cells, 0), min(across + cells + 1, columns)):
                    for j in range(max(up - cells, 0), min(up + cells + 1, rows)):
                        dx, dy = x - i * spacing, y - j * spacing
                        if dx * dx + dy * dy < squares[i, j]:
                            squares[i, j], rays[i, j] = dx * dx + dy * dy, complex(dx, dy)


@compiled
def _facing(rays: np.ndarray, spacing: float, narrowest: float, ridges: np.ndarray) -> int:
    """Fill `ridges` with the places between two nodes whose rays part. Returns how many."""
    count = 0
    for i in range(rays.shape[0] - 1):
        for j in range(rays.shape[1] - 1):
            for up in range(2):
                one, other = rays[i, j], rays[i + 1 - up, j + up]
                if one == 0j or other == 0j:
                    continue
                half = complex(1 - up, up) * (spacing / 2)
                one, other = one - half, other + half
                parting = one.real * other.real + one.imag * other.imag
                if parting < -0.2 * abs(one) * abs(other) and abs(one - other) >= narrowest:
                    ridges[count] = complex(i * spacing, j * spacing) + half
                    count += 1
    return count


@inner
def _sides(layers: Layers, at: complex, within: float) -> tuple[complex, complex]:
    """The nearest point, and the nearest on the other side; both `at` if there are no two."""
    near, one, _ = nearest(layers, at, within, 0j, 0j)
    if near >= within:
        return at, at
    far, other, _ = nearest(layers, at, 2 * within - near, 0j, one - at)
    return (one, other) if far < 2 * within - near else (at, at)


@compiled
def _trace(
    layers: Layers,
    middles: np.ndarray,
    needs: Needs,
    widest: float,
    points: np.ndarray,
    marks: np.ndarray,
) -> int:
    """Fill `points` with a chain for each gap: from its middle one way, and then the other. Each
    row of `marks` says where one begins, turns back and ends. Returns how many."""
    chains = count = 0
    for number in range(len(middles)):
        middle, across = middles[number], 0j
        for _ in range(5):  # towards where it is narrowest
            one, other = _sides(layers, middle, widest)
            middle, across = (one + other) * 0.5, other - one
            if abs(across) < 2 * needs.passing:
                break
        traced = abs(across) < 2 * needs.passing
        for n in range(count):
            traced = traced or abs(points[n] - middle) < 0.4 * abs(across)
        if traced or leg_cost(layers, middle, middle, needs, needs.passing) == np.inf:
            continue
        marks[chains, 0], points[count] = count, middle
        count += 1
        for way in range(2):
            at, width, beyond = middle, abs(across), 0.0
            along = 1j * across * ((1 - 2 * way) / width)
            for _ in range(_MOST_STEPS):
                ahead = at + 0.35 * width * along
                one, other = _sides(layers, ahead, widest)
                if one == other:
                    beyond += 0.35 * width
                else:
                    width = abs(other - one)
                    unit = (other - one) * (1 / width)
                    ahead += unit * (((one + other) * 0.5 - ahead) * unit.conjugate()).real
                    along = 1j * unit * math.copysign(1.0, (along * unit.conjugate()).imag)
                if leg_cost(layers, at, ahead, needs, needs.passing) == np.inf:
                    break
                points[count] = at = ahead
                count += 1
                if beyond >= needs.turning or abs(at - middle) < 0.1 * width:
                    break
            marks[chains, 1 + way] = count
        chains += 1
    return chains
