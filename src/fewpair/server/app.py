"""The routes, the errors and the socket."""

import socket
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fewpair.common.errors import InputError
from fewpair.server.fields import Fields, Gate
from fewpair.server.service import Service
from fewpair.server.shelf import Shelf

PAGE = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(shelf: Shelf, gate: Gate) -> FastAPI:
    service = Service(shelf)
    service.warm_up()
    # Its pages of documentation would load scripts from elsewhere, and its traces could hold users' text.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})

    def answer(path: str, work: Callable[[Fields], Awaitable[Any]]) -> None:
        async def endpoint(request: Request) -> Response:
            return JSONResponse(await work(await gate.admit(request)))

        app.add_route(path, endpoint, ["GET", "POST"])

    def constant(path: str, response: Response) -> None:
        async def endpoint(_: Request) -> Response:
            return response

        app.add_route(path, endpoint, ["GET", "POST"])

    answer("/translate", service.translate)
    answer("/detect", service.detect)
    answer("/classify", service.classify)
    constant("/languages", JSONResponse(service.languages()))
    constant("/health", JSONResponse({"status": "ok"}))
    settings = {"classifiers": list(shelf.classifiers), "keyRequired": bool(gate.api_key)}
    constant("/settings", JSONResponse(settings | {"charLimit": gate.most_characters}))
    for path, (name, kind) in PAGE.items():
        content = files("fewpair.server").joinpath("page", name).read_bytes()
        constant(path, Response(content, media_type=kind, headers=PAGE_HEADERS))
    for kind_of_error in (HTTPException, InputError, ClientDisconnect, Exception):
        app.add_exception_handler(kind_of_error, _error)
    return app


async def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, InputError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "The server failed. Its log has the cause."}, 500)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Change --host or --port.") from None
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms for an ACK.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def server_for(app: FastAPI) -> uvicorn.Server:
    # No log of requests: some clients put the text and the key in the address.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", proxy_headers=False, server_header=False
    )
    return uvicorn.Server(config)
