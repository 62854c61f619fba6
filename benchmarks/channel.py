"""What the noisy channel gains over plain beam search, and costs, on one thread and multi30k-de-en."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sacrebleu import corpus_bleu

from benchmarks.common import parser, print_table, training_files
from fewpair.common.compute import using_threads
from fewpair.common.types import FORWARD
from fewpair.corpus import ReadOptions, read_pairs
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.scoring.tune import tune
from fewpair.text.policy import Policy
from fewpair.translation.methods.neural import noisy_channel
from fewpair.translation.methods.neural.seq2seq import training
from fewpair.translation.methods.neural.supervised import train_direct
from fewpair.translation.methods.neural.validation import Validator
from fewpair.translation.training.data import Data
from fewpair.translation.training.finish import finish
from fewpair.translation.training.inputs import Inputs
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.options import NetworkOptions, Options

TURNS = 2


def main(data: Path, steps: int, keep: Path | None) -> None:
    inputs = Inputs.read(ReadOptions(), **training_files(data, "multi30k-de-en", 5000))
    prepared = Data.prepare(inputs.pairs, inputs.dev, [], inputs.target_text, seed=0)
    network = NetworkOptions(optimiser="muon", learning_rate=0.008, warmup=50, dropout=0.2)
    job = Job(prepared, Options("transformer", steps=steps, network=network), Policy.learn(inputs.pairs))
    with training(job) as trainer:
        validator, language = Validator(job, trainer.subwords), noisy_channel.learn_language(job)
        direct = validator.proposer(
            train_direct(job, trainer, "direct", TransformerConfig, 1), from_pairs=True
        )
        small, large = (noisy_channel.train_channel(job, trainer, is_quick) for is_quick in (True, False))

    systems = {"Plain beam search, 5": validator.tuned_beam(direct.model, from_pairs=True)}
    for title, channel, beam in (
        ("Full channel", large, 5),
        ("A channel of one layer (the default)", small, 5),
        ("The same", small, 10),
        ("Full channel", large, 10),
    ):
        parts = replace(direct, width=beam), channel, language
        systems[f"{title}, {beam}"] = tune(
            noisy_channel.reranking(*parts), validator.dev, job.metric, 1, beam
        )
    models = {
        title: finish(job, Outcome({FORWARD: Trained(system)}), {"data": {}})
        for title, system in systems.items()
    }
    plain = next(iter(models))
    if keep:
        models[plain].save(keep)

    sources, references = zip(*read_pairs(data / "multi30k-de-en" / "test.tsv").items, strict=True)
    seconds, scores = Counter(), {}
    for title, model in list(models.items()) * TURNS:
        started = time.perf_counter()
        outputs = [each.text for each in model.translate(sources)]
        seconds[title] += time.perf_counter() - started
        scores[title] = corpus_bleu(outputs, [references]).score
    print_table(
        ["Decoder, beam", "BLEU", "Gain", "Lines a second", "Times as slow"],
        (
            [
                title,
                f"{score:.1f}",
                f"{score - scores[plain]:+.2f}",
                f"{TURNS * len(sources) / seconds[title]:.0f}",
                f"{seconds[title] / seconds[plain]:.2f}",
            ]
            for title, score in scores.items()
        ),
    )
    print(f"The direct model multiplies in {direct.model.precision}.")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--steps", type=int, default=800, help="for each of the three networks")
    arguments.add_argument("--keep", type=Path, help="a folder for the model that searches plainly")
    given = arguments.parse_args()
    with using_threads(1), torch_threads(1):
        main(given.data, given.steps, given.keep)
