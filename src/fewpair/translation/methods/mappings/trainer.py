"""The mappings of one run, with their batches, their criterion and the systems that they become."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import torch
from torch import nn

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.decoding.proposers import BeamProposer
from fewpair.neural.decoding.scorer import Lengths
from fewpair.neural.models.configs import GruConfig, TransformerConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples, PairBatch, PairBatches
from fewpair.neural.training.loop import Trainer, seeded
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision
from fewpair.neural.training.unpaired.free_run import FreeRun, Relaxation
from fewpair.neural.training.word_vectors import start_from_vectors
from fewpair.scoring.system import System
from fewpair.text.vocabulary import END
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.methods.mappings.criterion import RoundTrip
from fewpair.translation.methods.supervised import START_WEIGHTS, tuned_beam
from fewpair.translation.record import Record
from fewpair.translation.seq2seq import Seq2SeqTrainer

SECONDS_TO_FINISH = 10  # For each direction: the last check, tuning and scoring.
SHAPE = {"dropout": 0.1, "word_dropout": 0.0}
SCHEDULE = {"optimiser": "muon", "learning_rate": 0.016, "warmup": 50, "check_every": 100, "patience": 15}
MIN_ALIGNED = 0.15  # By the criterion without references, on which a copy scores 0.1.
SHORTER, LONGER = 0.8, 1.1  # Without pairs: outputs, against the ratio of the two texts' mean lengths.


@contextmanager
def studio_for(
    job: Job, schema: type[TransformerConfig | GruConfig], **shape: Any
) -> Iterator["UnsupervisedTrainer"]:
    with torch_threads(job.options.threads):
        studio = UnsupervisedTrainer(job, schema, **shape)
        yield studio
    if studio.seq2seq.divergence:
        raise studio.seq2seq.divergence


class UnsupervisedTrainer:
    def __init__(self, job: Job, schema: type[TransformerConfig | GruConfig], **shape: Any) -> None:
        self.job, data = job, job.data
        self.seq2seq = seq2seq = Seq2SeqTrainer(job, *(text for text, _ in data.domains))
        self.has_text = any(text for text, _ in data.domains)
        lines = [data.all_source_lines(), data.all_target_lines(), *(text for text, _ in data.more)]
        self.texts = [seq2seq.unconditioned(each) for each in lines]
        self.ways: list[DomainPair] = list(permutations(range(len(lines)), 2))
        self.lengths = {way: self._lengths(*way) for way in self.ways}
        if seq2seq.options.copy:
            raise InputError(
                f"--method {job.options.method} has no pointer. Leave out 'copy' under [network]."
            )
        self.config = seq2seq.options.fill(schema, positions=seq2seq.options.longest, **SHAPE | shape)
        with seeded(seq2seq.setup.seed):
            self.mappings = Mappings(self.config, len(seq2seq.subwords), len(lines))

    def start(self, as_published: bool = False) -> None:
        with seeded(self.seq2seq.setup.seed):
            if as_published:
                self.mappings.initialise_as_published()
        start_from_vectors(self.mappings, self.seq2seq.subwords, self.job.options.vectors)

    def free_run(self, relaxation: Relaxation) -> FreeRun:
        seen = (np.flatnonzero(each.targets.counts(len(self.seq2seq.subwords))) for each in self.texts)
        tokens = [
            torch.tensor([END, *np.setdiff1d(each, [END, *self.seq2seq.subwords.unwritable])])
            for each in seen
        ]
        return FreeRun(self.mappings, tokens, self.lengths, relaxation)

    def batches(self, examples: Examples, seed: int) -> PairBatches:
        """The domains share a step's tokens."""
        options, seed = self.seq2seq.options, self.seq2seq.setup.seed + seed
        return PairBatches(
            examples, options.batch_tokens // len(self.texts), options.longest, seed, self.seq2seq.device
        )

    def learn(
        self, objectives: Sequence[Objective[DomainBatch]], helpers: Sequence[nn.Module] = (), **schedule: Any
    ) -> None:
        """From the texts by `objectives`, and from the pairs by equation 5. `helpers` are not kept."""
        pairs, weight = self.job.data.pairs, self.job.options.matching.supervised
        texts = [self.batches(each, seed) for seed, each in enumerate(self.texts) if self.has_text]
        paired = self.batches(self.seq2seq.examples(pairs), 0) if pairs and weight else None
        if left_out := sum(each.left_out for each in [*texts, *filter(None, [paired])]):
            log.warning(
                f"Training leaves out {left_out:,} lines of over {self.seq2seq.options.longest} tokens. "
                "To keep them, raise 'longest' under [network]."
            )
        chosen = [each for each in objectives if texts and each.weight]
        chosen += [supervision(self.mappings, weight, self.seq2seq.options.label_smoothing)] if paired else []
        if not chosen:
            raise InputError("There is nothing to learn from: no unpaired text, and 'supervised' is 0.")

        def batch(number: int) -> DomainBatch:
            drawn = DomainBatch(number, [each(number).target for each in texts])
            if paired:
                source, target = paired(number)
                drawn.pairs = {(0, 1): PairBatch(source, target), (1, 0): PairBatch(target, source)}
            return drawn

        reserve = SECONDS_TO_FINISH * len(self.ways) / max(1, self.job.budget.left())
        self.train(
            self.job.options.method, chosen, batch, min(max(1 - reserve, 0.5), 0.97), helpers, **schedule
        )

    def train(
        self,
        name: str,
        objectives: Sequence[Objective[DomainBatch]],
        batches: Callable[[int], DomainBatch],
        share: float,
        helpers: Sequence[nn.Module] = (),
        **defaults: Any,
    ) -> None:
        module, schedule = (
            nn.ModuleList([self.mappings, *helpers]),
            self.seq2seq.options.fill(Schedule, **SCHEDULE | defaults),
        )
        self.seq2seq.run(
            Trainer(name, module, objectives, self.score, schedule, self.seq2seq.setup), batches, share
        )

    def score(self) -> float:
        """On the dev pairs if there are any, and for all else without references."""
        scores = [self.seq2seq.quality(self.mappings[0, 1], self.lengths[0, 1])] if self.seq2seq.dev else []
        if not scores or self.job.data.more:
            ways = {way: self.seq2seq.translator(self.mappings[way], self.lengths[way]) for way in self.ways}
            scores.append(self.round_trip(ways))
        return sum(scores) / len(scores)

    @cached_property
    def round_trip(self) -> RoundTrip:
        return RoundTrip(self.job)

    def proposer(self, way: DomainPair) -> BeamProposer:
        model = NeuralModel.of(self.mappings[way], self.seq2seq.subwords)
        if self.seq2seq.options.precision != "auto":
            model = replace(model, precision=self.seq2seq.options.precision)
        return BeamProposer(model, self.lengths[way], self.seq2seq.options.beam)

    def outcome(self, chosen: str, tried: dict[str, float] | None = None) -> Outcome:
        record: Record = self.seq2seq.record() | {"chosen": chosen}
        if tried is not None:
            record["tried"] = tried
        if not self.seq2seq.dev:
            score = max(each.score or 0.0 for each in self.seq2seq.outcomes.values())
            record["checks"] = {"round trip and fluency": score}
            if score < MIN_ALIGNED:
                problem = "The texts have not been aligned. Expect nonsense or copies."
                record["notes"].append(f"{problem} Add some pairs with --pairs, or try --method auto.")
        return Outcome({way: Trained(self._system(way)) for way in self.ways}, record)

    def _system(self, way: DomainPair) -> System:
        proposer = self.proposer(way)
        if self.job.data.between(*way).pairs:
            return tuned_beam(self.seq2seq, proposer.model, reverse=way == (1, 0))
        return System({"network": proposer}, weights=START_WEIGHTS, pool=proposer.width)

    def _lengths(self, source: int, target: int) -> Lengths:
        if pairs := self.job.data.between(source, target).pairs:
            return self.seq2seq.lengths(pairs)
        ratio = float(self.texts[target].targets.lengths.mean() / self.texts[source].targets.lengths.mean())
        return Lengths(SHORTER * ratio, LONGER * ratio)
