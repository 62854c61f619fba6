"""`fewpair export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import fewpair
from fewpair.cli import flags


def export(
    model: flags.Model,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Write each word's translations, or a cipher's key, as TSV.")
    ] = None,
    arpa: Annotated[Path | None, Option(metavar="FILE", help="Write the n-gram language model.")] = None,
    ctranslate2: Annotated[
        Path | None,
        Option("--ctranslate2", metavar="FOLDER", help="Write the Transformer, with its subwords."),
    ] = None,
    onnx: Annotated[Path | None, Option(metavar="FILE", help="Write a classifier for ONNX Runtime.")] = None,
    precision: Annotated[
        float | None, Option(metavar="P", help="With --onnx: answer only at this precision, such as 0.9.")
    ] = None,
    reverse: flags.Reverse = False,
    source: flags.From = None,
    target: flags.To = None,
) -> None:
    """Write the parts of a model in formats that other tools read."""
    fewpair.export(**locals())
