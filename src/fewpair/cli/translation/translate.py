"""`fewpair translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.cli import flags


def translate(
    model: flags.Model,
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="Lines of text, a table, a structured file or a folder.",
            show_default="stdin",
        ),
    ] = "-",
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The file to write, whose ending decides the format. If it exists, it is only filled in.",
            show_default="stdout",
        ),
    ] = None,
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
    column: Annotated[
        str | None,
        Option("--columns", metavar="A[,B]", help="A table's column to translate, and the one to fill."),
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
    from fewpair.api.translation.translate_file import translate_file

    translate_file(
        model,
        file,
        output or "-",
        reverse=reverse,
        source=source,
        target=target,
        nbest=nbest,
        glossary=glossary,
        strength=strength,
        sample=sample,
        seed=seed,
        min_confidence=min_confidence,
        overwrite=overwrite,
        as_json=as_json,
        threads=threads,
        encoding=encoding,
        columns=column,
        format=format,
        llm=llm,
        device=device,
    )
