"""The two tables of Yu et al. 2017.

python -m benchmarks.slides DATA_FOLDER translation
python -m benchmarks.slides DATA_FOLDER summaries
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU

from benchmarks.kept import Row, add_flags, kept
from fewpair.common.compute import using_threads
from fewpair.common.types import Pair, Query
from fewpair.corpus import read_pairs, read_text
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LANGUAGE, LENGTH
from fewpair.scoring import metrics
from fewpair.scoring.protocols import Candidate, Proposer
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.policy import Policy
from fewpair.translation.methods.neural import ssnt, supervised
from fewpair.translation.methods.neural.seq2seq import training
from fewpair.translation.methods.neural.validation import Validator
from fewpair.translation.training.data import Data
from fewpair.translation.training.job import Job
from fewpair.translation.training.options import Options

MIXES = {
    "direct + LM + bias": {DIRECT: 1.0, LANGUAGE: 0.1, LENGTH: 1.0},
    "channel + LM + bias": {CHANNEL: 1.0, LANGUAGE: 0.7, LENGTH: 1.0},
    "direct + channel + LM + bias": ssnt.START_WEIGHTS,
}
BASELINES = {"no attention": {"attention": False, "copy": False}, "attention": {"attention": True}}
LITTLE_TEXT = ", little text"  # The language model sees only the pairs' targets.
ROWS = [*BASELINES, *MIXES, *(name + LITTLE_TEXT for name, weights in MIXES.items() if CHANNEL in weights)]
RESAMPLES = 1000


@dataclass
class Only:
    """Hides all other features from the tuner, so that their weights stay at zero."""

    proposer: Proposer
    features: Sequence[str]

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [
            [replace(each, scores={name: each.scores[name] for name in self.features}) for each in pool]
            for pool in self.proposer.propose(queries, count, weights)
        ]


def systems(job: Job, names: Sequence[str]) -> Iterator[tuple[str, int, System]]:
    """Each row's name, its lines of language-model text and its system. The first is the direct model."""
    lines, paired = job.data.all_target_lines(), len(job.data.pairs)
    with training(job, job.data.target_text) as trainer:
        grid, validator = ssnt.train_parts(job, trainer), Validator(job, trainer.subwords)
        languages = {len(lines): grid.language}
        if any(name.endswith(LITTLE_TEXT) for name in names):
            languages[paired] = ssnt.train_language_model(job, trainer, lines[:paired], 1)
    yield "direct", 0, validator.tuned_beam(grid.direct)
    for name in names:
        if name in BASELINES:
            options = replace(job.options, network=replace(job.options.network, **BASELINES[name]))
            [outcome] = supervised.run_lstm(
                replace(job, data=replace(job.data, target_text=[]), options=options)
            )
            yield name, 0, outcome.forward.system
            continue
        size, weights = (
            paired if name.endswith(LITTLE_TEXT) else len(lines),
            MIXES[name.removesuffix(LITTLE_TEXT)],
        )
        system = System(
            {"ssnt": Only(replace(grid, language=languages[size]), list(weights))}, weights=weights
        )
        yield name, size, tune(system, validator.dev, job.metric, ssnt.TUNING_ROUNDS, 3 * grid.k2)


def gain(metric: str, outputs: Sequence[str], baseline: Sequence[str], references: Sequence[str]) -> str:
    """The difference, with a 95% interval from resampling the same sentences for both."""
    bleu = BLEU(effective_order=True)

    def counts(output: str, reference: str) -> list[float]:
        if metric != "bleu":
            return [metrics.rouge([output], [[reference]], 1)[metric].value, 1]
        score = bleu.sentence_score(output, [reference])
        return [*score.counts, *score.totals, score.sys_len, score.ref_len]

    def value(totals: list[float]) -> float:
        return (
            BLEU.compute_bleu(totals[:4], totals[4:8], *totals[8:]).score
            if metric == "bleu"
            else totals[0] / totals[1]
        )

    both = np.array([list(map(counts, texts, references)) for texts in (outputs, baseline)])
    draws = [
        np.arange(len(outputs)),
        *np.random.default_rng(0).integers(len(outputs), size=(RESAMPLES, len(outputs))),
    ]
    whole, *resampled = (np.subtract(*map(value, both[:, draw].sum(axis=1).tolist())) for draw in draws)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{whole:+.1f} ({low:+.1f} to {high:+.1f})"


def block(folder: Path, pairs: list[Pair], arguments: argparse.Namespace) -> Row:
    """The rows for one number of pairs. They share their networks, so they are kept together."""
    is_translation = arguments.table == "translation"
    dev, test = (read_pairs(folder / f"{name}.tsv").items for name in ("dev", "test"))
    data = Data.prepare(pairs, dev[: arguments.dev], [], read_text(folder / "target.txt").items, seed=0)
    job = Job(data, Options(steps=arguments.steps, device=arguments.device), Policy.learn(pairs))
    sources, references = zip(*test[: arguments.test], strict=True)
    wanted, direct, rows = [[each] for each in references], None, []
    for name, lines, system in systems(job, arguments.rows):
        outputs = system.best(sources)
        direct = direct or outputs
        scores = (
            [metrics.bleu(outputs, wanted)] if is_translation else metrics.rouge(outputs, wanted).values()
        )
        shown = " / ".join(f"{each.value:.1f} ({each.low:.1f} to {each.high:.1f})" for each in scores)
        over = gain("bleu" if is_translation else "rouge2", outputs, direct, references)
        rows.append(f"| {name} | {len(pairs):,} | {lines:,} | {shown} | {over} |")
        print(rows[-1], file=sys.stderr, flush=True)
    return {"rows": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", choices=["translation", "summaries"])
    parser.add_argument(
        "--steps", type=int, help="The most for each network. By default each runs its course."
    )
    parser.add_argument("--dev", type=int, help="Tune on only so many pairs.")
    parser.add_argument("--test", type=int, help="Score only so many pairs.")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--sizes", type=int, nargs="+", help="Only these numbers of pairs.")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="Beside the direct model.")
    add_flags(parser)
    arguments = parser.parse_args()
    name, sizes, scores, over = {
        "translation": ("tatoeba-zh-en", [5000], "BLEU", "BLEU"),
        "summaries": ("sentence-compression", [300, 1000], "ROUGE-1 / 2 / L", "ROUGE-2"),
    }[arguments.table]
    pairs = read_pairs(arguments.data / name / f"pairs-{sizes[-1]}.tsv").items
    print(f"| Model | Pairs | Lines for the LM | {scores} | {over} over direct |\n" + "|---" * 5 + "|")
    with using_threads(arguments.threads):
        for size in arguments.sizes or sizes:
            key = [arguments.table, size, arguments.rows, arguments.steps, arguments.dev, arguments.test]
            run = partial(block, arguments.data / name, pairs[:size], arguments)
            print(*kept(arguments, key, run)["rows"], sep="\n", flush=True)


if __name__ == "__main__":
    main()
