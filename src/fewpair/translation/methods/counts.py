"""`--method counts`: the noisy channel from count-based parts, in both directions."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from fewpair.common.progress import task
from fewpair.common.types import BACKWARD, FORWARD
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.scoring.metrics import headline
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.policy import summarises
from fewpair.text.tokeniser import Unit
from fewpair.translation.data import thinned
from fewpair.translation.finish import dev_outputs
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.monolingual import MonolingualCorpus
from fewpair.translation.phrase_system import build_system, learn_analyser, learn_dictionary
from fewpair.translation.record import Record
from fewpair.translation.units import choose_units

MAX_DEV_PAIRS = 1000
INDUCTION_COST = 3  # For one direction, in times that it takes to read and count both texts.
TUNING_SECONDS = 10


def run(job: Job) -> Iterator[Outcome]:
    yield learn(job)


def learn(job: Job) -> Outcome:
    """With over two domains, each two are learned apart."""
    first = _both_ways(job.between(0, 1))
    directions = dict(first.directions)
    for source, target in list(combinations(range(len(job.data.domains)), 2))[1:]:
        outcome = _both_ways(job.between(source, target))
        policy = outcome.policy or job.policy
        directions[source, target] = replace(outcome.forward, policy=policy)
        directions[target, source] = replace(outcome.directions[BACKWARD], policy=policy)
    return replace(first, directions=directions)


def _both_ways(job: Job) -> Outcome:
    most = job.options.counts.most_characters
    texts = thinned(job.data.source_text, most, "source"), thinned(job.data.target_text, most, "target")
    job = replace(job, data=replace(job.data, source_text=texts[0], target_text=texts[1]))
    if not job.data.pairs:
        from fewpair.translation.methods.unpaired.relation import learn_without_pairs

        return learn_without_pairs(job)
    units = choose_units(job)
    notes: list[str] = []
    with task("Training by counts", 10) as advance:
        started = time.monotonic()
        source = MonolingualCorpus.of(job, job.data.all_source_lines(), units[0])
        target = MonolingualCorpus.of(job, job.data.all_target_lines(), units[1])
        induction_seconds = INDUCTION_COST * (time.monotonic() - started)
        advance(1)
        trained: list[Trained] = []
        for way, sides, name in (
            (job, (source, target), "forward"),
            (job.swapped(), (target, source), "reverse"),
        ):
            # Time for the other direction's tuning is always kept back.
            induces = job.budget.left() > induction_seconds + (2 - len(trained)) * TUNING_SECONDS
            if not induces and job.data.source_text and job.data.target_text:
                notes.append(f"--minutes left no time to induce a {name} dictionary.")
            trained.append(_one_direction(way, *sides, induces and not summarises(job.data.pairs)))
            advance(4)
        record: Record = {
            "chosen": f"counts, from {units[0]}s to {units[1]}s",
            "units": units,
            "notes": notes,
        }
        if (job.data.source_text or job.data.target_text) and job.budget.left() > TUNING_SECONDS:
            record["dev_score_without_unpaired"] = round(_score_from_pairs_alone(job, units), 2)
        advance(1)
    return Outcome({FORWARD: trained[0], BACKWARD: trained[1]}, record)


def _one_direction(job: Job, source: MonolingualCorpus, target: MonolingualCorpus, induces: bool) -> Trained:
    build = _builder(job, source, target, induces)
    rounds = 3 if job.budget.left() > TUNING_SECONDS else 1
    system = tune(build(job, target), job.data.dev[:MAX_DEV_PAIRS], job.metric, rounds)
    if not job.data.held_out:
        return Trained(system, source_model=source.model)
    whole = replace(job, data=job.data.whole())
    refitted = build(whole, MonolingualCorpus.of(whole, whole.data.all_target_lines(), target.tokeniser))
    return Trained(system, replace(refitted, weights=system.weights), source.model)


def _builder(
    job: Job, source: MonolingualCorpus, target: MonolingualCorpus, induces: bool
) -> Callable[[Job, MonolingualCorpus], System]:
    """The slow work that a refit need not repeat is done here."""
    if summarises(job.data.pairs) and source.tokeniser.unit == "word":
        from fewpair.translation.summary_system import build_summariser

        return build_summariser
    analyser = learn_analyser(source, job.data.pairs)
    dictionary = learn_dictionary(job, analyser, source, target) if induces else Dictionary()
    return lambda job, target: build_system(job, analyser, target, dictionary)


def _score_from_pairs_alone(job: Job, units: tuple[Unit, Unit]) -> float:
    """To tell users what their unpaired text was worth."""
    job = replace(job, data=replace(job.data, source_text=[], target_text=[], held_out=()))
    source = MonolingualCorpus.of(job, job.data.all_source_lines(), units[0])
    target = MonolingualCorpus.of(job, job.data.all_target_lines(), units[1])
    system = _one_direction(job, source, target, induces=False).system
    sources, references = zip(*job.data.dev, strict=True)
    return headline(job.metric_name, dev_outputs(job, system.best(sources)), references)
