"""What the model server and the review share: the pages' files, errors as JSON, and the socket."""

import asyncio
import logging
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from fewpair.common.errors import FewpairError, InputError
from fewpair.reviewing.session import ConflictError

PAGES = Path(__file__).with_name("page")
METHODS = ["GET", "POST"]
EXPECTED_ERRORS = HTTPException, FewpairError, ClientDisconnect
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
SHUTDOWN_SECONDS = 5  # For the requests under way. A stalled client must not keep the server alive.


def new_app(quick_routes: Mapping[str, ASGIApp]) -> FastAPI:
    """It serves the pages' scripts and styles, and its errors are JSON."""
    # Its pages of documentation would load scripts from elsewhere, and its traces could hold users' text.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    for kind_of_error in (*EXPECTED_ERRORS, RequestValidationError, Exception):
        app.add_exception_handler(kind_of_error, lambda _, error: error_response(error))
    app.router.routes += [Route(path, route, methods=METHODS) for path, route in quick_routes.items()]
    app.add_middleware(Shortcut, routes=quick_routes)
    for file in [*PAGES.rglob("*.js"), *PAGES.rglob("*.css")]:
        add_constant(app, f"/{file.relative_to(PAGES).as_posix()}", page_file(file))
    return app


def add_constant(app: FastAPI, path: str, response: Response) -> None:
    async def endpoint(_: Request) -> Response:
        # Middleware adds headers in place, so each request gets a response of its own.
        return Response(response.body, response.status_code, response.headers)

    app.add_route(path, endpoint, METHODS)


def page_file(file: Path) -> Response:
    return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.suffix], headers=PAGE_HEADERS)


def download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    headers = PAGE_HEADERS | {"Content-Disposition": disposition}
    return Response(content, 200, headers, "application/octet-stream")


@dataclass(frozen=True)
class Shortcut:
    """Middleware that goes round the router for some routes. Any that a user adds still applies.

    It also answers a request that is cancelled at shutdown, which would else log a traceback.
    """

    app: ASGIApp
    routes: Mapping[str, ASGIApp]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_plain = scope.get("method") in METHODS and not scope.get("root_path")
        try:
            await (self.routes.get(scope["path"], self.app) if is_plain else self.app)(scope, receive, send)
        except (*EXPECTED_ERRORS, asyncio.CancelledError) as error:
            with suppress(RuntimeError):  # It was answered already, and only its work afterwards is cut off.
                if scope["type"] == "http":
                    await error_response(error)(scope, receive, send)


def error_response(error: BaseException) -> Response:
    status, message, headers = 500, "The server failed. Its log has the cause.", None
    if isinstance(error, asyncio.CancelledError):
        status, message, headers = 503, "The server is stopping. Try again shortly.", {"Retry-After": "1"}
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        status, message = 400, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
    elif isinstance(error, EXPECTED_ERRORS):
        status, message = 409 if isinstance(error, ConflictError) else 400, str(error)
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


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
    logging.getLogger("uvicorn.error").addFilter(lambda record: "graceful shutdown" not in record.msg)
    return uvicorn.Server(config)
