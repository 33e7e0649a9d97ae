"""The viewer's page, served to this computer only: the robot's state, a scene and a goal.

viser draws the scene. The controls are plain HTML with a socket of their own, so that they never
wait behind a picture, and a press sends exactly the text that the fields show.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import viser
from pydantic import BaseModel

from beag.views.legend import LEGEND
from beag.views.viewer.browser import Browser, Parts
from beag.views.viewer.canvas import Canvas
from beag.views.viewer.goal_fields import describe_goal, fields_html, read_goal, read_point
from beag.views.viewer.server import HOST, SOCKET_PATH, Connection, LocalServer
from beag_core.errors import InputError
from beag_core.goals import GoalChoices
from beag_core.overlay import Overlay
from beag_core.scene import Shape

_BEAT_SECONDS = 1.0
_STALE_SECONDS = 3.0  # a press that took longer to get here must not move the robot
_GOAL_PRESSES = ("send", "plan")
_ASKS_FOR = {"enable": "armed", "stop": "disarmed"}
_NO_REPLY = {"reply": {"textContent": ""}}


class _Message(BaseModel):
    press: str  # a button's value, or what was edited
    fields: dict[str, str]
    at: float  # on this process's monotonic clock


class Press(NamedTuple):
    name: str
    fields: dict[str, str]
    reply: Callable[[str], None]  # to the browser that pressed, from any thread


class Page:
    """`send_goal` gets the keys of a `Goal` that the user has confirmed, and `on_press` all other
    buttons. Both run on the server's thread, in the order of the presses, and must not block.

    A `live` robot can also be enabled, and asked for a straight line or only to show its way.
    """

    def __init__(
        self,
        port: int,
        send_goal: Callable[[dict[str, Any]], None],
        on_press: Callable[[Press], None],
        live: bool = False,
    ) -> None:
        self._send_goal, self._on_press, self._live = send_goal, on_press, live
        self._browsers: list[Browser] = []
        self._lock = threading.RLock()
        self._overlay: Overlay | None = None
        self._choices = GoalChoices()
        self._refusal: str | None = "No goals are taken yet."
        self._ending = self._last_look = ""
        self._parts: Parts = {button: {"hidden": not live} for button in ("cancel", "plan")}
        self._parts |= {"robot": {}, "header": {}}
        self._layers: set[str] = set()  # all that have been drawn, for the legend
        self.server = server = LocalServer(port, self._serve)
        self.url = f"http://{HOST}:{server.get_port()}"
        """On the first free port from the one asked for."""
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        # Even light, so that shapes keep the colours of the legend.
        server.scene.configure_default_lights(enabled=False, cast_shadow=False)
        server.scene.configure_environment_map(None)
        server.scene.add_light_ambient("/ambient light", intensity=2.6)
        server.scene.add_light_directional("/sun", intensity=1.2, position=(1.0, -2.0, 4.0))
        self._canvas = Canvas(server.scene)
        server.on_client_connect(self._on_scene)
        server.scene.on_click()(self._on_click)

    def show(self, part: str, **properties: Any) -> None:
        """Set properties of an element of `page.html`, for all browsers, now and to come."""
        with self._lock:
            if (changed := self._parts.get(part, {}) | properties) != self._parts.get(part):
                self._parts[part] = changed
                for browser in self._browsers:
                    browser.show({part: properties}, self._ending)

    def say(self, text: str) -> None:
        self.show("status", textContent=text)

    def announce(self, text: str, look: str = "") -> None:
        """The line at the top. `look` is armed, disarmed or faulted, where one of them holds."""
        if look:
            self._drop_outdated_replies(look)
        self.show("robot", textContent=text)
        self.show("header", className=look)

    def frame(self, title: str, overlay: Overlay, choices: GoalChoices) -> None:
        """Point the cameras at a world, and offer the goals that its robot takes."""
        with self._lock:
            self._overlay, self._choices = overlay, choices
            self.show("title", textContent=f"{title} · beag")
            self.show("fields", innerHTML=fields_html(overlay.goal_size, choices, self._live))
            self._fit()

    def draw(self, group: str, shapes: Sequence[Shape]) -> None:
        for shape in shapes:
            if shape.kind == "text":
                self.say(shape.text.replace("\n", " "))
        self._layers.update(shape.layer for shape in shapes)
        self.show("legend", innerHTML=_legend(self._layers))
        with self.server.atomic():
            self._canvas.draw(group, shapes)

    def allow_goals(self, refusal: str | None) -> None:
        """Offer goals and Enable, or else say why not."""
        how = "Click the floor" if self._overlay and self._overlay.flat else "Drag the arrows"
        self.show("hint", textContent=refusal or f"{how} or type a goal, then send it.")
        for button in ("send", "plan", "enable"):
            self.show(button, disabled=refusal is not None)
        with self._lock:
            if refusal != self._refusal:
                self._refusal = refusal
                self._fit()

    def watched(self) -> bool:
        return bool(self._browsers)

    def close(self, ending: str = "") -> None:
        """Open pages go on showing `ending`."""
        with self._lock:
            self._ending = ending
            for browser in self._browsers:
                browser.show(_NO_REPLY, ending)
        self.server.stop()

    def _drop_outdated_replies(self, look: str) -> None:
        """Or "stopped and disarmed" would stay under "Armed" when somebody else enables it."""
        with self._lock:
            before, self._last_look = self._last_look, look
            for browser in self._browsers if before and before != look else ():
                wanted, pressed_at = browser.asked
                if wanted != look or time.monotonic() - pressed_at > _STALE_SECONDS:
                    browser.show(_NO_REPLY)

    async def _serve(self, connection: Connection) -> None:
        browser = Browser(connection)
        with self._lock:
            self._browsers.append(browser)
            browser.show(self._parts | _NO_REPLY)
        try:
            while True:
                with suppress(TimeoutError):
                    text = await asyncio.wait_for(connection.recv(), _BEAT_SECONDS)
                    self._take(browser, _Message.model_validate_json(text))
                with self._lock:  # a page that hears nothing replaces these with a warning
                    browser.show(
                        {key: self._parts[key] for key in ("robot", "header")}, self._ending
                    )
        finally:
            with self._lock:
                self._browsers.remove(browser)

    def _take(self, browser: Browser, message: _Message) -> None:
        press, fields = message.press, message.fields
        axes = self._overlay.goal_size if self._overlay else 0

        def reply(text: str) -> None:
            browser.show({"answer" if press in _GOAL_PRESSES else "reply": {"textContent": text}})

        if press == "edit" and not self._refusal:
            with suppress(InputError):
                browser.point_at(read_point(fields, axes))
        try:
            if press in (*_GOAL_PRESSES, "enable"):
                self._require_fresh_and_allowed(message)
            if press in _ASKS_FOR:
                browser.asked = _ASKS_FOR[press], time.monotonic()
            if press not in _GOAL_PRESSES:
                return self._on_press(Press(press, fields, reply))
            goal = read_goal(fields, axes, self._choices)
        except InputError as error:
            return reply(f"Not sent: {str(error).rstrip('.')}.")
        self._send_goal(goal | ({"plan_only": True} if press == "plan" else {}))
        browser.show(_NO_REPLY)
        reply(f"{'Planning to' if press == 'plan' else 'Sent'} {describe_goal(goal)}.")

    def _require_fresh_and_allowed(self, message: _Message) -> None:
        if self._refusal:
            raise InputError(self._refusal)
        if not time.monotonic() - message.at < _STALE_SECONDS:
            raise InputError("the press was held up on its way; press again")

    def _fit(self) -> None:
        if self._overlay:
            for browser in self._browsers:
                browser.fit(self._overlay, self._refusal is None)

    # A coroutine, since viser's thread pool is gone when the last browser leaves at exit.
    async def _on_scene(self, client: viser.ClientHandle) -> None:
        with self._lock:
            for browser in self._browsers:
                if browser.scene_path == SOCKET_PATH.get():
                    browser.join(client)
                    if self._overlay:
                        browser.fit(self._overlay, self._refusal is None)

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        origin, direction = np.array(event.ray_origin), np.array(event.ray_direction)
        if self._refusal or not (self._overlay and self._overlay.flat):
            return
        for browser in self._browsers:
            if browser.client is event.client and origin[2] * direction[2] < 0:
                browser.point_at(point := (origin - direction * origin[2] / direction[2])[:2])
                browser.fill(point)


def _legend(layers: set[str]) -> str:
    return " ".join(
        f'<span title="{key.meaning}"><b style="color: {key.colour}">{key.sign}</b> '
        f"{key.layer}</span>"
        for key in LEGEND
        if key.layer in layers
    )
