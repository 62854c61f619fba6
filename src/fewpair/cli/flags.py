"""Arguments and options that several commands share. Each has the name of its keyword in Python."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from fewpair.common.errors import InputError

Files = list[Path] | None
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
Parallel = Annotated[
    list[str] | None,
    Option(metavar="NAME=PATH", help="The source in another language or version. Repeatable."),
]
Reverse = Annotated[bool, Option("--reverse", help="From the target language to the source language.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output, even if it holds earlier work.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="Use this many cores, not all.")]
Texts = Annotated[str, Argument(metavar="FILE", help="Lines of text, or a table.", show_default="stdin")]
Output = Annotated[
    str, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
]
Column = Annotated[str | None, Option(metavar="A", help="A table's column of texts, by name or number.")]
SourceLang = Annotated[str | None, Option(metavar="CODE", help="Picks the source side of a file.")]
TargetLang = Annotated[str | None, Option(metavar="CODE", help="Picks the target side of a file.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="For all random choices.")]


def passed(parameters: dict[str, Any], *but: str, **changed: Any) -> dict[str, Any]:
    """The `locals()` of a command, as the keywords of its function. What is None keeps its default there."""
    return {
        name: each for name, each in (parameters | changed).items() if each is not None and name not in but
    }


class WithPairFiles(TyperCommand):
    """Typer cannot declare an option that both takes two values and repeats."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reads `--pair-files A B` as `--pair-files A --pair-files B`."""
        spelled_out = []
        for index, argument in enumerate(args):
            if index >= 2 and args[index - 2] == "--pair-files" and not argument.startswith("-"):
                spelled_out.append("--pair-files")
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


def named(flag: str, values: list[str] | None) -> dict[str, list[Path]]:
    """The files of each name, in their order."""
    files: dict[str, list[Path]] = {}
    for value in values or ():
        name, _, file = value.partition("=")
        if not (name and file):
            raise InputError(f"{flag} takes NAME=FILE, such as es=spanish.txt, not '{value}'.")
        files.setdefault(name, []).append(Path(file).expanduser())
    return files


def one_each(parallel: list[str] | None) -> dict[str, Path]:
    files = named("--parallel", parallel)
    if twice := [name for name, its in files.items() if len(its) > 1]:
        raise InputError(f"--parallel names {twice[0]} twice. Give each name one file or folder.")
    return {name: its[0] for name, its in files.items()}


def in_twos(pair_files: list[str] | None) -> list[tuple[str, str]]:
    names = pair_files or []
    if len(names) % 2:
        raise InputError("--pair-files takes two files: the sources, then the targets.")
    return list(zip(names[::2], names[1::2], strict=True))
