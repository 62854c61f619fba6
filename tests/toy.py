"""Two made-up languages that translate each other exactly. One puts adjectives after the noun, one before."""

import random
from dataclasses import dataclass
from itertools import product

from fewpair.common.types import Pair

TOPICS, NOUNS, VERBS, ADJECTIVES = 40, 6, 2, 2


def made_up_words(consonants, vowels, seed):
    syllables = ["".join(each) for each in product(consonants, vowels)]
    words = ["".join(each) for each in product(syllables, repeat=3)]
    return random.Random(seed).sample(words, TOPICS * (NOUNS + VERBS + ADJECTIVES))


LEXICON = list(zip(made_up_words("ptkm", "aiu", 1), made_up_words("bdlrs", "eo", 2), strict=True))


def sentence(generator):
    """Each word has its own few companions, so that unpaired text reveals what it means."""
    size = len(LEXICON) // (NOUNS + VERBS + ADJECTIVES)
    nouns, verbs, adjectives = (
        LEXICON[: NOUNS * size],
        LEXICON[NOUNS * size : -ADJECTIVES * size],
        LEXICON[-ADJECTIVES * size :],
    )
    (subject,) = generator.choices(range(len(nouns)), [1 / (5 + rank) for rank in range(len(nouns))])

    def companion(words, salt):
        return random.Random(subject * 100 + salt + generator.randrange(3)).choice(words)

    noun, verb, other, adjective = (
        nouns[subject],
        companion(verbs, 0),
        companion(nouns, 10),
        companion(adjectives, 20),
    )
    ending = generator.choice([".", ".", "?"])
    if generator.random() < 0.2:
        number = generator.randrange(2, 100)
        return Pair(
            f"Na {noun[0]} {verb[0]} {number} {other[0]}{ending}",
            f"The {noun[1]} {verb[1]} {number} {other[1]}{ending}",
        )
    return Pair(
        f"Na {noun[0]} {adjective[0]} {verb[0]} wa {other[0]}{ending}",
        f"The {adjective[1]} {noun[1]} {verb[1]} a {other[1]}{ending}",
    )


@dataclass(frozen=True)
class Toy:
    pairs: list
    dev: list
    test: list
    source_text: list
    target_text: list

    @classmethod
    def make(cls, pairs=150, unpaired=4000):
        generator = random.Random(0)
        distinct = list(dict.fromkeys(sentence(generator) for _ in range(2 * pairs + 400)))
        return cls(
            distinct[:pairs],
            distinct[pairs : pairs + 60],
            distinct[pairs + 60 : pairs + 160],
            [sentence(generator).source for _ in range(unpaired)],
            [sentence(generator).target for _ in range(unpaired)],
        )


def write_lines(path, lines):
    text = "".join((line if isinstance(line, str) else "\t".join(line)) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8")
    return path


def share_right(model, pairs, reverse=False):
    outputs = model.translate([pair[reverse] for pair in pairs], reverse=reverse)
    return sum(each.text == pair[not reverse] for each, pair in zip(outputs, pairs, strict=True)) / len(pairs)
