"""The routes, the errors and the socket."""

import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fewpair.api.load import as_model, load
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.server.fields import Fields, RequestLimits
from fewpair.server.registry import ModelRegistry
from fewpair.server.service import Service
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

PAGE = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    models: PathLike | Iterable[PathLike] | Mapping[str, "PathLike | Translator | Classifier"],
    *,
    api_key: str | None = None,
    char_limit: int = 100_000,
) -> FastAPI:
    """Make the application of `fewpair serve`, to run under any ASGI server or to mount in another.

    Args:
        models: Model folders, or a mapping from names such as `de-en` to folders or models.
        api_key: If given, the routes that take text refuse requests without it.
        char_limit: The most characters in one request.
    """
    if api_key == "":
        raise InputError("--api-key is empty. Give a key, or leave the flag out.")
    if isinstance(models, Mapping):
        registry = ModelRegistry((name, as_model(model)) for name, model in models.items())
    else:
        folders = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        registry = ModelRegistry((Path(folder).resolve().name, load(folder)) for folder in folders)
    for route in registry.routes:
        log.info("%s translates from %s to %s.", route.name, route.source, route.target)
    for name in registry.classifiers:
        log.info("%s classifies.", name)
    service, limits = Service(registry), RequestLimits(api_key, char_limit)
    # Its pages of documentation would load scripts from elsewhere, and its traces could hold users' text.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})

    def answer(path: str, work: Callable[[Fields], Awaitable[Any]]) -> None:
        async def endpoint(request: Request) -> Response:
            return JSONResponse(await work(await limits.admit(request)))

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
    settings = {"classifiers": list(registry.classifiers), "keyRequired": bool(api_key)}
    constant("/settings", JSONResponse(settings | {"charLimit": char_limit}))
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
