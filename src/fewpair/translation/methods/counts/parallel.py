"""Learns a system from each parallel text, ranks the sources on the dev pairs, and learns to mix them."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fewpair.common.progress import task
from fewpair.common.types import Pair, Query
from fewpair.phrase_based.mixing.ballots import Word
from fewpair.phrase_based.mixing.mixture import WEIGHTS, Mixer, Mixture, features_of, letters_of
from fewpair.phrase_based.mixing.network import FEATURES, Network
from fewpair.phrase_based.training.calibration import at_reference_length, drafting_metric, with_word_biases
from fewpair.scoring.metrics import headline, sentence_chrf
from fewpair.scoring.system import System
from fewpair.translation.methods.counts.phrase_system import SystemBuilder
from fewpair.translation.methods.counts.phrase_training import BLEU_SHARES, Built
from fewpair.translation.methods.counts.units import are_close, usual_unit
from fewpair.translation.record import Record, SourceWorth
from fewpair.translation.training.data import MIN_PAIRS, Data
from fewpair.translation.training.held_out import MAX_HELD_OUT
from fewpair.translation.training.job import Job
from fewpair.translation.training.monolingual import MonolingualCorpus

NEARLY_AS_GOOD, MARGIN_AMONG_EQUALS = 0.8, 0.015
BIAS_SHARE = 0.5  # In full, the biases that fit the dev pairs overshoot in other books.
Networks = dict[str, Network]
"""Of the dev sources."""


def learn_mixture(job: Job, main: Built) -> tuple[Mixture | None, Record]:
    dev, built, notes = list({pair.source: pair for pair in job.data.dev[:MAX_HELD_OUT]}.values()), {}, []
    with task("Learning the parallel texts", len(job.data.parallel)) as advance:
        for name, its in job.data.parallel.items():
            pairs, own_dev, held_out = (
                [Pair(its[pair], pair.target) for pair in each if pair in its]
                for each in (job.data.pairs, dev, job.data.held_out)
            )
            if len(pairs) < MIN_PAIRS or not own_dev:
                notes.append(f"{name} is not used: it has too few of the pairs, or of the dev pairs.")
                continue
            own = replace(job, data=Data(pairs, own_dev, [], job.data.target_text, held_out))
            lines = own.data.all_source_lines()
            corpus = MonolingualCorpus.of(own, lines, usual_unit(lines))
            built[name] = Built.by_trials(SystemBuilder(own, corpus, main.builder.target)).tuned(2)
            advance(1)
    if not built:
        return None, {"notes": notes}

    texts = {name: job.data.parallel[name] for name in built}
    queries = [
        Query(pair.source, (), tuple((name, its[pair]) for name, its in texts.items() if pair in its))
        for pair in dev
    ]
    worths: list[SourceWorth] = [
        {"name": None, "pairs": len(job.data.whole().pairs), "alone": _chrf(main.system, dev)}
    ]
    for name, each in built.items():  # A source that lacks some dev pairs is compared on those that it has.
        shared, data = [pair for pair in dev if pair in texts[name]], each.builder.job.data
        alone = worths[0]["alone"] + _chrf(each.system, data.dev) - _chrf(main.system, shared)
        worths.append({"name": name, "pairs": len(data.whole().pairs), "alone": round(alone, 2)})
    ranking = sorted(range(len(worths)), key=lambda source: -worths[source]["alone"])
    others = {name: each.system for name, each in built.items()}
    speller = _speller([main, *built.values()][ranking[0]].builder)
    products = np.zeros(((len(worths) + bool(speller)) * FEATURES + 1,) * 2)
    mixture = Mixture(others, ranking, products, WEIGHTS, speller=speller.system if speller else None)
    networks = dict(zip((pair.source for pair in dev), mixture.networks(main.system, queries), strict=True))
    for text, target in dev:
        _count(
            mixture,
            networks[text],
            [Word(form, (form,)) for form in main.builder.target.tokeniser.forms(target)],
        )

    def system(mixture: Mixture, networks: Networks = networks) -> System:
        mixer = Mixer(mixture, main.system, lambda queries: [networks[each.text] for each in queries], {})
        return System({"mixture": mixer}, weights=mixture.weights)

    sources, references = zip(*dev, strict=True)
    objective, unmixed = drafting_metric(BLEU_SHARES["chrf"]), replace(mixture, best_alone=True)
    for _ in range(2):
        mixture = replace(mixture, weights=at_reference_length(system(mixture), dev)[0].weights)
    # The best source was tuned on these pairs. Where another is nearly as good, a narrow win is chance.
    first, second = (worths[source]["alone"] for source in ranking[:2])
    margin = MARGIN_AMONG_EQUALS if second > NEARLY_AS_GOOD * first else 0
    if (
        objective(system(unmixed).best(sources), references)
        > objective(system(mixture).best(sources), references) + margin
    ):
        mixture = unmixed
    best = [pool[0] for pool in system(mixture).search(queries)]
    quality = sentence_chrf([each.text for each in best], references) / 100
    mixed = _chrf(system(mixture), dev)
    for source in mixture.ranking if not mixture.best_alone else ():
        if source:
            gone = {source, len(ranking)} if source == ranking[0] else {source}
            rest = {text: _without(network, gone) for text, network in networks.items()}
            worths[source]["adds"] = round(mixed - _chrf(system(mixture, rest), dev), 2)
    kept = system(mixture) if mixture.best_alone else with_word_biases(system(mixture), dev, Mixer)
    mixture = replace(
        mixture,
        others={name: _finished(each) for name, each in built.items()},
        speller=_finished(speller) if speller else None,
        weights=kept.weights | {"word_bias": BIAS_SHARE},
        word_biases=cast(Mixer, kept.proposers["mixture"]).word_biases,
        calibration=_line([each.scores["expected"] for each in best], quality.tolist()),
    )
    return mixture, {"sources": [worths[source] for source in ranking], "mixed": mixed, "notes": notes}


def _speller(builder: SystemBuilder) -> Built | None:
    job = builder.job
    if not (builder.writes_sentences and are_close(job.data.pairs)):
        return None
    source, target = (
        MonolingualCorpus.of(job, each.lines, "char") for each in (builder.source, builder.target)
    )
    return Built.of(SystemBuilder(job, source, target)).tuned(2)


def _finished(built: Built) -> System:
    trained = built.trained()
    return trained.refitted or trained.system


def _chrf(system: System, dev: Sequence[Pair]) -> float:
    sources, references = zip(*dev, strict=True)
    return round(headline("chrf", system.best(sources), references), 2)


def _count(mixture: Mixture, network: Network, reference: Sequence[Word]) -> None:
    """Add one dev pair to the regression. A word counts by its letters."""
    if network.words:
        rows = np.column_stack(
            [network.evidence.reshape(len(network.words), -1), network.similarity_to(reference)]
        )
        used = np.append(features_of(list(network.ballots)), -1)
        mixture.products[np.ix_(used, used)] += rows.T @ (rows * letters_of(network.words)[:, None])


def _without(network: Network, sources: Container[int]) -> Network:
    return Network.of({each: ballot for each, ballot in network.ballots.items() if each not in sources})


def _line(expected: Sequence[float], quality: Sequence[float]) -> list[float]:
    """Its slope is drawn towards 1, for where the dev pairs are few or alike."""
    spread = np.array(expected) - np.mean(expected)
    slope = max(float((spread @ quality + 0.1) / (spread @ spread + 0.1)), 0.1)
    return [slope, float(np.mean(quality) - slope * np.mean(expected))]
