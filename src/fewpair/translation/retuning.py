"""Gives a finished translator a new language model, and tunes its weights again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.settings import fill
from fewpair.common.types import Pair
from fewpair.corpus import sources
from fewpair.ngram.arpa import read_arpa
from fewpair.ngram.language_model import LanguageModel, SearchesWithLanguageModel
from fewpair.scoring.protocols import parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.translation.methods.counts.phrase_system import word_rescorers
from fewpair.translation.record import Record
from fewpair.translation.training.data import Data, thinned, without_dev_sentences
from fewpair.translation.training.finish import finish_direction
from fewpair.translation.training.held_out import related_sources
from fewpair.translation.training.job import Job, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus
from fewpair.translation.training.options import Options
from fewpair.translation.translator import Translator
from fewpair.translation.update import with_pairs

NEW_RESCORER_WEIGHT = 0.1


def use_named(model: Translator, name: str, encoding: str | None) -> tuple[Translator, dict[str, Any]]:
    """With an ARPA file or a pretrained model. Also gives what to record."""
    path = Path(name)
    # A mistyped file's name must not be looked up on Hugging Face.
    if path.is_dir() or not (path.exists() or {".arpa", ".lm", ".gz", ".txt"} & set(path.suffixes)):
        model = _use_pretrained(model, name)
        return model, {"pretrained": model.record["pretrained"]}
    job = _tunable_job(model)
    language_model = read_arpa(name, sources.load(name, encoding).lines, _target_tokeniser(model, job))
    return _retuned(model, job, model.forward.system, language_model), {"language_model": path.name}


def use_text(model: Translator, text: Sequence[str]) -> Translator:
    """The new language model is of this text and the targets of the pairs."""
    job = _tunable_job(model)
    text = without_dev_sentences([target for _, target in job.data.dev], text, "target")
    text = thinned(text, job.options.counts.most_characters, "target")
    job = replace(job, data=replace(job.data, target_text=text))
    language = MonolingualCorpus.of(job, job.data.all_target_lines(), _target_tokeniser(model, job))
    system = model.forward.system
    if system.rescorers.keys() >= (words := word_rescorers(job, language)).keys():
        system = replace(system, rescorers=system.rescorers | words)
    return _retuned(model, job, system, language.model)


def _use_pretrained(model: Translator, name: str) -> Translator:
    """A pretrained language model judges the best candidates, beside the model's own language model."""
    from fewpair.neural.pretrained.model import Pretrained

    pretrained = Pretrained.fetch(name, "language model")
    from fewpair.translation.methods.pretrained import reranking

    job, system = _job(model), model.forward.system
    judge, record = reranking.primed(job, pretrained), model.record | {"pretrained": pretrained.name}
    # An n-gram model of more than the pairs cannot be built again without the held-out ones.
    given = [model.record["data"], *model.record.get("updates", ())]
    has_own_text = any("target_text" in each or "language_model" in each for each in given)
    if not job.data.dev or (job.data.held_out and has_own_text):
        log.warning(
            f"The model has no dev pairs that it has not learned from, so {pretrained.name} gets a usual "
            "weight and is not scored. To tune it, train with --pretrained."
        )
        return replace(
            model, forward=replace(model.forward, system=reranking.joined(system, judge)), record=record
        )
    without_dev = system
    if job.data.held_out:
        language = MonolingualCorpus.of(job, job.data.all_target_lines(), _target_tokeniser(model, job))
        without_dev = _with_language_model(with_pairs(system, job.data.pairs), language.model)
    trained = reranking.reranked(
        job, Trained(without_dev, system, model.forward.confidence.source_model), judge
    )
    return _finished(replace(model, record=record), job, trained)


def _retuned(model: Translator, job: Job, system: System, language_model: LanguageModel) -> Translator:
    system = _with_language_model(system, language_model)
    steers_search = any(isinstance(each, SearchesWithLanguageModel) for each in system.proposers.values())
    if not steers_search:
        rescorers = system.rescorers | {"language_model": language_model}
        system = replace(
            system, rescorers=rescorers, weights={"language_model": NEW_RESCORER_WEIGHT} | system.weights
        )
    # The saved table has learned from the held-out pairs, and could not be tuned on them.
    without_dev = with_pairs(system, job.data.pairs) if job.data.held_out else system
    without_dev = tune(
        without_dev,
        job.data.dev,
        job.metric,
        rounds=3 if steers_search else 1,
        count=40 if steers_search else 1,
    )
    trained = Trained(
        without_dev, replace(system, weights=without_dev.weights), model.forward.confidence.source_model
    )
    return _finished(model, job, trained)


def _finished(model: Translator, job: Job, trained: Trained) -> Translator:
    forward, dev = finish_direction(job, trained)
    record: Record = model.record | {"dev": dev, "dev_score_without_unpaired": None}
    kept = {name: getattr(model.forward, name) for name in ("mixture", "memory", "replacements", "unaligned")}
    return replace(model, forward=replace(forward, **kept), record=record)


def _tunable_job(model: Translator) -> Job:
    if not (model.pairs and model.dev):
        raise InputError(
            "This model has no pairs to tune a new language model on. Train it again with the text."
        )
    return _job(model)


def _job(model: Translator) -> Job:
    pairs, dev = ([Pair(*pair) for pair in each] for each in (model.pairs, model.dev))
    scored = {source for source, _ in dev} if model.record["dev_held_out"] else set()
    held = {source for group in related_sources(pairs) if scored.intersection(group) for source in group}
    rest = [pair for pair in pairs if pair.source not in held]
    data = Data(rest, dev, [], [], [pair for pair in pairs if pair.source in held])
    return Job(data, fill(Options, model.record["options"]), model.forward.policy)


def _target_tokeniser(model: Translator, job: Job) -> Tokeniser:
    for part in parts_of(model.forward.system, SearchesWithLanguageModel):
        return part.language_model.tokeniser
    lines = job.data.all_target_lines()
    return learn_tokeniser(lines, "word" if Profile.of(lines).spaced else "char", job.policy.copy)


def _with_language_model(system: System, model: LanguageModel) -> System:
    return with_parts(system, SearchesWithLanguageModel, lambda part: part.with_language_model(model))
