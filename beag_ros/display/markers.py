"""Shapes as RViz markers, and back."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from beag_core.scene import Kind, Shape, merged

SCENE, GRID, ROBOTS = "markers/scene", "markers/grid", "markers/robots"
ABOUT = "markers/about"
"""A DiagnosticStatus for viewers: frame, goal box, and whether the robot is simulated."""

_TYPES: dict[Kind, int] = {
    "box": Marker.CUBE,
    "ball": Marker.SPHERE,
    "cylinder": Marker.CYLINDER,
    "triangles": Marker.TRIANGLE_LIST,
    "balls": Marker.SPHERE_LIST,
    "cubes": Marker.POINTS,  # flat squares, since RViz shades orange cubes brown
    "lines": Marker.LINE_LIST,
    "text": Marker.TEXT_VIEW_FACING,
}
_UNLIT = ("floor", "keep-out", "card")  # RViz's light would turn them dark at a low angle
_MOST_LOCKED_POINTS = 5_000  # RViz builds a locked marker again for every frame that it draws
_KINDS = {number: kind for kind, number in _TYPES.items()}


class MarkerWriter:
    """For one topic. Each array is a whole picture, and starts by deleting the one before.

    Making `Point` objects is most of the work, so lists that did not change are used again.
    """

    def __init__(self, frame: str) -> None:
        self._frame = frame
        self._points: dict[bytes, list[Point]] = {}

    def __call__(self, shapes: Iterable[Shape]) -> MarkerArray:
        known, self._points = self._points, {}
        markers, ids = [Marker(action=Marker.DELETEALL)], Counter[str]()
        for shape in shapes:
            if shape.layer in _UNLIT:
                shape = merged([shape])[0]
            if (key := shape.points.tobytes()) not in self._points:
                self._points[key] = known.get(key) or _point_messages(shape.points)
            marker = marker_message(shape)
            marker.id, marker.points = ids[shape.layer], self._points[key]
            # It then stays in its place when the fixed frame is one that moves.
            marker.frame_locked = len(shape.points) <= _MOST_LOCKED_POINTS
            if shape.layer in _UNLIT:
                marker.colors = [marker.color] * len(shape.points)
            ids[shape.layer] += 1
            markers.append(marker)
        for marker in markers:
            # The stamp stays 0, which RViz reads as now, however long the message has waited.
            marker.header.frame_id = self._frame
        return MarkerArray(markers=markers)


def marker_message(shape: Shape) -> Marker:
    """Without frame, id or points."""
    marker = Marker(ns=shape.layer, type=_TYPES[shape.kind], text=shape.text)
    place, turn, scale, colour = (
        marker.pose.position,
        marker.pose.orientation,
        marker.scale,
        marker.color,
    )
    place.x, place.y, place.z = shape.position.tolist()
    turn.w, turn.x, turn.y, turn.z = shape.quaternion.tolist()
    scale.x, scale.y, scale.z = shape.size
    colour.r, colour.g, colour.b, colour.a = shape.colour
    return marker


def card(text: Shape, eye: np.ndarray, level: float) -> Shape:
    """A white patch at the height `level`, which lies behind `text` as seen from `eye` [3].
    A wall is too dark to read on."""
    lines, height, ray = text.text.splitlines(), text.size[2], text.position - eye
    width, depth = height * (0.5 * max(map(len, lines)) + 1), height * (1.4 * len(lines) + 0.6)
    centre = eye + ray * (level - eye[2]) / ray[2]
    return Shape("card", "box", (1.0, 1.0, 1.0, 1.0), (width, depth, height / 100), centre)


def read_markers(message: MarkerArray) -> list[Shape]:
    shapes = []
    for marker in message.markers:
        if marker.action == Marker.ADD and marker.type in _KINDS:
            place, turn, colour = marker.pose.position, marker.pose.orientation, marker.color
            shape = Shape(
                marker.ns,
                _KINDS[marker.type],
                (colour.r, colour.g, colour.b, colour.a),
                (marker.scale.x, marker.scale.y, marker.scale.z),
                np.array([place.x, place.y, place.z]),
                np.array([turn.w, turn.x, turn.y, turn.z]),
                np.array([(point.x, point.y, point.z) for point in marker.points]).reshape(-1, 3),
                marker.text,
            )
            shapes.append(shape)
    return shapes


def _point_messages(points: np.ndarray) -> list[Point]:
    # A grid's edges share their ends, so there are several times fewer points than entries.
    distinct, order = np.unique(points, axis=0, return_inverse=True)
    messages = [Point(x=x, y=y, z=z) for x, y, z in distinct.tolist()]
    return [messages[index] for index in order.ravel().tolist()]
