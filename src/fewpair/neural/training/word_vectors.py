"""`--vectors` for translators: a network's embeddings start from a GloVe or fastText file."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from fewpair.common.progress import log
from fewpair.neural.models.layers import Embedding
from fewpair.text.tokens.subwords import Subwords
from fewpair.text.tokens.vocabulary import Vocabulary


def start_from_vectors(module: nn.Module, subwords: Subwords, path: str | None) -> None:
    """Tokens that are words of the file get its vectors, at the length of the rest."""
    if path is None:
        return
    from fewpair.text.vectors import read_vectors

    forms = [[subwords.as_word(token).lower() for token in range(len(subwords))]]
    words = Vocabulary.of(forms)
    vectors = read_vectors(Path(path), words)[words.encode(forms).ids]
    is_known = vectors.any(axis=1)
    log.info(f"{path} has vectors for {is_known.sum():,} of the {len(subwords):,} tokens.")
    for table in (each.weight.data for each in module.modules() if isinstance(each, Embedding)):
        known = vectors[is_known]
        if known.shape[1] > table.shape[1]:
            known = known @ np.linalg.svd(known, full_matrices=False)[2][: table.shape[1]].T
        fitted = nn.functional.pad(torch.from_numpy(known), (0, table.shape[1] - known.shape[1]))
        table[torch.from_numpy(is_known)] = nn.functional.normalize(fitted) * table.norm(dim=1).mean()
