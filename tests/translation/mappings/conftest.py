import random
from dataclasses import dataclass

import pytest

import fewpair

WORDS = ["ka", "to", "mi", "su", "ne", "ro"]
SMALL = {"width": 32, "layers": 1, "heads": 2, "expansion": 2, "batch_tokens": 400, "dropout": 0.0}
SMALL |= {"learning_rate": 0.03, "warmup": 30, "check_every": 50, "beam": 1}


@dataclass
class ToyCipher:
    key: dict

    def lines(self, count, seed):
        """Each word has its own likely followers, which is what gives the key away."""
        generator = random.Random(0)
        followers = {word: generator.sample(WORDS, 3) for word in ["", *WORDS]}
        generator.seed(seed)
        rows = [[""] for _ in range(count)]
        for row in rows:
            for _ in range(4):
                row += generator.choices(followers[row[-1]], [5, 3, 2])
        return [" ".join(row[1:]) for row in rows]

    def applied(self, lines):
        return [" ".join(self.key.get(word, word) for word in line.split()) for line in lines]

    def train(self, method, steps, network=(), **options):
        texts = {"source_text": self.applied(self.lines(1000, 1)), "target_text": self.lines(1000, 2)}
        options = options if "domains" in options else texts | options
        return fewpair.train(
            method=method, steps=steps, unit="word", network=SMALL | dict(network), threads=1, **options
        )

    def share_solved(self, model, **way):
        """Of the words that the key replaces, so copying scores nothing."""
        plain = self.lines(100, 3)
        outputs = [each.text.split() + [""] * 4 for each in model.translate(self.applied(plain), **way)]
        word_pairs = [
            each
            for line, output in zip(plain, outputs, strict=True)
            for each in zip(line.split(), output, strict=False)
        ]
        return sum(word == found for word, found in word_pairs if word in self.key) / sum(
            w in self.key for w, _ in word_pairs
        )


@pytest.fixture
def partial_cipher():
    return ToyCipher({"ka": "xu", "su": "zo"})


@pytest.fixture
def whole_cipher():
    return ToyCipher(dict(zip(WORDS, ["bu", "da", "fe", "gi", "lo", "vy"], strict=True)))
