"""The first stage of `--method fmae` from a random start: word tables, grown from the commonest words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from fewpair.common import distributed
from fewpair.common.types import BACKWARD, FORWARD, DomainPair
from fewpair.neural.decoding.word_for_word import WordForWord
from fewpair.neural.models.padding import pad
from fewpair.neural.training.likelihood import PairBatch
from fewpair.neural.training.loop import Trainer, seeded
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule
from fewpair.neural.training.unpaired import tables as table_losses
from fewpair.neural.training.unpaired.batch import DomainBatch
from fewpair.neural.training.unpaired.tables import FIRST_WORD, RARE, TableCritic, TableLosses, WordTables
from fewpair.text.profile import Profile, is_presplit, learn_tokeniser
from fewpair.text.tokens.casing import Capitals
from fewpair.text.tokens.tokeniser import Unit
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary
from fewpair.translation.methods.neural.mappings import UnsupervisedTrainer
from fewpair.translation.training.job import Job

FIXED = {"bigrams": table_losses.bigrams, "cooccurrence": table_losses.cooccurrence}

# Measured by benchmarks.fmae, on the dev lines of its whole cipher.
FIRST_WORDS, GROWTH = 100, 3
LINES_A_BATCH = 128
MAX_LINES = 500_000  # Of each text.
# Reconstruction is content with any one-to-one code, so at full weight it locks in a wrong one.
FIXED_RECONSTRUCTION, LEARNED_RECONSTRUCTION = 0.1, 0.01
FIXED_SCHEDULE = Schedule(
    learning_rate=0.3, warmup=30, weight_decay=0, check_every=20, patience=2, min_gain=0.005
)
LEARNED_SCHEDULE = Schedule(
    learning_rate=0.03, warmup=300, weight_decay=0, check_every=250, patience=4, min_gain=0.003
)
FIRST_PATIENCE = 10  # The smallest table starts from nothing, and may be slow to leave a plateau.


class _Text:
    """One domain's lines, with words numbered by falling frequency."""

    def __init__(self, job: Job, lines: Sequence[str]) -> None:
        lines = lines[:: 1 + len(lines) // MAX_LINES]
        unit: Unit = "word" if job.options.unit != "char" and Profile.of(lines).spaced else "char"
        # A cipher of tokenised text need not look tokenised, so either side may tell.
        presplit = unit == "word" and any(map(is_presplit, job.data.samples()))
        self.tokeniser = replace(learn_tokeniser(lines, unit, job.policy.copy), presplit=presplit)
        vocabulary, sentences = Vocabulary.learn(map(self.tokeniser.forms, lines))
        counts = sentences.counts(len(vocabulary))
        order = np.argsort(-counts, kind="stable")
        self.words = [vocabulary.tokens[each] for each in order[: np.count_nonzero(counts)]]
        self.ids = {word: number for number, word in enumerate(self.words, FIRST_WORD)}
        self.lines = RaggedIds(np.argsort(order)[sentences.ids] + FIRST_WORD, sentences.offsets)

    def encode(self, lines: Sequence[str]) -> RaggedIds:
        return RaggedIds.of(
            [self.ids.get(form, RARE) for form in self.tokeniser.forms(line)] for line in lines
        )


def learn_tables(job: Job, trainer: UnsupervisedTrainer, share: float) -> dict[DomainPair, WordForWord]:
    """Ever larger tables, each started from the last, in at most `share` of the time. The best is kept."""
    deadline = distributed.now() + share * job.budget.left()
    texts = [_Text(job, lines) for lines in trainer.lines]
    most = min(job.options.matching.words, max(len(text.words) for text in texts))
    sizes = [most]
    while sizes[0] > 2 * FIRST_WORDS:
        sizes.insert(0, max(FIRST_WORDS, sizes[0] // GROWTH))
    stages: list[_Stage] = []
    for number, words in enumerate(sizes):
        stages.append(_Stage(job, texts, words, trainer.device, stages[-1].tables if stages else None))
        stages[-1].train(trainer, (deadline - distributed.now()) / min(2, len(sizes) - number))
    return max(reversed(stages), key=lambda stage: trainer.scores[stage.name]).proposers()


class _Stage:
    def __init__(
        self, job: Job, texts: list[_Text], words: int, device: torch.device, smaller: WordTables | None
    ) -> None:
        self.name, self._job, self._texts, self._device = f"{words}-word", job, texts, device
        with seeded(job.options.seed):
            self.tables = WordTables([FIRST_WORD + min(words, len(text.words)) for text in texts])
        self._is_first = smaller is None
        if smaller:
            self.tables.start_from(smaller)
        self._lines = [self._within(domain, text.lines) for domain, text in enumerate(texts)]
        self._pairs = [
            self._within(side, texts[side].encode([pair[side] for pair in job.data.pairs])) for side in (0, 1)
        ]

    def train(self, trainer: UnsupervisedTrainer, seconds: float) -> None:
        options = self._job.options.matching
        names: Sequence[str] = options.table_critics or (list(FIXED) if self._job.data.pairs else ["bigrams"])
        is_learned = any(name not in FIXED for name in names)
        losses, module = TableLosses(self.tables, self._lines, self._device), nn.ModuleList([self.tables])
        weight = LEARNED_RECONSTRUCTION if is_learned else FIXED_RECONSTRUCTION
        objectives = [Objective("reconstruction", losses.reconstruction, weight)]
        if self._job.data.pairs:
            objectives.append(Objective("supervised", losses.supervision, options.supervised))
        if options.identity:
            objectives.append(Objective("identity", losses.identity(self._same_words()), options.identity))
        for name in names if options.penalty else ():
            if name in FIXED:
                objectives.append(Objective(name, losses.fixed_penalty(FIXED[name]), options.penalty))
                continue
            positions = self._job.options.network.longest if name == "attention" else None
            with seeded(self._job.options.seed):
                critics = nn.ModuleList(TableCritic(size, positions) for size in self.tables.sizes)
            clip = options.critic_clip if options.table_loss == "wasserstein" else None
            objectives += losses.learned_penalty(critics, options.penalty, clip)
            module.append(critics)

        def criterion() -> float:
            return trainer.judge({way: each.translate for way, each in self.proposers().items()})

        schedule = LEARNED_SCHEDULE if is_learned else FIXED_SCHEDULE
        patience = FIRST_PATIENCE if self._is_first else schedule.patience
        schedule = replace(schedule, patience=patience, accumulate=self._job.options.network.accumulate)
        loop = Trainer(self.name, module, objectives, criterion, schedule, trainer.setup)
        trainer.run(loop, self._batch, seconds)

    @torch.no_grad()
    def proposers(self) -> dict[DomainPair, WordForWord]:
        found = {}
        for way in self.tables.ways:
            source, target = (self._texts[domain] for domain in way)
            probabilities, best = (each.cpu().numpy() for each in self.tables(way)[FIRST_WORD:].max(1))
            rows = np.flatnonzero(best != RARE)
            found[way] = WordForWord(
                source.tokeniser,
                target.tokeniser,
                Capitals.learn(self._job.data.between(*way).pairs),
                [source.words[row] for row in rows],
                [target.words[column - FIRST_WORD] for column in best[rows]],
                np.log(probabilities[rows]),
            )
        return found

    def _batch(self, number: int) -> DomainBatch:
        random, longest = (
            np.random.default_rng([self._job.options.seed, number]),
            self._job.options.network.longest,
        )

        def rows_of(*sides: RaggedIds) -> list[Tensor]:
            rows = random.integers(sides[0].size, size=LINES_A_BATCH)
            return [pad(side, rows)[:, :longest].to(self._device, non_blocking=True) for side in sides]

        batch = DomainBatch(number, [rows_of(lines)[0] for lines in self._lines])
        if self._job.data.pairs:
            source, target = rows_of(*self._pairs)
            batch.pairs = {FORWARD: PairBatch(source, target), BACKWARD: PairBatch(target, source)}
        return batch

    def _within(self, domain: int, lines: RaggedIds) -> RaggedIds:
        return lines._replace(ids=np.where(lines.ids < self.tables.sizes[domain], lines.ids, RARE))

    def _same_words(self) -> dict[DomainPair, Tensor]:
        same = {}
        for source, target in self.tables.ways:
            words = self._texts[source].words[: self.tables.sizes[source] - FIRST_WORD]
            ids = np.array([RARE] * FIRST_WORD + [self._texts[target].ids.get(word, RARE) for word in words])
            ids[ids >= self.tables.sizes[target]] = RARE
            same[source, target] = torch.from_numpy(ids).to(self._device)
        return same
