"""What the interactive marker looks like, and where it can be gripped. `size` is in metres."""

import numpy as np
from geometry_msgs.msg import Quaternion
from visualization_msgs.msg import InteractiveMarkerControl as Control

from beag_core.overlay import COLOURS
from beag_core.scene import Shape, cube
from beag_ros.display.markers import MarkerWriter, card, marker_message

_RED = (1.0, 0.0, 0.0, 1.0)
_HALF = 0.5**0.5
# A control slides along its own x axis. These turn that onto each of the world's.
_AXES = {"x": Quaternion(), "y": Quaternion(w=_HALF, z=_HALF), "z": Quaternion(w=_HALF, y=-_HALF)}


def goal_handles(size: float, turns: bool) -> list[Control]:
    """A ball with arrows. One that `turns` also has rings, and a rod along the tool's z."""
    ball = marker_message(Shape("ball", "ball", COLOURS["goal"], cube(0.3 * size)))
    hint = _hint("drag, then right-click", size, (0, 0, -1.2))  # above, the wrist would hide it
    fixed = {"orientation_mode": Control.FIXED}
    controls = [
        Control(name="drag", interaction_mode=Control.MOVE_3D, always_visible=True, **fixed),
        *(
            Control(name=name, interaction_mode=Control.MOVE_AXIS, orientation=turn, **fixed)
            for name, turn in _AXES.items()
        ),
    ]
    controls[0].markers = [ball, marker_message(hint)]
    if turns:
        extents = np.multiply(size, (0.08, 0.08, 0.9))
        rod = Shape("rod", "cylinder", COLOURS["goal"], tuple(extents), extents * [0, 0, 0.5])
        controls += [
            Control(name=f"about {name}", interaction_mode=Control.ROTATE_AXIS, orientation=turn)
            for name, turn in _AXES.items()
        ]
        controls.append(Control(name="rod", always_visible=True, markers=[marker_message(rod)]))
    return controls


def menu_button(size: float) -> list[Control]:
    button = Shape("button", "cylinder", _RED, (0.4 * size, 0.4 * size, 0.1 * size))
    hint = _hint("Stop / Enable", size, (0, -0.42, 0.15))
    behind = card(hint, np.add(hint.position, (0, 0, size)), 0.02 * size)
    _, *markers = MarkerWriter("")([button, behind, hint]).markers
    return [
        Control(name="menu", interaction_mode=Control.MENU, always_visible=True, markers=markers)
    ]


def _hint(text: str, size: float, offset: tuple[float, float, float]) -> Shape:
    """RViz writes a marker's own description in white, which our background would hide."""
    letters = (0.09 * size, 0.22 * size, 0.22 * size)
    place = np.multiply(size, offset)
    return Shape("hint", "text", COLOURS["status"], letters, place, text=text)
