"""Builds and trains the networks of one run, which share their subwords, a device and a budget."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
import torch

from fewpair import store
from fewpair.common import distributed
from fewpair.common.mapped import digest, gathered
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.neural.models.configs import NetworkConfig
from fewpair.neural.models.devices import find_device, torch_threads
from fewpair.neural.models.model import NeuralModel, build
from fewpair.neural.models.network import Network
from fewpair.neural.training import checkpoint
from fewpair.neural.training.likelihood import Examples, PairBatches, likelihood
from fewpair.neural.training.loop import DivergenceError, Trainer, TrainingResult, seeded
from fewpair.neural.training.optimiser import Batch
from fewpair.neural.training.options import Schedule, Setup
from fewpair.neural.training.word_vectors import start_from_vectors
from fewpair.text.tokens.subwords import Subwords
from fewpair.translation.record import NetworkTraining, Record
from fewpair.translation.training.job import Job
from fewpair.translation.training.options import Options

MIN_SHARE_COPIED = 0.4  # Of the targets' words, for a network to get a pointer.


@contextmanager
def training(job: Job, *unpaired: Sequence[str]) -> Iterator["Seq2SeqTrainer"]:
    """A network whose loss is not finite keeps its last good weights, and the block can still save them.

    The error is raised when the block ends. `unpaired` is the text that the recipe reads beside the pairs.
    """
    divergences: list[DivergenceError] = []

    def defer(error: DivergenceError) -> None:
        if error.outcome.score is None:  # No weights were ever good.
            raise error
        divergences.append(error)

    with torch_threads(job.options.threads):
        yield Seq2SeqTrainer(job, learn_subwords(job, *unpaired), defer)
    if divergences:
        raise divergences[-1]


def learn_subwords(job: Job, *unpaired: Sequence[str]) -> Subwords:
    if saved := resumed_plan(job).get("subwords"):
        return Subwords(bytes.fromhex(saved))
    texts = [text for pair in job.data.pairs for text in pair]
    unit = job.options.unit
    if unit == "auto":
        unit = "char" if job.kind == "words" else "subword"
    return Subwords.learn(gathered(texts, *unpaired), job.options.network.vocabulary, unit)


class Seq2SeqTrainer:
    def __init__(
        self, job: Job, subwords: Subwords, on_divergence: Callable[[DivergenceError], None]
    ) -> None:
        self._job, self._options, self._on_divergence = job, job.options.network, on_divergence
        self.subwords, self.device = subwords, find_device(job.options.device)
        self.setup = setup_for(job, self.device, subwords=subwords.model.hex())
        self.batches_a_step = self._options.accumulate * distributed.size()
        self._results: dict[str, TrainingResult] = {}
        checkpoint.begin(self.setup)

    def network(
        self, schema: type[NetworkConfig], layers: int | None = None, **defaults: Any
    ) -> Network[Any]:
        """Options override `defaults`, but not `layers`."""
        options = replace(self._options, layers=layers or self._options.layers)
        from_data = {"copy": _mostly_copies(self._job.data.pairs), "positions": options.longest}
        from_data = {each.name: from_data[each.name] for each in fields(schema) if each.name in from_data}
        with seeded(self.setup.seed):
            network = build(options.fill(schema, **from_data | defaults), len(self.subwords))
        start_from_vectors(network, self.subwords, self._job.options.vectors)
        return network

    def batches(self, examples: Examples, seed: int = 0, parts: int = 1) -> PairBatches:
        """Each batch is one of so many `parts` of `batch_tokens`."""
        tokens, longest = self._options.batch_tokens // parts, self._options.longest
        return PairBatches(examples, tokens, longest, self.setup.seed + seed, self.device)

    def fit(
        self,
        name: str,
        network: Network[Any],
        examples: Examples,
        criterion: Callable[[], float],
        share: float,
        smoothing: float = 0.0,
    ) -> NeuralModel:
        """Maximise the likelihood of `examples`, for at most `share` of the time left."""
        batches = self.batches(examples)
        if batches.left_out:
            log.warning(
                f"The {name} network leaves out {batches.left_out:,} examples that have over "
                f"{self._options.longest} tokens. To keep them, raise 'longest' under [network]."
            )
        # Little data is learned by heart within a few hundred steps.
        check_every = int(np.clip(3 * len(batches) // self.batches_a_step, 50, 1000))
        schedule = self._options.fill(Schedule, check_every=check_every)
        loop = Trainer(name, network, [likelihood(network, smoothing)], criterion, schedule, self.setup)
        self.run(loop, batches, self._job.options.steps, share * self._job.budget.left())
        return NeuralModel.of(network, self.subwords)

    def run(
        self, loop: Trainer[Batch], batches: Callable[[int], Batch], steps: int | None, seconds: float
    ) -> TrainingResult:
        """As `Trainer.train`, but the result goes into the record."""
        try:
            result = loop.train(batches, steps, seconds)
        except DivergenceError as error:
            self._on_divergence(error)
            result = error.outcome
        self._results[loop.name] = result
        return result

    def record(self) -> Record:
        return training_record(self._results, self.device)


def setup_for(job: Job, device: torch.device, **plan: str) -> Setup:
    seed, resume = job.options.seed, job.options.resume
    return Setup(seed, str(device), job.folder, resume, _fingerprint(job), resumed_plan(job) | plan)


def resumed_plan(job: Job) -> dict[str, Any]:
    folder = job.folder if job.options.resume else None
    return distributed.from_leader(lambda: store.plan_in(folder) if folder else {})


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
