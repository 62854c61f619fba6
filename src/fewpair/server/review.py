"""The routes of `fewpair review`. Each calls one method of a review."""

import secrets
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader
from pydantic import BaseModel, Field

from fewpair.api.review_translations import Filter, Segment, TranslationReview
from fewpair.reviewing.session import ConflictError, Review
from fewpair.server.http import PAGE_HEADERS, add_constant, download, new_app, page_file

if TYPE_CHECKING:
    from fewpair.api.review_labels import LabelReview

ASSETS = ["base.css", "dom.js", "review/review.css", "review/shell.js", "review/labels.js"]
ASSETS += [
    "review/translations.js",
    "review/row.js",
    "review/words.js",
    "review/outbox.js",
    "review/lookup.js",
]
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
MAX_SEGMENTS = 200

Json = dict[str, Any]
Text = Annotated[str, Field(max_length=200_000)]


class Place(BaseModel):
    position: int


class Typed(Place):
    text: Text


class Change(Place):
    source: Text
    version: int
    action: Literal["edit", "confirm", "discard", "skip"]
    text: Text = ""
    labels: list[Text] = []


class Listing(BaseModel):
    start: int = 0
    count: int = Field(50, ge=1, le=MAX_SEGMENTS)
    search: Text = ""
    show: Filter = "all"


class Positions(BaseModel):
    positions: list[int] = Field(max_length=MAX_SEGMENTS)


class Word(BaseModel):
    word: Text


class Undo(BaseModel):
    version: int


def review_app(review: "TranslationReview | LabelReview") -> FastAPI:
    """Only the scripts and styles, which hold nothing of the user's, come without the token."""

    async def admit(request: Request) -> None:
        host = request.headers.get("host", "")
        origin = request.headers.get("origin", f"http://{host}")
        # A foreign name for this computer is how another site's page would get round the origin's check.
        if host.partition(":")[0] not in LOOPBACK_NAMES or origin != f"http://{host}":
            raise HTTPException(403, "Only the review's own page may use this address.")
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(
            request.query_params.get("token", given).encode(), review.token.encode()
        ):
            raise HTTPException(
                403, "The token is missing or wrong. Open the address that the command printed."
            )

    app, router = new_app(), APIRouter(dependencies=[Depends(admit)])
    about: Json
    if isinstance(review, TranslationReview):
        page, about = "translations", {"languages": review.languages}
        _add_translation_routes(router, review)
    else:
        page, about = "labels", {"multi_label": review.multi_label}
        _add_label_routes(router, review)

    templates = Environment(loader=PackageLoader(__package__, "page/review"), autoescape=True)

    @router.get("/")
    def index() -> Response:
        return HTMLResponse(templates.get_template(f"{page}.html").render(kind=page), headers=PAGE_HEADERS)

    @router.get("/api/state")
    def state() -> Json:
        return {"file": review.file.name, "progress": review.progress(), **about}

    @router.post("/api/undo")
    def undo(body: Undo) -> Json:
        return {"position": review.undo(body.version), "progress": review.progress()}

    @router.get("/api/export/file")
    def export_file() -> Response:
        stem, dot, endings = review.file.name.partition(".")
        return _download(f"{stem}.reviewed{dot}{endings}", review.export_file)

    @router.get("/api/export/confirmed.{suffix}")
    def export_confirmed(suffix: Literal["tmx", "tsv", "csv", "xlsx"]) -> Response:
        return _download(f"{review.file.stem}.confirmed.{suffix}", review.export_confirmed)

    @router.get("/api/export/model")
    def export_model() -> Response:
        def write(archive: Path) -> None:
            review.export_model(archive.with_name("model"))
            shutil.make_archive(str(archive.with_suffix("")), "zip", archive.with_name("model"))

        return _download(f"{review.file.stem}.model.zip", write)

    app.include_router(router)
    for name in ASSETS:
        add_constant(app, f"/{name}", page_file(name))
    app.add_exception_handler(ConflictError, _conflict)
    app.add_exception_handler(RequestValidationError, _invalid)
    return app


def _add_translation_routes(router: APIRouter, review: TranslationReview) -> None:
    @router.post("/api/segments")
    def segments(body: Listing) -> Json:
        page = review.segments(body.start, body.count, search=body.search, show=body.show)
        return {"segments": [_segment_json(each) for each in page.segments], "next": page.next}

    @router.post("/api/drafts")
    def drafts(body: Positions) -> Json:
        return {"segments": [_segment_json(each) for each in review.segments_at(body.positions)]}

    @router.post("/api/change")
    def change(body: Change) -> Json:
        _require_same_source(review, body)
        if body.action == "confirm":
            version = review.confirm(body.position, body.text, body.version)
        elif body.action == "edit":
            version = review.edit(body.position, body.text, body.version)
        else:
            version = review.discard(body.position, body.version)
        return {"version": version, "progress": review.progress()}

    @router.post("/api/complete")
    def complete(body: Typed) -> Json:
        return {"rest": review.complete(body.position, body.text)}

    @router.post("/api/check")
    def check(body: Typed) -> Json:
        return review.check(body.position, body.text).as_json()

    @router.post("/api/similar")
    def similar(body: Place) -> Json:
        return {"matches": [each._asdict() for each in review.similar(body.position)]}

    @router.post("/api/word")
    def word(body: Word) -> Json:
        return review.look_up(body.word)._asdict()


def _add_label_routes(router: APIRouter, review: "LabelReview") -> None:
    @router.get("/api/next")
    def next_item() -> Json:
        return {"item": review.next_item(), "classes": review.classes}

    @router.post("/api/item")
    def item(body: Place) -> Json:
        return {"item": review.item(body.position), "classes": review.classes}

    @router.get("/api/summary")
    def summary() -> Json:
        return {"estimates": asdict(review.estimates()), "recent": review.recent()}

    @router.post("/api/change")
    def change(body: Change) -> Json:
        _require_same_source(review, body)
        if body.action == "confirm":
            version = review.confirm(body.position, body.labels, body.version)
        else:
            version = review.skip(body.position, body.version)
        return {"version": version, "progress": review.progress()}


def _require_same_source(review: Review[Any], change: Change) -> None:
    """A page may outlive the server, and come back to one that has read a changed file."""
    if review.source(change.position) != change.source:
        raise HTTPException(410, "The file has changed, and this segment is no longer in its place.")


def _segment_json(segment: Segment) -> Json:
    return vars(segment) | {"draft": segment.draft.as_json()}


def _download(name: str, write: Callable[[Path], None]) -> Response:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return download(name, Path(folder, name).read_bytes())


async def _conflict(_: Request, error: Exception) -> Response:
    return JSONResponse({"error": str(error)}, 409)


async def _invalid(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    problem = error.errors()[0]
    return JSONResponse({"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."}, 400)
