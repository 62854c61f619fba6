"""`fewpair.train_classifier`."""

import os
from contextlib import nullcontext
from typing import Any

from fewpair import store
from fewpair.api.train import PairData, TextData
from fewpair.classification import train
from fewpair.classification.estimator import Classifier, as_estimator
from fewpair.classification.options import ClassifierOptions
from fewpair.common.compute import using_threads
from fewpair.common.files import PathLike
from fewpair.common.settings import fill
from fewpair.corpus import ReadOptions, Rows, read_labelled, read_text
from fewpair.translation.inputs import account, separately


def train_classifier(
    labelled: PairData,
    *,
    unlabelled: TextData | None = None,
    dev: PairData | None = None,
    output: PathLike | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> Classifier:
    """Train a classifier from files, or from rows in memory.

    Args:
        labelled: A file, a pandas table, or a list of (text, label).
        unlabelled: Texts of the same classes: a file, a list of files, or a list of texts.
        dev: Labelled texts that take the place of cross-validation.
        output: A folder to save the model in.
        threads: How many cores to use. The default is all.
        encoding: The files' encoding, if it is not found.
        columns: The columns of text and label, by name or number, if they are not found.
        **options: Those of `fewpair.Classifier`.
    """
    chosen, read_options = fill(ClassifierOptions, options), ReadOptions(encoding, columns)
    with store.claim(output) if output else nullcontext(), using_threads(threads):
        files: dict[str, list[Rows[Any]]] = {
            "labelled": [read_labelled(labelled, read_options)],
            "unlabelled": [
                read_text(each, ReadOptions(encoding)) for each in separately(unlabelled, os.PathLike)
            ],
            "dev": [] if dev is None else [read_labelled(dev, read_options)],
        }
        examples, pool, held_out = ([item for rows in each for item in rows.items] for each in files.values())
        model = train.train_classifier(examples, chosen, pool, held_out)
        model.record["data"] = {role: list(map(account, each)) for role, each in files.items() if each}
        if output:
            model.save(output)
    return as_estimator(model)
