"""`fewpair evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show, tell


def evaluate(
    model: flags.Model,
    test: Annotated[Path, Argument(metavar="TEST", help="Sources with references, or labelled texts.")],
    target: Annotated[
        Path | None,
        Argument(metavar="[TARGET]", help="The file or folder that translates TEST, if it is apart."),
    ] = None,
    parallel: flags.Parallel = None,
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="Compare with this model, and test the difference.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page of details.")] = None,
    reverse: flags.Reverse = False,
    llm: Annotated[str | None, Option(metavar="URL", help="MODEL's chat server, if it has one.")] = None,
    device: Annotated[str | None, Option(metavar="D", help="Where MODEL's pretrained parts run.")] = None,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Score a model on a test file, with 95% confidence intervals."""
    result = fewpair.evaluate(**flags.passed(locals(), "as_json", parallel=flags.one_each(parallel)))
    show([json.dumps(result.as_json())] if as_json else result.table(str(against)))
    if report:
        tell(f"Wrote {report}.")
