"""`fewpair.train` and `fewpair.load`."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fewpair import store
from fewpair.errors import InputError, ModelError
from fewpair.files import PathLike
from fewpair.translator import Translator

if TYPE_CHECKING:
    from fewpair.corpus import Rows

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
    # Imported here, so that loading a model does not pay for the code that trains one.
    from fewpair.compute import using_threads
    from fewpair.corpus import Reading, read_aligned, read_pairs, read_text
    from fewpair.recipes.data import Data
    from fewpair.recipes.finish import finish
    from fewpair.recipes.job import Job
    from fewpair.recipes.methods import recipe_for
    from fewpair.recipes.options import Options
    from fewpair.settings import fill, read_toml
    from fewpair.text.policy import Policy

    chosen = fill(Options, (read_toml(config) if config else {}) | options)
    recipe = recipe_for(chosen.method)
    reading = Reading(encoding, columns, chosen.source_lang, chosen.target_lang)
    plain = Reading(encoding)
    with (
        store.claim(output) if output is not None else nullcontext() as folder,
        using_threads(chosen.threads),
    ):
        read: dict[str, list[Rows[Any]]] = {
            "pairs": [read_pairs(each, reading) for each in _inputs(pairs, str | os.PathLike)]
            + [read_aligned(source, target, plain) for source, target in pair_files],
            "dev": [read_pairs(each, reading) for each in _inputs(dev, str | os.PathLike)],
            "source_text": [read_text(each, plain) for each in _inputs(source_text, os.PathLike)],
            "target_text": [read_text(each, plain) for each in _inputs(target_text, os.PathLike)],
        }
        if not read["pairs"]:
            raise InputError("There are no pairs to learn from. Give --pairs FILE or --pair-files SRC TGT.")
        items = {role: [item for rows in inputs for item in rows.items] for role, inputs in read.items()}
        data = Data.prepare(
            items["pairs"], items["dev"] or None, items["source_text"], items["target_text"], chosen.seed
        )
        overrides = {name: getattr(chosen, name) for name in ("copy", "split_sentences")}
        policy = replace(Policy.learn(data.pairs), **{k: v for k, v in overrides.items() if v is not None})
        job = Job(data, chosen, policy, folder)
        record = {"data": {role: [_account(rows) for rows in inputs] for role, inputs in read.items()}}
        for outcome in recipe(job):
            model = finish(job, outcome, record)
            if folder is not None:
                model.save(folder)
    return model


def load(folder: PathLike) -> Any:
    """Open a saved translator or classifier."""
    model = store.load(folder)
    if not hasattr(model, "describe"):
        raise ModelError(
            f"The model in {folder} is damaged (it holds only a part). Copy it again, or retrain."
        )
    return model


def _inputs(data: Any, path_type: Any) -> list[Any]:
    """Each file, or the one list in memory."""
    if data is None:
        return []
    if isinstance(data, str | os.PathLike):
        return [data]
    items = list(data.items() if isinstance(data, dict) else data)
    return items if all(isinstance(item, path_type) for item in items) else [items]


def _account(rows: "Rows[Any]") -> dict[str, Any]:
    fingerprint = hashlib.sha256(json.dumps(rows.items).encode()).hexdigest()[:16]
    name = os.path.basename(rows.name)  # noqa: PTH119 - A model is shared, and its maker's folders are private.
    return {"name": name, "used": len(rows.items), "dropped": dict(rows.dropped), "fingerprint": fingerprint}
