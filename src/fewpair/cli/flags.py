"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="MODEL", help="A model folder.", show_default=False)]
OutputModel = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The files' encoding, if it is not found.")]
Columns = Annotated[
    str | None, Option(metavar="A,B", help="The columns to read, by name or number, if they are not found.")
]
From = Annotated[str | None, Option("--from", metavar="NAME", help="The domain or language of the input.")]
To = Annotated[str | None, Option("--to", metavar="NAME", help="The domain or language of the output.")]
PairFiles = Annotated[
    list[str] | None,
    Option(metavar="SRC TGT", help="Two files or folders that translate each other. Repeatable."),
]
Reverse = Annotated[bool, Option("--reverse", help="From the target language to the source language.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output, even if it holds earlier work.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="Use this many cores, not all.")]
