"""What all neural recipes share: subwords, batches, criteria, budgets and the count of steps."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import repeat
from typing import Any

import numpy as np
import torch

from fewpair.common import distributed
from fewpair.common.mapped import digest, gathered
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.neural.decoding.proposers import search_all, search_model
from fewpair.neural.decoding.scorer import Lengths
from fewpair.neural.models.configs import NetworkConfig
from fewpair.neural.models.devices import fast_precision, find_device
from fewpair.neural.models.engine import can_run
from fewpair.neural.models.model import NeuralModel, build, log_likelihoods
from fewpair.neural.models.network import Network
from fewpair.neural.training import checkpoint
from fewpair.neural.training.likelihood import Examples, PairBatch, PairBatches, likelihood
from fewpair.neural.training.loop import DivergenceError, Trainer, TrainingResult, seeded
from fewpair.neural.training.optimiser import Batch
from fewpair.neural.training.options import Schedule, Setup
from fewpair.neural.training.word_vectors import start_from_vectors
from fewpair.text.subwords import Subwords
from fewpair.text.vocabulary import END
from fewpair.translation.back_translation import Translate
from fewpair.translation.job import Job
from fewpair.translation.options import Options
from fewpair.translation.record import NetworkTraining, Record

MAX_CHECKED = 500  # Dev pairs that each check of a network reads.
MIN_SHARE_COPIED = 0.4
LIKELIHOOD_WEIGHT = 0.05  # Of a nat for each token, against a metric that runs from 0 to 1.


class Seq2SeqTrainer:
    def __init__(self, job: Job, *unpaired: Sequence[str]) -> None:
        """The subwords are learned from the pairs and `unpaired`, the other text that the recipe reads."""
        self.job, self.options = job, job.options.network
        self.device = find_device(job.options.device)
        self.setup = setup_for(job, self.device)
        checkpoint.begin(self.setup)
        texts = [text for pair in job.data.pairs for text in pair]
        unit = job.options.unit
        if unit == "auto":
            unit = "char" if job.metric_name == "accuracy" else "subword"
        self.subwords = Subwords.learn(gathered(texts, *unpaired), self.options.vocabulary, unit)
        self.dev = job.data.dev[:MAX_CHECKED]
        self.outcomes: dict[str, TrainingResult] = {}
        self.divergence: DivergenceError | None = None

    def examples(self, pairs: Sequence[Pair], source_tag: int = END) -> Examples:
        sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
        return Examples(self.subwords.encode(sources, source_tag), self.subwords.encode(targets))

    def unconditioned(self, lines: Sequence[str]) -> Examples:
        """Lines as the targets of empty sources."""
        return Examples(self.subwords.encode(repeat("", len(lines))), self.subwords.encode(lines))

    def batches(self, examples: Examples, seed: int = 0) -> PairBatches:
        options = self.options
        return PairBatches(
            examples, options.batch_tokens, options.longest, self.setup.seed + seed, self.device
        )

    def lengths(self, pairs: Sequence[Pair]) -> Lengths:
        return Lengths.learn(*(side.lengths for side in self.examples(pairs)))

    def network(
        self, schema: type[NetworkConfig], layers: int | None = None, **defaults: Any
    ) -> Network[Any]:
        """Options override `defaults`, but not `layers`."""
        options = replace(self.options, layers=layers or self.options.layers)
        defaults = {"copy": _mostly_copies(self.job.data.pairs), "positions": self.options.longest} | defaults
        with seeded(self.setup.seed):
            network = build(options.fill(schema, **defaults), len(self.subwords))
        start_from_vectors(network, self.subwords, self.job.options.vectors)
        return network

    def trainer(
        self,
        name: str,
        network: Network[Any],
        criterion: Callable[[], float],
        smoothing: bool,
        **defaults: Any,
    ) -> Trainer[PairBatch]:
        objective = likelihood(network, self.options.label_smoothing * smoothing)
        return Trainer(
            name, network, [objective], criterion, self.options.fill(Schedule, **defaults), self.setup
        )

    def fit(
        self,
        name: str,
        network: Network[Any],
        examples: Examples,
        criterion: Callable[[], float],
        share: float,
        smoothing: bool = False,
        **defaults: Any,
    ) -> NeuralModel:
        batches = self.batches(examples)
        if batches.left_out:
            log.warning(
                f"The {name} network leaves out {batches.left_out:,} examples that have over "
                f"{self.options.longest} tokens. To keep them, raise 'longest' under [network]."
            )
        # Little data is learned by heart within a few hundred steps.
        check_every = int(np.clip(3 * len(batches) // self.batches_a_step, 50, 1000))
        self.run(
            self.trainer(name, network, criterion, smoothing, check_every=check_every, **defaults),
            batches,
            share,
        )
        return NeuralModel.of(network, self.subwords)

    def run(self, trainer: Trainer[Batch], batches: Callable[[int], Batch], share: float) -> None:
        """Train for `--steps`, for `share` of the time left, or until the criterion stops rising.

        After a loss that is not finite the last good weights are kept, and the error is in `divergence`.
        """
        name = trainer.name
        seconds = share * self.job.budget.left()
        try:
            self.outcomes[name] = trainer.train(batches, self.job.options.steps, seconds)
        except DivergenceError as error:
            if error.outcome.score is None:
                raise
            self.outcomes[name], self.divergence = error.outcome, error

    @property
    def batches_a_step(self) -> int:
        return self.options.accumulate * distributed.size()

    def translator(self, network: Network[Any], lengths: Lengths, source_tag: int = END) -> Translate:
        """Greedy translation by the network as it stands, as fast as the device can."""
        has_engine = self.device.type == "cpu" and can_run(network.config)
        model = NeuralModel.of(network, self.subwords) if has_engine else None

        def translate(texts: Sequence[str]) -> list[str]:
            sources = self.subwords.encode(texts, source_tag)
            with fast_precision(self.device):
                found = (
                    search_model(model, lengths, sources, 1)
                    if model
                    else search_all(network, self.subwords, lengths, sources, 1, self.device)
                )
            return [self.subwords.decode(each[0].tokens) if each else "" for each in found]

        return translate

    def mean_likelihood(self, network: Network[Any], pairs: Sequence[Pair], source_tag: int = END) -> float:
        """Nats for each target token."""
        sources, targets = self.examples(pairs, source_tag)
        rows = np.flatnonzero(np.maximum(sources.lengths, targets.lengths) <= self.options.longest)
        with fast_precision(self.device):
            return float(
                log_likelihoods(network, sources, targets, rows).sum() / max(1, targets.lengths[rows].sum())
            )

    def quality(self, network: Network[Any], lengths: Lengths, source_tag: int = END) -> float:
        """The job's metric on the dev pairs. Their likelihood steadies it, and leads while it is zero."""
        sources, references = zip(*self.dev, strict=True)
        metric = self.job.metric(self.translator(network, lengths, source_tag)(sources), references)
        return metric + LIKELIHOOD_WEIGHT * self.mean_likelihood(network, self.dev, source_tag)

    def record(self) -> Record:
        return training_record(self.outcomes, self.device)


def setup_for(job: Job, device: torch.device) -> Setup:
    return Setup(job.options.seed, str(device), job.folder, job.options.resume, _fingerprint(job))


def training_record(by_network: dict[str, TrainingResult], device: torch.device) -> Record:
    """`steps` are those of the network that trained longest."""
    outcomes = by_network.values()
    training: NetworkTraining = {
        "steps": max(each.steps for each in outcomes),
        "resumed_from_step": max(each.resumed_from_step for each in outcomes) or None,
        "processes": distributed.size(),
        "device": device.type,
        "networks": {name: each._asdict() for name, each in by_network.items()},
    }
    was_cut_short = any(each.ending in ("steps", "time") for each in outcomes)
    notes = ["Training had not levelled off. For more, repeat the command with --resume and a larger budget."]
    return {"training": training, "notes": notes if was_cut_short else []}


def _mostly_copies(pairs: Sequence[Pair]) -> bool:
    """Whether outputs are largely made of their inputs' words, or for single words, of their letters."""
    is_words = all(" " not in source for source, _ in pairs)
    sides = [[text.lower() if is_words else text.lower().split() for text in pair] for pair in pairs[:5000]]
    copied = sum(unit in source for source, target in sides for unit in target)
    return copied > MIN_SHARE_COPIED * sum(len(target) for _, target in sides)


def _fingerprint(job: Job) -> str:
    """Of all that must stay the same when a run is resumed."""
    options = replace(job.options, minutes=None, steps=None, resume=False, threads=None, device="auto")
    # Only what was set counts, so that a release with more options can still resume the run.
    chosen = sorted(_flat(asdict(options)).items() - _flat(asdict(Options())).items())
    return digest(chosen, job.data.pairs, job.data.dev, *(text for text, _ in job.data.domains))


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in table.items():
        flat |= _flat(value, f"{name}.") if isinstance(value, dict) else {prefix + name: repr(value)}
    return flat
