"""The neural stages of `--method auto`.

One Transformer learns both directions, so it is the direct model and the channel of each. A tag closes every
source, and tells the direction and whether the source was made up. In each round the best system so far
back-translates more of the unpaired text, and the network trains on that and on the pairs.
"""

import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import torch

from fewpair.models.neural.configs import TransformerConfig
from fewpair.models.neural.model import NeuralModel
from fewpair.progress import log
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.joining import choose
from fewpair.recipes.synthetic import SyntheticPairs
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import BeamProposer
from fewpair.search.scorer import Lengths
from fewpair.text.subwords import TAGS
from fewpair.text.vocabulary import END
from fewpair.training import checkpoint
from fewpair.training.likelihood import Examples
from fewpair.training.loop import DivergenceError

CHECKS_A_ROUND = 3
LINES_A_ROUND = 16_000
REAL_SHARE = 0.15
MOST_REPEATS = 8
MUCH_TEXT = 30_000  # Lines.


@dataclass
class Way:
    """One of the two directions."""

    job: Job
    counts: Trained
    counts_score: float
    lengths: Lengths
    real_tag: int
    synthetic_tag: int
    synthetic: SyntheticPairs


def improve(job: Job, counts: Outcome) -> Iterator[Outcome]:
    """Yields after rounds 2, 4, 8 and so on, and at the end."""
    stages = Stages(job, counts)
    reserve = min(0.2 * job.seconds_left(), 120.0)  # For joining and saving, until that has been timed.
    while True:
        try:
            goes_on = stages.run_round(job.seconds_left() - reserve)
        except DivergenceError as error:
            log.warning(f"{error} The last good model is kept.")
            return
        if not goes_on or (
            stages.round > 1 and stages.round.bit_count() == 1 and job.seconds_left() > 3 * reserve
        ):
            started = time.monotonic()
            yield stages.outcome()
            reserve = 1.25 * (time.monotonic() - started)
        if not goes_on:
            return


class Stages:
    def __init__(self, job: Job, counts: Outcome) -> None:
        assert counts.backward
        unpaired = job.data.source_text + job.data.target_text
        self.shop = shop = Workshop(job, unpaired)
        self.record = counts.record
        self.ways = [
            Way(
                each,
                trained,
                each.dev_score(trained.system),
                shop.lengths(each.data.pairs),
                *tags,
                SyntheticPairs(each.data.target_text),
            )
            for each, trained, tags in [
                (job, counts.forward, (END, TAGS[0])),
                (job.swapped(), counts.backward, (TAGS[1], TAGS[2])),
            ]
        ]
        is_much = len(unpaired) + 2 * len(job.data.pairs) >= MUCH_TEXT
        self.network = shop.network(
            TransformerConfig, **({"width": 192, "dropout": 0.1, "word_dropout": 0.05} if is_much else {})
        )
        self.trainer = shop.trainer("two-way", self.network, self._quality, smoothing=True, patience=12)
        self.round_steps = CHECKS_A_ROUND * self.trainer.schedule.check_every
        self.round = 0
        """How many rounds have their back-translations."""
        if saved := checkpoint.load(shop.setup, "back-translations"):
            self.round = saved.note["round"]
            for way, (sources, done) in zip(
                self.ways, json.loads(saved.groups["text"]["json"].numpy().tobytes()), strict=True
            ):
                way.synthetic.sources, way.synthetic.done = sources, done

    def run_round(self, seconds: float) -> bool:
        """Whether there is cause and time for another."""
        deadline, last_step = time.monotonic() + seconds, self.shop.job.options.steps or math.inf
        if self.trainer.step >= self.round * self.round_steps and self.trainer.step < last_step:
            self._back_translate(seconds / 3)
        batches = self.shop.batches(reduce(Examples.followed_by, self._examples()), seed=self.round)
        left = deadline - time.monotonic()
        steps = int(min(last_step, self.round * self.round_steps))
        outcome = self.shop.outcomes["two-way"] = self.trainer.train(
            batches, steps, left if left < math.inf else None
        )
        return outcome.ending == "steps" and outcome.steps < last_step

    def outcome(self) -> Outcome:
        model, beam = NeuralModel.of(self.network, self.shop.subwords), self.shop.options.beam
        tags = [self._best_tag(way)[1] for way in self.ways]
        forward, backward = (
            choose(
                way.job,
                way.counts,
                BeamProposer(model, way.lengths, beam, tag),
                other_tag,
                other.counts.source_model,
            )
            for way, other, tag, other_tag in zip(self.ways, self.ways[::-1], tags, tags[::-1], strict=True)
        )
        record = self.shop.record()
        record |= {"chosen": forward.name, "tried": forward.scores}
        record |= {"reverse_chosen": backward.name, "reverse_tried": backward.scores}
        record["training"]["back_translated"] = [way.synthetic.done for way in self.ways]
        record["notes"] = [*self.record.get("notes", ()), *record["notes"]]
        return Outcome(forward.trained, backward.trained, self.record | record)

    def _back_translate(self, seconds: float) -> None:
        for way, other in zip(self.ways, self.ways[::-1], strict=True):
            score, tag = self._best_tag(other) if self.trainer.step else (-math.inf, END)
            if score > other.counts_score:
                way.synthetic.renew(partial(self._translate, other, tag), LINES_A_ROUND, seconds / 2)
            else:  # The counts do not change, so they need not see a line twice.
                unseen = len(way.synthetic.targets) - len(way.synthetic.sources)
                way.synthetic.renew(other.counts.system.best, min(LINES_A_ROUND, unseen), seconds / 2)
        self.round += 1
        text = json.dumps([(way.synthetic.sources, way.synthetic.done) for way in self.ways]).encode()
        groups = {"text": {"json": torch.frombuffer(bytearray(text), dtype=torch.uint8)}}
        checkpoint.save(
            self.shop.setup, "back-translations", checkpoint.Checkpoint(groups, {"round": self.round})
        )

    def _examples(self) -> Iterator[Examples]:
        for way in self.ways:
            real, made_up = way.job.data.pairs, way.synthetic.pairs()
            repeats = min(max(1, round(REAL_SHARE * len(made_up) / len(real))), MOST_REPEATS)
            yield from [self.shop.examples(real, way.real_tag)] * repeats
            yield self.shop.examples(made_up, way.synthetic_tag)

    def _translate(self, way: Way, tag: int, texts: Sequence[str]) -> list[str]:
        return self.shop.translate(self.network, way.lengths, texts, tag)

    def _best_tag(self, way: Way) -> tuple[float, int]:
        """With few real pairs, the network may do better when it is told that a source is made up."""
        sources, references = zip(*way.job.data.dev[: len(self.shop.dev)], strict=True)
        tags = way.real_tag, way.synthetic_tag
        return max((way.job.metric(self._translate(way, tag, sources), references), tag) for tag in tags)

    def _quality(self) -> float:
        return self.shop.quality(self.network, self.ways[0].lengths, self.ways[0].real_tag)
