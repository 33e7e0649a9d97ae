"""viser's server, for this computer's own pages only. It also serves our page and its socket."""

import io
import re
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout, suppress
from contextvars import ContextVar
from http import HTTPStatus
from pathlib import Path
from typing import Any

import viser
from websockets.asyncio import server as websockets
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request

from beag_core.errors import BeagError

HOST = "127.0.0.1"
SOCKET_PATH: ContextVar[str] = ContextVar("path")
"""In viser's callbacks, the path at which that browser's scene connected."""

_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")
_PAGES = {
    "/": Path(__file__).with_name("page.html"),
    "/scene": Path(__file__).with_name("scene.html"),
}

Connection = websockets.ServerConnection
Handler = Callable[[Connection], Awaitable[None]]


def other_name(request: Request) -> str:
    """This server's host and port, under the name by which the browser did not call it.

    A browser takes that for another site, and runs it in another process. So a scene that is
    loaded from there cannot keep the page from taking a click on Stop."""
    called = _OWN_PAGES.fullmatch(f"http://{request.headers.get('Host')}")
    name, port = called.groups("") if called else ("", "")
    return ("localhost" if name == HOST else HOST) + port


class LocalServer(viser.ViserServer):
    """`controls` serves each page's socket. It runs on the server's own thread."""

    def __init__(self, port: int, controls: Handler) -> None:
        serve, guarded = websockets.serve, []

        def serve_own_pages(
            scene: Handler, *address: Any, process_request: Any, **options: Any
        ) -> Any:
            def respond(connection: Connection, request: Request) -> Any:
                if page := _PAGES.get(request.path.partition("?")[0]):
                    response = connection.respond(HTTPStatus.OK, page.read_text())
                    del response.headers["Content-Type"]
                    response.headers["Content-Type"] = "text/html; charset=utf-8"
                else:
                    response = process_request(connection, request)
                if response:  # or another site could frame the page, and steer a click to Enable
                    twin = "" if page == _PAGES["/"] else f" http://{other_name(request)}"
                    response.headers["Content-Security-Policy"] = f"frame-ancestors 'self'{twin}"
                return response

            async def route(connection: Connection) -> None:
                assert connection.request
                SOCKET_PATH.set(path := connection.request.path)
                with suppress(ConnectionClosed):
                    await (controls if path == "/controls" else scene)(connection)

            guarded.append(address)
            return serve(route, *address, **options, process_request=respond, origins=[_OWN_PAGES])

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

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel when a page asks for one."""
