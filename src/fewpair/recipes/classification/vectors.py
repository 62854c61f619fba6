"""Word vectors for the names of classes: from a file, or learned from the texts."""

from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewpair.compute import Floats
from fewpair.errors import InputError
from fewpair.models.classifiers.features import Matrix
from fewpair.text.vocabulary import RESERVED, Vocabulary

DIMENSIONS = 100
FORMAT = "Each line needs a word and its numbers, as in the text files of GloVe, word2vec and fastText."


def learn_vectors(texts: Matrix, seed: int) -> Floats:
    """Latent semantic analysis of a matrix of texts by words. One row a word, of unit length."""
    _, _, axes = randomized_svd(texts, min(DIMENSIONS, *texts.shape), n_iter=3, random_state=seed % 2**32)
    return _centred(axes.T * (texts.sum(axis=0) > 0)[:, None])


def read_vectors(path: Path, words: Vocabulary) -> Floats:
    """One row for each of `words`, of unit length, or zero where the file lacks the word."""
    found: dict[int, Floats] = {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                word, *rest = line.split(maxsplit=1) or [""]
                index = words.ids.get(word.lower())
                is_header = number == 1 and len(line.split()) == 2 and word.isdigit()
                if index is not None and index not in found and not is_header:
                    found[index] = _numbers(
                        "".join(rest), next(iter(found.values()), None), f"{path}, line {number}"
                    )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not found:
        raise InputError(f"{path} has a vector for no word of the texts. {FORMAT}")
    vectors = np.zeros((len(words), len(next(iter(found.values())))), np.float32)
    vectors[list(found)] = list(found.values())
    return _centred(vectors)


def _numbers(text: str, other: Floats | None, place: str) -> Floats:
    try:
        vector = np.array(text.split(), np.float32)
    except ValueError:
        vector = np.zeros(0, np.float32)
    if not len(vector) or not np.isfinite(vector).all() or (other is not None and len(other) != len(vector)):
        raise InputError(f"{place}: expected {'some' if other is None else len(other)} numbers. {FORMAT}")
    return vector


def _centred(vectors: Floats) -> Floats:
    """What all words have in common says nothing about any of them."""
    vectors[: len(RESERVED)] = 0
    vectors, is_known = normalize(vectors), vectors.any(axis=1)
    if is_known.sum() > 1:
        vectors[is_known] -= vectors[is_known].mean(axis=0)
    return np.asarray(normalize(vectors), np.float32)
