"""Made-up texts on a few topics. Each topic has many words, so that five labels see few of them."""

import random
from itertools import product

from fewpair.corpus import Labelled

TOPICS = ("cooking", "sailing", "music", "gardening")
FILLERS = ["the", "a", "of", "with", "and", "some", "very", "then"]
_SYLLABLES = list(map("".join, product("bdfgklmnprstvz", "aeiou")))
_WORDS = random.Random(0).sample(list(map("".join, product(_SYLLABLES, repeat=3))), 80 * len(TOPICS))
WORDS = {topic: [topic, *_WORDS[index :: len(TOPICS)]] for index, topic in enumerate(TOPICS)}


def examples(counts, seed=0, topics=TOPICS[:3]):
    """`counts` is one number for all topics, or one for each. Each word follows a filler of its own."""
    generator = random.Random(seed)
    counts = [counts] * len(topics) if isinstance(counts, int) else counts

    def text(topic):
        sources = [topic if generator.random() < 0.85 else generator.choice(TOPICS) for _ in range(5)]
        words = [generator.choice(WORDS[source]) for source in sources]
        return " ".join(f"{FILLERS[sum(word.encode()) % len(FILLERS)]} {word}" for word in words)

    rows = [Labelled(text(topic), topic) for topic, n in zip(topics, counts, strict=True) for _ in range(n)]
    return generator.sample(rows, len(rows))


def columns(rows):
    return [row.text for row in rows], [row.label for row in rows]


def texts(counts, seed=1, topics=TOPICS[:3]):
    return columns(examples(counts, seed, topics))[0]


def write(path, rows):
    path.write_text(
        "".join((row if isinstance(row, str) else "\t".join(row)) + "\n" for row in rows), "utf-8"
    )
    return path


def two_topics(count, seed=0, none=0.0):
    """Texts on one or two topics, each with the list of them. A share `none` has no topic of ours."""
    generator = random.Random(seed)

    def row():
        topics = (
            [] if generator.random() < none else generator.sample(TOPICS[:3], generator.choice([1, 1, 2]))
        )
        words = [word for topic in topics or TOPICS[3:] for word in generator.sample(WORDS[topic][:25], 4)]
        return " ".join(generator.sample(words, len(words))), topics

    return [row() for _ in range(count)]
