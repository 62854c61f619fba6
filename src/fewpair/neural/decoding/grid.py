"""The incremental noisy-channel decoder of Yu et al. 2017.

Cell (i, j) holds outputs of j tokens that were written after reading i tokens of the input. The direct model
proposes K1 for each cell, by extending those in the cells (k ≤ i, j - 1). The best K2 stay, by

    λ1 log q(y_1..j | x_1..i) + λ2 log p(x_1..i | y_1..j) + λ3 log p(y_1..j) + λ4 j
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from fewpair.neural.decoding.beam import Limits, Scorer
from fewpair.neural.models.layers import Tensors, log, shifted
from fewpair.neural.models.ssnt import Readers, Side, Ssnt
from fewpair.text.vocabulary import END, START

MARGIN = 9.0
"""Proposals this many nats below the direct model's best are dropped, which empties most cells."""
FULL_CELLS = 3
"""All the cells of one length share the proposals of this many, so long inputs cost no more for each step."""


class Explanations(NamedTuple):
    """A row for each output, and a column for each token of x. All are logarithms."""

    explained: Tensor
    """p(x_1..i is written by the time that y_1..j has been read). For a finished y, the last is p(x | y)."""
    waiting: Tensor
    """p(x_1..i-1 is written, and x_i waits for the next token of y)."""
    last_tokens: Tensor
    past: Tensors

    def select(self, rows: Tensor) -> "Explanations":
        past = tuple(each[rows] for each in self.past)
        return Explanations(self.explained[rows], self.waiting[rows], self.last_tokens[rows], past)


class Channel:
    """SSNT as a channel: how well each growing output y explains each prefix of one fixed input x.

    It fills the lattice one token of y at a time, where training fills it one token of x at a time.
    """

    def __init__(self, network: Ssnt, observed: Tensor) -> None:
        """`observed` is x, [1, S], with its END."""
        self._network, self._observed = network, observed
        self._side = network.read_target(shifted(observed))[0]

    def start(self) -> Explanations:
        never = torch.full_like(self._observed, -torch.inf, dtype=self._side.words.dtype)
        waiting = never.clone()
        waiting[:, 0] = 0.0
        return Explanations(never, waiting, torch.full_like(self._observed[:, 0], START), ())

    def extend(self, state: Explanations, parents: Tensor, tokens: Tensor) -> Explanations:
        """Add `tokens`, [N], to the outputs in the rows `parents`."""
        state = state.select(parents)
        rows, past = self._network.read_source(tokens[:, None], state.last_tokens[:, None], state.past)
        side = Side(*(each.transpose(0, 1) for each in rows))
        write, shift = (
            each[0].T for each in self._network.transitions(tokens[None], side, self._observed, self._side)
        )
        # α(i) = write(i) (α(i - 1) + waiting(i)), unrolled.
        written = write.cumsum(-1)
        alpha = written + (state.waiting - (written - write)).logcumsumexp(-1)
        return Explanations(state.explained.logaddexp(alpha), alpha - write + shift, tokens, past)


class Mix(NamedTuple):
    """The four λ, or the four things that they weigh."""

    direct: float
    channel: float
    language: float
    length: float


class Output(NamedTuple):
    tokens: list[int]
    scores: Mix


class Networks(NamedTuple):
    direct: Ssnt
    channel: Ssnt
    language: Scorer[Any]


class _Proposals(NamedTuple):
    cells: Tensor
    parents: Tensor
    tokens: Tensor
    direct: Tensor

    def select(self, rows: Tensor) -> "_Proposals":
        return _Proposals(*(each[rows] for each in self))


@torch.inference_mode()
def grid_search(
    networks: Networks, source: Tensor, weights: Mix, k1: int, k2: int, limits: Limits
) -> list[Output]:
    """Finished outputs for one source, [1, S], best first."""
    channel = Channel(networks.channel, source)
    readers, explanations, context = (
        networks.direct.start(source),
        channel.start(),
        networks.language.start(source),
    )
    prefixes, first_cells, fluency = (
        source.new_empty(1, 0),
        source.new_zeros(1),
        torch.zeros(1, device=source.device),
    )
    last_cell, mix = source.shape[1] - 1, torch.tensor(weights, device=source.device)
    finished: list[tuple[float, Output]] = []
    for length in range(1, int(limits.longest) + 1):
        proposals = _propose(readers, source[0], first_cells, k1, length, limits)
        # One output may stand in several cells, and the networks read it once.
        outputs, which = torch.unique(
            torch.stack([proposals.parents, proposals.tokens]), dim=1, return_inverse=True
        )
        explanations = channel.extend(explanations, *outputs)
        fluency = fluency[outputs[0]] + networks.language.next_scores(context)[0, outputs[0], outputs[1]]
        ends = proposals.tokens == END
        # Only a finished output can explain the input's END.
        explained = explanations.explained[which, (proposals.cells.clamp(max=last_cell - 1) + ends)]
        scores = torch.stack(
            [proposals.direct, explained, fluency[which], torch.full_like(explained, length)], 1
        )
        totals = (scores * mix).sum(1)

        stays = _best_of_each_cell(proposals.cells, totals, k2)
        for row in stays[ends[stays]].tolist():
            output = Output(prefixes[proposals.parents[row]].tolist(), Mix(*scores[row].tolist()))
            finished.append((float(totals[row]), output))
        stays = stays[~ends[stays]]
        if not len(stays) or _is_settled(finished, totals[stays], proposals.direct[stays], k2):
            break
        alive, among = which[stays].unique(return_inverse=True)
        first_cells = torch.full_like(alive, last_cell).scatter_reduce(
            0, among, proposals.cells[stays], "amin"
        )
        parents, tokens = outputs[:, None, alive]
        readers, context = (
            networks.direct.extend(readers, parents, tokens),
            networks.language.extend(context, parents, tokens),
        )
        explanations, fluency = explanations.select(alive), fluency[alive]
        prefixes = torch.cat([prefixes[parents[0]], tokens.T], dim=1)
    return [output for _, output in sorted(finished, key=lambda each: -each[0])]


def _propose(
    readers: Readers, source: Tensor, first_cells: Tensor, k1: int, length: int, limits: Limits
) -> _Proposals:
    """The direct model's best `k1` extensions for each cell. A prefix reaches no cell before its first."""
    ready = readers.ready[0]
    must_end = length >= int(limits.longest)
    earliest = torch.full_like(first_cells, len(source) - 1) if must_end else first_cells
    ready = ready.masked_fill(torch.arange(len(source), device=source.device) < earliest[:, None], -torch.inf)
    parents, cells = (ready > ready.max() - MARGIN).nonzero(as_tuple=True)
    kept = _best_proposals(cells, ready[parents, cells], k1)
    parents, cells = parents[kept], cells[kept]

    words = readers.words_at(parents, cells)
    words[:, limits.banned] = 0.0
    if must_end:
        probabilities, tokens = words[:, END, None], torch.full_like(parents[:, None], END)
    else:
        words[:, END] *= length >= int(limits.shortest)
        probabilities, tokens = words.topk(min(k1, words.shape[1]))
    direct = ready[parents, cells, None] + log(probabilities)
    rows, ranks = ((direct > direct.max() - MARGIN) & (must_end | (probabilities > 0))).nonzero(as_tuple=True)
    proposals = _Proposals(cells[rows], parents[rows], tokens[rows, ranks], direct[rows, ranks])
    return proposals.select(_best_proposals(proposals.cells, proposals.direct, k1))


def _best_proposals(cells: Tensor, scores: Tensor, k1: int) -> Tensor:
    kept = _best_of_each_cell(cells, scores, k1)
    return kept[scores[kept].topk(min(len(kept), FULL_CELLS * k1)).indices]


def _best_of_each_cell(cells: Tensor, scores: Tensor, count: int) -> Tensor:
    order = scores.argsort(descending=True, stable=True)
    grouped, within = cells[order].sort(stable=True)
    ranks = torch.arange(len(cells), device=cells.device) - torch.searchsorted(grouped, grouped)
    return order[within[ranks < count]]


def _is_settled(finished: list[tuple[float, Output]], totals: Tensor, direct: Tensor, k2: int) -> bool:
    """Whether the prefixes left are out of the margin, or are behind the best of enough finished outputs."""
    if not finished:
        return False
    is_behind = len(finished) >= k2 and totals.max() < max(total for total, _ in finished)
    return bool(is_behind or direct.max() < max(output.scores.direct for _, output in finished) - MARGIN)
