"""`fewpair inspect`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import show
from fewpair.common.errors import InputError
from fewpair.common.files import json_line

SHOWN_LINES = 5
SHOWN_WIDTH = 100


def inspect(
    path: Annotated[
        str, Argument(metavar="PATH", help="A data file, a folder of them, or a model.", show_default="stdin")
    ] = "-",
    rows: Annotated[
        bool,
        Option("--rows", help="Print the rows as training gets them, as JSON lists. --json adds their keys."),
    ] = False,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Check this file for overlap with PATH.")] = None,
    as_json: flags.Json = False,
    source_lang: flags.SourceLang = None,
    target_lang: flags.TargetLang = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Show how a data file is understood and what is wrong with it, or what a model holds."""
    found = fewpair.inspect(path, **flags.passed(locals(), "path", "rows", "as_json"))
    if rows and found.kind == "model":
        raise InputError(f"{path} is a model, and --rows is for data files.")
    lines: Iterable[str]
    if rows and as_json and found.keys:
        lines = (json_line({"key": key, "row": row}) for key, row in zip(found.keys, found.rows, strict=True))
    elif rows:
        lines = map(json_line, found.rows)
    elif as_json:
        lines = [json.dumps(found.as_json())]
    else:
        lines = (_outline if found.kind == "model" else _file_outline)(found.as_json())
    show(lines)


def _file_outline(report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['name']}: {report['rows']:,} {report['kind']}"
    facts = dict(report["understood"])
    if report["kind"] == "pairs" and any(report["languages"]):
        facts["languages"] = " to ".join(language or "?" for language in report["languages"])
    if labels := report.get("labels"):
        facts[f"{len(labels)} labels"] = _cut(
            ", ".join(f"{label} ({count})" for label, count in labels.items())
        )
    yield from (f"  {name:<15} {value}" for name, value in facts.items())
    yield "First rows"
    yield from ("  " + json_line(list(map(_cut, row))) for row in report["first_rows"])
    yield "Problems" if report["dropped"] or report["findings"] else "No problems found."
    for reason, count in report["dropped"].items():
        yield f"  dropped: {count:,} where {reason}"
    for finding in report["findings"]:
        lines = finding["lines"]
        shown = ", ".join(map(str, lines if len(lines) <= SHOWN_LINES else [*lines[:SHOWN_LINES], "..."]))
        title, unit = finding["problem"].replace("_", " "), "lines" if len(lines) > 1 else "line"
        yield f"  {title}: {len(lines):,} {finding['description']} ({unit} {shown})"


def _outline(values: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{name}"
            yield from _outline(value, indent + "  ")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            for item in value:
                yield from _outline({name: item}, indent)
        elif value not in (None, [], {}):
            text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
            yield f"{indent}{name}: {round(text, 4) if isinstance(text, float) else _cut(str(text))}"


def _cut(text: str) -> str:
    return text if len(text) <= SHOWN_WIDTH else text[: SHOWN_WIDTH - 3] + "..."
