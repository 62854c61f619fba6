"""`fewpair curve`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.common.errors import InputError
from fewpair.common.files import write_lines, writing

Files = list[Path] | None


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
    seed: Annotated[int, Option(min=0, metavar="N", help="For all random choices.")] = 0,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Show quality against the number of labels or pairs, with and without the unpaired text."""
    if not all(each.strip().isdecimal() for each in sizes.split(",") if sizes):
        raise InputError(f"--sizes takes whole numbers, such as 20,100,500, not '{sizes}'.")

    from fewpair.api.curve import curve
    from fewpair.common.compute import using_threads

    with using_threads(threads):
        found = curve(
            labelled,
            unlabelled=unlabelled or None,
            pairs=pairs or None,
            source_text=source_text or None,
            target_text=target_text or None,
            test=test,
            sizes=[int(each) for each in sizes.split(",") if sizes],
            draws=draws,
            method=method,
            prior=prior,
            plot=plot,
            seed=seed,
            encoding=encoding,
            columns=columns,
        )
    fields = asdict(found) | {"findings": list(found.findings())}
    with writing(None) as stream:
        write_lines(stream, [json.dumps(fields)] if as_json else str(found).splitlines())
