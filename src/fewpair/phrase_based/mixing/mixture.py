"""Searches the words of all sources at once, for the output that they explain best together.

A non-negative regression on the dev pairs turns each source's votes into the share of a word's letters that
the right translation is expected to have. It is solved anew for each set of sources that a text comes with.
The search is then minimum Bayes risk: a word is written if it is expected to bring more than it costs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import nnls

from fewpair.common.compute import Floats, Ints, map_blocks
from fewpair.common.types import Link, Query
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.decoder.scores import LETTERS_A_WORD
from fewpair.phrase_based.decoder.stack import Beam, Lattice, WeightedAutomaton, decode, rank_options
from fewpair.phrase_based.mixing.ballots import NOTHING, Ballot, Word, ballot_of, ballots
from fewpair.phrase_based.mixing.network import FEATURES, Network, similarity, spelling
from fewpair.scoring.protocols import Candidate, block_size, parts_of
from fewpair.scoring.system import System
from fewpair.text.edits import located
from fewpair.text.tokens.casing import capitalised
from fewpair.text.tokens.tokeniser import GLUE, MASK, SPACE
from fewpair.text.tokens.vocabulary import UNKNOWN, RaggedIds

# Where tuning starts. These were set with Vidunda as the target, and on the dev file of bible-en-wal.
WEIGHTS = {"agreement": 10.0, "length": -3.0, "first_draft": 0.4, "word_bias": 1.0, "language_model": 0.05}
RIDGE, SHORT_WORD = 15.0, 4
MAX_LENGTH = 1.05  # Beside the sources' own drafts, which are as long as the dev references.


@dataclass(eq=False)
class Mixture:
    """Source 0 is the main one. Its system is given with each use, since corrections change it."""

    others: dict[str, System]
    ranking: list[int]
    """The numbers of the sources, the best first."""
    products: Floats
    """Of each two features, summed over the dev options. The last is the similarity to the reference."""
    weights: dict[str, float]
    word_biases: dict[str, float] = field(default_factory=dict)
    best_alone: bool = False
    """Mixing did not beat the best source, so it is kept for texts that lack that one."""
    calibration: Sequence[float] = (1.0, 0.0)
    """The slope and the intercept from the expected precision to the confidence."""
    speller: System | None = None
    """Where the best source is a close relative, it also votes letter by letter. It is numbered last."""

    def system(self, main: System) -> System:
        mixer = Mixer(self, main, partial(self.networks, main), self.word_biases)
        return System({"mixture": mixer}, weights=self.weights)

    def networks(self, main: System, queries: Sequence[Query]) -> list[Network]:
        found: list[dict[int, Ballot]] = [{} for _ in queries]
        for source in self.ranking:
            name, system = [("", main), *self.others.items()][source]
            asked = [Query(dict(each.parallel).get(name, "")) if source else each for each in queries]
            present = [at for at, each in enumerate(asked) if each.text or not source]
            cast = (
                ballots(phrases_of(system), system.weights, [asked[at] for at in present]) if present else []
            )
            for at, ballot in zip(present, cast, strict=True):
                found[at][source] = ballot
            if self.speller and present and source == self.ranking[0]:
                forms = phrases_of(main).language_model.tokeniser.forms
                for at, draft in zip(
                    present, self.speller.best([asked[at].text for at in present]), strict=True
                ):
                    found[at][len(self.ranking)] = ballot_of(forms(draft), found[at][source])
        # The word order is that of the best source that has the main one's placeholders.
        firsts = (next(k for k in each if _masks(each[k]) == _masks(each[0])) for each in found)
        return [Network.of({first: each[first]} | each) for first, each in zip(firsts, found, strict=True)]

    def expected(self, network: Network) -> Floats:
        """For each option, the share of its letters that are right."""
        return network.evidence.reshape(len(network.words), -1) @ self._slopes(tuple(network.ballots))

    @cached_property
    def _slopes(self) -> Callable[[tuple[int, ...]], Floats]:
        @cache
        def slopes(sources: tuple[int, ...]) -> Floats:
            used = features_of(sources)
            root = np.linalg.cholesky(self.products[np.ix_(used, used)] + RIDGE * np.eye(len(used)))
            return nnls(root.T, np.linalg.solve(root, self.products[used, -1]))[0]  # type: ignore[no-any-return]

        return slopes


@dataclass(eq=False)
class Mixer:
    """The proposer that a mixture makes with a main system."""

    mixture: Mixture
    main: System
    networks: Callable[[Sequence[Query]], list[Network]]
    word_biases: dict[str, float]

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        def block(first: int, past: int) -> list[list[Candidate]]:
            return self._search(queries[first:past], count, weights)

        return [pool for pools in map_blocks(block, len(queries), block_size(queries)) for pool in pools]

    def can_write(self, text: str) -> bool:
        return phrases_of(self.main).can_write(text)

    def children(self) -> list[System]:
        return [self.main]

    def with_children(self, change: Callable[[Any], Any]) -> "Mixer":
        return replace(self, main=change(self.main))

    def _search(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        networks, proposer = self.networks(queries), phrases_of(self.main)
        words, model = [word for each in networks for word in each.words], proposer.language_model
        offsets = np.cumsum([0, *(len(np.unique(each.slots)) for each in networks)])
        slots = np.concatenate([each.slots + first for each, first in zip(networks, offsets, strict=False)])
        columns, tokens = np.vstack(list(map(self._columns, networks))), model.ids([w.forms for w in words])
        names, ngrams, positions = [*WEIGHTS][:-1], model.ngrams, np.arange(offsets[-1])
        arrays, starts = (
            (ngrams.states, ngrams.arcs, ngrams.followers),
            [ngrams.automaton.start] * len(queries),
        )
        automata = (
            WeightedAutomaton(*arrays, tokens.ids, np.array(starts), float(weights["language_model"])),
        )
        scores = (columns[:, : len(names)] @ [weights[name] for name in names]).astype(np.float32)
        alone = scores + weights["language_model"] * tokens.sums(ngrams.arcs["log_probability"][tokens.ids])
        ends = pairwise(np.cumsum([0, *(len(each.words) for each in networks)]))
        for network, (first, past) in zip(networks, ends, strict=True):
            scores[first:past] -= _costs_of_excess(network, alone[first:past], columns[first:past, -1])
        places = np.column_stack([slots, slots + 1, np.arange(len(slots))])
        options, openings = rank_options(places, tokens.offsets, scores, automata, 8)
        firsts = np.searchsorted(options["start"], np.append(positions, offsets[-1]))
        outputs = np.unique([word.piece for word in words for _ in word.forms], return_inverse=True)[1]
        in_order = positions, np.zeros((len(positions), 2, 3), np.float32), 0.0
        lattice = Lattice(offsets, options, openings, outputs, firsts, *in_order)
        found, lengths, chosen = decode(lattice, automata, Beam(proposer.beam, proposer.width, count))

        paths, owners = (
            RaggedIds.from_lengths(options["phrase"][chosen], lengths),
            np.repeat(range(len(found)), found),
        )
        sums, written = paths.sums(columns[paths.ids]), tokens.take(paths.ids)
        fluency = ngrams.score(RaggedIds(written.ids, written.offsets[paths.offsets]))
        precision = sums[:, 0] / sums[:, -1].clip(1e-9)
        confidence = np.polyval(self.mixture.calibration, precision)
        table = np.column_stack([sums[:, :-1], fluency, confidence]).round(4).tolist()
        pools: list[dict[str, Candidate]] = [{} for _ in queries]
        for owner, (first, past), row in zip(owners.tolist(), pairwise(paths.offsets), table, strict=True):
            path = [words[option] for option in paths.ids[first:past].tolist()]
            text = model.tokeniser.join(word.piece for word in path if word.piece)
            text = capitalised(text) if proposer.wants_capital(queries[owner])(text) else text
            named = dict(zip([*WEIGHTS, "expected"], row, strict=True))
            main = networks[owner].ballots[0], networks[owner].places[0]
            pools[owner].setdefault(text, Candidate(text, named, partial(self._links, *main, path, text)))
        return [list(pool.values()) for pool in pools]

    def _columns(self, network: Network) -> Floats:
        """The scores of each option that `WEIGHTS` names, but for the language model's, and its letters."""
        letters, is_drafted = letters_of(network.words), network.in_first_draft()
        agreement = letters * self.mixture.expected(network)
        # To gain in F-score, a word must be right half as often as the rest, so hard texts keep their length.
        precision = (agreement @ is_drafted + 0.1) / (letters @ is_drafted + 0.2)
        biases = [self.word_biases.get(word.piece, 0.0) for word in network.words]
        is_alone = len(network.ballots) == 1 or (
            self.mixture.best_alone and self.mixture.ranking[0] in network.ballots
        )
        return np.column_stack(
            [agreement, letters * precision, is_drafted * (1 + 1000 * is_alone), biases, letters]
        )

    def _links(self, main: Ballot, slots: Ints, path: Sequence[Word], text: str) -> list[Link]:
        """A word of the main source became what stands in its slot, or else the word most like its own."""
        places = located(text, (word.piece.replace(GLUE, "").replace(SPACE, " ").strip() for word in path))
        alike, links = similarity(main.words, path), []
        is_new = [UNKNOWN in phrases_of(self.main).language_model.ids([word.forms]).ids for word in path]
        for place, link in main.links():
            ours, slot, mark = main.words[place], int(slots[place]), link.mark
            if alike[place].max(initial=0) > max(alike[place, slot], 0.5):
                slot = int(alike[place].argmax())
            if path[slot] == NOTHING and len(spelling(ours)) > SHORT_WORD:
                mark = "dropped"
            elif path[slot] != ours:
                mark = "guessed" if is_new[slot] else None
            links.append(Link(link.source, places[slot], mark))
        return links + [Link((0, 0), each) for each in places]


def phrases_of(system: System) -> PhraseProposer:
    return next(parts_of(system, PhraseProposer))


def features_of(sources: Sequence[int]) -> Ints:
    """Their places in `Mixture.products`."""
    return (np.array(sources)[:, None] * FEATURES + np.arange(FEATURES)).ravel()  # type: ignore[no-any-return]


def letters_of(words: Sequence[Word]) -> Floats:
    return np.array([len(spelling(word)) / LETTERS_A_WORD for word in words])


def _costs_of_excess(network: Network, scores: Floats, letters: Floats) -> Floats:
    """The least cost for each letter that keeps the best words of the slots from making too long a text.

    The reward for length was set with all sources, on the dev pairs. Other texts could be padded by it.
    """
    if not len(scores):
        return scores
    drafts = [letters_of(each.words).sum() for each in network.ballots.values()]
    costs, firsts = (
        letters[:, None] * np.linspace(0, 4, 33),
        np.flatnonzero(np.diff(network.slots, prepend=-1)),
    )
    net = scores[:, None] - costs
    is_best = net == np.maximum.reduceat(net, firsts)[network.slots]
    lengths = np.maximum.reduceat(is_best * letters[:, None], firsts).sum(axis=0)
    most = max(
        MAX_LENGTH * (drafts[0] + np.mean(drafts)) / 2, lengths[-1], min(drafts[0], np.mean(drafts) + 2)
    )
    return costs[:, np.argmax(lengths <= most)]


def _masks(ballot: Ballot) -> list[str]:
    return sorted(spelling(word) for word in ballot.words if MASK in "".join(word.forms))
