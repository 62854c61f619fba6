"""Two languages and no pairs (Lample et al. 2018): word by word at first, and then by back-translation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewpair.common.progress import task
from fewpair.common.types import BACKWARD, FORWARD
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.decoder.scores import starting_weights
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.lexicon.induction import grow_dictionary
from fewpair.phrase_based.lexicon.seed_words import SeedWords, find_seed_words
from fewpair.phrase_based.training.listed import word_table
from fewpair.scoring.system import System
from fewpair.text.tokens.casing import Capitals
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import RESERVED
from fewpair.translation.methods.counts.phrase_system import (
    PHRASES,
    Hyperparameters,
    SystemBuilder,
    learn_analyser,
)
from fewpair.translation.record import Record
from fewpair.translation.training.back_translation import SyntheticPairs
from fewpair.translation.training.job import STAGE_SECONDS, Job, Outcome, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus

SEED_USES = 3.0  # A seed counts as a link that was seen so often.
TURNS, LINES_A_TURN = 6, 15_000
WORD_BY_WORD = starting_weights(of_sentences=False) | {
    "direct": 1.0,
    "rarity": 0.5,
    "length": 0.0,
    "copied": -3.0,
    "distortion": 0.8,
}


@dataclass
class UnpairedDirection:
    """One of the two directions."""

    job: Job
    source: MonolingualCorpus
    target: MonolingualCorpus

    def __post_init__(self) -> None:
        self.analyser = learn_analyser(self.source, [])
        self.source_contexts = Contexts.of(
            *self.analyser.recut(self.source.vocabulary, self.source.sentences)
        )
        self.target_contexts = Contexts.of(self.target.vocabulary, self.target.sentences)
        self.seeds: SeedWords = find_seed_words(self.source_contexts, self.target_contexts)

    def dictionary(self) -> Dictionary:
        rows, columns, _ = self.seeds
        shape = len(self.source_contexts.words), len(self.target_contexts.words)
        linked = sparse.csr_array((np.full(len(rows), SEED_USES, "f4"), (rows, columns)), shape)
        rounds = max(1, self.job.options.counts.induction_rounds)
        grown = grow_dictionary(
            self.source_contexts, self.target_contexts, linked, linked.sum(axis=1), self.analyser.stem, rounds
        )
        entries = grown.entries()
        for row, column in zip(rows, columns, strict=True):
            word_pair = self.source_contexts.words[row], self.target_contexts.words[column]
            if not any(word in RESERVED or MASK in word for word in word_pair):
                entries[word_pair] = max(entries.get(word_pair, 0), 0.5)
        return Dictionary.of(entries)

    def word_by_word(self, dictionary: Dictionary) -> System:
        table = word_table(dictionary, self.target_contexts)
        capitals = Capitals.learn_unpaired(self.source.lines, self.target.lines)
        proposer = PhraseProposer(
            self.analyser, table, self.target.model, capitals, dictionary, 5, self.job.options.counts.beam
        )
        return System({PHRASES: proposer}, weights=WORD_BY_WORD)

    def by_back_translation(self, opposite: System, lines: Sequence[str], dictionary: Dictionary) -> System:
        """The targets are real and the sources made up, so mistakes are learned only as input."""
        synthetic = SyntheticPairs(lines)
        synthetic.renew(opposite.best, len(lines))
        return SystemBuilder(self.job, self.source, self.target, dictionary).system(
            Hyperparameters(back_translated=synthetic.pairs())
        )


def translate_without_pairs(forward: UnpairedDirection) -> Outcome:
    job = forward.job
    ways = [forward, UnpairedDirection(job.swapped(), forward.target, forward.source)]
    dictionaries = [way.dictionary() for way in ways]
    systems = [way.word_by_word(each) for way, each in zip(ways, dictionaries, strict=True)]
    random = np.random.default_rng(job.options.seed)
    with task("Back-translating", TURNS) as advance:
        for turn in range(TURNS):
            if job.budget.left() < STAGE_SECONDS:
                break
            learner = 1 - turn % 2
            lines = ways[learner].target.lines
            chosen = [lines[index] for index in random.permutation(len(lines))[:LINES_A_TURN]]
            systems[learner] = ways[learner].by_back_translation(
                systems[1 - learner], chosen, dictionaries[learner]
            )
            advance(1)
    sources = job.data.source_checks
    round_trip = job.metric(systems[1].best(systems[0].best(sources)), sources)
    checks = {"contexts agreeing": forward.seeds.agreement, "round trip": round_trip}
    trained = [
        Trained(system, source_model=way.source.model) for system, way in zip(systems, ways, strict=True)
    ]
    record: Record = {
        "chosen": "counts, between two languages without pairs",
        "relation": "languages",
        "checks": checks,
    }
    return Outcome({FORWARD: trained[0], BACKWARD: trained[1]}, record)
