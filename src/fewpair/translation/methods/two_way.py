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
from fewpair.neural.training.likelihood import Examples
from fewpair.neural.training.loop import DivergenceError
from fewpair.text.subwords import TAGS
from fewpair.text.vocabulary import END
from fewpair.translation.back_translation import SyntheticPairs
from fewpair.translation.combination import COUNTS
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.methods.hybrid import choose
from fewpair.translation.methods.synthetic import examples_of, restore_round, save_round, with_real_pairs
from fewpair.translation.precision import at_best_precision
from fewpair.translation.record import Record
from fewpair.translation.seq2seq import Seq2SeqTrainer

NAME = "two-way"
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
            try:
                goes_on = stages.run_round(job.budget.left() - reserve)
            except DivergenceError as error:
                log.warning(f"{error} Its last good weights are used.")
                stages.seq2seq.outcomes[NAME], goes_on = error.outcome, False
            if not goes_on or (stages.round in SAVED_ROUNDS and job.budget.left() > 4 * reserve):
                started = distributed.now()
                yield stages.outcome()
                reserve = 1.25 * (distributed.now() - started)


class _Direction:
    """One of the two directions."""

    def __init__(
        self, seq2seq: Seq2SeqTrainer, job: Job, counts: Trained, real_tag: int, synthetic_tag: int
    ) -> None:
        self.job, self.counts, self.real_tag, self.synthetic_tag = job, counts, real_tag, synthetic_tag
        self.sources, self.references = zip(*job.data.dev[: len(seq2seq.dev)], strict=True)
        self.metric = job.metric
        self.counts_score = self.metric(counts.system.best(self.sources), self.references)
        self.lengths = seq2seq.lengths(job.data.pairs)
        self.real = seq2seq.examples(job.data.pairs, real_tag)
        self.synthetic = SyntheticPairs(job.data.target_text)


class _Stages:
    def __init__(self, job: Job, counts: Outcome) -> None:
        unpaired = job.data.source_text, job.data.target_text
        self.seq2seq = seq2seq = Seq2SeqTrainer(job, *unpaired)
        self.counts = counts
        forward = _Direction(seq2seq, job, counts.forward, END, TAGS[0])
        backward = _Direction(seq2seq, job.swapped(), counts.directions[BACKWARD], TAGS[1], TAGS[2])
        self.opposite = {forward: backward, backward: forward}
        is_much = sum(map(len, unpaired)) + 2 * len(job.data.pairs) >= MUCH_TEXT
        self.network = seq2seq.network(TransformerConfig, **(FOR_MUCH_TEXT if is_much else {}))
        criterion = partial(seq2seq.quality, self.network, forward.lengths)
        self.trainer = seq2seq.trainer(
            NAME, self.network, criterion, smoothing=True, optimiser="muon", patience=12
        )
        self.round_steps = CHECKS_A_ROUND * self.trainer.schedule.check_every
        self.round = restore_round(seq2seq.setup, [way.synthetic for way in self.opposite])

    def run_round(self, seconds: float) -> bool:
        """Returns whether there is cause and time for another."""
        deadline, last_step = distributed.now() + seconds, self.seq2seq.job.options.steps or math.inf
        if self.round * self.round_steps <= self.trainer.step < last_step:
            for way, opposite in self.opposite.items():
                self._back_translate(way.synthetic, opposite, seconds / 6)
            self.round += 1
            save_round(self.seq2seq.setup, self.round, [way.synthetic for way in self.opposite])
        batches = self.seq2seq.batches(Examples.followed_by(*self._examples()), seed=self.round)
        steps = int(min(last_step, self.round * self.round_steps))
        outcome = self.seq2seq.outcomes[NAME] = self.trainer.train(
            batches, steps, deadline - distributed.now()
        )
        return outcome.ending == "steps" and outcome.steps < last_step

    def seconds_to_choose(self) -> float:
        """An estimate, from the time that it takes to score one pair."""
        sample = self.seq2seq.dev[:30]
        rescorer = NeuralRescorer(NeuralModel.of(self.network, self.seq2seq.subwords), "direct")
        rescorer.rescore(sample[:1])  # The first call is slow.
        started = distributed.now()
        rescorer.rescore(sample)
        searches = 4 * len(self.seq2seq.job.data.dev)  # Each direction, once to choose and once to report.
        return 2 + searches * SCORINGS_A_BEAM * self.seq2seq.options.beam * (
            distributed.now() - started
        ) / len(sample)

    def outcome(self) -> Outcome:
        model = at_best_precision(self.seq2seq, NeuralModel.of(self.network, self.seq2seq.subwords))
        beam = self.seq2seq.options.beam
        tags = {way: self._best_tag(way)[1] for way in self.opposite}
        forward, backward = (
            choose(way.job, way.counts, BeamProposer(model, way.lengths, beam, tags[way]), tags[opposite])
            for way, opposite in self.opposite.items()
        )
        record: Record = self.counts.record | self.seq2seq.record()
        record["notes"] = [*self.counts.record.get("notes", ()), *record["notes"]]
        record["training"]["back_translated"] = [way.synthetic.done for way in self.opposite]
        record |= {"tried": forward.scores, "reverse_tried": backward.scores, "reverse_chosen": backward.name}
        if forward.name != COUNTS:
            record["chosen"] = forward.name
        return Outcome(
            self.counts.directions | {FORWARD: forward.trained, BACKWARD: backward.trained}, record
        )

    def _back_translate(self, synthetic: SyntheticPairs, way: _Direction, seconds: float) -> None:
        tokens = self.round_steps * self.seq2seq.batches_a_step * self.seq2seq.options.batch_tokens
        lines = max(1, round(tokens / TOKENS_A_LINE, -3))
        if self.trainer.step and synthetic.targets:
            score, tag = distributed.from_leader(partial(self._best_tag, way))
            if distributed.from_leader(lambda: score > COUNTS_DISCOUNT * way.counts_score):
                synthetic.renew(self.seq2seq.translator(self.network, way.lengths, tag), int(lines), seconds)
                return
        # The counts do not change, so they need not see a line twice.
        synthetic.renew(
            way.counts.system.best, int(min(lines, len(synthetic.targets) - synthetic.done)), seconds
        )

    def _examples(self) -> Iterator[Examples]:
        for way in self.opposite:
            made_up = examples_of(way.synthetic, partial(self.seq2seq.examples, source_tag=way.synthetic_tag))
            yield with_real_pairs(made_up, way.real)

    def _best_tag(self, way: _Direction) -> tuple[float, int]:
        """With few real pairs, the network may do better when it is told that a source is made up."""
        tags = way.real_tag, way.synthetic_tag
        return max(
            (
                way.metric(
                    self.seq2seq.translator(self.network, way.lengths, tag)(way.sources), way.references
                ),
                tag,
            )
            for tag in tags
        )
