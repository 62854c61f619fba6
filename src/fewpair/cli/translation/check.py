"""`fewpair check`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import tell

DOUBTFUL = 0.5


def check(
    model: flags.Model,
    data: Annotated[
        str, Argument(metavar="FILE", help="Translations, or labelled texts.", show_default="stdin")
    ] = "-",
    target: Annotated[
        Path | None,
        Argument(metavar="[TARGET]", help="The file or folder that translates FILE, if it is apart."),
    ] = None,
    output: flags.Output = "-",
    parallel: flags.Parallel = None,
    glossary: Annotated[Path | None, Option(metavar="FILE", help="Key terms, with their renderings.")] = None,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Say which of these translations, or labels, are probably wrong, and why."""
    results = fewpair.check(**flags.passed(locals(), parallel=flags.one_each(parallel)))
    doubtful = sum(each.doubt > DOUBTFUL for each in results)
    tell(f"{doubtful:,} of {len(results):,} have a doubt above {DOUBTFUL}.")
    terms = Counter(term for each in results for term in getattr(each, "terms", ()))
    if terms:
        shown = ", ".join(f"{term} ({count:,})" for term, count in terms.most_common(10))
        tell(f"{len(terms):,} key terms are not always rendered as usual, most often: {shown}.")
