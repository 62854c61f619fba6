"""From decoder states to the probabilities of tokens: a tied softmax, and a pointer that copies."""

from typing import Any

import torch
from torch import Tensor, nn

from fewpair.neural.models.layers import at_least_single, log, padding_bias, shifted

LOGITS_AT_ONCE = 1 << 20  # So that they stay in a CPU's cache.


class _LogSoftmaxAt(torch.autograd.Function):
    """log softmax(hidden @ table.T)[tokens]. The backward pass is two matrix products and nothing else."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, table: Tensor, tokens: Tensor) -> Tensor:
        rows = max(256, LOGITS_AT_ONCE // len(table)) if hidden.is_cpu else len(hidden)
        errors, chosen = [], []
        for states, wanted in zip(torch.split(hidden, rows), torch.split(tokens[:, None], rows), strict=True):
            probabilities = (states @ table.T).softmax(-1).to(hidden.dtype)
            chosen.append(probabilities.gather(1, wanted))
            if any(ctx.needs_input_grad):
                errors.append(probabilities.scatter_(1, wanted, chosen[-1] - 1))
        ctx.rows = rows
        ctx.save_for_backward(hidden, table, *errors)
        return log(torch.cat(chosen)[:, 0])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        hidden, table, *errors = ctx.saved_tensors
        scale = -gradient[:, None].to(hidden.dtype)
        of_table = torch.zeros_like(table)
        for error, states in zip(errors, (hidden * scale).split(ctx.rows), strict=True):
            of_table.addmm_(error.T, states)
        return torch.cat([error @ table for error in errors]) * scale, of_table, None


def log_softmax_at(hidden: Tensor, table: Tensor, tokens: Tensor, smoothing: float = 0.0) -> Tensor:
    """The log-probability of each token, [N], with a share `smoothing` of it averaged over the vocabulary."""
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else table.dtype
    scores: Tensor = _LogSoftmaxAt.apply(hidden.to(dtype), table.to(dtype), tokens)  # type: ignore[no-untyped-call]
    if smoothing:  # The normaliser cancels, which leaves a difference of logits.
        scores = scores + smoothing * (hidden * (table.mean(0) - nn.functional.embedding(tokens, table))).sum(
            -1
        )
    return scores


class Pointer(nn.Module):
    """Copies a source token (See et al. 2017), which is how a word that training never saw gets through."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.gates = nn.Linear(width, 2)

    def forward(
        self, hidden: Tensor, inputs: Tensor, source: Tensor, encoded: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The chance of not copying, [B, T], and of copying each source token, [B, T, S]."""
        writes, goes_on = at_least_single(self.gates(hidden)).unbind(-1)
        scores = at_least_single(self.query(hidden) @ encoded.mT) * hidden.shape[-1] ** -0.5
        # Copying mostly goes on where it left off, and a few pairs are too few to learn that from scratch.
        follows = inputs[:, :, None] == shifted(source)[:, None]
        scores = scores + follows * (4 + goes_on[:, :, None]) + padding_bias(source, scores)
        return writes.sigmoid(), (-writes).sigmoid()[:, :, None] * scores.softmax(-1)
