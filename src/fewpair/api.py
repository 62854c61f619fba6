"""`fewpair.train` and `fewpair.load`."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from fewpair import store
from fewpair.errors import InputError, ModelError
from fewpair.files import PathLike
from fewpair.translator import Translator

PairData = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]
TextData = PathLike | Iterable[os.PathLike[str]] | Iterable[str]


def train(
    pairs: PairData | None = None,
    *,
    pair_files: Iterable[tuple[PathLike, PathLike]] = (),
    source_text: TextData | None = None,
    target_text: TextData | None = None,
    dev: PairData | None = None,
    output: PathLike | None = None,
    config: PathLike | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> Translator:
    """Train a translator in both directions.

    Data is a path, a list of `Path`s, or a list in memory: of (source, target) for pairs, of lines for text.
    With `output`, the model is saved there as soon as it is usable, and again whenever it improves.
    `options` are those of docs/translate.md, and override the TOML file `config`.
    """
    started = time.monotonic()
    # Imported here, so that loading a model does not pay for the code that trains one.
    from fewpair.compute import using_threads
    from fewpair.corpus import Reading
    from fewpair.recipes.data import Data
    from fewpair.recipes.finish import finish
    from fewpair.recipes.inputs import Inputs
    from fewpair.recipes.job import Job
    from fewpair.recipes.methods import COUNT_BASED, recipe_for
    from fewpair.recipes.options import Options
    from fewpair.recipes.pretrained import with_pretrained
    from fewpair.settings import fill, read_toml
    from fewpair.text.policy import Policy

    chosen = fill(Options, (read_toml(config) if config else {}) | options)
    recipe = recipe_for(chosen.method)
    reading = Reading(encoding, columns, chosen.source_lang, chosen.target_lang)
    with (
        store.claim(output) if output is not None else nullcontext() as folder,
        using_threads(chosen.threads),
    ):
        inputs = Inputs.read(reading, pairs, pair_files, dev, source_text, target_text)
        if not inputs.pairs and chosen.method not in COUNT_BASED:
            raise InputError(
                f"--method {chosen.method} needs pairs. Give --pairs FILE or --pair-files SRC TGT."
            )
        chosen = replace(chosen, source_lang=inputs.languages[0], target_lang=inputs.languages[1])
        data = Data.prepare(
            inputs.pairs, inputs.dev or None, inputs.source_text, inputs.target_text, chosen.seed
        )
        overrides = {name: getattr(chosen, name) for name in ("copy", "split_sentences")}
        policy = replace(Policy.learn(data.pairs), **{k: v for k, v in overrides.items() if v is not None})
        job = Job(data, chosen, policy, folder, started)
        for outcome in with_pretrained(recipe, job):
            model = finish(job, outcome, {"data": inputs.accounts})
            if folder is not None:
                model.save(folder)
    return model


def load(folder: PathLike) -> Any:
    """Open a saved `Translator` or `Classifier`."""
    model = store.load(folder)
    if isinstance(model, Translator):
        return model
    from fewpair.classifier import ClassifierModel
    from fewpair.estimator import as_estimator

    if not isinstance(model, ClassifierModel):
        raise ModelError(f"The model in {folder} is damaged (it holds only a part). Copy it again.")
    return as_estimator(model)
