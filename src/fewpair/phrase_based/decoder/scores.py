"""Every score of the decoder, with its name, its starting weight and how it is worked out.

A score that needs a model of its own is a stored part with a `score` property, in `PhraseProposer.models`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fewpair.common.compute import Floats, Ints
from fewpair.ngram.model import NgramModel
from fewpair.phrase_based.decoder.phrases import Phrases
from fewpair.text.tokens.tokeniser import GLUE, MASK
from fewpair.text.tokens.vocabulary import UNKNOWN

NGRAM, LETTERS_A_WORD = 4, 5  # The second puts counts of letters on the scale of counts of words.


class PhraseCounts(NamedTuple):
    """What training, or corrections, found out about some phrase pairs. Each has a value for each pair."""

    direct: Floats
    channel: Floats
    """These two are probabilities."""
    occurrences: Floats
    is_induced: np.ndarray
    is_listed: np.ndarray
    guess: Floats
    """The dictionary's probability."""
    target_length: Ints
    consensus: Floats
    word_direct: Floats
    stem_direct: Floats
    word_channel: Floats
    unlinked_source: Floats
    unlinked_target: Floats
    lost: Floats
    invented: Floats


class Reading(NamedTuple):
    """How an automaton reads the phrases of a batch."""

    model: NgramModel
    words: Ints
    """For each of `Phrases.forms`, its word in the model."""
    starts: Ints | int
    """The model's state at the start of each source, or of all."""


@dataclass(frozen=True)
class Score:
    """Unless a subclass works it out, its value comes with the option, the table or the search."""

    name: str
    weight: float
    """Where tuning starts for sentences. With few dev pairs it stays near."""
    other_weight: float
    """The same for letters, sounds and text without pairs."""
    description: str

    def worked_out_by(self, of: Callable[[Phrases], ArrayLike]) -> "PhraseScore":
        return PhraseScore(self.name, self.weight, self.other_weight, self.description, of)


@dataclass(frozen=True)
class TableScore(Score):
    """It is worked out when a phrase pair is learned, and stored."""

    of: Callable[[PhraseCounts], ArrayLike]


@dataclass(frozen=True)
class PhraseScore(Score):
    """It is worked out for the phrases of each batch."""

    of: Callable[[Phrases], ArrayLike]


@dataclass(frozen=True)
class AutomatonScore(Score):
    """It depends on the words before, so the search keeps its state."""

    of: Callable[[Phrases], Reading]


class HasScore(Protocol):
    @property
    def score(self) -> PhraseScore | AutomatonScore: ...


def letter_ngrams(form: str) -> list[str]:
    """What `consensus` counts."""
    word = " " if MASK in form else f" {form.strip(GLUE)} "
    return [word[start : start + NGRAM] for start in range(max(1, len(word) - NGRAM + 1))]


def _counted(name: str, weight: float, other_weight: float, description: str) -> TableScore:
    return TableScore(name, weight, other_weight, description, attrgetter(name))


def _rare(pairs: PhraseCounts) -> Floats:
    return np.where(pairs.is_induced, 0, 1 / np.maximum(np.floor(pairs.occurrences), 1))


def _unknown(phrases: Phrases) -> Floats:
    return phrases.sums(phrases.words == UNKNOWN)


def _letters(phrases: Phrases) -> Floats:
    return (
        phrases.sums([1 if MASK in form else len(form.strip(GLUE)) for form in phrases.forms])
        / LETTERS_A_WORD
    )


def _language_model(phrases: Phrases) -> Reading:
    ngrams, prefix = phrases.language_model.ngrams, phrases.prefix
    start = ngrams.state_after(phrases.language_model.ids([prefix]).ids) if prefix else ngrams.automaton.start
    return Reading(ngrams, phrases.words, start)


# The weights are the middle of what tuning finds for the captions, the spelling sets and the five real sets.
TABLE_SCORES = [
    TableScore(
        "direct", 0.35, 0.4, "log p(output phrase | input phrase)", lambda pairs: np.log(pairs.direct)
    ),
    TableScore(
        "channel", 0.3, 0.45, "log p(input phrase | output phrase)", lambda pairs: np.log(pairs.channel)
    ),
    _counted("word_direct", 0.1, 0.25, "log p(output words | the input words that they are linked to)"),
    _counted("stem_direct", 0.25, 0, "the same for the output words' first four letters"),
    _counted("word_channel", 0.6, 0.5, "log p(input words | the output words that they are linked to)"),
    _counted("unlinked_source", 0.1, 0.1, "input tokens without a link"),
    _counted("unlinked_target", 0.2, 0.2, "output tokens without a link"),
    _counted("lost", -0.05, 0, "how surprising it is that those input tokens have none, in nats"),
    _counted("invented", -0.25, 0, "how surprising it is that those output tokens have none, in nats"),
    TableScore("rare", -0.2, -0.2, "1 over the times that each phrase pair was seen", _rare),
    TableScore("induced", 0, 0, "phrases that only the dictionary gives", attrgetter("is_induced")),
    TableScore("dictionary", 0.4, 0.4, "the dictionary's probability of each phrase", attrgetter("guess")),
    TableScore("listed", 0, 0, "phrases from your word list", attrgetter("is_listed")),
    TableScore("dropped", -0.2, -0.2, "phrases that write nothing", lambda pairs: pairs.target_length == 0),
    _counted("consensus", 1.8, 0, "how much of a phrase's spelling its rivals share, in words"),
]
PHRASE_SCORES = [
    PhraseScore("unknown", -0.2, 0, "output tokens that the language model lacks", _unknown),
    PhraseScore("phrases", 0.1, 0, "the number of phrases", lambda _: 1),
    PhraseScore("length", 2.0, 1.3, "the number of output tokens", lambda phrases: phrases.tokens.lengths),
    PhraseScore("letters", 0.15, 0, "the number of output letters, over five", _letters),
]
COPIED = Score("copied", -1.5, -1.5, "input tokens that are copied, or fixed as a name or a term is")
RESPELLED = Score("respelled", 1, 1, "how far the words that are spelled by letters are expected to be right")
WORD_BIAS = Score("word_bias", 1, 1, "what makes each word as common as it is in the dev references")
CORRECTED = Score("corrections", 1, 1, "minus the number of phrases that come from corrections")
CACHE = Score("cache", 0.4, 0.4, "how much commoner each word is in corrections than in the language model")
SUPPORT = Score("support", 10, 10, "how much of a phrase's spelling goes with its input words in corrections")
ATTESTED = Score("attested", 2.5, 2.5, "output tokens that the language model lacks and corrections have")
DISTORTION = Score("distortion", 0.25, 0.3, "minus the number of input tokens that are jumped over")
ENTERING = Score("entering", 0.3, 0.3, "log p(the kind of jump to a phrase | its first input word)")
LEAVING = Score("leaving", 0.3, 0.3, "log p(the kind of jump from a phrase | its last input word)")
LANGUAGE_MODEL = AutomatonScore("language_model", 0.85, 1, "log p(output), by n-grams", _language_model)
RARITY = Score("rarity", 0, 0, "without pairs: what offsets the language model's liking for common words")

EXTRA_SCORES, JUMP_SCORES = [COPIED, RESPELLED, CORRECTED], [DISTORTION, ENTERING, LEAVING]
SCORES = [
    *TABLE_SCORES,
    RARITY,
    *PHRASE_SCORES,
    WORD_BIAS,
    *EXTRA_SCORES,
    CACHE,
    SUPPORT,
    ATTESTED,
    *JUMP_SCORES,
    LANGUAGE_MODEL,
]


def starting_weights(of_sentences: bool, scores: Iterable[Score] = SCORES) -> dict[str, float]:
    """The weights that tuning starts from, and is pulled towards."""
    return {each.name: float(each.weight if of_sentences else each.other_weight) for each in scores}


def table_columns(pairs: PhraseCounts) -> dict[str, Floats]:
    """The value of each table score for some phrase pairs."""
    return {score.name: np.asarray(score.of(pairs), np.float32) for score in TABLE_SCORES}
