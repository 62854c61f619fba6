import random

import pytest

WORDS = {
    "mira": "cat", "tolo": "dog", "sefa": "bird", "nuka": "fish", "pelu": "sees", "rado": "likes",
    "kimo": "red", "vasi": "big",
}  # fmt: skip


def sentence(generator):
    """A made-up language that puts adjectives after their nouns, and its English."""
    source, target = [], []
    for verb in (generator.choice(["pelu", "rado"]), None):
        noun, adjectives = generator.choice(list(WORDS)[:4]), generator.choice([[], ["kimo"], ["vasi"]])
        source += [noun, *adjectives, *[verb] * bool(verb)]
        target += [WORDS[word] for word in [*adjectives, noun, *[verb] * bool(verb)]]
    return " ".join(source), " ".join(target)


@pytest.fixture(scope="session")
def made_up():
    """Distinct pairs: 180 to train on, 20 for dev and 20 to test."""
    generator = random.Random(0)
    pairs = list(dict.fromkeys(sentence(generator) for _ in range(2000)))
    return pairs[:180], pairs[180:200], pairs[200:220]
