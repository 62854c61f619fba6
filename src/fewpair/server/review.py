"""The routes of `fewpair review`. Each calls one method of a review."""

import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Body, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader
from pydantic import BaseModel, Field

from fewpair.reviewing.session import ConflictError, Review
from fewpair.reviewing.store import Key
from fewpair.reviewing.translations import Filter, Segment, TranslationReview
from fewpair.server.http import PAGE_HEADERS, download, new_app

if TYPE_CHECKING:
    from fewpair.reviewing.labels import LabelReview

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
MAX_SEGMENTS = 200
SHORTEST_READING = 0.7  # Seconds. A double click, or a key that is pressed twice, comes sooner.

Json = dict[str, Any]
# Each of these is one key of a request's JSON.
Text = Annotated[str, Body(embed=True, max_length=200_000)]
Number = Annotated[int, Body(embed=True)]
Count = Annotated[int, Body(embed=True, ge=1, le=MAX_SEGMENTS)]


class Change(BaseModel):
    """A page may outlive the server, and come back to a changed file, so it does not go by position."""

    id: Key
    version: int
    action: Literal["edit", "confirm", "discard", "settle", "skip"]
    text: str = Field("", max_length=200_000)
    labels: list[str] = []
    seconds: float = 0
    """For how long the user has had this text in front of them."""
    typed: bool = False
    """Whether they wrote in it meanwhile."""
    untouched: bool = False
    """Whether `text` is only a draft, which need not be kept beside another tab's text."""


def review_app(review: "TranslationReview | LabelReview") -> FastAPI:
    """Only the scripts and styles, which hold nothing of the user's, come without the token."""

    async def admit(request: Request) -> None:
        host = request.headers.get("host", "")
        origin = request.headers.get("origin", f"http://{host}")
        # A foreign name for this computer is how another site's page would get round the origin's check.
        if host.partition(":")[0] not in LOOPBACK_NAMES or origin != f"http://{host}":
            raise HTTPException(403, "Only the review's own page may use this address.")
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        token = request.query_params.get("token", given)
        if not secrets.compare_digest(token.encode(), review.token.encode()):
            raise HTTPException(403, "The token is missing or wrong. Open the address that was printed.")

    app, router = new_app({}), APIRouter(dependencies=[Depends(admit)])
    about: Json
    if isinstance(review, TranslationReview):
        page, about = "translations", {"languages": review.languages, "size": review.size}
        _add_translation_routes(router, review)
    else:
        page, about = "labels", {"multi_label": review.multi_label}
        _add_label_routes(router, review)

    templates = Environment(loader=PackageLoader(__package__, "page/review"), autoescape=True)

    @router.get("/")
    def index() -> Response:
        template, is_project = templates.get_template(f"{page}.html"), hasattr(review, "write_back")
        return HTMLResponse(template.render(kind=page, is_project=is_project), headers=PAGE_HEADERS)

    @router.get("/api/state")
    def state() -> Json:
        file = {"file": review.file.name, "part": review.part, "fingerprint": review.fingerprint}
        return {**file, **about, "progress": review.progress()}

    @router.post("/api/undo")
    def undo(version: Number) -> Json:
        return {"position": review.undo(version), "progress": review.progress()}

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
    return app


def _add_translation_routes(router: APIRouter, review: TranslationReview) -> None:
    @router.post("/api/segments")
    def segments(
        count: Count, start: Number = 0, search: Text = "", show: Annotated[Filter, Body()] = "all"
    ) -> Json:
        page = review.segments(start, count, search=search, show=show)
        return {"segments": [_segment_json(review, each) for each in page.segments], "next": page.next}

    @router.post("/api/drafts")
    def drafts(positions: Annotated[list[int], Body(embed=True, max_length=MAX_SEGMENTS)]) -> Json:
        return {"segments": [_segment_json(review, each) for each in review.segments_at(positions)]}

    @router.post("/api/change")
    def change(body: Change, afterwards: BackgroundTasks) -> Json:
        position, text = _admitted(review, body), body.text
        try:
            if body.action == "discard":
                version = review.discard(position, body.version)
            else:
                actions = {"confirm": review.confirm, "settle": review.settle}
                version = actions.get(body.action, review.edit)(position, text, body.version)
        except ConflictError:
            if body.action == "discard" or body.untouched:
                raise
            version = review.edit_beside(position, text)
        (segment,) = review.segments_at([position])
        if segment.status == "confirmed":
            afterwards.add_task(review.after_confirming)
        return {"version": version, "segment": _segment_json(review, segment), "progress": review.progress()}

    @router.post("/api/complete")
    def complete(position: Number, text: Text) -> Json:
        return {"rest": review.complete(position, text)}

    @router.post("/api/check")
    def check(position: Number, text: Text) -> Json:
        return review.check(position, text).as_json()

    @router.post("/api/similar")
    def similar(position: Number) -> Json:
        return {"matches": [each._asdict() for each in review.similar(position)]}

    @router.post("/api/new-words")
    def new_words(position: Number) -> Json:
        chapter, positions = review.chapter_at(position)
        words = [each._asdict() for each in review.new_words(positions)]
        return {"chapter": chapter, "positions": positions, "words": words}

    @router.post("/api/define")
    def define(word: Text, translation: Text) -> Json:
        return {"version": review.define(word, translation)}

    @router.post("/api/word")
    def word(word: Text) -> Json:
        return review.look_up(word)._asdict()


def _add_label_routes(router: APIRouter, review: "LabelReview") -> None:
    @router.post("/api/item")
    def item(position: Annotated[int | None, Body(embed=True)] = None) -> Json:
        item = review.next_item() if position is None else review.item(position)
        return {"item": item and vars(item) | {"id": review.key_at(item.position)}, "classes": review.classes}

    @router.post("/api/summary")
    def summary(count: Number, search: Text = "") -> Json:
        return {"estimates": review.estimates(), "recent": review.recent(count, search=search)}

    @router.post("/api/change")
    def change(body: Change) -> Json:
        position = _admitted(review, body)
        if body.action == "confirm":
            version = review.confirm(position, body.labels, body.version)
        else:
            version = review.skip(position, body.version)
        return {"version": version, "progress": review.progress()}

    @router.get("/api/themes")
    def themes() -> Json:
        return {"themes": [(each.name, each.words, each.examples) for each in review.themes()]}

    @router.post("/api/rename")
    def rename(old: Text, new: Annotated[str | None, Body()] = None) -> Json:
        return {"version": review.rename(old, new), "progress": review.progress()}


def _admitted(review: Review[Any], change: Change) -> int:
    """The position of a change, unless its segment is gone or was decided on unread."""
    if (position := review.position_of(change.id)) is None:
        raise HTTPException(410, "The file has changed, and no longer has this segment.")
    if change.action in ("confirm", "skip") and not change.typed and change.seconds < SHORTEST_READING:
        raise HTTPException(425, "That came too soon after the text appeared. Read it, and then decide.")
    return position


def _segment_json(review: TranslationReview, segment: Segment) -> Json:
    return vars(segment) | {"id": review.key_at(segment.position), "draft": segment.draft.as_json()}


def _download(name: str, write: Callable[[Path], None]) -> Response:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return download(name, Path(folder, name).read_bytes())
