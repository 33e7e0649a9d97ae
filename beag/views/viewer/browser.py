"""One open page: its socket, its camera, and the arrows with which it places a goal of its own."""

import asyncio
import json
import math
import secrets
import time
from typing import Any

import numpy as np
import viser
from websockets.asyncio.server import broadcast

from beag.views.viewer.server import Connection, other_name
from beag_core.overlay import Overlay

Parts = dict[str, dict[str, Any]]
"""Properties for elements of `page.html`, by their ids after `beag-`."""

_FIELD_OF_VIEW = math.pi / 4  # across the window's shorter side


class Browser:
    """Made on the server's thread. Its methods serve any thread."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._loop = connection, asyncio.get_running_loop()
        self.scene_path = f"/scene/{secrets.token_hex(8)}"
        self.client: viser.ClientHandle | None = None
        self._arrows: Any = None
        self._overlay: Overlay | None = None
        self._aspect = 0.0
        self.asked = ("", -math.inf)
        """The robot's state that its latest button asks for, and when that was pressed."""
        assert connection.request
        socket = f"ws://{connection.request.headers['Host']}{self.scene_path}"
        scene = f"http://{other_name(connection.request)}/scene?websocket={socket}"
        self.show({"scene": {"src": scene}})

    def show(self, parts: Parts, ending: str = "") -> None:
        """With an `ending`, the page says that once the socket closes."""
        message = json.dumps({"now": time.monotonic(), "parts": parts, "ending": ending})
        self._loop.call_soon_threadsafe(broadcast, [self._connection], message)

    def join(self, client: viser.ClientHandle) -> None:
        """Take the viser client that draws this page's scene."""
        self.client = client
        self._arrows = client.scene.add_transform_controls(
            "/goal handle", disable_rotations=True, depth_test=False, visible=False
        )
        self._arrows.on_update(self._on_drag)
        client.camera.on_update(self._on_camera)

    def fit(self, overlay: Overlay, takes_goals: bool) -> None:
        """On a floor the arrows come with the first click. In 3-D they are the way to point."""
        if not self.client:
            return
        if overlay is not self._overlay:
            self._overlay, camera, (eye, centre) = overlay, self.client.camera, overlay.view()
            camera.position, camera.look_at = eye, centre
            camera.near, camera.far = overlay.extent / 100, overlay.extent * 100
            self._widen(camera)
            self._arrows.position, self._arrows.scale = centre, overlay.extent / 8
            self._arrows.active_axes = (True, True, not overlay.flat)
        self._arrows.visible = takes_goals and not overlay.flat

    def point_at(self, point: Any) -> None:
        if self._overlay:
            self._arrows.position = self._overlay.lift(np.array([point]))[0]
            self._arrows.visible = True

    def fill(self, point: np.ndarray) -> None:
        assert self._overlay
        axes = zip("xyz"[: self._overlay.goal_size], point.tolist(), strict=False)
        self.show({axis: {"value": str(round(value, 3) + 0.0)} for axis, value in axes})

    async def _on_drag(self, _: object) -> None:  # a coroutine, so that drags stay in order
        self.fill(self._arrows.position)

    async def _on_camera(self, camera: viser.CameraHandle) -> None:
        if camera.aspect != self._aspect:
            self._widen(camera)

    def _widen(self, camera: viser.CameraHandle) -> None:
        """viser's field of view is vertical, so a narrow window would crop the sides."""
        self._aspect = camera.aspect
        camera.fov = 2 * math.atan(math.tan(_FIELD_OF_VIEW / 2) / np.clip(camera.aspect, 0.1, 1))
