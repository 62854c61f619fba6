"""`fewpair review`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.common.errors import InputError, require_extra
from fewpair.common.files import write_lines, writing
from fewpair.common.progress import shown_on

if TYPE_CHECKING:
    from socket import socket

LOOPBACK = "127.0.0.1"


def review(
    model: Annotated[
        Path,
        Argument(metavar="[MODEL]", help="A model folder. Without one, texts are labelled from scratch."),
    ],
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Any file that translate or classify reads, or a fewpair.toml."),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Else that of last time, or any free one.")
    ] = None,
    store: Annotated[
        Path | None, Option(metavar="FILE", help="Where work is kept.", show_default="FILE.review.sqlite")
    ] = None,
    parallel: flags.Parallel = None,
    reverse: flags.Reverse = False,
    multi_label: Annotated[
        bool, Option("--multi-label", help="Without a model: a text may get any number of labels.")
    ] = False,
    target: Annotated[
        str | None, Option("--to", metavar="NAME", help="The language of a project to review.")
    ] = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None,
        Option("--columns", metavar="A[,B]", help="A table's column to review, and that of its labels."),
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="The format of FILE, if it is not found.")
    ] = None,
) -> None:
    """Correct drafts or labels in a browser. The model learns as you go."""
    for module in ("fastapi", "uvicorn"):
        require_extra("server", module, "fewpair review")
    from fewpair.api.review import review
    from fewpair.common.compute import using_threads
    from fewpair.server.http import listen, server_for
    from fewpair.server.review import review_app

    if file is None and model.is_dir():
        raise InputError(f"Name the file to review after the model, {model}.")
    with (
        using_threads(threads),
        review(
            model if file else None,
            file or model,
            store=store,
            parallel=flags.one_each(parallel),
            reverse=reverse,
            multi_label=multi_label,
            target=target,
            encoding=encoding,
            columns=column,
            format=format,
        ) as opened,
        _listen_again(opened.store.setting("port")) if port is None else listen(LOOPBACK, port) as bound,
        suppress(KeyboardInterrupt),
        shown_on(None),
    ):
        port = bound.getsockname()[1]
        opened.store.set("port", str(port))
        progress = opened.progress()
        tell(f"{progress.confirmed:,} of {progress.total:,} confirmed. Work is kept in {opened.store.path}.")
        tell("Open this address in a browser. Ctrl-C stops, and the same command resumes.")
        with writing(None) as stream:
            write_lines(stream, [f"http://{LOOPBACK}:{port}/?token={opened.token}"])
        server_for(review_app(opened)).run([bound])


def _listen_again(last_port: str | None) -> "socket":
    """A page that is still open finds the server again on the same port."""
    from fewpair.server.http import listen

    with suppress(InputError):
        return listen(LOOPBACK, int(last_port or 0))
    return listen(LOOPBACK, 0)
