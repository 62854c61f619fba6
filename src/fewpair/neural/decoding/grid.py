"""The incremental noisy-channel decoder of Yu et al. 2017.

Cell (i, j) holds outputs of j tokens that were written after reading i tokens of the input. The direct model
proposes K1 for each cell, by extending those in the cells (k ≤ i, j - 1). The best K2 stay, by

    λ1 log q(y_1..j | x_1..i) + λ2 log p(x_1..i | y_1..j) + λ3 log p(y_1..j) + λ4 j

All sources of a batch are searched at once. The three LSTMs that read an output never see its source, so
each reads a prefix once, for all the sources that have it. A hypothesis is a source with a prefix.
Axes: B sources, S their tokens, N hypotheses, M prefixes, V the vocabulary.
"""

from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from fewpair.neural.decoding.beam import Limits, Scorer
from fewpair.neural.models.layers import Tensors, log, shifted
from fewpair.neural.models.ssnt import Side, Ssnt, arrive, passed
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, START

Columns = TypeVar("Columns", bound=Tensors)

MARGIN = 9.0
"""Proposals this many nats below the direct model's best are dropped, which empties most cells."""
FULL_CELLS = 3
"""All the cells of one length share the proposals of this many, so long inputs cost no more for each step."""


class Mix(NamedTuple):
    """The four λ, or what they weigh: three log-probabilities, and the number of tokens with END."""

    direct: float
    channel: float
    language: float
    length: float


class Output(NamedTuple):
    """A finished output."""

    tokens: list[int]
    """Without END."""
    scores: Mix


class Networks(NamedTuple):
    """The three models share one vocabulary."""

    direct: Ssnt
    channel: Ssnt
    language: Scorer[Any]


class Hypotheses(NamedTuple):
    """The row of each one's source, in rising order, and that of its prefix."""

    sources: Tensor
    prefixes: Tensor

    def as_table(self) -> tuple[Tensor, Tensor, Tensors]:
        """The sources that are present, a padded row of prefixes for each, and each hypothesis's place."""
        present, rows = self.sources.unique_consecutive(return_inverse=True)  # type: ignore[no-untyped-call]
        columns = _ranks(self.sources)
        table = rows.new_zeros(len(present), int(columns.max()) + 1)
        return present, table.index_put_((rows, columns), self.prefixes), (rows, columns)


class Explanations(NamedTuple):
    """Both are logarithms, [N, S]."""

    explained: Tensor
    """p(x_1..i is written by the time that y_1..j has been read). For a finished y, the last is p(x | y)."""
    waiting: Tensor
    """p(x_1..i-1 is written, and x_i waits for the next token of y)."""


class Channel:
    """SSNT as a channel: how well each growing output y explains each prefix of its fixed input x.

    It fills the lattice one token of y at a time, where training fills it one token of x at a time.
    """

    def __init__(self, network: Ssnt, observed: Tensor) -> None:
        self._network, self._observed = network, observed
        self._side = network.read_target(shifted(observed))[0]

    def start(self) -> Explanations:
        never = torch.full_like(self._observed, -torch.inf, dtype=self._side.words.dtype)
        waiting = never.clone()
        waiting[:, 0] = 0.0
        return Explanations(never, waiting)

    def extend(self, state: Explanations, hypotheses: Hypotheses, tokens: Tensor, read: Side) -> Explanations:
        """`tokens` are the prefixes' last, [M], and `read` is what the network's encoder made of them."""
        present, table, (rows, columns) = hypotheses.as_table()
        lattice = self._network.transitions(
            tokens[table], _take(read, table), self._observed[present], _take(self._side, present)
        )
        write, shift = (each[rows, :, columns] for each in lattice)
        # α(i) = write(i) (α(i - 1) + waiting(i)), unrolled.
        written = write.cumsum(-1)
        alpha = written + (state.waiting - (written - write)).logcumsumexp(-1)
        return Explanations(state.explained.logaddexp(alpha), alpha - write + shift)


class _Readers(NamedTuple):
    """The direct model's next column of each hypothesis's lattice, [N, S]."""

    ready: Tensor
    """log q(the prefix, and writing its next token at position i)."""
    generate: Tensor
    copy: Tensor


class _Direct:
    def __init__(self, network: Ssnt, source: Tensor) -> None:
        self._network, self._source = network, source
        self._side = network.read_source(source, shifted(source))[0]

    def readers(self, hypotheses: Hypotheses, read: Side, alpha: Tensor | None) -> _Readers:
        present, table, places = hypotheses.as_table()
        cells = self._network.cells(self._source[present], _take(self._side, present), _take(read, table))
        stay, shift, generate, copy = (each[places] for each in cells)
        ready = stay + (passed(shift) if alpha is None else arrive(alpha, passed(shift)))
        return _Readers(
            ready.masked_fill(self._source[hypotheses.sources] == PAD, -torch.inf), generate, copy
        )

    def words(self, hypotheses: Hypotheses, read: Side, at: _Readers, cells: Tensor) -> Tensor:
        """The distribution of each hypothesis's next token in one cell, [N, V]. `at` is of that cell."""
        places = hypotheses.sources * self._source.shape[1] + cells
        words = self._side.words.flatten(0, 1).index_select(0, places)
        words.mul_(read.words.index_select(0, hypotheses.prefixes)).mul_(at.generate[:, None])
        return words.scatter_add_(1, self._source.flatten()[places, None], at.copy[:, None])

    def alpha(self, hypotheses: Hypotheses, read: Side, readers: _Readers, tokens: Tensor) -> Tensor:
        """log q(the prefix and its next token, written at each position), [N, S]."""
        sources, prefixes = hypotheses
        generated = (
            readers.generate * self._side.words[sources, :, tokens] * read.words[prefixes, tokens, None]
        )
        return readers.ready + log(generated + readers.copy * (self._source[sources] == tokens[:, None]))


class _Proposals(NamedTuple):
    sources: Tensor
    cells: Tensor
    parents: Tensor
    """The hypothesis that each one extends."""
    tokens: Tensor
    direct: Tensor


class _Search:
    """The hypotheses of one length, and the outputs that are finished."""

    def __init__(self, networks: Networks, source: Tensor, k1: int, k2: int, limits: Limits) -> None:
        self.networks, self.k1, self.k2, self.limits = networks, k1, k2, limits
        self.direct, self.channel = _Direct(networks.direct, source), Channel(networks.channel, source)
        self.last_cells, self.width = (source != PAD).sum(1) - 1, source.shape[1]
        # For each prefix.
        self.tokens = torch.full_like(source[:1, :1], START)
        self.read, self.direct_past = _one_step(*networks.direct.read_target(self.tokens))
        self.channel_past: Tensors = ()
        self.context, self.fluency = networks.language.start(source[:1]), self.read.words.new_zeros(1)
        # For each hypothesis.
        self.first_cells = torch.zeros_like(self.last_cells)
        self.hypotheses = Hypotheses(torch.arange(len(source), device=source.device), self.first_cells)
        self.readers = self.direct.readers(self.hypotheses, self.read, None)
        self.explanations = self.channel.start()
        # For each source.
        self.finished: list[list[tuple[float, Output]]] = [[] for _ in source]
        self.counts = torch.zeros_like(self.last_cells)
        self.best_total, self.best_direct = self.fluency.new_full((2, len(source)), -torch.inf)

    def step(self, length: int, weights: Tensor) -> bool:
        """Write one more token, and say whether any source is still searched."""
        proposals = self._propose(length)
        # One output may stand in several cells, and one prefix may serve several sources.
        parents, tokens, which = self._distinct(proposals.parents, proposals.tokens)
        stems, last_tokens, prefixes = self._distinct(self.hypotheses.prefixes[parents], tokens)
        outputs = Hypotheses(self.hypotheses.sources[parents], prefixes)
        read, past = _one_step(
            *self.networks.channel.read_source(
                last_tokens[:, None], self.tokens[stems, -1:], _rows(self.channel_past, stems)
            )
        )
        explanations = self.channel.extend(_take(self.explanations, parents), outputs, last_tokens, read)
        fluency = (
            self.fluency[stems] + self.networks.language.next_scores(self.context)[0, stems, last_tokens]
        )
        # Only a finished output can explain the input's END.
        ends = proposals.tokens == END
        cells = proposals.cells.minimum(self.last_cells[proposals.sources] - 1) + ends
        channel = explanations.explained[which, cells]
        parts = [proposals.direct, channel, fluency[prefixes[which]], torch.full_like(channel, length)]
        stays = self._survivors(proposals, torch.stack(parts, 1), weights)
        if not len(stays):
            return False

        alive, among = torch.unique(which[stays], return_inverse=True)
        self.first_cells = alive.scatter_reduce(0, among, proposals.cells[stays], "amin", include_self=False)
        parents = parents[alive]
        alpha = self.direct.alpha(
            _take(self.hypotheses, parents), self.read, _take(self.readers, parents), tokens[alive]
        )
        kept, prefixes = torch.unique(prefixes[alive], return_inverse=True)
        self.channel_past, self.fluency = _rows(past, kept), fluency[kept]
        self._read(stems[kept], last_tokens[kept])
        self.hypotheses = Hypotheses(outputs.sources[alive], prefixes)
        self.readers = self.direct.readers(self.hypotheses, self.read, alpha)
        self.explanations = _take(explanations, alive)
        return True

    def _read(self, stems: Tensor, tokens: Tensor) -> None:
        self.tokens = torch.cat([self.tokens[stems], tokens[:, None]], dim=1)
        self.context = self.networks.language.extend(self.context, stems[None], tokens[None])
        self.read, self.direct_past = _one_step(
            *self.networks.direct.read_target(tokens[:, None], _rows(self.direct_past, stems))
        )

    def _propose(self, length: int) -> _Proposals:
        """The direct model's best `k1` extensions for each cell. No prefix goes back to an earlier cell."""
        owners, must_end = self.hypotheses.sources, length >= self.limits.longest
        earliest = self.last_cells[owners].where(must_end[owners], self.first_cells)
        is_early = torch.arange(self.width, device=owners.device) < earliest[:, None]
        ready = self.readers.ready.masked_fill(is_early, -torch.inf)
        parents, cells = self._within_margin(owners, ready).nonzero(as_tuple=True)
        kept = self._best_proposals(owners[parents], cells, ready[parents, cells])
        parents, cells = parents[kept], cells[kept]

        hypotheses, at = _take(self.hypotheses, parents), _Readers(*(x[parents, cells] for x in self.readers))
        words, owners = self.direct.words(hypotheses, self.read, at, cells), hypotheses.sources
        ending = words[:, END] * (length >= self.limits.shortest)[owners]
        forced = must_end[owners].nonzero()[:, 0]
        ending[forced] = words[forced, END].clamp(min=torch.finfo(words.dtype).tiny)
        words[:, self.limits.banned] = words[forced] = 0.0
        words[:, END] = ending
        probabilities, tokens = words.topk(min(self.k1, words.shape[1]), sorted=False)
        direct = at.ready[:, None] + log(probabilities)
        rows, ranks = (self._within_margin(owners, direct) & (probabilities > 0)).nonzero(as_tuple=True)
        found = _Proposals(owners[rows], cells[rows], parents[rows], tokens[rows, ranks], direct[rows, ranks])
        return _take(found, self._best_proposals(found.sources, found.cells, found.direct))

    def _survivors(self, proposals: _Proposals, scores: Tensor, weights: Tensor) -> Tensor:
        """The best `k2` of each cell stay. Those that end are put by, and the rest are returned.

        A source is settled once its prefixes are out of the margin, or behind the best of enough outputs.
        """
        totals, sources = (scores * weights).sum(1), proposals.sources
        order = totals.argsort(descending=True, stable=True)
        stays = _first_of_each(order, sources * self.width + proposals.cells, self.k2)
        ends = proposals.tokens[stays] == END
        ended, stays = stays[ends], stays[~ends]
        written = self.tokens[self.hypotheses.prefixes[proposals.parents[ended]], 1:]
        columns = (each.tolist() for each in (sources[ended], totals[ended], written, scores[ended]))
        for source, total, tokens, parts in zip(*columns, strict=True):
            self.finished[source].append((total, Output(tokens, Mix(*parts))))
        self.counts += sources[ended].bincount(minlength=len(self.counts))
        self.best_total = self.best_total.maximum(self._highest(sources[ended], totals[ended]))
        self.best_direct = self.best_direct.maximum(self._highest(sources[ended], proposals.direct[ended]))
        is_behind = (self.counts >= self.k2) & (
            self._highest(sources[stays], totals[stays]) < self.best_total
        )
        is_unlikely = self._highest(sources[stays], proposals.direct[stays]) < self.best_direct - MARGIN
        return stays[~(is_behind | is_unlikely)[sources[stays]]]

    def _best_proposals(self, sources: Tensor, cells: Tensor, scores: Tensor) -> Tensor:
        order = _first_of_each(scores.argsort(descending=True), sources * self.width + cells, self.k1)
        return _first_of_each(order, sources, FULL_CELLS * self.k1)

    def _within_margin(self, sources: Tensor, scores: Tensor) -> Tensor:
        return scores > self._highest(sources, scores.amax(1))[sources, None] - MARGIN

    def _highest(self, sources: Tensor, scores: Tensor) -> Tensor:
        """Of each source, [B]."""
        return torch.full_like(self.best_total, -torch.inf).scatter_reduce_(0, sources, scores, "amax")

    def _distinct(self, rows: Tensor, tokens: Tensor) -> Tensors:
        """The distinct pairs of a row and a token, in order, and the place of each given pair among them."""
        size = self.read.words.shape[1]
        keys, places = torch.unique(rows * size + tokens, return_inverse=True)
        return keys // size, keys % size, places


@torch.inference_mode()
def grid_search(
    networks: Networks, source: Tensor, weights: Mix, k1: int, k2: int, limits: Limits
) -> list[list[Output]]:
    """The finished outputs of each source, [B, S], best first."""
    search = _Search(networks, source, k1, k2, limits)
    for length in range(1, int(limits.longest.max()) + 1):
        if not search.step(length, torch.tensor(weights, device=source.device)):
            break
    return [[output for _, output in sorted(found, key=lambda each: -each[0])] for found in search.finished]


def _first_of_each(order: Tensor, groups: Tensor, count: int) -> Tensor:
    """The rows of `order` that are among the first `count` of their group, in the same order."""
    grouped, places = groups[order].sort(stable=True)
    return order[torch.empty_like(order).scatter_(0, places, _ranks(grouped)) < count]


def _ranks(grouped: Tensor) -> Tensor:
    """Each one's place in its run of equal values, which are sorted."""
    counts = grouped.bincount()
    return torch.arange(len(grouped), device=grouped.device) - (counts.cumsum(0) - counts)[grouped]


def _one_step(side: Side, past: Tensors) -> tuple[Side, Tensors]:
    return Side(*(each[:, 0] for each in side)), past


def _rows(tensors: Tensors, rows: Tensor) -> Tensors:
    return tuple(torch.unflatten(each.index_select(0, rows.flatten()), 0, rows.shape) for each in tensors)


def _take(columns: Columns, rows: Tensor) -> Columns:
    return type(columns)(*_rows(columns, rows))
