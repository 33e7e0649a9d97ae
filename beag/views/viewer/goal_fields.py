"""The fields in which a goal is typed, and the goal that their text stands for."""

import math
import re
from collections.abc import Mapping
from html import escape
from typing import Any

from beag_core.errors import InputError
from beag_core.goals import GoalChoices

_DASHES = dict.fromkeys(map(ord, "\u2212\u2010\u2011\u2012\u2013\u2014"), "-")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[12],\d{3}")  # no world is larger
_ANGLES = ("roll", "pitch", "yaw")
_WHOLE_TURN = 6.3  # radians, as people round it
_POSE = "pose:"


def fields_html(axes: int, choices: GoalChoices, lines: bool) -> str:
    """All start empty, so that no goal is ever sent but one that the user has given."""
    point = _row("point", "".join(_field(axis, axis, "m") for axis in "xyz"[:axes]))
    if choices.heading:
        point += _row("point", _field("heading", "heading", "any; in radians"))
    if not choices.joints:
        return point
    options = {"point": "a place", "joints": "joint values"}
    options |= {_POSE + name: f"the posture {name}" for name in choices.poses}
    listed = "".join(
        f'<option value="{escape(k)}">{escape(v)}</option>' for k, v in options.items()
    )
    joints = (_field(f"joint-{n}", name, "rad or m") for n, name in enumerate(choices.joints))
    return (
        _row("", f'<label>go to <select name="kind" aria-label="go to">{listed}</select></label>')
        + point
        + _row("point", "".join(_field(angle, angle, "any") for angle in _ANGLES))
        + '<p class="point note">Angles are in radians. Give all three, or none.</p>'
        + _row("joints", "".join(joints))
        + _row("", '<label><input type="checkbox" name="line"> straight line</label>') * lines
    )


def read_goal(fields: Mapping[str, str], axes: int, choices: GoalChoices) -> dict[str, Any]:
    """The keys of a `Goal`. Raises InputError, naming the field."""
    keys: dict[str, Any] = {"line": True} if fields.get("line") else {}
    kind = fields.get("kind", "point")
    if kind.startswith(_POSE):
        return {"pose": kind.removeprefix(_POSE)} | keys
    if kind == "joints":
        texts = ((name, fields.get(f"joint-{n}", "")) for n, name in enumerate(choices.joints))
        return {"joints": [read_number(*one) for one in texts]} | keys
    keys = {"position": read_point(fields, axes)} | keys
    if fields.get("heading", "").strip():
        keys["yaw"] = _read_angle("heading", fields["heading"])
    if any(fields.get(angle, "").strip() for angle in _ANGLES):
        keys["rpy"] = [_read_angle(angle, fields.get(angle, "")) for angle in _ANGLES]
    return keys


def read_point(fields: Mapping[str, str], axes: int) -> list[float]:
    return [read_number(axis, fields.get(axis, "")) for axis in "xyz"[:axes]]


def read_number(name: str, typed: str) -> float:
    """As people type and paste them."""
    text = typed.strip().translate(_DASHES)
    if not text:
        raise InputError(f"{name} is empty")
    if _THOUSANDS.fullmatch(text):
        raise InputError(f"{name} could be read in two ways; write {text.replace(',', '.')}")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise InputError(f"{name} is not a number")
    return value


def _read_angle(name: str, typed: str) -> float:
    """One of more than a turn was meant in degrees, and would turn the robot some other way."""
    if abs(angle := read_number(name, typed)) > _WHOLE_TURN:
        radians = math.radians(angle)
        raise InputError(f"{name} is in radians; for {angle:g} degrees, write {radians:.4f}")
    return angle


def describe_goal(goal: Mapping[str, Any]) -> str:
    """What was read from the fields, so that the user can see it."""
    texts = {key: str(value).strip("[]") for key, value in goal.items()}
    where, *more = texts
    return "; ".join(
        [texts[where], *(key if goal[key] is True else f"{key} {texts[key]}" for key in more)]
    )


def _field(name: str, label: str, hint: str) -> str:
    field = f'<input id="beag-{name}" name="{name}" placeholder="{hint}">'
    return f"<label>{escape(label)} {field}</label>"


def _row(group: str, content: str) -> str:
    return f'<div class="row {group}">{content}</div>'
