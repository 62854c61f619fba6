"""`fewpair inspect`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import json_line, write_lines, writing
from fewpair.common.errors import InputError

if TYPE_CHECKING:
    from fewpair.corpus import Rows

SHOWN_ROWS = 3
SHOWN_LINES = 5
SHOWN_WIDTH = 100


def inspect(
    path: Annotated[
        str, Argument(metavar="PATH", help="A data file, a folder of them, or a model.", show_default="stdin")
    ] = "-",
    rows: Annotated[
        bool, Option("--rows", help="Print the rows as training gets them, as JSON lists.")
    ] = False,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Check this file for overlap with PATH.")] = None,
    as_json: flags.Json = False,
    source_lang: Annotated[
        str | None, Option(metavar="CODE", help="Picks the source side of a file.")
    ] = None,
    target_lang: Annotated[
        str | None, Option(metavar="CODE", help="Picks the target side of a file.")
    ] = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Show how a data file is understood and what is wrong with it, or what a model holds."""
    from fewpair.corpus import ReadOptions, read_any
    from fewpair.corpus.diagnosis import cells_of

    if (Path(path) / "manifest.json").exists():
        import fewpair

        if rows or dev:
            raise InputError(f"{path} is a model, and --rows and --dev are for data files.")
        report = fewpair.load(path).describe()
        lines = list(_outline(report))
    else:
        read_options = ReadOptions(encoding, columns, source_lang, target_lang)
        data = read_any(path, read_options)
        if rows:
            as_json, lines = False, list(map(json_line, cells_of(data)))
        else:
            report = _report(data, read_any(dev, read_options) if dev else None)
            lines = list(_file_outline(report))
    with writing(None) as stream:
        write_lines(stream, [json.dumps(report)] if as_json else lines)


def _report(data: "Rows[Any]", dev: "Rows[Any] | None") -> dict[str, Any]:
    from fewpair.corpus import Labelled
    from fewpair.corpus.diagnosis import cells_of, diagnose

    cells = cells_of(data)
    is_labelled = isinstance(data.items[0], Labelled)
    return {
        "name": data.name,
        "kind": "labelled texts" if is_labelled else "pairs" if len(cells[0]) == 2 else "texts",
        "rows": len(cells),
        "understood": data.understood,
        "languages": data.languages,
        **({"labels": dict(Counter(label for _, label in cells).most_common())} if is_labelled else {}),
        "first_rows": cells[:SHOWN_ROWS],
        "dropped": dict(data.dropped),
        "findings": [finding._asdict() for finding in diagnose(data, dev)],
    }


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
        shown = ", ".join(map(str, lines[:SHOWN_LINES])) + ", ..." * (len(lines) > SHOWN_LINES)
        title = finding["problem"].replace("_", " ")
        yield f"  {title}: {len(lines):,} {finding['description']} (line{'s' * (len(lines) > 1)} {shown})"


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
