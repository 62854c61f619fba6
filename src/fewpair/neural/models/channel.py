"""SSNT as a channel: how well each growing output y explains each prefix of one fixed input x."""

from typing import NamedTuple

import torch
from torch import Tensor

from fewpair.neural.models.layers import Tensors, shifted
from fewpair.neural.models.ssnt import Side, Ssnt
from fewpair.text.vocabulary import START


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
    """Fills the lattice one token of y at a time, where training fills it one token of x at a time."""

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
        rows, past = self._network.attend_to_source(tokens[:, None], state.last_tokens[:, None], state.past)
        side = Side(*(each.transpose(0, 1) for each in rows))
        write, shift = (
            each[0].T for each in self._network.transitions(tokens[None], side, self._observed, self._side)
        )
        # α(i) = write(i) (α(i - 1) + waiting(i)), unrolled.
        written = write.cumsum(-1)
        alpha = written + (state.waiting - (written - write)).logcumsumexp(-1)
        return Explanations(state.explained.logaddexp(alpha), alpha - write + shift, tokens, past)
