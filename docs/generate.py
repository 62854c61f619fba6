"""Writes the references of commands, options and scores from the code. `make reference` runs it."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import pairwise
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from typer.main import get_command

from fewpair.cli.app import app
from fewpair.phrase_based.decoder.scores import SCORES
from fewpair.phrase_based.style.model import EDIT_SCORES
from fewpair.translation.training.options import Options

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by `make reference`. To change this page, change the code. -->"
TYPE_NAMES = {bool: "`true`, `false`", int: "integer", float: "number", str: "string"}

COMMANDS = """\
# The command line

`fewpair COMMAND --help` prints the same options as this page. Results go to standard output, and progress and
messages to standard error. A mistake in the input gets one message and the exit status 2.
"""

CONFIG = """\
# The config file

`fewpair train --config FILE` reads these keys from a TOML file. Each is also a keyword of `fewpair.train`,
where a table is a dictionary. Flags and keywords override the file, and an unknown key is an error.

```toml
method = "lstm"
minutes = 10

[network]
attention = false
width = 256
```

A classifier has no config file. Its options are those of
[`fewpair train-classifier`](commands.md#train-classifier).
"""

DECODER = """\
# The decoder's scores

These are the `scores` of a translation by [counts](../concepts/counts.md). Each is a sum over the phrases of
the output. Tuning starts from the first weight for sentences, and from the second for letters, sounds and
text without pairs. `fewpair inspect MODEL` shows where it ended. Logarithms are natural.
"""


def pages() -> dict[Path, str]:
    """The text of each generated page, by its path."""
    written = {"commands.md": [COMMANDS, *_commands()], "config.md": [CONFIG, *_tables(Options, "General")]}
    written["scores.md"] = [
        DECODER,
        *_scores(SCORES),
        "A change of style adds these.\n",
        *_scores(EDIT_SCORES),
    ]
    return {FOLDER / name: "\n".join([NOTICE, "", *lines]) for name, lines in written.items()}


def _scores(scores: list[Any]) -> Iterator[str]:
    rows = [
        [f"`{each.name}`", each.description, f"{each.weight:g}", f"{each.other_weight:g}"] for each in scores
    ]
    return _table(["Score", "Meaning", "Weight for sentences", "Otherwise"], rows)


def _commands() -> Iterator[str]:
    commands = get_command(app).commands
    yield from _table(["Command", "Purpose"], [[f"[`{n}`](#{n})", c.help] for n, c in commands.items()])
    for name, command in commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        options = [each for each in command.params if each not in arguments]
        usage = [_spelled(each) if each.required else f"[{_spelled(each)}]" for each in arguments]
        usage += [f"{each.opts[-1]} {each.metavar}" for each in options if each.required]
        yield f"## {name}\n\n{command.help}\n"
        yield "    " + " ".join(["fewpair", name, *usage, *(["[OPTIONS]"] if options else [])]) + "\n"
        if command.params:
            rows = [[f"`{_spelled(each)}`", _meaning(each)] for each in arguments + options]
            yield from _table(["Argument or option", "Meaning"], rows)


def _spelled(parameter: Any) -> str:
    """Typer's own help is not used, since its wording changes from version to version."""
    if parameter.param_type_name == "argument":
        return parameter.metavar.strip("[]")
    names = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def _meaning(parameter: Any) -> str:
    text = re.sub(r"--[a-z-]+", r"`\g<0>`", parameter.help)
    if isinstance(parameter.show_default, str):
        return f"{text} The default is {parameter.show_default}."
    if parameter.envvar:
        return f"{text} The default is `${parameter.envvar}`."
    if isinstance(parameter.default, bool) or parameter.default in (None, ""):
        return text
    return f"{text} The default is `{parameter.default}`."


def _tables(schema: type, title: str) -> Iterator[str]:
    defaults, meanings = schema(), _field_docstrings(schema)
    rows = [
        [f"`{each.name}`", _values(each.type), _default(getattr(defaults, each.name)), meanings[each.name]]
        for each in fields(schema)
        if not is_dataclass(each.type)
    ]
    yield f"## {title}\n\n{inspect.getdoc(schema)}\n"
    yield from _table(["Key", "Values", "Default", "Meaning"], rows)
    for each in fields(schema):
        if is_dataclass(each.type):
            yield from _tables(each.type, each.name.capitalize())


def _field_docstrings(schema: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(schema)).body
    return {
        field.target.id: text.value.value
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _values(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return ", ".join(f"`{each}`" for each in get_args(kind))
    if get_origin(kind) is list:
        return f"list ({_values(*get_args(kind))})"
    if choices := get_args(kind):
        return ", ".join(_values(each) for each in choices if each is not NoneType)
    return TYPE_NAMES[kind]


def _default(value: Any) -> str:
    return "not set" if value is None else f"`{json.dumps(value)}`"


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    for row in [header, ["---"] * len(header), *rows]:
        yield "| " + " | ".join(map(_cell, row)) + " |"
    yield ""


def _cell(text: str) -> str:
    """A bar would end the cell, and between backticks it cannot be escaped."""
    text = re.sub(r"`([^`]*)`", lambda code: f"<code>{code[1]}</code>" if "|" in code[1] else code[0], text)
    return " ".join(text.split()).replace("|", "&#124;")


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
