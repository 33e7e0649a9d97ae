"""The fields, arrows and button with which one browser sets a goal.

viser's own inputs cannot be trusted with a goal. Its number field turns `-0` into `0` in mid-word
and never reports being empty, and of all edits and clicks within 50 ms only the last is sent. So
these are plain HTML fields, and a press of the button sends the text of all of them at once.
"""

import html
import math
import re
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
import viser

from beag.views.viewer.server import GOAL_PATH
from beag_core.errors import InputError

_DASHES = dict.fromkeys(map(ord, "\u2212\u2010\u2011\u2012\u2013\u2014"), "-")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[12],\d{3}")  # no world is larger

# viser draws its panel anew when the window's layout changes, which would undo the typing unseen.
# An image that fails to load is the one way for such HTML to run a script as it appears.
_RESTORE_TYPING = (
    '<img hidden src="data:," onerror="'
    "const typed = window.beagTyped, fields = this.parentNode;"
    "if (typed?.placing === fields.dataset.placing)"
    "fields.querySelectorAll('input').forEach((field, axis) => field.value = typed.texts[axis]);"
    '">'
)
_RESTORE_OPTIONS = (
    '<img hidden src="data:," onerror="'
    "for (const field of this.parentNode.querySelectorAll('[name]')) {"
    "const kept = window.beagOptions?.[field.name];"
    "if (kept !== undefined) field[field.type === 'checkbox' ? 'checked' : 'value'] = kept; }"
    '">'
)
_ROW = "display: flex; align-items: center; gap: .4em; margin: .8em; font-size: 85%"
_FIELD = "flex: 1; min-width: 0; font: inherit"
_ANGLES = ("roll", "pitch", "yaw")


def _report(press: str = "") -> str:
    """JavaScript that tells the server what the fields hold, and shows its answer."""
    return (
        "const fields = document.getElementById('beag-goal');"
        "const texts = [...fields.querySelectorAll('input')].map(field => field.value);"
        "window.beagTyped = {placing: fields.dataset.placing, texts};"
        "const options = window.beagOptions = Object.fromEntries("
        "[...document.querySelectorAll('#beag-options [name]')].map(field => "
        "[field.name, field.type === 'checkbox' ? field.checked : field.value]));"
        "const message = JSON.stringify("
        f"{{key: fields.dataset.key, texts, options, press: '{press}'}});"
        f"const socket = new WebSocket('ws://' + location.host + '{GOAL_PATH}');"
        "const show = text => document.getElementById('beag-answer').textContent = text;"
        "socket.onopen = () => socket.send(message);"
        "socket.onerror = () => show('The viewer does not answer.');"
        "socket.onmessage = event => { show(event.data); socket.close(); };"
    )


def buttons(enabled: bool, plans: bool = False) -> str:
    labels = {"send": "Send goal"} | ({"plan": "Show the way"} if plans else {})
    row = "".join(
        f'<button type="button" onclick="{_report(press)}" style="flex: 1; padding: .3em" '
        f"{'' if enabled else 'disabled'}>{label}</button>"
        for press, label in labels.items()
    )
    return (
        f'<div style="margin: .3em .8em"><div style="display: flex; gap: .4em">{row}</div>'
        '<p id="beag-answer" style="margin: .3em 0; font-size: 85%"></p></div>'
    )


def read_point(texts: Sequence[str]) -> np.ndarray:
    """Metres [k], from numbers as people type and paste them."""
    return np.array([_read_number(axis, text) for axis, text in zip("xyz", texts, strict=False)])


def read_goal(point: np.ndarray, options: dict[str, str | bool]) -> dict[str, Any]:
    """The keys of a `Goal`, from the point and what an arm's other fields hold."""
    keys: dict[str, Any] = {"line": True} if options.get("line") else {}
    if pose := options.get("pose"):
        return keys | {"pose": pose}
    typed = {name: str(options.get(name, "")) for name in _ANGLES}
    if "".join(typed.values()).strip():
        keys["rpy"] = [_read_number(name, text, "radians") for name, text in typed.items()]
    return keys | {"position": point.tolist()}


def _read_number(axis: str, typed: str, unit: str = "metres") -> float:
    text = typed.strip().translate(_DASHES)
    if not text:
        raise InputError(f"{axis} is empty")
    if _THOUSANDS.fullmatch(text):
        raise InputError(f"{axis} could be read in two ways; write {text.replace(',', '.')}")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise InputError(f"{axis} is not a number of {unit}")
    return value


class GoalFields:
    """Each browser has its own, so that none changes what another is about to send."""

    def __init__(self, client: viser.ClientHandle, order: float) -> None:
        self.key = secrets.token_hex(8)
        self.axes = 0
        self._html = client.gui.add_html("", order=order)
        self._options = client.gui.add_html("", order=order + 0.1)
        self.arrows = client.scene.add_transform_controls(
            "/goal handle", disable_rotations=True, depth_test=False, visible=False
        )
        self.arrows.on_update(self._on_drag)

    def fit(self, centre: np.ndarray, extent: float) -> None:
        """Start again at `centre` [k], in a world `extent` metres across."""
        self.axes = len(centre)
        self.arrows.active_axes, self.arrows.scale = (True, True, self.axes > 2), extent / 8
        self.place(centre)

    def offer(self, poses: Sequence[str], lines: bool) -> None:
        """An arm, which has named `poses`, also takes an orientation, and maybe `lines`."""
        angles = "".join(
            f'<label for="beag-{name}">{name}</label><input id="beag-{name}" name="{name}" '
            f'autocomplete="off" placeholder="any" style="{_FIELD}">'
            for name in _ANGLES
        )
        names = "".join(
            f'<option value="{name}">{name}</option>' for name in map(html.escape, poses)
        )
        line = '<label><input type="checkbox" name="line"> straight line</label>'
        self._options.content = bool(poses) * (
            f'<div id="beag-options" oninput="{_report()}"><div style="{_ROW}">{angles}</div>'
            f'<div style="{_ROW}"><label for="beag-pose">go to</label><select id="beag-pose" '
            f'name="pose" style="{_FIELD}"><option value="">the point</option>{names}</select>'
            f"{line * lines}</div>{_RESTORE_OPTIONS}</div>"
        )

    def place(self, point: np.ndarray) -> None:
        self.point_at(point)
        self._fill(point)

    def point_at(self, point: np.ndarray) -> None:
        self.arrows.position = np.pad(point[: self.axes], (0, 3))[:3]

    async def _on_drag(self, _: object) -> None:  # a coroutine, so that drags stay in order
        self._fill(self.arrows.position)

    def _fill(self, point: np.ndarray) -> None:
        inputs = "".join(
            f'<label for="beag-{axis}">{axis}</label><input id="beag-{axis}" autocomplete="off" '
            f'value="{round(value, 3) + 0.0}" style="{_FIELD}">'
            for axis, value in zip("xyz", point[: self.axes].tolist(), strict=False)
        )
        # A new `data-placing` makes the browser replace typed text, even by the same point.
        self._html.content = (
            f'<div id="beag-goal" data-key="{self.key}" data-placing="{secrets.token_hex(8)}" '
            f'oninput="{_report()}" '
            f'style="{_ROW}">'
            f"{inputs}{_RESTORE_TYPING}</div>"
        )
