"""viser's server, for this computer's own pages only, with a second socket that takes goals."""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import Any

import viser
from websockets.asyncio import server as websockets

from beag_core.errors import BeagError

HOST, GOAL_PATH = "127.0.0.1", "/goal"
_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")

Handler = Callable[[websockets.ServerConnection], Awaitable[None]]


class LocalServer(viser.ViserServer):
    """`answer` replies to each message on `GOAL_PATH`, on another thread."""

    def __init__(self, port: int, answer: Callable[[str | bytes], str]) -> None:
        serve, guarded = websockets.serve, []

        def serve_own_pages(viser_handler: Handler, *address: Any, **options: Any) -> Any:
            async def route(connection: websockets.ServerConnection) -> None:
                if not connection.request or connection.request.path != GOAL_PATH:
                    return await viser_handler(connection)
                async for message in connection:
                    await connection.send(await asyncio.to_thread(answer, message))

            guarded.append(address)
            return serve(route, *address, **options, origins=[_OWN_PAGES])

        # Any site open in the same browser can reach loopback, and viser has no option to check
        # who is calling. So it is handed a stricter `serve` while it starts.
        vars(websockets)["serve"] = serve_own_pages
        try:
            with redirect_stdout(io.StringIO()):
                super().__init__(HOST, port, label="beag", verbose=False)
        finally:
            vars(websockets)["serve"] = serve
        if not guarded:
            self.stop()
            raise BeagError(f"viser {viser.__version__} cannot be closed to other sites; use 1.1")

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel when a page asks for one."""
