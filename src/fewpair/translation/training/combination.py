"""Combines a finished system with further proposers and rescorers, and tunes the weights of the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fewpair.common.progress import task
from fewpair.common.types import Pair, Query
from fewpair.scoring.overlap import Metric
from fewpair.scoring.protocols import Candidate, Proposer, Rescorer
from fewpair.scoring.system import NBestProposer, Replay, Subsystem, System
from fewpair.scoring.tune import tune
from fewpair.translation.methods.counts.phrase_system import count_rescorers
from fewpair.translation.training.job import Job, Trained

COUNTS, N_BEST = "counts", "shortlist"  # Saved models know the two proposers by these names.
FOLDS = 3
SENTENCES_AT_ONCE = 20


def combined(
    counts: System,
    proposers: Mapping[str, Proposer],
    rescorers: dict[str, Rescorer],
    weights: dict[str, float],
    pool: int,
    is_pooled: bool = True,
) -> System:
    """The counts judge what `proposers` offer. If `is_pooled`, they offer their own outputs too."""
    own = {COUNTS: Subsystem(counts, COUNTS)} if is_pooled else {}
    return System({**proposers, **own}, rescorers | count_rescorers(counts), weights, pool)


def reranking(system: System, rescorers: dict[str, Rescorer], weights: dict[str, float], pool: int) -> System:
    """`rescorers` judge the system's best candidates, in place of any that did so before."""
    if isinstance(earlier := system.proposers.get(N_BEST), NBestProposer):
        system = earlier.system
    return System({N_BEST: NBestProposer(system)}, rescorers, system.weights | weights, pool)


def tuned_once(job: Job, trained: Trained, without_dev: System, kept: System) -> Trained:
    """A slow system searches the dev pairs only once. Its candidates serve to tune it and to score it."""
    sources = list(dict.fromkeys(source for source, _ in job.data.dev))
    found: list[list[Candidate]] = []
    with task("Judging the dev pairs' candidates", len(sources)) as advance:
        for start in range(0, len(sources), SENTENCES_AT_ONCE):
            found += without_dev.search([Query(text) for text in sources[start : start + SENTENCES_AT_ONCE]])
            advance(SENTENCES_AT_ONCE)
    replay = System({"replay": Replay(dict(zip(sources, found, strict=True)))}, weights=without_dev.weights)
    replay = tune(replay, job.data.dev, job.metric, rounds=1)
    return replace(trained, system=replay, refitted=replace(kept, weights=replay.weights))


def cross_validated(
    replay: Replay, start: Mapping[str, float], dev: Sequence[Pair], metric: Metric
) -> tuple[dict[str, float], float]:
    """The best weights, and a score by cross-validation, so that more weights alone cannot win."""
    outputs = held_out_outputs(replay, start, dev, metric)
    weights = tune(_replaying(replay, start), dev, metric, rounds=1).weights
    return weights, metric(outputs, [target for _, target in dev])


def held_out_outputs(
    replay: Replay, start: Mapping[str, float], dev: Sequence[Pair], metric: Metric
) -> list[str]:
    """The output for each dev pair, under weights that were tuned on the other folds."""
    system, outputs = _replaying(replay, start), [""] * len(dev)
    for fold in range(min(FOLDS, len(dev))):
        others = [pair for index, pair in enumerate(dev) if index % FOLDS != fold]
        fitted = tune(system, others, metric, rounds=1) if others else system
        outputs[fold::FOLDS] = fitted.best([source for source, _ in dev[fold::FOLDS]])
    return outputs


def _replaying(replay: Replay, start: Mapping[str, float]) -> System:
    features = next(iter(replay.found.values()))[0].scores
    return System({"replay": replay}, weights={name: start.get(name, 0.0) for name in features})
