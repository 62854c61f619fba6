"""`fewpair translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags

OUTPUT = "The file to write, whose ending decides the format. If it exists, it is only filled in."


def translate(
    model: flags.Model,
    file: Annotated[
        str,
        Argument(metavar="FILE", help="Lines, a table, a structured file or a folder.", show_default="stdin"),
    ] = "-",
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help=OUTPUT, show_default="stdout")] = "-",
    parallel: flags.Parallel = None,
    reverse: flags.Reverse = False,
    source: flags.From = None,
    target: flags.To = None,
    nbest: Annotated[int, Option(min=1, metavar="N", help="Give up to N translations of each text.")] = 1,
    glossary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms of the input, each with what it must become.")
    ] = None,
    strength: Annotated[
        float, Option(metavar="X", help="For a change of style: above 1 changes more and keeps less.")
    ] = 1.0,
    sample: Annotated[
        bool, Option("--sample", help="Draw from the model, in place of its best output.")
    ] = False,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Makes --sample repeatable.")] = None,
    min_confidence: Annotated[
        float, Option(metavar="C", help="Leave a text untranslated if its confidence, from 0 to 1, is lower.")
    ] = 0.0,
    overwrite: flags.Overwrite = False,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: Annotated[
        str | None,
        Option(metavar="A[,B]", help="A table's column to translate, and the one to fill."),
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="The format of FILE, such as srt, usfm, json or text.")
    ] = None,
    llm: Annotated[
        str | None,
        Option(metavar="URL", help="The chat server that the model was tuned with. Text is sent to it."),
    ] = None,
    device: Annotated[str | None, Option(metavar="D", help="For a pretrained model: cpu or cuda.")] = None,
) -> None:
    """Translate text, a table, a catalogue, app strings, subtitles, scripture or a document."""
    fewpair.translate_file(**flags.passed(locals(), parallel=flags.one_each(parallel)))
