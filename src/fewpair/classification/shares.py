"""Shares unlabelled texts out among the classes, so that each class gets its part of the prior.

Left alone, self-training lets the class that starts ahead swallow the others.
"""

import numpy as np

from fewpair.common.compute import Floats, compiled

SINKHORN_STEPS = 10


def share_out(logits: Floats, prior: Floats, bias: Floats | None = None) -> tuple[Floats, Floats]:
    """softmax(logits + bias), with the bias that brings its mean row to `prior`, by Sinkhorn's scaling."""
    start = np.log(prior) - logits.mean(axis=0) if bias is None else bias
    shares = softmax((logits + start).astype(np.float32)) + np.float32(1e-20)
    target = (prior * len(logits)).astype(np.float32)
    scale: Floats = np.ones_like(target)
    for _ in range(SINKHORN_STEPS):
        scale = target / ((1 / (shares @ scale)) @ shares)
        scale /= scale.max()
    shares *= scale
    shares /= (shares @ np.ones_like(scale))[:, None]
    found = start + np.log(scale)
    return shares, found - found.mean()


@compiled
def softmax(logits: Floats) -> Floats:
    """Over each row. NumPy's reductions are slow over rows of a few classes."""
    result = np.empty_like(logits)
    for row in range(len(logits)):
        top, total = logits[row].max(), 0.0
        for column in range(logits.shape[1]):
            result[row, column] = np.exp(logits[row, column] - top)
            total += result[row, column]
        for column in range(logits.shape[1]):
            result[row, column] /= total
    return result
