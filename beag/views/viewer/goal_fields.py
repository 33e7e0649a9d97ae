"""The fields, arrows and button with which one browser sets a goal.

viser's own inputs cannot be trusted with a goal. Its number field turns `-0` into `0` in mid-word
and never reports being empty, and of all edits and clicks within 50 ms only the last is sent. So
these are plain HTML fields, and a press of the button sends the text of all of them at once.
"""

import math
import re
import secrets
from collections.abc import Sequence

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


def _report(send: str) -> str:
    """JavaScript that tells the server what the fields hold, and shows its answer."""
    return (
        "const fields = document.getElementById('beag-goal');"
        "const texts = [...fields.querySelectorAll('input')].map(field => field.value);"
        "window.beagTyped = {placing: fields.dataset.placing, texts};"
        f"const message = JSON.stringify({{key: fields.dataset.key, texts, send: {send}}});"
        f"const socket = new WebSocket('ws://' + location.host + '{GOAL_PATH}');"
        "const show = text => document.getElementById('beag-answer').textContent = text;"
        "socket.onopen = () => socket.send(message);"
        "socket.onerror = () => show('The viewer does not answer.');"
        "socket.onmessage = event => { show(event.data); socket.close(); };"
    )


def send_button(enabled: bool) -> str:
    return (
        f'<div style="margin: .3em .8em"><button type="button" onclick="{_report("true")}" '
        f'style="width: 100%; padding: .3em" {"" if enabled else "disabled"}>Send goal</button>'
        '<p id="beag-answer" style="margin: .3em 0; font-size: 85%"></p></div>'
    )


def read_point(texts: Sequence[str]) -> np.ndarray:
    """Metres [k], from numbers as people type and paste them."""
    return np.array([_read_number(axis, text) for axis, text in zip("xyz", texts, strict=False)])


def _read_number(axis: str, typed: str) -> float:
    text = typed.strip().translate(_DASHES)
    if not text:
        raise InputError(f"{axis} is empty")
    if _THOUSANDS.fullmatch(text):
        raise InputError(f"{axis} could be read in two ways; write {text.replace(',', '.')}")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise InputError(f"{axis} is not a number of metres")
    return value


class GoalFields:
    """Each browser has its own, so that none changes what another is about to send."""

    def __init__(self, client: viser.ClientHandle, order: float) -> None:
        self.key = secrets.token_hex(8)
        self.axes = 0
        self._html = client.gui.add_html("", order=order)
        self.arrows = client.scene.add_transform_controls(
            "/goal handle", disable_rotations=True, depth_test=False, visible=False
        )
        self.arrows.on_update(self._on_drag)

    def fit(self, centre: np.ndarray, extent: float) -> None:
        """Start again at `centre` [k], in a world `extent` metres across."""
        self.axes = len(centre)
        self.arrows.active_axes, self.arrows.scale = (True, True, self.axes > 2), extent / 8
        self.place(centre)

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
            f'value="{round(value, 3) + 0.0}" style="flex: 1; min-width: 0; font: inherit">'
            for axis, value in zip("xyz", point[: self.axes].tolist(), strict=False)
        )
        # A new `data-placing` makes the browser replace typed text, even by the same point.
        self._html.content = (
            f'<div id="beag-goal" data-key="{self.key}" data-placing="{secrets.token_hex(8)}" '
            f'oninput="{_report("false")}" '
            f'style="display: flex; align-items: center; gap: .4em; margin: .8em; font-size: 85%">'
            f"{inputs}{_RESTORE_TYPING}</div>"
        )
