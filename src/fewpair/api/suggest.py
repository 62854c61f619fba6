"""`fewpair.suggest`, `suggest_words` and `suggest_chapters`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from fewpair.api.classification.classify_file import classifier_model
from fewpair.api.load import as_model, as_translator
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike, writing
from fewpair.common.progress import log
from fewpair.corpus import ReadOptions, Rows, check_output, read_text
from fewpair.corpus.answers.pool import read_pool
from fewpair.corpus.output import write_table
from fewpair.corpus.rows import Value
from fewpair.corpus.sources import suffix_of
from fewpair.translation.suggest import (
    Chapter,
    UnknownWord,
    chapters_to_translate,
    to_translate,
    words_to_ask,
)
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def suggest(
    model: "PathLike | Translator | Classifier | None",
    pool: PathLike | Iterable[str],
    n: int = 100,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> list[str]:
    """Choose the texts that are most worth having translated or labelled next, best first.

    Args:
        model: A model, or its folder. With None, the texts are a random sample, which `shares` needs, and
            `output` gets a column for their labels.
        pool: The texts to choose from: a file, "-" for standard input, or a list.
        n: How many to choose.
        output: A file to write them to as well, or "-" for standard output. For a classifier, a table
            keeps its other columns there, and its rows that have a label are never chosen.
        overwrite: Replace an `output` that exists.
        threads: How many cores to use. The default is all.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to read, by name or number.
    """
    _check(n, pool, output, overwrite)
    loaded = None if model is None else as_model(model)
    with using_threads(threads):
        if loaded is None:
            sheet = read_pool(pool, ReadOptions(encoding, columns), ())
            chosen = sheet.sample(n)
            if output:
                sheet.with_label_column().write(chosen, output)
        elif isinstance(loaded, Translator):
            rows, name = _read(loaded, pool, encoding, columns)[1], loaded.source_lang or "source"
            chosen = to_translate(loaded, rows.items, n)
            if output and rows.keys and suffix_of(output) != ".txt":
                keys = dict(zip(reversed(rows.items), reversed(rows.keys), strict=True))
                write_table(["key", name], ([keys[text], text] for text in chosen), output)
            elif output:
                write_table([name], ([text] for text in chosen), output, suffix_of(rows.name))
        else:
            from fewpair.classification.tools.suggest import to_label  # scikit-learn is slow to import.

            classifier = classifier_model(loaded)
            sheet = read_pool(pool, ReadOptions(encoding, columns), classifier.labels)
            chosen = to_label(classifier, list(sheet.rows), n)
            if output:
                sheet.write(chosen, output)
    if len(chosen) < n:
        log.warning("The pool has only %d different lines that are new to the model.", len(chosen))
    return chosen


def suggest_words(
    model: PathLike | Translator,
    pool: PathLike | Iterable[str],
    n: int = 100,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    encoding: str | None = None,
    columns: str | None = None,
) -> list[UnknownWord]:
    """List the words to ask about before drafting: those that the model has never seen, the commonest first.

    Args:
        model: A translator, or its folder.
        pool: What is to be drafted: a file, a folder, "-" for standard input, or a list of texts.
        n: How many to list.
        output: A table to write them to as well, or "-". It has an empty column for their translations,
            and once that is filled in, `update` takes it as its `lexicon`.
        overwrite: Replace an `output` that exists.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to read, by name or number.
    """
    _check(n, pool, output, overwrite)
    translator, rows = _read(model, pool, encoding, columns)
    words = words_to_ask(translator, rows.items, rows.keys)[:n]
    languages = translator.source_lang or "source", translator.target_lang or "target"
    cells: list[list[Value]] = [[each.word, "", each.uses, each.key, each.example] for each in words]
    _write([*languages, "frequency", "key", "context"], cells, output)
    return words


def suggest_chapters(
    model: PathLike | Translator,
    pool: PathLike,
    n: int = 100,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    encoding: str | None = None,
) -> list[Chapter]:
    """Rank whole chapters by how much translating them would teach the model, for their length.

    Args:
        model: A translator, or its folder.
        pool: A book or a folder of books. In a folder of other files, each is a chapter.
        n: How many to list.
        output: A table to write them to as well, or "-".
        overwrite: Replace an `output` that exists.
        encoding: The files' encoding, if it is not found.
    """
    _check(n, pool, output, overwrite)
    translator, rows = _read(model, pool, encoding, None)
    if rows.understood.get("format") == "usfm":
        names = [found[0] if (found := re.match(r"\S+ \d+", key)) else "" for key in rows.keys]
    elif not (names := rows.origins):
        raise InputError(f"{rows.name} has no chapters. Give books in USFM, or a folder of files.")
    texts: dict[str, list[str]] = {}
    for name, text in zip(names, rows.items, strict=True):
        if name:  # A book's titles are in no chapter.
            texts.setdefault(name, []).append(text)
    chapters = chapters_to_translate(translator, texts)[:n]
    _write(["chapter", "words", "new words"], chapters, output)
    return chapters


def _check(n: int, pool: object, output: PathLike | None, overwrite: bool) -> None:
    if n < 1:
        raise InputError(f"Ask for one text or more, not {n}.")
    check_output(output, pool, overwrite=overwrite)


def _read(model: Any, pool: Any, encoding: str | None, columns: str | None) -> tuple[Translator, Rows[str]]:
    loaded = as_translator(model, "--words and --chapters are for a translator.")
    return loaded, read_text(pool, ReadOptions(encoding, columns, loaded.source_lang, loaded.target_lang))


def _write(names: list[str], rows: Sequence[Sequence[Value]], output: PathLike | None) -> None:
    """Always under its header, without which the table could not be read again."""
    if output:
        with writing(output) if suffix_of(output) in ("", ".txt") else nullcontext(output) as target:
            write_table(names, rows, target, like=".tsv")
