"""`fewpair.suggest`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fewpair.api.classify_file import classifier_model
from fewpair.api.load import as_model
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import ReadOptions, check_output, read_text
from fewpair.corpus.output import write_table
from fewpair.corpus.pool import read_pool
from fewpair.corpus.sources import suffix_of
from fewpair.translation.suggest import to_translate
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def suggest(
    model: "PathLike | Translator | Classifier | None",
    pool: PathLike | Iterable[str],
    n: int = 100,
    *,
    output: PathLike | None = None,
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
        threads: How many cores to use. The default is all.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to read, by name or number.
    """
    if n < 1:
        raise InputError(f"Ask for one text or more, not {n}.")
    is_file = isinstance(pool, str | os.PathLike) and pool != "-"
    check_output(output, pool)
    loaded = None if model is None else as_model(model)
    with using_threads(threads):
        if loaded is None:
            sheet = read_pool(pool, ReadOptions(encoding, columns), ())
            chosen = sheet.sample(n)
            if output:
                sheet.with_label_column().write(chosen, output)
        elif isinstance(loaded, Translator):
            read_options = ReadOptions(encoding, columns, loaded.source_lang, loaded.target_lang)
            chosen = to_translate(loaded, read_text(pool, read_options).items, n)
            if output:
                like = suffix_of(str(pool)) if is_file else ""
                write_table([loaded.source_lang or "source"], ([text] for text in chosen), output, like)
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
