"""`fewpair curve`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show
from fewpair.cli.flags import Files
from fewpair.common.errors import InputError


def curve(
    labelled: Annotated[
        Path | None, Argument(metavar="[LABELLED]", help="For a classifier: texts with labels.")
    ] = None,
    unlabelled: Annotated[Files, Option(metavar="FILE", help="Its unlabelled text. Repeatable.")] = None,
    pairs: Annotated[Files, Option(metavar="FILE", help="For a translator: pairs. Repeatable.")] = None,
    source_text: Annotated[
        Files, Option(metavar="FILE", help="Its unpaired source text. Repeatable.")
    ] = None,
    target_text: Annotated[
        Files, Option(metavar="FILE", help="Its unpaired target text. Repeatable.")
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="What to score on. Else a fifth is held out.")
    ] = None,
    sizes: Annotated[
        str, Option(metavar="N,N", help="Numbers of labels or pairs. Else four, up to all.")
    ] = "",
    draws: Annotated[
        int | None, Option(min=1, metavar="N", help="Samples of each size: 3 of labels, 1 of pairs.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Else auto for labels, counts for pairs.")
    ] = None,
    prior: Annotated[str | None, Option(metavar="NAME", help="For a classifier: learn or balanced.")] = None,
    plot: Annotated[Path | None, Option(metavar="OUT", help="Draw the curve, as PNG, SVG or PDF.")] = None,
    as_json: flags.Json = False,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Show quality against the number of labels or pairs, with and without the unpaired text."""
    if sizes and not all(each.strip().isdecimal() for each in sizes.split(",")):
        raise InputError(f"--sizes takes whole numbers, such as 20,100,500, not '{sizes}'.")

    found = fewpair.curve(
        **flags.passed(locals(), "as_json", sizes=list(map(int, sizes.split(","))) if sizes else ())
    )
    fields = asdict(found) | {"findings": list(found.findings())}
    show([json.dumps(fields)] if as_json else str(found).splitlines())
