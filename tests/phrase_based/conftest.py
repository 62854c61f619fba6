"""A made-up pair of languages with names: the target has Greek letters, and its verb comes last."""

import random

import pytest
from toy import LEXICON

import fewpair
from fewpair.common.types import Pair

GREEK = str.maketrans("abdeiklmnoprstuABDEIKLMNOPRSTU", "αβδεικλμνοπρστυΑΒΔΕΙΚΛΜΝΟΠΡΣΤΥ")
NOUNS, VERBS = LEXICON[:310], LEXICON[310:320]


def made_up_name(generator):
    return "".join(generator.choice("bdklmnrst") + generator.choice("aeiou") for _ in range(3)).capitalize()


def story(generator, name=None):
    """The verb has up to nine words to pass, which is beyond the decoder's window."""
    name, verb, nouns = (
        name or made_up_name(generator),
        generator.choice(VERBS),
        generator.sample(NOUNS, generator.randint(1, 3)),
    )
    source = f"Na {name} {verb[0]} {' i '.join(f'wa {noun}' for noun, _ in nouns)}."
    target = f"Se {name}n {' ke '.join(f'lo {noun}' for _, noun in nouns)} {verb[1]}."
    return Pair(source, target.translate(GREEK))


@pytest.fixture(scope="session")
def stories():
    generator = random.Random(0)
    return [story(generator) for _ in range(800)]


@pytest.fixture(scope="session")
def story_model(stories):
    return fewpair.train(stories[:700], dev=stories[700:750])
