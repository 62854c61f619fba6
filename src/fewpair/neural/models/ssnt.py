"""Segment to segment neural transduction (Yu et al. 2016, 2017).

h_i is the encoder's state at source position i, and s_j the decoder's before target token j. Neither sees
the other, which makes the sum over alignments exact.

    word(i, j) = softmax(A h_i + B s_j)        stay(i, j) = sigmoid(MLP(h_i, s_j))

The word distribution is the product softmax(A h_i) * softmax(B s_j), normalised. So all its normalisers are
one matrix product, and the [S, T, V] tensor is never built. The reader must stay at the source's last
position, and can write END only there, so the probabilities of all targets sum to one.

Before writing token j, a reader at source position i either stays to write there or shifts to i + 1:

    α(i, j) = write(i, j) Σ_{k ≤ i} α(k, j - 1) Π_{k ≤ d < i} shift(d, j)

`write` and `shift` are log-probabilities, [B, T, S]. The reader starts at position 0.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.neural.models.configs import SsntConfig
from fewpair.neural.models.layers import BidirectionalLstm, Lstm, Tensors, at_least_single, log, shifted
from fewpair.neural.models.network import Network, still_searched
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, START

DECISION_WIDTH = 32


class Side(NamedTuple):
    """What each position of the source, or of the target, brings to its cells."""

    words: Tensor
    """Its factor of the word distribution, [B, positions, V]."""
    features: Tensor
    before: Tensor
    """The token before it."""


class Cells(NamedTuple):
    """Each is [B, T, S]. `stay` and `shift` are logarithms.

    p(word) = generate * source.words[word] * target.words[word] + copy * (word is the source's token)
    """

    stay: Tensor
    shift: Tensor
    generate: Tensor
    copy: Tensor


class Readers(NamedTuple):
    """K prefixes for each source, which take the place of target positions in `side` and `cells`."""

    memory: Tensors
    past: Tensors
    side: Side
    cells: Cells
    ready: Tensor
    """log p(the prefix, and writing its next token at position i), [B, K, S]."""


class Ssnt(Network[Readers]):
    def __init__(self, config: SsntConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        self.encoder = BidirectionalLstm(config) if config.bidirectional else Lstm(config)
        self.decoder = Lstm(config)
        self.source_head, self.target_head = (
            nn.Linear(config.width, config.width + DECISION_WIDTH) for _ in "st"
        )
        self.source_norm, self.target_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.decide = nn.Linear(DECISION_WIDTH, 2)
        self.matches = nn.Linear(2, DECISION_WIDTH, bias=False) if config.copy else None

    def read_source(self, tokens: Tensor, before: Tensor, past: Tensors = ()) -> tuple[Side, Tensors]:
        inputs = self.dropout(self.embedding(tokens))
        states, past = (
            self.encoder(inputs, past)
            if isinstance(self.encoder, Lstm)
            else (self.encoder(inputs, tokens), ())
        )
        logits, features = self._project(self.source_head, self.source_norm(states) + inputs)
        with torch.no_grad():  # The softmax passes no gradient to these, so autograd need not copy the rest.
            logits[:, :, END].masked_fill_(tokens != END, -torch.inf)
        return Side(logits.softmax(-1), features, before), past

    def read_target(self, before: Tensor, past: Tensors = ()) -> tuple[Side, Tensors]:
        states, past = self.decoder(self.dropout(self.embedding(before)), past)
        logits, features = self._project(self.target_head, self.target_norm(states))
        return Side(logits.softmax(-1), features, before), past

    def cells(self, tokens: Tensor, source: Side, target: Side) -> Cells:
        hidden = target.features[:, :, None] + source.features[:, None]
        if self.matches:  # Whether the last token written is this source token, or the one before it.
            same = target.before[:, :, None, None] == torch.stack([tokens, source.before], dim=-1)[:, None]
            hidden = hidden + self.matches(4 * same.to(hidden.dtype))
        stays, copies = at_least_single(self.decide(hidden.tanh())).unbind(-1)
        copy = copies.sigmoid() if self.matches else torch.zeros_like(copies)
        normalisers = at_least_single(target.words @ source.words.mT) + 1e-18
        stay = F.logsigmoid(stays).masked_fill((tokens == END)[:, None], 0.0)
        return Cells(stay, F.logsigmoid(-stays), (1 - copy) / normalisers, copy)

    def transitions(
        self, tokens: Tensor, source: Side, written: Tensor, target: Side
    ) -> tuple[Tensor, Tensor]:
        """The `write` and `shift` of the lattice in which source `tokens` give the tokens `written`."""
        cells = self.cells(tokens, source, target)
        return cells.stay + _word_scores(tokens, source, written, target, cells), cells.shift

    def lattice(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The `write` and `shift` that `log_marginal` sums over, each [B, T, S]."""
        source_side = self.read_source(source, shifted(source))[0]
        return self.transitions(source, source_side, target, self.read_target(shifted(target))[0])

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        """Smoothing is ignored: it would need the [S, T, V] tensor."""
        return log_marginal(*self.lattice(source, target), (source != PAD).sum(1), (target != PAD).sum(1))

    def align(self, source: Tensor, target: Tensor) -> Tensor:
        """The source position at which each target token is written on the likeliest path, [B, T]."""
        paths = torch.zeros_like(target)
        for row, (write, shift) in enumerate(zip(*self.lattice(source, target), strict=True)):
            inside = slice(int((target[row] != PAD).sum())), slice(int((source[row] != PAD).sum()))
            paths[row, inside[0]] = torch.tensor(best_path(write[inside], shift[inside]))
        return paths

    def start(self, source: Tensor) -> Readers:
        memory = (source, *self.read_source(source, shifted(source))[0])
        return self._readers(memory, torch.full_like(source[:, :1], START), (), None)

    def next_scores(self, state: Readers) -> Tensor:
        source, words = state.memory[:2]
        where = state.ready.softmax(-1)
        generated = at_least_single((where * state.cells.generate) @ words) * state.side.words
        return log(generated.scatter_add(2, source[:, None].expand_as(where), where * state.cells.copy))

    def extend(self, state: Readers, parents: Tensor, tokens: Tensor) -> Readers:
        def inherited(values: Tensor) -> Tensor:
            return values.flatten(0, 1)[parents]

        memory = still_searched(state.memory, parents, state.side.before.numel())
        source, *side = memory
        target, cells = Side(*map(inherited, state.side)), Cells(*map(inherited, state.cells))
        alpha = inherited(state.ready) + _word_scores(source, Side(*side), tokens, target, cells)
        return self._readers(memory, tokens, tuple(each[parents.flatten()] for each in state.past), alpha)

    def _readers(self, memory: Tensors, tokens: Tensor, past: Tensors, alpha: Tensor | None) -> Readers:
        source, *side = memory
        rows, past = self.read_target(tokens.reshape(-1, 1), past)
        target = Side(*(each[:, 0].unflatten(0, tokens.shape) for each in rows))  # type: ignore[no-untyped-call]
        cells = self.cells(source, Side(*side), target)
        way = passed(cells.shift)
        ready = cells.stay + (way if alpha is None else arrive(alpha, way))
        return Readers(memory, past, target, cells, ready.masked_fill((source == PAD)[:, None], -torch.inf))

    def _project(self, head: nn.Linear, states: Tensor) -> tuple[Tensor, Tensor]:
        hidden, features = head(self.dropout(states)).split([self.config.width, DECISION_WIDTH], dim=-1)
        return hidden.contiguous() @ self.embedding.weight.T, features


def _word_scores(tokens: Tensor, source: Side, written: Tensor, target: Side, cells: Cells) -> Tensor:
    """log word(i, j) of each token `written`, [B, T, S]."""
    of_source = source.words.gather(2, written[:, None].expand(-1, tokens.shape[1], -1)).mT
    of_target = target.words.gather(2, written[:, :, None])
    return log(cells.generate * of_source * of_target + cells.copy * (written[:, :, None] == tokens[:, None]))


def passed(shift: Tensor) -> Tensor:
    """The log-probability of shifting past all earlier positions."""
    return shift.cumsum(-1) - shift


def arrive(alpha: Tensor, passed: Tensor) -> Tensor:
    """The sum over k, for all i at once, in O(S)."""
    return passed + (alpha - passed).logcumsumexp(-1)


def log_marginal(write: Tensor, shift: Tensor, source_lengths: Tensor, target_lengths: Tensor) -> Tensor:
    """Sum over all monotone alignments that start at the first source position and end at the last.

    It takes O(BTS) steps, and is differentiable in both scores. They must be finite, also in the padding.

    Args:
        write: The log-probability of staying at source position i and writing target token j, [B, T, S].
        shift: That of moving on from position i before token j is written, [B, T, S].
        source_lengths: The number of source positions that are no padding, [B].
        target_lengths: The same of the target.

    Returns:
        The logarithm of the sum, [B].
    """
    columns: list[Tensor] = []
    for written, way in zip(write.unbind(1), passed(shift).unbind(1), strict=True):
        columns.append(written + (arrive(columns[-1], way) if columns else way))
    return torch.stack(columns, dim=1)[torch.arange(len(write)), target_lengths - 1, source_lengths - 1]


def best_path(write: Tensor, shift: Tensor) -> list[int]:
    """The likeliest alignment of one pair, [T, S], among those that end at the last position."""
    ways = passed(shift)
    best, origins = write[0] + ways[0], []
    for written, way in zip(write[1:], ways[1:], strict=True):
        before, origin = (best - way).cummax(-1)
        best = written + way + before
        origins.append(origin.tolist())
    path = [write.shape[1] - 1]
    for column in reversed(origins):
        path.append(column[path[-1]])
    return path[::-1]
