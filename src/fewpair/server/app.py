"""`fewpair.create_app`: the routes of the model server."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from fewpair.api.load import as_model, load
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.server.fields import RequestLimits
from fewpair.server.http import PAGES, add_constant, download, new_app, page_file
from fewpair.server.registry import ModelRegistry
from fewpair.server.service import Service
from fewpair.server.spec import frontend_settings, specification
from fewpair.server.text_routes import TextRoute
from fewpair.server.uploads import Downloads
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def create_app(
    models: PathLike | Iterable[PathLike] | Mapping[str, "PathLike | Translator | Classifier"],
    *,
    api_key: str | None = None,
    char_limit: int = 100_000,
    allowed_origins: Iterable[str] = (),
    device: str | None = None,
) -> FastAPI:
    """Make the application of `fewpair serve`, to run under any ASGI server or to mount in another.

    Args:
        models: Model folders, or a mapping from names such as `de-en` to folders or models.
        api_key: If given, the routes that take text refuse requests without it.
        char_limit: The most characters in one request.
        allowed_origins: The sites whose pages may read answers, such as `https://example.org`, or `*`.
        device: Where the translators' pretrained parts run, such as "cuda". All else runs on the CPU.
    """
    if api_key == "":
        raise InputError("--api-key is empty. Give a key, or leave the flag out.")
    origins = _origins(allowed_origins)
    if isinstance(models, Mapping):
        registry = ModelRegistry((name, as_model(model)) for name, model in models.items())
    else:
        folders = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        registry = ModelRegistry((Path(folder).resolve().name, load(folder)) for folder in folders)
    if device is not None:
        registry.move_to(device)
    for route in registry.routes:
        log.info("%s translates from %s to %s.", route.name, route.source, route.target)
    for name in registry.classifiers:
        log.info("%s classifies.", name)
    service, limits = Service(registry), RequestLimits(api_key, char_limit)
    works = {"/translate": service.translate, "/detect": service.detect, "/classify": service.classify}
    app = new_app({path: TextRoute(limits, work) for path, work in works.items()})
    _add_file_routes(app, service, limits)
    if origins:
        app.add_middleware(CORSMiddleware, origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    constants = {
        "/languages": service.languages(),
        "/health": {"status": "ok"},
        "/settings": {
            "classifiers": list(registry.classifiers),
            "keyRequired": bool(api_key),
            "charLimit": char_limit,
        },
        "/frontend/settings": frontend_settings(service.languages(), bool(api_key), char_limit),
        "/spec": specification(),
    }
    for path, value in constants.items():
        add_constant(app, path, JSONResponse(value))
    add_constant(app, "/suggest", JSONResponse({"error": "Suggestions are disabled on this server."}, 403))
    add_constant(app, "/", page_file(PAGES / "index.html"))
    return app


def _add_file_routes(app: FastAPI, service: Service, limits: RequestLimits) -> None:
    downloads = Downloads()

    async def translate_file(request: Request) -> Response:
        fields = await limits.admit(request.scope, request.receive, has_file=True)
        key = downloads.add(await service.translate_file(fields))
        return JSONResponse({"translatedFileUrl": str(request.url_for("download_file", key=quote(key)))})

    async def download_file(request: Request) -> Response:
        file = downloads.get(request.path_params["key"])
        return download(file.name, file.content)

    app.add_route("/translate_file", translate_file, ["POST"])
    app.add_route("/download_file/{key}", download_file, ["GET"])


def _origins(given: Iterable[str]) -> list[str]:
    origins = [each.rstrip("/").lower() for each in ([given] if isinstance(given, str) else given)]
    for origin in origins:
        if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
            raise InputError(f"'{origin}' is not an origin. Write it as https://example.org, or * for all.")
    return origins
