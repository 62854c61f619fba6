"""What the model server and the review share: the pages' files, errors as JSON, and the socket."""

import asyncio
import socket
from dataclasses import dataclass
from importlib.resources import files
from ipaddress import ip_address
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from fewpair.common.errors import FewpairError, InputError

MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
SHUTDOWN_SECONDS = 5  # For the requests under way. A stalled client must not keep the server alive.


def new_app() -> FastAPI:
    # Its pages of documentation would load scripts from elsewhere, and its traces could hold users' text.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    for kind_of_error in (HTTPException, FewpairError, ClientDisconnect, Exception):
        app.add_exception_handler(kind_of_error, _error)
    app.add_middleware(QuietStop)
    return app


def add_constant(app: FastAPI, path: str, response: Response) -> None:
    async def endpoint(_: Request) -> Response:
        # Middleware adds headers in place, so each request gets a response of its own.
        return Response(response.body, response.status_code, response.headers)

    app.add_route(path, endpoint, ["GET", "POST"])


def page_file(name: str) -> Response:
    content = files("fewpair.server").joinpath("page", name).read_bytes()
    return Response(content, media_type=MEDIA_TYPES[PurePath(name).suffix], headers=PAGE_HEADERS)


def download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    return Response(
        content, 200, PAGE_HEADERS | {"Content-Disposition": disposition}, "application/octet-stream"
    )


def stopping() -> HTTPException:
    """For a request that is cancelled at shutdown, which would else get a 500 and log a traceback."""
    return HTTPException(503, "The server is stopping. Try again shortly.", {"Retry-After": "1"})


@dataclass(frozen=True)
class QuietStop:
    """Middleware that answers a request which is cancelled at shutdown."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except asyncio.CancelledError:
            if scope["type"] == "http":
                await error_response(stopping())(scope, receive, send)


async def _error(_: Request, error: Exception) -> Response:
    return error_response(error)


def error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, FewpairError | ClientDisconnect):
        return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)
    return JSONResponse({"error": "The server failed. Its log has the cause."}, 500)


def is_loopback(host: str) -> bool:
    """Whether only this computer can reach a server that listens on `host`."""
    return ip_address(_resolved(host, 0)[1][0]).is_loopback


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot find the address {host}: {error}. Change --host.") from None
    return family, address


def listen(host: str, port: int) -> socket.socket:
    family, address = _resolved(host, port)
    try:
        bound = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from None
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms for an ACK.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # Some clients put the text and the key in the address.
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        ws="none",
    )
    return uvicorn.Server(config)
