"""Joins the ballots of several sources in a confusion network, by incremental HMM alignment (Li et al. 2009).

The first ballot gives the word order. Each place of a later one joins the slot whose words are spelled most
like its own, or that stands between the same neighbours, or else opens a slot. A vote counts for all the
words of its slot that are spelled like it, so the forms of one word pool their evidence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from scipy.optimize import linear_sum_assignment

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.alignment.hmm import both_ways, first_jumps
from fewpair.phrase_based.mixing.ballots import KINDS, NOTHING, Ballot, Word
from fewpair.text.spelling import is_punctuation
from fewpair.text.tokens.tokeniser import GLUE, MASK

# These were set with Vidunda as the target, and on the dev file of bible-en-wal.
UNRELATED, JUMPS = 0.4, first_jumps(0.04)  # Words that share no more of their letters are not alike.
ANY_TWO_WORDS, NO_SLOT, MIN_LINK = 0.03, 0.002, 0.02
FEATURES = KINDS + 1


class Network(NamedTuple):
    """Its options are sorted by slot. A slot that may stay empty has `NOTHING` among them."""

    ballots: dict[int, Ballot]
    """By the numbers of their sources."""
    places: dict[int, Ints]
    """The slot of each place of each ballot."""
    words: list[Word]
    slots: Ints
    evidence: Floats
    """[option, source, feature]: the votes of each kind in its slot, and the best vote anywhere."""

    @classmethod
    def of(cls, ballots: dict[int, Ballot]) -> "Network":
        words = list(
            dict.fromkeys([NOTHING, *(vote.word for each in ballots.values() for vote in each.votes)])
        )
        numbers, alike = {word: at for at, word in enumerate(words)}, similarity(words, words)
        is_word, totals = ~np.array([is_punctuation(word.piece) for word in words]), alike[:0]
        places, tables = dict[int, Ints](), {}
        for source, ballot in ballots.items():
            rows = [(numbers[word], place, kind) for word, place, kind, _ in ballot.votes]
            own, at, kinds = np.array(rows, int).reshape(-1, 3).T
            shares = np.array([vote.share for vote in ballot.votes], np.float32)
            bags = np.zeros((len(ballot.words), len(words)), np.float32)
            np.add.at(bags, (at, own), shares)
            ours, theirs = (each / each.sum(axis=1, keepdims=True).clip(1) for each in (bags, totals))
            slots = _matched(ours @ alike @ theirs.T, np.outer(ours @ is_word, theirs @ is_word))
            # A new slot follows that of the place before it.
            is_new, count = slots < 0, len(totals)
            before = np.append(-1, slots)[np.maximum.accumulate(~is_new * np.arange(1, len(slots) + 1))]
            order = np.argsort(np.append(np.arange(count), before[is_new]), kind="stable")
            slots[is_new], totals = count + np.arange(is_new.sum()), np.vstack([totals, 0 * bags[is_new]])
            totals[slots] += bags
            totals, moved = totals[order], np.argsort(order)
            places = {source: moved[each] for source, each in (places | {source: slots}).items()}
            tables[source] = own, at, np.eye(KINDS, dtype=np.float32)[kinds] * shares[:, None], shares

        # Only the first ballot's placeholders and punctuation are written, so that each comes out once.
        is_mask, first = np.array([MASK in "".join(word.forms) for word in words]), next(iter(ballots))
        allowed = (totals > 0) & is_word & ~is_mask
        allowed[places[first], [numbers[word] for word in ballots[first].words]] = True
        allowed[:, numbers[NOTHING]] = True
        masks = {at for at, word in enumerate(ballots[first].words) if is_mask[numbers[word]]}
        for source, fixed in (0, ballots[0].fixed), (first, masks):
            for at in fixed:
                allowed[places[source][at]] = np.arange(len(words)) == numbers[ballots[source].words[at]]
        slots, options = np.nonzero(allowed)
        evidence = np.zeros((len(options), len(ballots), FEATURES), np.float32)
        for column, (source, (own, at, by_kind, shares)) in enumerate(tables.items()):
            votes = alike[:, own][options]
            evidence[:, column, :KINDS] = (votes * (slots[:, None] == places[source][at])) @ by_kind
            evidence[:, column, KINDS] = (votes * shares).max(axis=1, initial=0)
        return cls(ballots, places, [words[each] for each in options.tolist()], slots, evidence)

    def in_first_draft(self) -> np.ndarray:
        """Whether each option is what the first ballot has in its slot."""
        first = next(iter(self.ballots))
        drafted = dict(zip(self.places[first].tolist(), self.ballots[first].words, strict=True))
        return np.array(
            [drafted.get(s, NOTHING) == w for s, w in zip(self.slots.tolist(), self.words, strict=True)]
        )

    def similarity_to(self, reference: Sequence[Word]) -> Floats:
        """How like each option is to the word that a reference has in its slot."""
        alike, firsts = similarity(reference, self.words), np.flatnonzero(np.diff(self.slots, prepend=-1))
        votes = self.evidence[:, :, :KINDS].sum(axis=(1, 2))
        votes /= np.add.reduceat(votes, firsts).clip(1)[self.slots]
        usual, best = (
            np.add.reduceat(alike * votes, firsts, axis=1),
            np.maximum.reduceat(alike, firsts, axis=1),
        )
        ours, theirs = ([not is_punctuation(word.piece) for word in side] for side in (reference, self.words))
        slots = _matched((usual + best) / 2, np.outer(ours, np.add.reduceat(votes * theirs, firsts)))
        return (alike * (slots[:, None] == self.slots)).max(axis=0, initial=0)  # type: ignore[no-any-return]


def spelling(word: Word) -> str:
    return word.piece.replace(GLUE, "").lower()


def similarity(ours: Sequence[Word], theirs: Sequence[Word]) -> Floats:
    """From 0 to 1. `NOTHING` is like no word."""
    spellings = [list(map(spelling, side)) for side in (ours, theirs)]
    alike = cdist(*spellings, scorer=Indel.normalized_similarity, score_cutoff=UNRELATED)
    alike[:, [not each for each in spellings[1]]] = 0
    alike = (alike - UNRELATED).clip(0) / (1 - UNRELATED)
    return alike * np.sqrt(alike)  # type: ignore[no-any-return]


def _matched(alike: Floats, are_words: np.ndarray) -> Ints:
    """For each row a column of its own, or -1."""
    found = np.full(len(alike), -1)
    if alike.size:
        emissions = alike + ANY_TWO_WORDS * are_words + 1e-5
        ours, theirs = (np.full(size, NO_SLOT) for size in alike.shape)
        links = np.mean(both_ways(emissions, ours, theirs, JUMPS), axis=0)
        rows, columns = linear_sum_assignment(links, maximize=True)
        found[rows] = np.where(links[rows, columns] > MIN_LINK, columns, -1)
    return found
