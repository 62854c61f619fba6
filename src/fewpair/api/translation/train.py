"""`fewpair.train`."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewpair import store
from fewpair.api.replacing import model_in, refuse_to_train_over
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.translation.record import Record
from fewpair.translation.translator import Translator

MIN_SECONDS_TO_CHECK, SECONDS_TO_CHECK = 120, 15

PairData = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]
TextData = PathLike | Iterable[os.PathLike[str]] | Iterable[str]


def train(
    pairs: PairData | None = None,
    *,
    pair_files: Iterable[tuple[PathLike, PathLike]] = (),
    parallel: Mapping[str, TextData | Iterable[list[str]]] | None = None,
    source_text: TextData | None = None,
    target_text: TextData | None = None,
    domains: Mapping[str, TextData] | None = None,
    dev: PairData | None = None,
    lexicon: PairData | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    config: PathLike | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> Translator:
    """Train a translator in both directions.

    Each kind of data is a path, a list of `Path`s, or a list in memory: of (source, target) for pairs, and
    of lines for text.

    Args:
        pairs: Sources with their translations.
        pair_files: Pairs of files whose lines or segments match.
        parallel: The sources in other languages or versions, by any names. Each is a file, a folder or a list
            of texts, or one of those for each file of `pairs`, then of `pair_files`, and then of `dev`.
        source_text: Unpaired text in the source language.
        target_text: Unpaired text in the target language.
        domains: Two or more named texts, in place of `source_text` and `target_text`.
        dev: Pairs to tune on. Without them, some of `pairs` are held out.
        lexicon: Bilingual word lists: tables, LIFT or Toolbox files, or (word, translation) in memory.
        output: A folder where the model is saved as soon as it is usable, and whenever it improves.
        overwrite: Train into `output` even if it holds checkpoints, corrections or a trained network.
        config: A TOML file of options.
        encoding: The files' encoding, if it is not found.
        columns: The columns to read from a table, by name or number, such as "de,en".
        **options: Any key of the config file, such as `method` or `minutes`. They override `config`.
    """
    started = time.monotonic()
    # Imported here, so that loading a model does not pay for the code that trains one.
    from fewpair.common import distributed
    from fewpair.common.compute import rarely_collecting, thread_count, using_threads
    from fewpair.common.settings import fill, read_toml
    from fewpair.corpus import ReadOptions
    from fewpair.text.policy import Policy
    from fewpair.translation.checking.check import check_training_pairs
    from fewpair.translation.methods import check_data, recipe_for
    from fewpair.translation.methods.pretrained import with_pretrained
    from fewpair.translation.training.data import Data
    from fewpair.translation.training.finish import finish
    from fewpair.translation.training.inputs import Inputs
    from fewpair.translation.training.job import Budget, Job
    from fewpair.translation.training.options import Options
    from fewpair.translation.training.resuming import split_of, with_updates_of

    options = {
        name: os.fspath(each) if isinstance(each, os.PathLike) else each for name, each in options.items()
    }
    chosen = fill(Options, (read_toml(config) if config else {}) | options)
    recipe = recipe_for(chosen.method)
    if chosen.vectors and not Path(chosen.vectors).is_file():
        raise InputError(f"There is no file named {chosen.vectors}. Check the name and the folder.")
    read_options = ReadOptions(encoding, columns, chosen.source_lang, chosen.target_lang)
    if distributed.is_launched():
        threads = chosen.threads or max(1, thread_count() // distributed.on_this_machine())
        chosen = replace(chosen, threads=threads)
    with (
        distributed.joined(chosen.device) as is_restart,
        nullcontext() if output is None or distributed.rank() else store.claim(output) as folder,
        using_threads(chosen.threads),
        rarely_collecting(),
    ):
        chosen = replace(chosen, resume=chosen.resume or is_restart)
        goes_on = chosen.resume and folder is not None and bool(store.checkpoints_in(folder))
        if folder is not None and not (overwrite or goes_on):
            refuse_to_train_over(folder, can_resume=True)
        earlier = model_in(folder) if folder is not None and goes_on else None
        inputs = Inputs.read(read_options, pairs, pair_files, dev, source_text, target_text, domains)
        inputs.read_parallel(parallel or {}, read_options)
        if chosen.split_sentences is not False:
            inputs.split_documents()
        if lexicon is not None:
            inputs.read_lexicons(lexicon, ReadOptions(encoding, None, *inputs.languages))
        if chosen.paired_share is not None:
            inputs.unpair(chosen.paired_share, chosen.seed)
        check_data(chosen, bool(inputs.pairs), len(domains or ()), bool(inputs.lexicon), bool(parallel))
        chosen = replace(chosen, source_lang=inputs.languages[0], target_lang=inputs.languages[1])
        split = distributed.from_leader(lambda: split_of(earlier, inputs.pairs))
        texts = inputs.source_text, inputs.target_text
        data = Data.prepare(inputs.pairs, inputs.dev or None, *texts, chosen.seed, inputs.keys, split)
        data = replace(data.with_more(inputs.more_texts, chosen.seed), lexicon=inputs.lexicon)
        data = replace(data, parallel=inputs.parallel)
        overrides = {name: getattr(chosen, name) for name in ("copy", "split_sentences")}
        policy = replace(Policy.learn(data.pairs), **{k: v for k, v in overrides.items() if v is not None})
        job = Job(
            data, chosen, policy, folder, Budget(chosen.minutes, distributed.from_leader(lambda: started))
        )
        record = Record(data=inputs.accounts)
        if domains:
            record["domains"] = list(domains)
        if inputs.parted:
            record["parted"] = inputs.parted
        checks, checker = job.budget.left() > MIN_SECONDS_TO_CHECK, None
        if folder is not None and not goes_on:
            store.remove_checkpoints(folder)
        for outcome in with_pretrained(recipe, job.reserving(checks * SECONDS_TO_CHECK)):
            model = finish(job, outcome, record)
            if checks:  # After the first outcome, whose dictionary it uses.
                record |= check_training_pairs(model)
                checks, checker = False, model.checker
            model = replace(model, record=record | model.record, checker=checker)
            if isinstance(earlier, Translator):
                model = with_updates_of(earlier, model)
            if folder is not None:
                model.save(folder)
    return model
