"""Sentence embeddings: the mean of a pretrained encoder's last states, at unit length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer

from fewpair.classification.scorers.documents import Documents, with_ends
from fewpair.common.compute import Floats
from fewpair.neural.models.padding import by_length
from fewpair.neural.pretrained.model import Pretrained

WINDOW = 256  # Sentence encoders are trained on no more tokens than this. Longer texts are read in parts.
BATCH_TOKENS = 1024


@dataclass(eq=False)
class SentenceEncoder:
    pretrained: Pretrained

    def __post_init__(self) -> None:
        self._tokeniser = Tokenizer.from_str(self.pretrained.tokeniser.to_str())
        self._tokeniser.encode_special_tokens = True
        # RoBERTa and its kin count two positions that no token can have.
        self._tokeniser.enable_truncation(min(WINDOW, self.pretrained.longest - 2))

    @property
    def size(self) -> int:
        return int(self.pretrained.network.config.hidden_size)

    def embed(self, documents: Documents) -> Floats:
        """[N, size]. A text is read once, however many parts and samples of these documents ask for it."""
        known = documents.embeddings
        new = [text for text in dict.fromkeys(documents.texts) if text not in known]
        sums = np.zeros((len(new), self.size), np.float32)
        for row, _, states in self._read([_encodable(text) for text in new]):
            sums[row] += states.sum(axis=0)
        known.update(zip(new, sums / _lengths(sums), strict=True))
        return np.array([known[text] for text in documents.texts], np.float32).reshape(-1, self.size)

    def word_shares(self, documents: Documents) -> Floats:
        """[T + N, size]: `embed`, divided among the words. What no word accounts for falls to the end."""
        (ids, offsets), tokens = with_ends(documents.words), documents.vocabulary.tokens
        texts = [
            [_encodable(tokens[word]) for word in ids[start : end - 1]] for start, end in pairwise(offsets)
        ]
        shares = np.zeros((len(ids), self.size), np.float32)
        for row, window, states in self._read(texts, is_pretokenized=True):
            end = len(texts[row])
            np.add.at(shares, offsets[row] + [end if w is None else w for w in window.word_ids], states)
        shares /= np.repeat(_lengths(np.add.reduceat(shares, offsets[:-1])), np.diff(offsets), axis=0)
        shares[offsets[1:] - 1] += self.embed(documents) - np.add.reduceat(shares, offsets[:-1])
        return shares

    @torch.no_grad()
    def _read(
        self, texts: Sequence[str] | Sequence[list[str]], is_pretokenized: bool = False
    ) -> Iterator[tuple[int, Encoding, Floats]]:
        """Each window of each text, in no order: the text's row, the window, and its tokens' states."""
        network, encoded = self.pretrained.network, self._tokeniser.encode_batch(texts, is_pretokenized)
        windows = [(row, each) for row, first in enumerate(encoded) for each in (first, *first.overflowing)]
        windows = [(row, each) for row, each in windows if len(each)]
        lengths = np.array([len(each) for _, each in windows], np.int64)
        for batch in by_length(lengths, BATCH_TOKENS):
            is_token = np.arange(lengths[batch].max()) < lengths[batch, None]
            ids = np.zeros(is_token.shape, np.int64)
            ids[is_token] = np.concatenate([windows[index][1].ids for index in batch])
            inputs, mask = (torch.from_numpy(each).to(network.device) for each in (ids, is_token))
            states = network(input_ids=inputs, attention_mask=mask).last_hidden_state.cpu().numpy()
            for index, each in zip(batch, states, strict=True):
                yield *windows[index], each[: lengths[index]]


def _encodable(text: str) -> str:
    """The tokeniser refuses half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
