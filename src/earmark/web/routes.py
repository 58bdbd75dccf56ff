"""The page's requests. Each is a thin call of a `Workspace` method."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

import earmark.report
from earmark.errors import EarmarkError
from earmark.web.workspace import Labelled, Workspace

LARGEST_UPLOAD_BYTES = 2 * 2**30
MOST_UPLOADED_BYTES = 16 * 2**30
_LARGEST_REQUEST_BYTES = 2 * 2**20
_MOST_WORKSPACES = 100
_LONGEST_NAME = 500

# Each action, and the type of the JSON that it takes.
_ACTIONS: dict[str, tuple[Callable[[Workspace, Any], object], Any]] = {
    "examine": (Workspace.examine, str),
    "enroll": (Workspace.enroll, list[Labelled]),
    "library": (Workspace.load_library, str),
    "catalog": (Workspace.load_catalog, str | None),
    "camera-text": (Workspace.camera_from_text, str),
    "camera-file": (Workspace.camera_from_file, str),
}


class _Desk:
    """The open workspaces. Their random tokens keep this computer's other users out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[str, tuple[Workspace, asyncio.Lock]] = {}
        self._stored_bytes: dict[str, int] = {}

    def _find(self, request: Request) -> tuple[Workspace, asyncio.Lock]:
        if request.path_params["token"] not in self._open:
            raise HTTPException(404, "this workspace has been closed: reload the page")
        return self._open[request.path_params["token"]]

    async def _run(self, request: Request, method: Callable[..., Any], *arguments: object) -> Any:
        workspace, lock = self._find(request)
        async with lock:
            return await run_in_threadpool(method, workspace, *arguments)

    async def create(self, _: Request) -> Response:
        if len(self._open) >= _MOST_WORKSPACES:
            raise HTTPException(429, "too many pages have been opened: restart earmark serve")
        token = secrets.token_urlsafe(24)
        self._open[token] = Workspace(self._folder / secrets.token_hex(8)), asyncio.Lock()
        self._stored_bytes[token] = 0
        return _json(token)

    async def restore(self, request: Request) -> Response:
        return _json(self._find(request)[0].shown)

    async def close(self, request: Request) -> Response:
        await self._run(request, Workspace.discard)
        self._open.pop(request.path_params["token"], None)
        self._stored_bytes.pop(request.path_params["token"], None)
        return _json(None)

    async def upload(self, request: Request) -> Response:
        workspace, token = self._find(request)[0], request.path_params["token"]
        room = min(LARGEST_UPLOAD_BYTES, MOST_UPLOADED_BYTES - sum(self._stored_bytes.values()))
        file, path = workspace.new_upload(
            request.query_params.get("name", "upload")[:_LONGEST_NAME]
        )
        try:
            with path.location.open("xb") as stored:
                async for chunk in _capped(request, room):
                    stored.write(chunk)
                self._stored_bytes[token] = self._stored_bytes.get(token, 0) + stored.tell()
        except BaseException:
            path.location.unlink(missing_ok=True)
            raise
        return _json(file)

    async def act(self, request: Request) -> Response:
        if request.path_params["action"] not in _ACTIONS:
            raise HTTPException(404)
        method, takes = _ACTIONS[request.path_params["action"]]
        body = b"".join([chunk async for chunk in _capped(request, _LARGEST_REQUEST_BYTES)])
        return _json(await self._run(request, method, msgspec.json.decode(body, type=takes)))

    async def audio(self, request: Request) -> Response:
        wanted = request.path_params["file"], request.path_params["version"]
        return FileResponse(await self._run(request, Workspace.playable, *wanted))

    def download(
        self, make: Callable[[Workspace], Path]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            path = await self._run(request, make)
            return FileResponse(path, filename=path.name)

        return respond


async def _capped(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(
        413, f"this is larger than the {limit / 2**20:,.0f} MiB there is room for"
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    async for chunk in request.stream():
        limit -= len(chunk)
        if limit < 0:
            raise too_large
        yield chunk


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _explain(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)


def make_routes(folder: Path) -> Starlette:
    """Return the routes, whose workspaces lie in `folder`."""
    desk = _Desk(folder)
    report_style = Path(earmark.report.__file__).parent / "templates/report.css"
    expected = (EarmarkError, OSError, ClientDisconnect, msgspec.DecodeError, UnicodeError)
    return Starlette(
        routes=[
            Route("/tab", desk.create, methods=["POST"]),
            Route("/tab/{token}", desk.restore),
            Route("/tab/{token}", desk.close, methods=["DELETE"]),
            Route("/tab/{token}/upload", desk.upload, methods=["POST"]),
            Route("/tab/{token}/report", desk.download(Workspace.report)),
            Route("/tab/{token}/saved-library", desk.download(Workspace.library_file)),
            Route("/tab/{token}/audio/{file}/{version}", desk.audio),
            Route("/tab/{token}/{action}", desk.act, methods=["POST"]),
            Route("/report.css", lambda _: FileResponse(report_style)),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers=dict.fromkeys(expected, _explain),
    )
