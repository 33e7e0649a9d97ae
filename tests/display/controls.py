"""The viewer page's socket without a browser, for tests of what lies behind it."""

import json
import time
from contextlib import ExitStack, suppress

from websockets.sync.client import connect


class Controls(ExitStack):
    def __init__(self, url, until):
        super().__init__()
        self._socket = self.enter_context(connect(f"ws{url[4:]}/controls", origin=url))
        self._until, self._parts = until, {}

    def press(self, press, ago=0.0, **fields):
        message = {"press": press, "fields": fields, "at": time.monotonic() - ago}
        self._socket.send(json.dumps(message))

    def part(self, name):
        with suppress(TimeoutError):
            while True:
                for part, properties in json.loads(self._socket.recv(0))["parts"].items():
                    self._parts.setdefault(part, {}).update(properties)
        return self._parts.get(name, {})

    def shows(self, name, text):
        self._until(lambda: text in self.part(name).get("textContent", ""))
