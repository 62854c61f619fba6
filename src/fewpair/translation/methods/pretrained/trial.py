"""Tries a large model's candidates on the dev pairs, and keeps the model only if they beat the counts."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fewpair.common.mapped import blocks
from fewpair.common.progress import task
from fewpair.common.types import FORWARD, Pair, Query
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.scoring.metrics import headline
from fewpair.scoring.overlap import METRICS
from fewpair.scoring.protocols import Candidate, Rescorer, parts_of
from fewpair.scoring.system import NBestProposer, Replay, System
from fewpair.scoring.tune import tune
from fewpair.translation.checking.judging import Aligned, ChangedSpans, WordCount
from fewpair.translation.methods.counts.phrase_system import count_rescorers
from fewpair.translation.training.combination import COUNTS, SENTENCES_AT_ONCE, held_out_outputs
from fewpair.translation.training.finish import dev_outputs
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.selection import Selection

# These were set on the dev pairs of news-de-en and mafand-en-lug, with flan-t5-base.
SCREENED = 40  # Dev pairs, after which a hopeless model is given up.
HOPELESS = 0.85  # Its best candidates have under this share of the counts' chrF.
MIN_ANSWERED = 0.1  # Of those pairs, with a reply that passed its check.
MIN_GAIN = 0.5  # Points of the tuning metric, by cross-validation.
FINALISTS = 4
NO_TIME = "--minutes left no time to try it."
START_WEIGHTS = {
    "language_model": 0.2,
    "word_channel": 0.1,
    "explained": 1.2,
    "unsourced": 0.6,
    "changed_spans": 2.0,
    "words": 1.4,
}


@dataclass(frozen=True, eq=False)
class Trial:
    title: str
    """The large model, in words for the summary."""
    score: float | None = None
    """On the dev pairs, by cross-validation. There is none if the model was given up."""
    trained: Trained | None = None
    failure: str = ""


@dataclass(frozen=True)
class Pooling:
    """How a large model joins the counts."""

    title: str
    proposer: str
    system: Callable[[Job, System], System]
    """From a count-based system and the job that trained it, one that pools both proposers' candidates."""
    slow_rescorers: Mapping[str, Rescorer] = field(default_factory=dict)
    """These judge only the finalists."""


def word_aligner(job: Job, counts: System) -> WordAligner:
    """From the pairs, the word list, and the dictionary that the counts induced."""
    dictionary = next((each.dictionary for each in parts_of(counts, PhraseProposer)), None)
    return WordAligner.learn([*job.data.pairs, *job.data.lexicon], dictionary)


def judged(
    job: Job, pooled: System, counts: System, aligner: WordAligner, weights: dict[str, float]
) -> System:
    """The candidates of `pooled`, ranked by the user's own data. `weights` are for its own features."""
    spans = ChangedSpans(sorted({*job.policy.copy, "number"}))
    rescorers: dict[str, Rescorer] = {**count_rescorers(counts), "changed_spans": spans, "words": WordCount()}
    return System({"aligned": Aligned(pooled, aligner)}, rescorers, START_WEIGHTS | weights)


def try_out(job: Job, by_counts: Trained, pooling: Pooling) -> Trial:
    """The slow parts see each dev source once. Their candidates then serve to tune and to score."""
    dev, without_dev = job.data.dev, pooling.system(job, by_counts.system)
    first, rest = dev[:SCREENED], dev[SCREENED:]
    with task(f"Trying {pooling.title} on the dev pairs", len(dev)) as advance:
        found = _searched(job, without_dev, first, advance)
        if found and (failure := _screened(found, first, by_counts.system, pooling.proposer)):
            return Trial(pooling.title, failure=failure)
        found |= _searched(job, without_dev, [pair for pair in rest if pair.source not in found], advance)
    if any(source not in found for source, _ in dev):
        return Trial(pooling.title, failure=NO_TIME)
    tuned = _tuned(job, found, without_dev.weights)
    whole = replace(job, data=job.data.whole())
    kept = pooling.system(whole, by_counts.refitted) if by_counts.refitted else without_dev
    kept = replace(kept, weights=tuned.weights)
    if pooling.slow_rescorers:
        with task("Rescoring the best candidates", len(dev)) as advance:
            found = _searched(job, _finals(tuned, pooling), dev, advance)
        if any(source not in found for source, _ in dev):
            return Trial(pooling.title, failure=NO_TIME)
        tuned = _tuned(job, found, without_dev.weights)
        kept = replace(_finals(kept, pooling), weights=tuned.weights)
    score = _score(job, held_out_outputs(Replay(found), without_dev.weights, dev, job.metric))
    return Trial(pooling.title, score, replace(by_counts, system=tuned, refitted=kept))


def best_of(job: Job, by_counts: Outcome, trials: Sequence[Trial]) -> Outcome:
    """The outcome with the best trial, or with none, and a note on each."""
    baseline = dev_score(job, by_counts.forward.system)
    scores = {trial: trial.score for trial in trials if trial.score is not None}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    best = Selection.among([None, *ranked], lambda trial: scores[trial] if trial else baseline, MIN_GAIN).best
    tried = {COUNTS: round(baseline, 2)} | {trial.title: round(score, 2) for trial, score in scores.items()}
    outcome = replace(by_counts, record=by_counts.record | {"tried": tried})
    outcome = outcome.noting(*(_note(trial, baseline, trial is best) for trial in trials))
    if best is None or best.trained is None:
        return outcome
    # The summary would credit the unpaired text with the large model's gain.
    record = outcome.record | {"chosen": f"{best.title}, with counts", "dev_score_without_unpaired": None}
    return replace(outcome, directions=outcome.directions | {FORWARD: best.trained}, record=record)


def dev_score(job: Job, system: System) -> float:
    return _score(job, system.best([source for source, _ in job.data.dev]))


def seconds_to_rescore(job: Job, rescorer: Rescorer) -> float:
    """For one candidate of each dev pair, judged by a few. Without --minutes, time does not matter."""
    if not (job.options.minutes and (sample := job.data.dev[:SENTENCES_AT_ONCE])):
        return 0
    rescorer.rescore(sample[:1])  # The first call is slow.
    started = time.monotonic()
    rescorer.rescore(sample)
    return (time.monotonic() - started) / len(sample) * len(job.data.dev)


def _searched(
    job: Job, system: System, pairs: Sequence[Pair], advance: Callable[[float], None]
) -> dict[str, list[Candidate]]:
    """The candidates of as many sources as the time allows."""
    found: dict[str, list[Candidate]] = {}
    sources = sorted({source for source, _ in pairs}, key=lambda text: (len(text), text))
    for block in blocks(sources, SENTENCES_AT_ONCE):
        if job.budget.left() <= 0:
            break
        found.update(zip(block, system.search([Query(text) for text in block]), strict=True))
        advance(len(block))
    return found


def _screened(found: Mapping[str, list[Candidate]], pairs: Sequence[Pair], counts: System, name: str) -> str:
    """Why the model is hopeless, if it is so even with the reference to choose among its candidates."""
    chrf, oracle = METRICS["chrf"], {}
    for source, reference in pairs:
        if texts := [each.text for each in found.get(source, ()) if each.scores[f"by_{name}"]]:
            oracle[Pair(source, reference)] = texts[chrf.of_each(texts, [reference] * len(texts)).argmax()]
    if len(oracle) < MIN_ANSWERED * len(found):
        ((cause, count),) = Counter(pool[0].note for pool in found.values() if pool[0].note).most_common(1)
        return f"On {count} of {len(found)} dev pairs: {cause}"
    sources, references = zip(*oracle, strict=True)
    theirs, ours = (100 * chrf(texts, references) for texts in (list(oracle.values()), counts.best(sources)))
    if theirs >= HOPELESS * ours:
        return ""
    return f"On {len(oracle)} dev pairs its best candidates had {theirs:.0f} chrF, and the counts {ours:.0f}."


def _tuned(job: Job, found: Mapping[str, list[Candidate]], start: dict[str, float]) -> System:
    return tune(System({"replay": Replay(found)}, weights=start), job.data.dev, job.metric, rounds=1)


def _finals(system: System, pooling: Pooling) -> System:
    return System(
        {"finalists": NBestProposer(system)}, dict(pooling.slow_rescorers), system.weights, FINALISTS
    )


def _score(job: Job, outputs: Sequence[str]) -> float:
    return headline(job.metric_name, dev_outputs(job, outputs), [target for _, target in job.data.dev])


def _note(trial: Trial, baseline: float, is_kept: bool) -> str:
    if trial.score is None:
        return f"{trial.title} added nothing, and is left out. {trial.failure}"
    gain = trial.score - baseline
    if gain <= MIN_GAIN:
        return f"{trial.title} added nothing ({gain:+.1f} on the dev pairs), and is left out."
    ending = "It serves the forward direction." if is_kept else "That is less, so it is left out."
    return f"{trial.title} added {gain:+.1f} on the dev pairs, from {baseline:.1f}. {ending}"
