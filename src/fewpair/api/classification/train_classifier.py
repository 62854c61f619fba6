"""`fewpair.train_classifier`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from fewpair import store
from fewpair.api.replacing import refuse_to_train_over
from fewpair.api.translation.train import PairData, TextData
from fewpair.classification.estimator import Classifier, as_estimator
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training import train
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import ReadOptions, Rows, read_text
from fewpair.corpus.answers.labelled import read_examples
from fewpair.corpus.rows import Columns
from fewpair.translation.training.inputs import account, separately


def train_classifier(
    labelled: PairData | None = None,
    *,
    unlabelled: TextData | None = None,
    dev: PairData | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    **options: Any,
) -> Classifier:
    """Train a classifier from files, or from rows in memory.

    Args:
        labelled: A file, a pandas table, or a list of (text, label). Rows whose label is blank are unlabelled
            text. With a codebook as `classes`, it may be left out.
        unlabelled: Texts of the same classes: a file, a list of files, or a list of texts.
        dev: Labelled texts that take the place of cross-validation.
        output: A folder to save the model in.
        overwrite: Save in `output` even if it holds corrections or a trained network.
        threads: How many cores to use. The default is all.
        encoding: The files' encoding, if it is not found.
        columns: The columns of text and label, by name or number, if they are not found.
        **options: Those of `fewpair.Classifier`.
    """
    chosen, read_options = ClassifierOptions.of(options, encoding), ReadOptions(encoding, columns)
    if labelled is None and not chosen.classes:
        raise InputError("There is nothing to learn from. Give a file of labelled texts, or --classes FILE.")
    of_text = ReadOptions(encoding, read_options.named_columns[:1], answers=True)
    with store.claim(output) if output else nullcontext() as folder, using_threads(threads):
        if folder and not overwrite:
            refuse_to_train_over(folder)
        sheets, dev_sheets = (
            [] if data is None else [read_examples(data, read_options, chosen.multi_label, chosen.classes)]
            for data in (labelled, dev)
        )
        texts = [_read_unlabelled(each, of_text) for each in separately(unlabelled, os.PathLike)]
        pool = [text for sheet in sheets for text in sheet.unlabelled]
        if pool:
            log.info(
                "%s: rows without a label are unlabelled text (%s of them).", sheets[0].name, f"{len(pool):,}"
            )
        for sheet in dev_sheets:
            sheet.require_labels()
        files: dict[str, Sequence[Rows[Any]]] = {"labelled": sheets, "unlabelled": texts, "dev": dev_sheets}
        examples, more, held_out = ([item for rows in each for item in rows.items] for each in files.values())
        model = train.train_classifier(examples, chosen, pool + more, held_out)
        model.record["data"] = {role: list(map(account, each)) for role, each in files.items() if each}
        if output:
            model.save(output)
    return as_estimator(model)


def _read_unlabelled(data: Any, read_options: ReadOptions) -> Rows[str]:
    """`--columns` may be meant for the labelled file alone, if that has other columns."""
    if read_options.columns and str(data) != "-":
        try:
            return read_text(data, read_options)
        except InputError as error:
            try:
                return read_text(data, ReadOptions(read_options.encoding, answers=True))
            except InputError:
                raise error from None
    return read_text(data, read_options)
