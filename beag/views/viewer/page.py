"""The viewer's page, served to this computer only: a scene, a status line and a goal."""

import html
import io
import re
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import viser
from websockets.asyncio import server as websocket_server

from beag.views.viewer.canvas import Canvas
from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Shape

HOST = "127.0.0.1"
_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")
_KEYS = {"untried": "·", "reached": "●", "marked": "■", "refined": "⬤", "failed edges": "━"}
_KEYS |= {"plan": "━", "waypoint": "■", "trail": "━", "goal": "⬤"}


class _LocalServer(viser.ViserServer):
    def __init__(self, port: int) -> None:
        # Any site open in the same browser can reach loopback, and viser has no option to check
        # who is calling.
        checked = partial(websocket_server.serve, origins=[_OWN_PAGES])
        with patch.object(websocket_server, "serve", checked), redirect_stdout(io.StringIO()):
            super().__init__(HOST, port, label="beag", verbose=False)

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel when a page asks for one."""


class Page:
    """`send_goal` gets a point [k] once the user has placed and confirmed it, on another thread."""

    def __init__(self, port: int, send_goal: Callable[[np.ndarray], None]) -> None:
        self.server = server = _LocalServer(port)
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
            self._axes: list[Any] = [server.gui.add_number(axis, 0.0, step=0.001) for axis in "xyz"]
            self._send = server.gui.add_button("Send goal", disabled=True)
        self._handle = server.scene.add_transform_controls(
            "/goal handle", disable_rotations=True, depth_test=False, visible=False
        )
        self._k = 3
        self._send.on_click(lambda _: None if self._send.disabled else send_goal(self._goal()))
        self._handle.on_update(lambda _: self._place(self._handle.position))
        for axis in self._axes:
            axis.on_update(self._on_typing)
        server.scene.on_click()(self._on_click)

    def frame(self, overlay: Overlay) -> None:
        """Point the camera at a world, and fit the goal's controls to it."""
        eye, centre = overlay.view()
        server, self._k = self.server, overlay.goal_size
        cameras: list[Any] = [one.camera for one in server.get_clients().values()]
        for camera in [server.initial_camera, *cameras]:
            camera.position, camera.look_at, camera.fov = eye, centre, np.pi / 4
            camera.near, camera.far = overlay.extent / 100, overlay.extent * 100
        self._axes[2].visible = not overlay.flat
        self._handle.active_axes = (True, True, not overlay.flat)
        self._handle.scale = overlay.extent / 8
        self._place(centre)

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
        how = "Click the floor, drag" if self._k < 3 else "Drag"
        self._hint.content = _paragraph(refusal or f"{how} the arrows or type; then send.", "hint")
        self._send.disabled, self._handle.visible = refusal is not None, refusal is None

    def watched(self) -> bool:
        return bool(self.server.get_clients())

    def _goal(self) -> np.ndarray:
        return np.array([axis.value for axis in self._axes[: self._k]], float)

    def _place(self, point: np.ndarray) -> None:
        point = np.pad(point[: self._k], (0, 3))[:3]
        self._handle.position = point
        for axis, value in zip(self._axes, point.tolist(), strict=True):
            axis.value = round(value, 3)

    def _on_typing(self, event: viser.GuiEvent[Any]) -> None:
        if event.client:
            self._handle.position = np.pad(self._goal(), (0, 3))[:3]

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        origin, direction = np.array(event.ray_origin), np.array(event.ray_direction)
        if self._k < 3 and origin[2] * direction[2] < 0:
            self._place(origin - direction * origin[2] / direction[2])


def _paragraph(text: str, name: str) -> str:
    return f'<p id="beag-{name}" style="margin: .3em .8em; font-size: 85%">{html.escape(text)}</p>'


def _legend() -> str:
    keys = []
    for layer, sign in _KEYS.items():
        colour = ",".join(str(round(255 * share)) for share in COLOURS[layer][:3])
        keys.append(f'<nobr><b style="color: rgb({colour})">{sign}</b> {layer}</nobr>')
    return f'<p style="margin: .3em .8em; font-size: 80%">{" &ensp;".join(keys)}</p>'
