"""Serving the page on the loopback interface, and to that page alone."""

import signal
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.case.folder import list_files, read_details
from earmark.errors import EarmarkError
from earmark.io.files import PathLike, cause
from earmark.web.routes import Desk, make_routes
from earmark.web.scratch import scratch_folder

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    # Figures are inline SVG, which carries its own styles and pictures.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Evidence must not outlive the server in a browser's cache.
    "Cache-Control": "no-store",
}


def make_app(desk: Desk, port: int) -> ASGIApp:
    """Return the application."""
    routes = make_routes(desk)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "http":
            return await routes(scope, receive, send)
        # Another Host is DNS rebinding; another Origin is some other site's script.
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own = host in hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        answer = routes if own else PlainTextResponse("earmark answers only its own page", 403)
        return await answer(scope, receive, send_with_headers)

    return guarded


def serve(
    folder: PathLike | None = None, port: int = 8765, *, on_ready: Callable[[str], None] = print
) -> None:
    """Serve until interrupted, then remove every uploaded file.

    The address given to `on_ready` opens the case in `folder`, which is made when first saved.
    """
    opened = None if folder is None else Path(folder).absolute()
    if opened and opened.exists():
        read_details(list(list_files(opened)))
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise EarmarkError(f"cannot listen on port {port}: {cause(error)}") from error
    with listener, scratch_folder() as scratch:
        port, desk = listener.getsockname()[1], Desk(scratch, opened)
        config = uvicorn.Config(
            make_app(desk, port),
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        # uvicorn ignores a closed terminal, and would swallow an exception raised for it.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        on_ready(f"http://{_LOOPBACK}:{port}/" + (f"#{desk.key}" if opened else ""))
        try:
            server.run([listener])
        finally:
            desk.close_all()
