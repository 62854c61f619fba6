"""Word vectors from the text files of GloVe, word2vec and fastText."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.text.tokens.vocabulary import RESERVED, Vocabulary

FORMAT = "Each line needs a word and its numbers, as in the text files of GloVe, word2vec and fastText."


def read_vectors(path: Path, words: Vocabulary) -> Floats:
    """One row for each of `words`, of unit length, or zero where the file lacks the word."""
    found: dict[int, Floats] = {}
    for number, word, numbers in entries(path):
        if (index := words.ids.get(word)) is not None and index not in found:
            found[index] = _numbers(numbers, next(iter(found.values()), None), f"{path}, line {number}")
    if not found:
        raise InputError(f"{path} has a vector for no word of the texts. {FORMAT}")
    vectors = np.zeros((len(words), len(next(iter(found.values())))), np.float32)
    vectors[list(found)] = list(found.values())
    return centred(vectors)


def entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """Each line's number, word and rest. Such files run to gigabytes, so this one is never held whole."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                word, _, rest = line.strip().replace("\t", " ", 1).partition(" ")
                if word and not (number == 1 and word.isdigit() and rest.isdigit()):  # A header: two sizes.
                    yield number, word.lower(), rest
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _numbers(text: str, other: Floats | None, place: str) -> Floats:
    try:
        vector = np.array(text.split(), np.float32)
    except ValueError:
        vector = np.zeros(0, np.float32)
    if not len(vector) or not np.isfinite(vector).all() or (other is not None and len(other) != len(vector)):
        raise InputError(f"{place}: expected {'some' if other is None else len(other)} numbers. {FORMAT}")
    return vector


def centred(vectors: Floats) -> Floats:
    """What all words have in common says nothing about any of them."""
    vectors[: len(RESERVED)] = 0
    vectors, is_known = normalize(vectors), vectors.any(axis=1)
    if is_known.sum() > 1:
        vectors[is_known] -= vectors[is_known].mean(axis=0)
    return np.asarray(normalize(vectors), np.float32)
