"""`fewpair.check`."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fewpair.api.load import as_model
from fewpair.common.files import Output, PathLike, json_line, write_lines, writing
from fewpair.corpus import ReadOptions, Rows, check_output, read_pairs
from fewpair.corpus.output import write_table
from fewpair.translation.checking.check import CheckedPair, check_pairs
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier
    from fewpair.classification.tools.doubts import LabelDoubt


def check(
    model: "PathLike | Translator | Classifier",
    data: PathLike | Iterable[Sequence[str]],
    output: Output | None = None,
    *,
    as_json: bool = False,
    encoding: str | None = None,
    columns: str | None = None,
) -> "list[CheckedPair] | list[LabelDoubt]":
    """Say which of some translations, or labels, are probably wrong. They may be anyone's.

    Args:
        model: A model, or its folder.
        data: A file or rows in memory, each a source with its translation, or a text with its label.
        output: Where to write the results as well: a table, whose name decides its format, or "-".
        as_json: Write a JSON object for each row, in place of a table.
        encoding: The file's encoding, if it is not found.
        columns: The columns to read, such as "de,en" or "2,3", if they are not found.

    Returns:
        A result for each row, in order, with its `doubt` from 0 to 1 and its `reasons`.
    """
    check_output(output, data, endings=[".jsonl", ".ndjson", ".json"] if as_json else ())
    loaded = as_model(model)
    rows: Rows[Any]
    results: list[CheckedPair] | list[LabelDoubt]
    if isinstance(loaded, Translator):
        languages = loaded.source_lang, loaded.target_lang
        rows = read_pairs(data, ReadOptions(encoding, columns, *languages, keep_blank=True))
        results, shown = check_pairs(loaded, rows.items), ["source", "target"]
    else:
        from fewpair.api.classification.classify_file import classifier_model
        from fewpair.classification.tools.doubts import doubt_labels
        from fewpair.corpus.answers.labelled import read_examples

        classifier = classifier_model(loaded)
        rows = sheet = read_examples(
            data, ReadOptions(encoding, columns), classifier.multi_label, classifier.labels
        )
        results, shown = doubt_labels(classifier, sheet.require_labels()), ["text", "label", "suggestion"]
    if output is not None:
        _write(rows, [asdict(each) for each in results], shown, output, as_json)
    return results


def _write(
    rows: Rows[Any], results: Sequence[dict[str, Any]], shown: Sequence[str], output: Output, as_json: bool
) -> None:
    placed: list[dict[str, Any]] = [
        each | {"line": rows.place_of(index)} for index, each in enumerate(results)
    ]
    if as_json:
        with writing(output) as stream:
            write_lines(stream, map(json_line, placed))
        return
    names = ["doubt", "line", *shown]
    cells = ([*(each[name] for name in names), " ".join(each["reasons"])] for each in placed)
    write_table([*names, "reasons"], cells, output)
