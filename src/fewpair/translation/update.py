"""Changes one part of a finished translator and leaves the rest: new pairs, or a new language model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.settings import fill
from fewpair.common.types import Pair
from fewpair.ngram.arpa import read_arpa
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.estimation import learn_phrases
from fewpair.phrase_based.summary.extractor import Extractor
from fewpair.phrase_based.summary.training import learn_salience
from fewpair.scoring.nested import NBestProposer, Subsystem
from fewpair.scoring.protocols import Proposer
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.text.tokeniser import Tokeniser
from fewpair.translation.data import Data, thinned, without_dev_sentences
from fewpair.translation.direction import Direction
from fewpair.translation.finish import commonest_targets, finish_direction
from fewpair.translation.job import Job, Trained
from fewpair.translation.monolingual import MonolingualCorpus
from fewpair.translation.options import Options
from fewpair.translation.phrase_system import word_rescorers
from fewpair.translation.translator import Translator

NEW_RESCORER_WEIGHT = 0.1


def add_pairs(model: Translator, corrections: Sequence[Pair]) -> Translator:
    """A new pair replaces older ones with the same source. Networks and weights stay as they are."""
    corrected = {source for source, _ in corrections}
    pairs = [Pair(*pair) for pair in model.pairs if pair[0] not in corrected] + list(corrections)
    has_table = any(
        isinstance(each, PhraseProposer | Extractor) for each in proposers_in(model.forward.system)
    )
    learns = has_table and "relation" not in model.record  # That of a model without pairs cannot be rebuilt.
    if not learns:
        log.warning("This model only looks the new pairs up. To learn from them, train it again.")

    def taught(direction: Direction, pairs: Sequence[Pair]) -> Direction:
        system = _changed(direction.system, partial(_with_pairs, pairs)) if learns else direction.system
        newest = dict(pairs[-len(corrections) :])
        return replace(direction, system=system, memory=commonest_targets(pairs) | newest)

    backward = model.backward and taught(model.backward, [Pair(target, source) for source, target in pairs])
    return replace(
        model, forward=taught(model.forward, pairs), backward=backward, pairs=[list(pair) for pair in pairs]
    )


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


def use_arpa(model: Translator, name: str, lines: Iterable[str]) -> Translator:
    job = _tunable_job(model)
    return _retuned(model, job, model.forward.system, read_arpa(name, lines, _target_tokeniser(model, job)))


def use_pretrained(model: Translator, name: str) -> Translator:
    """A pretrained language model judges the best candidates, beside the model's own language model."""
    from fewpair.neural.pretrained.model import Pretrained

    pretrained = Pretrained.fetch(name, "language model")
    from fewpair.translation.methods.pretrained import reranking

    job, system = _job(model), model.forward.system
    judge, record = reranking.primed(job, pretrained), model.record | {"pretrained": pretrained.name}
    # An n-gram model of more than the pairs cannot be built again without the held-out ones.
    sources = [model.record["data"], *model.record.get("updates", ())]
    has_own_text = any("target_text" in each or "language_model" in each for each in sources)
    if not job.data.dev or (job.data.held_out and has_own_text):
        log.warning(
            f"The model has no dev pairs that it has not learned from, so {pretrained.name} gets a usual "
            "weight and is not scored. To tune it, train with --pretrained."
        )
        return replace(
            model, forward=replace(model.forward, system=reranking.joined(system, judge)), record=record
        )
    blind = system
    if job.data.held_out:
        language = MonolingualCorpus.of(job, job.data.all_target_lines(), _target_tokeniser(model, job))
        blind = _changed(system, lambda each: _with_model(language.model, _with_pairs(job.data.pairs, each)))
    trained = reranking.reranked(job, Trained(blind, system, model.forward.confidence.source_model), judge)
    return _finished(replace(model, record=record), job, trained)


def _retuned(model: Translator, job: Job, system: System, language_model: LanguageModel) -> Translator:
    system = _changed(system, partial(_with_model, language_model))
    steers_search = any(isinstance(each, PhraseProposer) for each in system.proposers.values())
    if not steers_search:
        rescorers = system.rescorers | {"language_model": language_model}
        system = replace(
            system, rescorers=rescorers, weights={"language_model": NEW_RESCORER_WEIGHT} | system.weights
        )
    # The saved table has learned from the held-out pairs, and could not be tuned on them.
    blind = _changed(system, partial(_with_pairs, job.data.pairs)) if job.data.held_out else system
    blind = tune(
        blind, job.data.dev, job.metric, rounds=3 if steers_search else 1, count=40 if steers_search else 1
    )
    trained = Trained(blind, replace(system, weights=blind.weights), model.forward.confidence.source_model)
    return _finished(model, job, trained)


def _finished(model: Translator, job: Job, trained: Trained) -> Translator:
    forward, dev = finish_direction(job, trained)
    record: dict[str, Any] = model.record | {"dev": dev, "dev_score_without_unpaired": None}
    return replace(model, forward=replace(forward, memory=model.forward.memory), record=record)


def _tunable_job(model: Translator) -> Job:
    if not (model.pairs and model.dev):
        raise InputError(
            "This model has no pairs to tune a new language model on. Train it again with the text."
        )
    return _job(model)


def _job(model: Translator) -> Job:
    pairs, dev = ([Pair(*pair) for pair in each] for each in (model.pairs, model.dev))
    held = {source for source, _ in dev} if model.record["dev_held_out"] else set()
    data = Data(
        [pair for pair in pairs if pair.source not in held],
        dev,
        [],
        [],
        [p for p in pairs if p.source in held],
    )
    return Job(data, fill(Options, model.record["options"]), model.forward.policy)


def _target_tokeniser(model: Translator, job: Job) -> Tokeniser:
    for proposer in proposers_in(model.forward.system):
        if isinstance(proposer, PhraseProposer):
            return proposer.language_model.tokeniser
    lines = job.data.all_target_lines()
    return learn_tokeniser(lines, "word" if Profile.of(lines).spaced else "char", job.policy.copy)


def _with_pairs(pairs: Sequence[Pair], proposer: Proposer) -> Proposer:
    if isinstance(proposer, PhraseProposer):
        tokeniser, longest = proposer.language_model.tokeniser, proposer.table.longest
        return replace(
            proposer, table=learn_phrases(pairs, proposer.analyser, tokeniser, proposer.dictionary, longest)
        )
    if isinstance(proposer, Extractor):
        return replace(proposer, salience=learn_salience(pairs, proposer.tokeniser, proposer.salience.traits))
    return proposer


def _with_model(model: LanguageModel, proposer: Proposer) -> Proposer:
    return replace(proposer, language_model=model) if isinstance(proposer, PhraseProposer) else proposer


def proposers_in(system: System) -> Iterable[Proposer]:
    for proposer in system.proposers.values():
        yield from (
            proposers_in(proposer.system) if isinstance(proposer, Subsystem | NBestProposer) else [proposer]
        )


def _changed(system: System, change: Callable[[Proposer], Proposer]) -> System:
    proposers = {
        name: replace(each, system=_changed(each.system, change))
        if isinstance(each, Subsystem | NBestProposer)
        else change(each)
        for name, each in system.proposers.items()
    }
    return replace(system, proposers=proposers)
