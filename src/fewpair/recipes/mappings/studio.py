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

from fewpair.errors import InputError
from fewpair.models.neural.configs import GruConfig, TransformerConfig
from fewpair.models.neural.devices import torch_threads
from fewpair.models.neural.mappings import Mappings, Way
from fewpair.models.neural.model import NeuralModel
from fewpair.progress import log
from fewpair.recipes.direct import START_WEIGHTS, tuned_beam
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.mappings.criterion import RoundTrip
from fewpair.recipes.word_vectors import start_from_vectors
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import BeamProposer
from fewpair.search.scorer import Lengths
from fewpair.search.system import System
from fewpair.text.vocabulary import END
from fewpair.training.likelihood import Examples, PairBatch, PairBatches
from fewpair.training.loop import Trainer, seeded
from fewpair.training.optimiser import Objective
from fewpair.training.options import Schedule
from fewpair.training.unpaired.batch import DomainBatch, supervision
from fewpair.training.unpaired.free_run import FreeRun, Relaxation

SECONDS_TO_FINISH = 10  # For each direction: the last check, tuning and scoring.
SHAPE = {"dropout": 0.1, "word_dropout": 0.0}
SCHEDULE = {"optimiser": "muon", "learning_rate": 0.016, "warmup": 50, "check_every": 100, "patience": 15}
LEAST_ALIGNED = 0.15  # By the criterion without references, on which a copy scores 0.1.
SHORTER, LONGER = 0.8, 1.1  # Without pairs: outputs, against the ratio of the two texts' mean lengths.


@contextmanager
def studio_for(job: Job, schema: type[TransformerConfig | GruConfig], **shape: Any) -> Iterator["Studio"]:
    with torch_threads(job.options.threads):
        studio = Studio(job, schema, **shape)
        yield studio
    if studio.shop.divergence:
        raise studio.shop.divergence


class Studio:
    def __init__(self, job: Job, schema: type[TransformerConfig | GruConfig], **shape: Any) -> None:
        self.job, data = job, job.data
        self.shop = shop = Workshop(job, *(text for text, _ in data.domains))
        self.has_text = any(text for text, _ in data.domains)
        lines = [data.all_source_lines(), data.all_target_lines(), *(text for text, _ in data.more)]
        self.texts = [shop.unconditioned(each) for each in lines]
        self.ways: list[Way] = list(permutations(range(len(lines)), 2))
        self.lengths = {way: self._lengths(*way) for way in self.ways}
        if shop.options.copy:
            raise InputError(
                f"--method {job.options.method} has no pointer. Leave out 'copy' under [network]."
            )
        self.config = shop.options.fill(schema, positions=shop.options.longest, **SHAPE | shape)
        with seeded(shop.setup.seed):
            self.mappings = Mappings(self.config, len(shop.subwords), len(lines))

    def start(self, as_published: bool = False) -> None:
        with seeded(self.shop.setup.seed):
            if as_published:
                self.mappings.initialise_as_published()
        start_from_vectors(self.mappings, self.shop.subwords, self.job.options.vectors)

    def free_run(self, relaxation: Relaxation) -> FreeRun:
        seen = (np.flatnonzero(each.targets.counts(len(self.shop.subwords))) for each in self.texts)
        tokens = [
            torch.tensor([END, *np.setdiff1d(each, [END, *self.shop.subwords.unwritable])]) for each in seen
        ]
        return FreeRun(self.mappings, tokens, self.lengths, relaxation)

    def batches(self, examples: Examples, seed: int) -> PairBatches:
        """The domains share a step's tokens."""
        options, seed = self.shop.options, self.shop.setup.seed + seed
        return PairBatches(
            examples, options.batch_tokens // len(self.texts), options.longest, seed, self.shop.device
        )

    def learn(
        self, objectives: Sequence[Objective[DomainBatch]], helpers: Sequence[nn.Module] = (), **schedule: Any
    ) -> None:
        """From the texts by `objectives`, and from the pairs by equation 5. `helpers` are not kept."""
        pairs, weight = self.job.data.pairs, self.job.options.matching.supervised
        texts = [self.batches(each, seed) for seed, each in enumerate(self.texts) if self.has_text]
        paired = self.batches(self.shop.examples(pairs), 0) if pairs and weight else None
        if left_out := sum(each.left_out for each in [*texts, *filter(None, [paired])]):
            log.warning(
                f"Training leaves out {left_out:,} lines that have over {self.shop.options.longest} tokens. "
                "To keep them, raise 'longest' under [network]."
            )
        chosen = [each for each in objectives if texts and each.weight]
        chosen += [supervision(self.mappings, weight, self.shop.options.label_smoothing)] if paired else []
        if not chosen:
            raise InputError("There is nothing to learn from: no unpaired text, and 'supervised' is 0.")

        def batch(number: int) -> DomainBatch:
            drawn = DomainBatch(number, [each(number).target for each in texts])
            if paired:
                source, target = paired(number)
                drawn.pairs = {(0, 1): PairBatch(source, target), (1, 0): PairBatch(target, source)}
            return drawn

        reserve = SECONDS_TO_FINISH * len(self.ways) / max(1, self.job.seconds_left())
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
            self.shop.options.fill(Schedule, **SCHEDULE | defaults),
        )
        self.shop.run(
            Trainer(name, module, objectives, self.score, schedule, self.shop.setup), batches, share
        )

    def score(self) -> float:
        """On the dev pairs if there are any, and for all else without references."""
        scores = [self.shop.quality(self.mappings[0, 1], self.lengths[0, 1])] if self.shop.dev else []
        if not scores or self.job.data.more:
            ways = {way: self.shop.translator(self.mappings[way], self.lengths[way]) for way in self.ways}
            scores.append(self.round_trip(ways))
        return sum(scores) / len(scores)

    @cached_property
    def round_trip(self) -> RoundTrip:
        return RoundTrip(self.job)

    def proposer(self, way: Way) -> BeamProposer:
        model = NeuralModel.of(self.mappings[way], self.shop.subwords)
        if self.shop.options.precision != "auto":
            model = replace(model, precision=self.shop.options.precision)
        return BeamProposer(model, self.lengths[way], self.shop.options.beam)

    def outcome(self, chosen: str, **more: Any) -> Outcome:
        record: dict[str, Any] = self.shop.record() | {"chosen": chosen} | more
        if not self.shop.dev:
            score = max(each.score or 0.0 for each in self.shop.outcomes.values())
            record["checks"] = {"round trip and fluency": score}
            if score < LEAST_ALIGNED:
                problem = "The texts have not been aligned. Expect nonsense or copies."
                record["notes"].append(f"{problem} Add some pairs with --pairs, or try --method auto.")
        return Outcome.of({way: Trained(self._system(way)) for way in self.ways}, record)

    def _system(self, way: Way) -> System:
        proposer = self.proposer(way)
        if self.job.data.between(*way).pairs:
            return tuned_beam(self.shop, proposer.model, reverse=way == (1, 0))
        return System({"network": proposer}, weights=START_WEIGHTS, pool=proposer.width)

    def _lengths(self, source: int, target: int) -> Lengths:
        if pairs := self.job.data.between(source, target).pairs:
            return self.shop.lengths(pairs)
        ratio = float(self.texts[target].targets.lengths.mean() / self.texts[source].targets.lengths.mean())
        return Lengths(SHORTER * ratio, LONGER * ratio)
