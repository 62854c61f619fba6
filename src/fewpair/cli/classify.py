"""`fewpair classify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import fills, json_line, write_lines, writing
from fewpair.common.errors import InputError
from fewpair.common.progress import log

if TYPE_CHECKING:
    from fewpair.classification.model import Classification

Fields = dict[str, Any]


def classify(
    model: flags.Model,
    file: Annotated[
        str, Argument(metavar="FILE", help="Lines of text, or a table.", show_default="stdin")
    ] = "-",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write.", show_default="stdout")
    ] = None,
    abstain: Annotated[bool, Option("--abstain", help="Give an unfamiliar text no label.")] = False,
    false_alarms: Annotated[
        float, Option(metavar="RATE", help="The share of ordinary texts that may be called unfamiliar.")
    ] = 0.05,
    explain: Annotated[
        bool, Option("--explain", help="Add the words that favour the label over the next.")
    ] = False,
    as_json: flags.Json = False,
    encoding: flags.Encoding = None,
    column: Annotated[
        str | None, Option("--columns", metavar="A", help="A table's column to classify, by name or number.")
    ] = None,
) -> None:
    """Label lines of text, or a column of a table."""
    from fewpair.classification.model import ClassifierModel
    from fewpair.corpus import Catalogue, ReadOptions, Table, open_document

    classifier = ClassifierModel.load(model)
    classifier.classify(
        [], false_alarms=false_alarms
    )  # A bad rate shows at once, not after a pipe's first line.
    document = open_document(file, ReadOptions(encoding, column))
    if isinstance(document, Catalogue):
        raise InputError(f"{document.name} is a file to translate. Give lines of text, or a table.")
    is_filled = fills(document, output, as_json)

    def batches() -> Iterator[list[Fields]]:
        blanks = 0
        for texts in document.batches():
            results = classifier.classify(texts, false_alarms=false_alarms, explain=explain)
            blanks += sum(not text.strip() for text in texts)
            yield [_fields(text, result, abstain) for text, result in zip(texts, results, strict=True)]
        if blanks:
            log.warning("%s: empty texts got no label (%d of them).", document.name, blanks)

    with writing(output) as stream:
        if is_filled and isinstance(document, Table):
            stream.write(
                document.with_columns(_columns([each for batch in batches() for each in batch], explain))
            )
        else:
            for batch in batches():
                write_lines(stream, map(json_line if as_json else _line, batch))


def _fields(text: str, result: "Classification", abstain: bool) -> Fields:
    has_label = bool(text.strip()) and not (abstain and result.unfamiliar)
    fields = {
        "label": result.label if has_label else None,
        "probabilities": result.probabilities,
        "familiarity": result.familiarity,
        "unfamiliar": result.unfamiliar,
    }
    if result.explanation:
        fields["explanation"] = result.explanation._asdict() if has_label else None
    return fields


def _line(fields: Fields) -> str:
    return "\t".join(filter(None, [fields["label"], _reason(fields)]))


def _reason(fields: Fields) -> str:
    if not (why := fields.get("explanation")):
        return ""
    words = ", ".join(f"{word} {weight:+.2f}" for word, weight in why["words"].items())
    return f"rather than {why['against']}: {words or 'no word decides'}"


def _columns(rows: list[Fields], explain: bool) -> dict[str, list[Any]]:
    columns = {
        "label": [row["label"] or "" for row in rows],
        "probability": [round(row["probabilities"][row["label"]], 4) if row["label"] else "" for row in rows],
        "familiarity": [round(row["familiarity"], 4) for row in rows],
    }
    return columns | ({"explanation": list(map(_reason, rows))} if explain else {})
