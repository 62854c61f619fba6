"""The vectors that a pretrained encoder gives to words on their own."""

from collections.abc import Sequence

import numpy as np
import torch

from fewpair.common.compute import Floats
from fewpair.neural.models.padding import by_length
from fewpair.neural.pretrained.model import Pretrained

TOKENS_AT_ONCE = 2000


@torch.inference_mode()
def word_vectors(model: Pretrained, words: Sequence[str]) -> Floats:
    """[words, size]: the mean of the last layer's states."""
    network, rows = (
        model.network,
        [each.ids[: model.longest - 2] for each in model.tokeniser.encode_batch(words)],
    )
    lengths = np.array(list(map(len, rows)))
    vectors = np.zeros((len(words), network.config.hidden_size), np.float32)
    for length in np.unique(lengths[lengths > 0]):  # With one length in a batch, nothing is padded.
        alike = np.flatnonzero(lengths == length)
        for batch in by_length(lengths[alike], TOKENS_AT_ONCE):
            ids = torch.tensor([rows[row] for row in alike[batch]], device=network.device)
            vectors[alike[batch]] = network(input_ids=ids).last_hidden_state.mean(dim=1).cpu().numpy()
    return vectors
