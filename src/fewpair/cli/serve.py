"""`fewpair serve`."""

import gc
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.common.errors import InputError, require_extra
from fewpair.common.progress import shown_on


def serve(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Translators and classifiers.")],
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 5000,
    api_key: Annotated[
        str | None, Option(metavar="KEY", envvar="FEWPAIR_API_KEY", help="Refuse texts without this key.")
    ] = None,
    public: Annotated[bool, Option("--public", help="Let other computers in without a key.")] = False,
    char_limit: Annotated[int, Option(min=1, metavar="N", help="The most characters a request.")] = 100_000,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Let this site's pages in, or * for all. Repeatable.")
    ] = None,
    device: Annotated[str | None, Option(metavar="D", help="Where pretrained parts run.")] = None,
    threads: flags.Threads = None,
) -> None:
    """Serve models over HTTP: the LibreTranslate interface, /classify, and a page to try them on."""
    for module in ("fastapi", "uvicorn"):
        require_extra("server", module, "fewpair serve")
    from fewpair.common.compute import using_threads
    from fewpair.server.app import create_app
    from fewpair.server.http import is_loopback, listen, server_for

    if not (api_key or public or is_loopback(host)):
        raise InputError(
            f"Anyone who can reach {host} could read the translations that these models have stored. "
            "Give --api-key, or --public if that is what you want."
        )
    with using_threads(threads), shown_on(None):
        app = create_app(
            models, api_key=api_key, char_limit=char_limit, allowed_origins=allow_origin or (), device=device
        )
        with listen(host, port) as bound, suppress(KeyboardInterrupt):
            address, port = bound.getsockname()[:2]
            tell(f"Serving at http://{f'[{address}]' if ':' in address else address}:{port} until Ctrl-C.")
            gc.freeze()  # The models stay, so no collection need look at them again.
            server_for(app).run([bound])
        if os.getpid() == 1:  # A container's first process outlives SIGTERM, and would wait for a busy model.
            os._exit(0)
