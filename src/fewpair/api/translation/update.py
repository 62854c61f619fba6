"""`fewpair.update`."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fewpair import store
from fewpair.api.load import as_model, name_of
from fewpair.api.replacing import refuse_to_update_over
from fewpair.api.translation.train import PairData, TextData
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.corpus import ReadOptions
from fewpair.corpus.answers.labelled import read_examples
from fewpair.corpus.answers.labels import labels_of
from fewpair.project.lesson import Lesson
from fewpair.translation.training.inputs import Inputs, separately
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def update(
    model: "PathLike | Translator | Classifier",
    *,
    pairs: PairData | None = None,
    pair_files: Iterable[tuple[PathLike, PathLike]] = (),
    lexicon: PairData | None = None,
    target_text: TextData | None = None,
    language_model: PathLike | None = None,
    labelled: PairData | None = None,
    incremental: bool | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> "Translator | Classifier":
    """Make a new model that has learned from more data. The old one is unchanged, and its data is not needed.

    Args:
        model: A model, or its folder.
        pairs: For a translator: corrections or new pairs. Each replaces older pairs with the same source.
        pair_files: For a translator: pairs of files or folders, such as a source book and a finished one.
        lexicon: For a translator: word lists, such as the filled-in list of `suggest_words`.
        target_text: For a translator: text for a new language model.
        language_model: For a translator: an ARPA file, or a Hugging Face name or folder.
        labelled: For a classifier: texts with their labels.
        incremental: Whether a translator learns the pairs one at a time, in milliseconds, with later ones
            outweighing earlier ones. Otherwise its phrases are rebuilt. By default it does so for up to 20,
            and rebuilds as well each time that such pairs have come to 4% of all.
        output: A folder to save the new model in.
        overwrite: Save in `output` even if it holds work that `model` lacks.
        threads: The number of cores to use, in place of all.
        encoding: The files' encoding, if it is not found.
        columns: The columns to read from a table, by name or number.
    """
    pair_files = list(pair_files)
    for_translator = pair_files or any(
        each is not None for each in (pairs, lexicon, target_text, language_model)
    )
    if not for_translator and labelled is None:
        raise InputError(
            "There is nothing to update with. "
            "Give --pairs, --pair-files, --lexicon, --target-text, --language-model or --labelled."
        )
    if target_text is not None and language_model is not None:
        raise InputError("Give --target-text or --language-model, not both.")
    # The lock comes first: a model that is loaded before it may lack another run's update.
    with store.claim(output) if output else nullcontext() as folder, using_threads(threads):
        if folder and Lesson.learned_by(folder):
            raise InputError(
                f"{folder} belongs to a project, and sync would replace it. "
                "Name the pairs or the lexicon in the project's file, or choose another folder."
            )
        loaded = as_model(model)
        if isinstance(loaded, Translator):
            from fewpair.translation.update import lexicon_inputs, updated

            if labelled is not None:
                raise InputError(f"{name_of(model)} is a translator, and --labelled is for a classifier.")
            read_options = ReadOptions(encoding, columns, loaded.source_lang, loaded.target_lang)
            inputs = Inputs.read(read_options, pairs, pair_files, target_text=target_text)
            if lexicon is not None:
                inputs = lexicon_inputs(loaded, inputs, lexicon, replace(read_options, columns=None))
            loaded = updated(
                loaded, inputs, os.fspath(language_model) if language_model else None, encoding, incremental
            )
        elif for_translator:
            raise InputError(f"{name_of(model)} is a classifier, which takes only --labelled FILE.")
        else:
            loaded = _with_labels(loaded, labelled, ReadOptions(encoding, columns))
        if folder:
            if not (overwrite or (isinstance(model, str | os.PathLike) and folder.samefile(model))):
                refuse_to_update_over(folder, loaded.describe())
            loaded.save(folder)
    return loaded


def _with_labels(classifier: "Classifier", labelled: Any, read_options: ReadOptions) -> "Classifier":
    model = classifier.model_
    sheets = [
        read_examples(each, read_options, model.multi_label, model.labels) for each in separately(labelled)
    ]
    rows = [row for sheet in sheets for row in sheet.require_labels()]
    return classifier.update([row.text for row in rows], [labels_of(row) for row in rows])
