"""Feature matching with the smallest mappings: a softmax table from word to word, for each direction.

A step costs so little that thousands can be taken, which a random start needs. Words are numbered by falling
frequency from FIRST_WORD. RARE stands for all the others, and PAD for the ends of a line.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import permutations

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from fewpair.common.types import DomainPair
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.critics import Critic, WindowCritic
from fewpair.neural.models.layers import log
from fewpair.neural.training.optimiser import Adversary, Objective
from fewpair.neural.training.unpaired.batch import DomainBatch, total
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import RaggedIds

RARE, FIRST_WORD = 1, 2

# These are first choices, and have not been tuned. benchmarks.fmae measures them.
START_NOISE = 0.01
DOUBT = 0.1  # The share of each row that is spread evenly again when a table grows.
DIAGONAL, UNALIGNED = 4.0, 0.05  # The pull of a pair's words to the diagonal, and the share that has no link.
CRITIC_WIDTH = 32
CRITIC_PACE = 0.3  # Of the tables' learning rate. A critic that lags lets a table lock in a wrong code.


class WordTables(nn.Module):
    def __init__(self, sizes: Sequence[int]) -> None:
        """`sizes` counts each domain's ids."""
        super().__init__()
        self.sizes = sizes
        self.ways: list[DomainPair] = list(permutations(range(len(sizes)), 2))
        self.logits = nn.ParameterList(
            START_NOISE * torch.randn(sizes[source] - 1, sizes[target] - 1) for source, target in self.ways
        )

    def forward(self, way: DomainPair) -> Tensor:
        """p(target id | source id). The end of a line stays the end of a line."""
        table = F.pad(self.logits[self.ways.index(way)].softmax(-1), (1, 0, 1, 0))
        table[PAD, PAD].fill_(1)
        return table

    @torch.no_grad()
    def start_from(self, smaller: "WordTables") -> None:
        """A new word starts as the rare words were, and shares out what they were given."""
        for logits, old in zip(self.logits, smaller.logits, strict=True):
            rows, columns = (torch.arange(size) for size in logits.shape)
            rows, columns = rows * (rows < old.shape[0]), columns * (columns < old.shape[1])
            table = old.cpu().softmax(-1)[rows][:, columns] / columns.bincount()[columns]
            logits += log((1 - DOUBT) * table + DOUBT / len(columns))


def bigrams(text: RaggedIds, size: int) -> Tensor:
    """The joint distribution of neighbouring ids."""
    counts = np.zeros(size * size)
    for piece in text.pieces():
        ids = np.insert(piece.ids.astype(np.int64), piece.offsets, PAD)
        counts += np.bincount(ids[:-1] * size + ids[1:], minlength=size * size)
    return torch.tensor(counts.reshape(size, size) / counts.sum(), dtype=torch.float32)


def cooccurrence(text: RaggedIds, size: int) -> Tensor:
    """The joint distribution of the ids at two different places of one line."""
    bags = sparse.csr_array((np.ones(len(text.ids)), text.ids, text.offsets), (text.size, size))
    counts = (bags.T @ bags).toarray() - np.diag(text.counts(size))
    return torch.tensor(counts / max(1, counts.sum()), dtype=torch.float32)


class TableLosses:
    """Each loss is a sum over the directions of one step, in nats for each token."""

    def __init__(self, tables: WordTables, texts: Sequence[RaggedIds], device: torch.device) -> None:
        self.tables, self._texts, self._device = tables, texts, device
        counts = [text.counts(size) for text, size in zip(texts, tables.sizes, strict=True)]
        self._unigrams = [torch.tensor(each / each.sum(), dtype=torch.float32).to(device) for each in counts]
        self._table = lru_cache(len(tables.ways))(lambda batch, way: tables(way))  # All losses need them.

    def reconstruction(self, batch: DomainBatch) -> Tensor:
        """-log p(a word comes back), with the word between summed out."""
        losses = []
        for source, target in batch.ways:
            returns = (self._table(batch, (source, target)) * self._table(batch, (target, source)).T).sum(1)
            losses.append(-(self._unigrams[source] * log(returns)).sum())
        return total(losses)

    def supervision(self, batch: DomainBatch) -> Tensor:
        """Equation 5, with links summed out as in IBM model 2 (Dyer et al. 2013)."""
        losses = []
        for way, (source, target) in batch.pairs.items():
            distances = (_relative_places(source)[:, :, None] - _relative_places(target)[:, None]).abs()
            links = (-DIAGONAL * distances).masked_fill((source == PAD)[..., None], -torch.inf).softmax(1)
            linked = (links * self._table(batch, way)[source[:, :, None], target[:, None]]).sum(1)
            probabilities = (1 - UNALIGNED) * linked + UNALIGNED * self._unigrams[way[1]][target]
            losses.append(-_mean_of_tokens(log(probabilities), target))
        return total(losses)

    def identity(self, same: dict[DomainPair, Tensor]) -> Callable[[DomainBatch], Tensor]:
        """The share of tokens that change. `same` holds each id's own word in the other domain, or RARE."""

        def loss(batch: DomainBatch) -> Tensor:
            kept = (self._table(batch, way).gather(1, same[way][:, None])[:, 0] for way in batch.ways)
            return total(
                [1 - (p * self._unigrams[way[0]]).sum() for way, p in zip(batch.ways, kept, strict=True)]
            )

        return loss

    def fixed_penalty(self, statistic: Callable[[RaggedIds, int], Tensor]) -> Callable[[DomainBatch], Tensor]:
        """-Σ C_y log(Pᵀ C_x P): the cross-entropy of the target's statistic under that of mapped text."""
        joint = [
            statistic(*each).to(self._device) for each in zip(self._texts, self.tables.sizes, strict=True)
        ]

        def loss(batch: DomainBatch) -> Tensor:
            losses = []
            for source, target in batch.ways:
                table = self._table(batch, (source, target))
                losses.append(-(joint[target] * log(table.T @ (joint[source] @ table))).sum())
            return total(losses)

        return loss

    def learned_penalty(
        self, critics: nn.ModuleList, weight: float, clip: float | None
    ) -> list[Objective[DomainBatch]]:
        """Wasserstein's distance if the critics' weights have a `clip`, and else the logistic loss."""

        @lru_cache(1)
        def drawn(batch: DomainBatch) -> dict[DomainPair, Tensor]:
            return {way: _draw(self._table(batch, way).detach(), batch.texts[way[0]]) for way in batch.ways}

        def cost(verdicts: Tensor) -> Tensor:
            """Of being judged as real."""
            return -verdicts if clip else F.softplus(-verdicts)

        def discernment(batch: DomainBatch) -> Tensor:
            losses = []
            for (_, target), made_up in drawn(batch).items():
                for tokens, sign in (batch.texts[target], 1), (made_up, -1):
                    losses.append(_mean_of_tokens(cost(sign * critics[target](tokens)), tokens))
            return -total(losses)

        def penalty(batch: DomainBatch) -> Tensor:
            losses = []
            for way, made_up in drawn(batch).items():
                frozen = {name: each.detach() for name, each in critics[way[1]].named_parameters()}
                inputs = made_up, (self._table(batch, way), batch.texts[way[0]])
                losses.append(
                    _mean_of_tokens(cost(functional_call(critics[way[1]], frozen, inputs)), made_up)
                )
            return total(losses)

        adversary = Adversary(critics, clip / CRITIC_WIDTH if clip else torch.inf, CRITIC_PACE)
        return [Objective("discernment", discernment, 1, adversary), Objective("penalty", penalty, weight)]


class TableCritic(nn.Module):
    """A critic with embeddings of its own. Its verdicts are for each token, [B, T], or each line, [B, 1]."""

    def __init__(self, size: int, positions: int | None = None) -> None:
        """With `positions` it is the paper's self-attention critic, and else it looks at windows."""
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(size, CRITIC_WIDTH) / CRITIC_WIDTH**0.5)
        self.judge = (
            Critic(TransformerConfig(CRITIC_WIDTH, positions=positions), layers=1)
            if positions
            else WindowCritic(CRITIC_WIDTH)
        )

    def forward(self, tokens: Tensor, drawn_from: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """The gradient goes straight through the draw, to the rows of the table that `drawn_from` names."""
        embedding = F.normalize(self.embedding, dim=-1)
        vectors = F.embedding(tokens, embedding)
        if drawn_from:
            table, rows = drawn_from
            expected = F.embedding(rows, table @ embedding)
            vectors = vectors + (expected - expected.detach())
        verdicts: Tensor = self.judge(vectors, tokens)
        return verdicts.view(len(tokens), -1)


def _draw(table: Tensor, rows: Tensor) -> Tensor:
    """A column for each of `rows`. As each row sums to one, row r has the running sums from r to r + 1."""
    points = rows + torch.rand(rows.shape, dtype=torch.float64, device=rows.device)
    found = torch.searchsorted(table.flatten().cumsum(0, dtype=torch.float64), points)
    return (found - rows * table.shape[1]).clamp(RARE, table.shape[1] - 1).masked_fill(rows == PAD, PAD)


def _relative_places(tokens: Tensor) -> Tensor:
    return (torch.arange(tokens.shape[1], device=tokens.device) + 0.5) / (tokens != PAD).sum(1, keepdim=True)


def _mean_of_tokens(values: Tensor, tokens: Tensor) -> Tensor:
    return (values * (tokens != PAD)).sum() / (tokens != PAD).sum()
