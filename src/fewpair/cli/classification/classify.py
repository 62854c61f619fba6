"""`fewpair classify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags


def classify(
    model: flags.Model,
    file: Annotated[
        str, Argument(metavar="FILE", help="Lines of text, or a table.", show_default="stdin")
    ] = "-",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Label only the texts that can be labelled this precisely, such as 0.9."),
    ] = None,
    abstain: Annotated[bool, Option("--abstain", help="Give an unfamiliar text no label.")] = False,
    false_alarms: Annotated[
        float, Option(metavar="RATE", help="The share of ordinary texts that may be called unfamiliar.")
    ] = 0.05,
    explain: Annotated[
        bool, Option("--explain", help="Add the words that favour the label over the next.")
    ] = False,
    as_json: flags.Json = False,
    device: Annotated[str | None, Option(metavar="D", help="For an LSTM or an encoder: cpu or cuda.")] = None,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to classify, by name or number.")
    ] = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Label lines of text, or a column of a table."""
    from fewpair.api.classification import classify_file as api

    api.classify_file(
        model,
        file,
        output or "-",
        precision=precision,
        abstain=abstain,
        false_alarms=false_alarms,
        explain=explain,
        as_json=as_json,
        device=device,
        encoding=encoding,
        columns=column,
        overwrite=overwrite,
    )
