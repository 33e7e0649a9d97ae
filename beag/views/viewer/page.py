"""The viewer's page, served to this computer only: a scene, a status line and a goal."""

import html
import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import viser
from pydantic import BaseModel

from beag.views.viewer.canvas import Canvas
from beag.views.viewer.goal_fields import GoalFields, buttons, read_goal, read_point
from beag.views.viewer.server import HOST, LocalServer
from beag_core.errors import InputError
from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Shape

_KEYS = {"untried": "·", "reached": "●", "marked": "■", "refined": "⬤", "failed edges": "━"}
_KEYS |= {"plan": "━", "waypoint": "■", "trail": "━", "goal": "⬤"}


class _Typed(BaseModel):
    key: str  # of the browser's GoalFields
    texts: list[str]
    options: dict[str, str | bool]
    press: Literal["", "send", "plan"]


class Page:
    """`send_goal` gets the keys of a `Goal` once the user has confirmed it, on another thread.

    A `live` robot can also be asked for a straight line, or only to show its way.
    """

    def __init__(
        self, port: int, send_goal: Callable[[dict[str, Any]], None], live: bool = False
    ) -> None:
        self._send_goal, self._live = send_goal, live
        self._poses: Sequence[str] = ()
        self._fields: dict[int, GoalFields] = {}  # by browser
        self._lock = threading.Lock()
        self._overlay: Overlay | None = None
        self._refusal: str | None = "No goals are taken yet."
        self.server = server = LocalServer(port, self._answer)
        self.url = f"http://{HOST}:{server.get_port()}"
        """On the first free port from the one asked for."""
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        server.gui.main_panel.dock_right()
        # Even light, so that shapes keep the colours of the legend.
        server.scene.configure_default_lights(enabled=False, cast_shadow=False)
        server.scene.configure_environment_map(None)
        server.scene.add_light_ambient("/ambient light", intensity=2.6)
        server.scene.add_light_directional("/sun", intensity=1.2, position=(1.0, -2.0, 4.0))
        self._canvas = Canvas(server.scene)
        self._status = server.gui.add_html("")
        server.gui.add_html(_legend())
        self._goal_folder = server.gui.add_folder("Goal")
        with self._goal_folder:
            self._hint = server.gui.add_html("")
            self._send = server.gui.add_html(buttons(False), order=self._hint.order + 1)
        server.on_client_connect(self._on_connect)
        server.on_client_disconnect(self._on_disconnect)
        server.scene.on_click()(self._on_click)

    def frame(self, overlay: Overlay, poses: Sequence[str] = ()) -> None:
        """Point the camera at a world, and fit the goal's controls to it and an arm's `poses`."""
        eye, centre = overlay.view()
        server = self.server
        cameras: list[Any] = [one.camera for one in server.get_clients().values()]
        for camera in [server.initial_camera, *cameras]:
            camera.position, camera.look_at, camera.fov = eye, centre, np.pi / 4
            camera.near, camera.far = overlay.extent / 100, overlay.extent * 100
        with self._lock:
            self._overlay, self._poses = overlay, poses
            for fields in self._fields.values():
                self._fit(fields)

    def draw(self, group: str, shapes: Sequence[Shape]) -> None:
        with self.server.atomic():
            self._canvas.draw(group, shapes)
        for shape in shapes:
            if shape.kind == "text":
                self.say(shape.text)

    def say(self, text: str) -> None:
        self._status.content = _paragraph(text, "status")

    def allow_goals(self, refusal: str | None) -> None:
        """Offer goals, or else say why not."""
        how = "Click the floor, drag" if self._overlay and self._overlay.flat else "Drag"
        self._hint.content = _paragraph(refusal or f"{how} the arrows or type; then send.", "hint")
        self._send.content = buttons(refusal is None, self._live)
        with self._lock:
            self._refusal = refusal
            for fields in self._fields.values():
                fields.arrows.visible = refusal is None

    def watched(self) -> bool:
        return bool(self.server.get_clients())

    # Coroutines, since viser's thread pool is gone when the last browser leaves at exit.
    async def _on_connect(self, client: viser.ClientHandle) -> None:
        with self._lock, self._goal_folder:
            fields = self._fields[client.client_id] = GoalFields(client, self._hint.order + 0.5)
            fields.arrows.visible = self._refusal is None
            self._fit(fields)

    async def _on_disconnect(self, client: viser.ClientHandle) -> None:
        with self._lock:
            self._fields.pop(client.client_id, None)

    def _fit(self, fields: GoalFields) -> None:
        if overlay := self._overlay:
            fields.fit(overlay.view()[1][: overlay.goal_size], overlay.extent)
            fields.offer(self._poses, self._live)

    def _answer(self, message: str | bytes) -> str:
        typed = _Typed.model_validate_json(message)
        with self._lock:
            fields = next((one for one in self._fields.values() if one.key == typed.key), None)
        try:
            if fields is None or len(typed.texts) != fields.axes:
                raise InputError("this page is out of date; load it again")
            fields.point_at(point := read_point(typed.texts))
            goal = read_goal(point, typed.options)
        except InputError as error:
            return f"Not sent: {error}." if typed.press else ""
        if not typed.press or self._refusal:
            return ""
        self._send_goal(goal | ({"plan_only": True} if typed.press == "plan" else {}))
        where = goal.get("pose") or ", ".join(map(str, goal["position"]))
        return f"{'Planning to' if typed.press == 'plan' else 'Sent'} {where}."

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        origin, direction = np.array(event.ray_origin), np.array(event.ray_direction)
        fields = self._fields.get(event.client_id)
        if fields and fields.axes == 2 and origin[2] * direction[2] < 0:
            fields.place(origin - direction * origin[2] / direction[2])


def _paragraph(text: str, name: str) -> str:
    return f'<p id="beag-{name}" style="margin: .3em .8em; font-size: 85%">{html.escape(text)}</p>'


def _legend() -> str:
    keys = []
    for layer, sign in _KEYS.items():
        colour = ",".join(str(round(255 * share)) for share in COLOURS[layer][:3])
        keys.append(f'<nobr><b style="color: rgb({colour})">{sign}</b> {layer}</nobr>')
    return f'<p style="margin: .3em .8em; font-size: 80%">{" &ensp;".join(keys)}</p>'
