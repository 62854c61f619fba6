"""`fewpair classify`."""

from typing import Annotated

from typer import Option

import fewpair
from fewpair.cli import flags


def classify(
    model: flags.Model,
    file: flags.Texts = "-",
    output: flags.Output = "-",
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
    columns: flags.Column = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Label lines of text, or a column of a table."""
    fewpair.classify_file(**locals())
