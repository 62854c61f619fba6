"""`fewpair check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.console import tell

DOUBTFUL = 0.5


def check(
    model: flags.Model,
    file: Annotated[
        str, Argument(metavar="FILE", help="Translations, or labelled texts.", show_default="stdin")
    ] = "-",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    as_json: flags.Json = False,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Say which of these translations, or labels, are probably wrong, and why."""
    from fewpair.api.translation.check import check

    results = check(model, file, output or "-", as_json=as_json, encoding=encoding, columns=columns)
    doubtful = sum(each.doubt > DOUBTFUL for each in results)
    tell(f"{doubtful:,} of {len(results):,} have a doubt above {DOUBTFUL}.")
