import random

import pytest
from toy import made_up_words


class Chain:
    """A made-up language in which each word has its own likely followers."""

    def __init__(self, seed, size=60, consonants="ptkmbd"):
        generator = random.Random(seed)
        self.words = made_up_words(consonants, "aiu", seed)[:size]
        weights = [1 / (3 + rank) for rank in range(size)]
        self.followers = {word: generator.choices(self.words, weights, k=5) for word in ["", *self.words]}

    def lines(self, count, seed):
        generator = random.Random(seed)
        return [self._line(generator) for _ in range(count)]

    def _line(self, generator):
        words = [""]
        for _ in range(generator.randrange(5, 10)):
            words.append(generator.choices(self.followers[words[-1]], [5, 4, 3, 2, 1])[0])
        return " ".join([*words[1:], "."])


@pytest.fixture(scope="session")
def chain():
    return Chain
