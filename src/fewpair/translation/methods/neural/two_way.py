"""The neural stages of `--method auto`.

One Transformer learns both directions, so it is the direct model and the channel of each. A tag closes every
source, and tells the direction and whether the source was made up. In each round the best system so far
back-translates more of the unpaired text, and the network trains on that and on the pairs.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from fewpair.common import distributed
from fewpair.common.progress import log
from fewpair.common.types import BACKWARD, FORWARD
from fewpair.neural.decoding.proposers import BeamProposer, NeuralRescorer
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples, likelihood
from fewpair.neural.training.loop import Trainer
from fewpair.neural.training.options import Schedule
from fewpair.text.tokens.subwords import TAGS, Subwords
from fewpair.text.tokens.vocabulary import END
from fewpair.translation.methods.neural.hybrid import choose
from fewpair.translation.methods.neural.seq2seq import Seq2SeqTrainer, learn_subwords
from fewpair.translation.methods.neural.synthetic import (
    examples_of,
    restore_round,
    save_round,
    with_real_pairs,
)
from fewpair.translation.methods.neural.validation import Validator, greedy
from fewpair.translation.record import Record
from fewpair.translation.training.back_translation import SyntheticPairs
from fewpair.translation.training.combination import COUNTS
from fewpair.translation.training.job import Job, Outcome, Trained

NAME = "two-way"

# Measured by benchmarks.neural.
SCHEDULE = {"optimiser": "muon", "patience": 12}
CHECKS_A_ROUND = 3
TOKENS_A_LINE = 56  # One line of each text is back-translated for so many tokens that a round trains on.
SAVED_ROUNDS = (4, 16, 64, 256)  # Choosing a system costs a third of a round, so it is not done after each.
SCORINGS_A_BEAM = 6  # What a pooled search costs: two proposers' offers, scored both ways, and the beam.
COUNTS_DISCOUNT = 0.95  # The counts were tuned on the dev pairs, which flatters them.
MUCH_TEXT = 30_000  # Lines.
FOR_MUCH_TEXT: dict[str, Any] = {"width": 192, "dropout": 0.1, "word_dropout": 0.05}


def improve(job: Job, counts: Outcome) -> Iterator[Outcome]:
    """Yields nothing if the time left is too short to be of use."""
    with torch_threads(job.options.threads):
        stages = _Stages(job, counts)
        reserve = stages.seconds_to_choose()
        goes_on = job.budget.left() > 2 * reserve
        while goes_on:
            goes_on = stages.run_round(job.budget.left() - reserve)
            if not goes_on or (stages.round in SAVED_ROUNDS and job.budget.left() > 4 * reserve):
                started = distributed.now()
                yield stages.outcome()
                reserve = 1.25 * (distributed.now() - started)


class _Direction:
    """One of the two directions."""

    def __init__(
        self, job: Job, subwords: Subwords, counts: Trained, real_tag: int, synthetic_tag: int
    ) -> None:
        self.job, self.counts, self.real_tag, self.synthetic_tag = job, counts, real_tag, synthetic_tag
        self.validator = Validator(job, subwords)
        self.lengths, self.counts_score = self.validator.lengths, self.validator.score(counts.system.best)
        self.real = Examples.of(subwords, job.data.pairs, real_tag)
        self.synthetic = SyntheticPairs(job.data.target_text)


class _Stages:
    def __init__(self, job: Job, counts: Outcome) -> None:
        self.job, self.options, self.counts = job, job.options.network, counts
        unpaired = job.data.source_text, job.data.target_text
        self.subwords = learn_subwords(job, *unpaired)
        self.trainer = trainer = Seq2SeqTrainer(
            job, self.subwords, lambda error: log.warning(f"{error} Its last good weights are used.")
        )
        forward = _Direction(job, self.subwords, counts.forward, END, TAGS[0])
        backward = _Direction(job.swapped(), self.subwords, counts.directions[BACKWARD], TAGS[1], TAGS[2])
        self.opposite, self.validator = {forward: backward, backward: forward}, forward.validator
        self.synthetic = [forward.synthetic, backward.synthetic]
        is_much = sum(map(len, unpaired)) + 2 * len(job.data.pairs) >= MUCH_TEXT
        self.network = trainer.network(TransformerConfig, **(FOR_MUCH_TEXT if is_much else {}))
        objective = likelihood(self.network, self.options.label_smoothing)
        criterion = partial(self.validator.quality, self.network)
        schedule = self.options.fill(Schedule, **SCHEDULE)
        self.loop = Trainer(NAME, self.network, [objective], criterion, schedule, trainer.setup)
        self.round_steps = CHECKS_A_ROUND * schedule.check_every
        self.round = restore_round(trainer.setup, self.synthetic)

    def run_round(self, seconds: float) -> bool:
        """Returns whether there is cause and time for another."""
        deadline, last_step = distributed.now() + seconds, self.job.options.steps or math.inf
        if self.round * self.round_steps <= self.loop.step < last_step:
            for way, opposite in self.opposite.items():
                self._back_translate(way.synthetic, opposite, seconds / 6)
            self.round += 1
            save_round(self.trainer.setup, self.round, self.synthetic)
        batches = self.trainer.batches(Examples.followed_by(*self._examples()), seed=self.round)
        steps = int(min(last_step, self.round * self.round_steps))
        result = self.trainer.run(self.loop, batches, steps, deadline - distributed.now())
        return result.ending == "steps" and result.steps < last_step

    def seconds_to_choose(self) -> float:
        """An estimate, from the time that it takes to score one pair."""
        sample = self.job.data.dev[:30]
        rescorer = NeuralRescorer(NeuralModel.of(self.network, self.subwords), "direct")
        rescorer.rescore(sample[:1])  # The first call is slow.
        started = distributed.now()
        rescorer.rescore(sample)
        seconds_a_pair = (distributed.now() - started) / len(sample)
        searches = 4 * len(self.job.data.dev)  # Each direction, once to choose and once to report.
        return 2 + searches * SCORINGS_A_BEAM * self.options.beam * seconds_a_pair

    def outcome(self) -> Outcome:
        model = self.validator.at_best_precision(NeuralModel.of(self.network, self.subwords))
        beam, tags = self.options.beam, {way: self._best_tag(way)[1] for way in self.opposite}
        forward, backward = (
            choose(way.job, way.counts, BeamProposer(model, way.lengths, beam, tags[way]), tags[opposite])
            for way, opposite in self.opposite.items()
        )
        record: Record = self.counts.record | self.trainer.record()
        record["notes"] = [*self.counts.record.get("notes", ()), *record["notes"]]
        record["training"]["back_translated"] = [each.done for each in self.synthetic]
        record |= {"tried": forward.scores, "reverse_tried": backward.scores, "reverse_chosen": backward.name}
        if forward.name != COUNTS:
            record["chosen"] = forward.name
        directions = self.counts.directions | {FORWARD: forward.trained, BACKWARD: backward.trained}
        return Outcome(directions, record)

    def _back_translate(self, synthetic: SyntheticPairs, way: _Direction, seconds: float) -> None:
        tokens = self.round_steps * self.trainer.batches_a_step * self.options.batch_tokens
        lines = max(1, int(round(tokens / TOKENS_A_LINE, -3)))
        if self.loop.step and synthetic.targets:
            score, tag = distributed.from_leader(partial(self._best_tag, way))
            if distributed.from_leader(lambda: score > COUNTS_DISCOUNT * way.counts_score):
                synthetic.renew(greedy(self.network, self.subwords, way.lengths, tag), lines, seconds)
                return
        unseen = len(synthetic.targets) - synthetic.done  # The counts need not see a line twice.
        synthetic.renew(way.counts.system.best, min(lines, unseen), seconds)

    def _examples(self) -> Iterator[Examples]:
        for way in self.opposite:
            encode = partial(Examples.of, self.subwords, source_tag=way.synthetic_tag)
            yield with_real_pairs(examples_of(way.synthetic, encode), way.real)

    def _best_tag(self, way: _Direction) -> tuple[float, int]:
        """With few real pairs, the network may do better when it is told that a source is made up."""
        return max(
            (way.validator.score(greedy(self.network, self.subwords, way.lengths, tag)), tag)
            for tag in (way.real_tag, way.synthetic_tag)
        )
