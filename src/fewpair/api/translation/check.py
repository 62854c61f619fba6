"""`fewpair.check`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, cast

from fewpair.api.load import as_model, name_of
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line, write_lines, writing
from fewpair.common.types import Pair
from fewpair.corpus import ReadOptions, Rows, check_output, read_aligned, read_pairs, read_terms
from fewpair.corpus.aligned.parallel import Parallel, beside_rows
from fewpair.corpus.output import write_table
from fewpair.text.glossary import Glossary
from fewpair.translation.checking.check import (
    CheckedPair,
    check_pairs,
    refuse_long_pairs,
    with_second_opinions,
)
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier
    from fewpair.classification.tools.doubts import LabelDoubt


def check(
    model: "PathLike | Translator | Classifier",
    data: PathLike | Iterable[Sequence[str]],
    output: Output | None = None,
    *,
    target: PathLike | None = None,
    parallel: Parallel | None = None,
    glossary: PathLike | Mapping[str, str] | None = None,
    as_json: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> "list[CheckedPair] | list[LabelDoubt]":
    """Say which of some translations, or labels, are probably wrong. They may be anyone's.

    Args:
        model: A model, or its folder.
        data: A file or rows in memory, each a source with its translation, or a text with its label.
        output: Where to write the results as well: a table, whose name decides its format, or "-".
        target: A file or folder that translates the file or folder `data`. They are paired as in training.
        parallel: For any of the model's parallel texts, by name: the sources in that language or version.
        glossary: Key terms with their renderings, as a file or a mapping. Others are found by themselves.
        as_json: Write a JSON object for each row, in place of a table.
        threads: The most cores to use.
        encoding: The file's encoding, if it is not found.
        columns: The columns to read, such as "de,en" or "2,3", if they are not found.

    Returns:
        A result for each row, in order, with its `doubt` from 0 to 1 and its `reasons`.
    """
    check_output(
        output, data, target, parallel, glossary, endings=[".jsonl", ".ndjson", ".json"] if as_json else ()
    )
    loaded = as_model(model)
    rows: Rows[Any]
    results: list[CheckedPair] | list[LabelDoubt]
    if isinstance(loaded, Translator):
        options = ReadOptions(encoding, columns, loaded.source_lang, loaded.target_lang, keep_blank=True)
        rows = (
            read_pairs(data, options)
            if target is None
            else read_aligned(cast(PathLike, data), target, options)
        )
        main = None if target is None else cast(PathLike, data)
        beside = {name: beside_rows(rows, each, options, main) for name, each in (parallel or {}).items()}
        with using_threads(threads):
            drafts = loaded.translate([source for source, _ in rows.items], parallel=beside) if beside else []
            checked, shown = _of_translations(loaded, rows, glossary), ["source", "target"]
            results = with_second_opinions(checked, drafts) if beside else checked
    elif target is not None or glossary is not None or parallel:
        raise InputError(f"{name_of(model)} is a classifier. Give it one file, of labelled texts.")
    else:
        from fewpair.api.classification.classify_file import classifier_model
        from fewpair.classification.tools.doubts import doubt_labels
        from fewpair.corpus.answers.labelled import read_examples

        classifier = classifier_model(loaded)
        rows = sheet = read_examples(
            data, ReadOptions(encoding, columns), classifier.multi_label, classifier.labels
        )
        with using_threads(threads):
            results, shown = doubt_labels(classifier, sheet.require_labels()), ["text", "label", "suggestion"]
    if output is not None:
        _write(rows, [asdict(each) for each in results], shown, output, as_json)
    return results


def _of_translations(
    model: Translator, rows: Rows[Pair], glossary: PathLike | Mapping[str, str] | None
) -> list[CheckedPair]:
    keys: Sequence[str | None] = rows.keys or [None for _ in rows.items]
    refuse_long_pairs(rows.items, lambda at: f"{rows.name}, {keys[at] or f'line {rows.place_of(at)}'},")
    if glossary is not None and not isinstance(glossary, Mapping):
        options = ReadOptions(source_lang=model.source_lang, target_lang=model.target_lang)
        glossary = dict(read_terms(glossary, options).items)
    terms = Glossary(glossary.items(), model.forward.source_spaced) if glossary else None
    return [
        replace(each, key=key) for each, key in zip(check_pairs(model, rows.items, terms), keys, strict=True)
    ]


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
    names = ["doubt", "key" if results[0].get("key") else "line", *shown]
    cells = ([*(each[name] for name in names), " ".join(each["reasons"])] for each in placed)
    write_table([*names, "reasons"], cells, output)
