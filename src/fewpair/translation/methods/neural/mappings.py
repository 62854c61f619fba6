"""The mappings of one run, with their batches, their criterion and the systems that they become."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
from torch import nn

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.decoding.proposers import BeamProposer
from fewpair.neural.models.configs import CopyingConfig, GruConfig, TransformerConfig
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples, PairBatch, PairBatches
from fewpair.neural.training.loop import Trainer, seeded
from fewpair.neural.training.optimiser import Objective, Slowed
from fewpair.neural.training.options import Schedule
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision
from fewpair.neural.training.unpaired.free_run import FreeRun, Relaxation
from fewpair.neural.training.unpaired.shortlists import Shortlists
from fewpair.neural.training.word_vectors import start_from_vectors
from fewpair.scoring.system import System
from fewpair.text.tokens.subwords import BYTES
from fewpair.translation.methods.neural.online_back_translation import OnlineBackTranslation
from fewpair.translation.methods.neural.seq2seq import Seq2SeqTrainer, training
from fewpair.translation.methods.neural.validation import BEAM_WEIGHTS, Validator, greedy
from fewpair.translation.methods.unpaired.criteria import Restyling, RoundTrip
from fewpair.translation.record import Record
from fewpair.translation.training.back_translation import Translate
from fewpair.translation.training.job import Job, Outcome, Trained

# Measured by benchmarks.fmae.
SECONDS_TO_FINISH = 10  # For each direction: the last check, tuning and scoring.
SHAPE = {"dropout": 0.1, "word_dropout": 0.0}
SCHEDULE = {"optimiser": "muon", "learning_rate": 0.016, "warmup": 50, "check_every": 100, "patience": 15}
LINES_A_PAIR = 3  # In a batch. More pairs would only be learned by heart sooner.
FLUENCY_POWER = 2  # In training, where each word that a network still copies flatters its round trip.
MIN_ALIGNED = 0.15  # By the criterion without references, on which a copy scores 0.1.
SHORTER, LONGER = 0.8, 1.1  # Without pairs: outputs, against the ratio of the two texts' mean lengths.


@contextmanager
def unsupervised_training(
    job: Job, schema: type[TransformerConfig | GruConfig], as_published: bool = False, **shape: Any
) -> Iterator["UnsupervisedTrainer"]:
    options = job.options.network
    if options.copy:
        raise InputError(f"--method {job.options.method} has no pointer. Leave out 'copy' under [network].")
    if issubclass(schema, TransformerConfig):
        shape["positions"] = options.longest
    with training(job, *(text for text, _ in job.data.domains)) as trainer:
        with seeded(job.options.seed):
            config = options.fill(schema, **SHAPE | shape)
            mappings = Mappings(config, len(trainer.subwords), len(job.data.domains))
            if isinstance(config, CopyingConfig):
                mappings.start_copying()
            elif as_published:
                mappings.initialise_as_published()
        start_from_vectors(mappings, trainer.subwords, job.options.vectors)
        yield UnsupervisedTrainer(job, trainer, mappings)


class UnsupervisedTrainer:
    def __init__(self, job: Job, trainer: Seq2SeqTrainer, mappings: Mappings) -> None:
        self._job, self._options, self._trainer, data = job, job.options.network, trainer, job.data
        self.mappings, self.subwords, self.setup = mappings, trainer.subwords, trainer.setup
        self.has_text = any(text for text, _ in data.domains)
        self.device = trainer.device
        self.lines = [data.all_source_lines(), data.all_target_lines(), *(text for text, _ in data.more)]
        self.texts = [Examples.unconditioned(self.subwords, each) for each in self.lines]
        self.ways: list[DomainPair] = list(permutations(range(len(self.lines)), 2))
        self._validators = {way: Validator(job.between(*way), self.subwords) for way in self.ways}
        self.lengths = {way: self._lengths(*way) for way in self.ways}
        self.scores: dict[str, float] = {}
        """Of each stage of training."""

    def free_run(self, relaxation: Relaxation, doubling: int | None = None) -> FreeRun:
        counts = np.stack([each.targets.counts(len(self.subwords)) for each in self.texts])
        counts[:, self.subwords.unwritable] = 0
        # A byte means nothing by itself, and one that is changed breaks its character.
        copied = BYTES if doubling and isinstance(self.mappings.config, CopyingConfig) else ()
        shortlists = Shortlists(self.mappings, list(counts), doubling, copied)
        return FreeRun(self.mappings, shortlists, self.lengths, relaxation)

    def batches(self, examples: Examples, seed: int) -> PairBatches:
        """The domains share a step's tokens."""
        return self._trainer.batches(examples, seed, parts=len(self.texts))

    def learn(
        self,
        objectives: Sequence[Objective[DomainBatch]],
        helpers: Sequence[nn.Module] = (),
        before_step: Callable[[int], None] = lambda step: None,
        back_translates_from: int | None = None,
        **schedule: Any,
    ) -> None:
        """From the texts by `objectives`, and from the pairs by equation 5. `helpers` are not kept."""
        pairs, weight = self._job.data.pairs, self._job.options.matching.supervised
        texts = [self.batches(each, 0) for each in self.texts if self.has_text]
        parts = len(self.texts) * (LINES_A_PAIR if texts else 1)
        paired = (
            self._trainer.batches(Examples.of(self.subwords, pairs), 0, parts) if pairs and weight else None
        )
        if left_out := sum(each.left_out for each in [*texts, *filter(None, [paired])]):
            log.warning(
                f"Training leaves out {left_out:,} lines of over {self._options.longest} tokens. "
                "To keep them, raise 'longest' under [network]."
            )
        chosen = [each for each in objectives if texts and each.weight]
        chosen += [supervision(self.mappings, weight, self._options.label_smoothing)] if paired else []
        if not chosen:
            raise InputError("There is nothing to learn from: no unpaired text, and 'supervised' is 0.")

        def batch(number: int) -> DomainBatch:
            # A critic would tell short lines from long ones, so the texts take theirs in step.
            drawn = DomainBatch(number, [each(number, max(map(len, texts))).target for each in texts])
            if paired:
                source, target = paired(number)
                drawn.pairs = {(0, 1): PairBatch(source, target), (1, 0): PairBatch(target, source)}
            return drawn

        batches_a_step = self._trainer.batches_a_step
        drawn: Callable[[int], DomainBatch] = batch
        if texts and back_translates_from is not None:
            drawn = online = OnlineBackTranslation(
                self.mappings, self.subwords, self.lengths, batch, batches_a_step, back_translates_from
            )
            helpers = [*helpers, online.average]

        def prepared(number: int) -> DomainBatch:
            before_step(number // batches_a_step)
            return drawn(number)

        reserve = SECONDS_TO_FINISH * len(self.ways) / max(1, self._job.budget.left())
        share = min(max(1 - reserve, 0.5), 0.97)
        self.train(self._job.options.method, chosen, prepared, share, helpers, **schedule)

    def train(
        self,
        name: str,
        objectives: Sequence[Objective[DomainBatch]],
        batches: Callable[[int], DomainBatch],
        share: float,
        helpers: Sequence[nn.Module] = (),
        slowed: Slowed | None = None,
        **defaults: Any,
    ) -> None:
        module = nn.ModuleList([self.mappings, *helpers])
        schedule = self._options.fill(Schedule, **SCHEDULE | defaults)
        loop = Trainer(name, module, objectives, self.score, schedule, self.setup, slowed)
        self.run(loop, batches, share * self._job.budget.left())

    def run(self, loop: Trainer[DomainBatch], batches: Callable[[int], DomainBatch], seconds: float) -> None:
        self.scores[loop.name] = (
            self._trainer.run(loop, batches, self._job.options.steps, seconds).score or 0.0
        )

    def judge(self, systems: Mapping[DomainPair, Translate]) -> float:
        """A score by which mappings of different kinds can be compared."""
        return self._validators[0, 1].score(systems[0, 1]) if self._job.data.dev else self.criterion(systems)

    def score(self) -> float:
        """On the dev pairs if there are any, and for all else without references."""
        scores = [self._validators[0, 1].quality(self.mappings[0, 1])] if self._job.data.dev else []
        if not scores or self._job.data.more:
            ways = {way: greedy(self.mappings[way], self.subwords, self.lengths[way]) for way in self.ways}
            scores.append(self.criterion(ways, FLUENCY_POWER))
        return sum(scores) / len(scores)

    @cached_property
    def criterion(self) -> RoundTrip | Restyling:
        return (Restyling if self._job.options.matching.identity else RoundTrip)(self._job)

    def proposer(self, way: DomainPair) -> BeamProposer:
        model = NeuralModel.of(self.mappings[way], self.subwords)
        if self._options.precision != "auto":
            model = replace(model, precision=self._options.precision)
        return BeamProposer(model, self.lengths[way], self._options.beam)

    def tried(self) -> dict[str, float]:
        return {name: round(100 * score, 2) for name, score in self.scores.items()}

    def record(self) -> Record:
        return self._trainer.record()

    def systems(self) -> dict[DomainPair, System]:
        return {way: self._system(way) for way in self.ways}

    def outcome(self, chosen: str, systems: Mapping[DomainPair, System]) -> Outcome:
        record: Record = self.record() | {"chosen": chosen}
        if self._job.options.method == "fmae":
            record["tried"] = self.tried()
        if not self._job.data.dev:
            score = max(self.scores.values())
            record["checks"] = {self.criterion.name: score}
            if score < MIN_ALIGNED:
                problem = "The texts have not been aligned. Expect nonsense or copies."
                record["notes"].append(f"{problem} Add some pairs with --pairs, or try --method auto.")
        return Outcome({way: Trained(system) for way, system in systems.items()}, record)

    def _system(self, way: DomainPair) -> System:
        proposer = self.proposer(way)
        if self._job.data.between(*way).pairs:
            return self._validators[way].tuned_beam(proposer.model)
        return System({"network": proposer}, weights=BEAM_WEIGHTS, pool=proposer.width)

    def _lengths(self, source: int, target: int) -> Lengths:
        if self._job.data.between(source, target).pairs:
            return self._validators[source, target].lengths
        ratio = float(self.texts[target].targets.lengths.mean() / self.texts[source].targets.lengths.mean())
        return Lengths(SHORTER * ratio, LONGER * ratio)
