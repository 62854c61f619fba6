"""Trains a transliterator on the names that were found in the pairs."""

from collections.abc import Mapping, Sequence

import numpy as np

from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.alignment.corpus import align
from fewpair.phrase_based.decoder.proposer import WIDTH_FOR_A_CHOICE, PhraseProposer
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.names.transliteration import Transliterator, spaced_letters
from fewpair.phrase_based.training.estimation import learn_phrases
from fewpair.scoring.system import System
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.casing import Capitals
from fewpair.text.tokens.tokeniser import Tokeniser

# These were set on the new names in the dev files of bible-en-wal and bible-en-hi.
WEIGHTS = {
    "language_model": 0.5,
    "direct": 0.5,
    "channel": 0.4,
    "word_direct": 0.2,
    "word_channel": 0.3,
    "length": 0.6,
    "rare": -0.3,
    "dropped": -0.5,
    "copied": -5.0,
}
MIN_CONFIDENCE = 0.95
REGULAR = 0.7  # If this share of held-out names comes out letter for letter, every name is transliterated.


def learn_transliterator(names: Mapping[str, str], attested: Mapping[str, int]) -> Transliterator:
    pairs = [Pair(*each) for each in names.items()]
    capitalises = 2 * sum(target[0].isupper() for _, target in pairs) > len(pairs)
    held_out, rest = pairs[::5], [pair for index, pair in enumerate(pairs) if index % 5]
    trial = Transliterator(letter_system(rest, []), {}, capitalises, 0.0).spell(
        [source for source, _ in held_out]
    )
    accuracy = np.mean([spelled == target for spelled, (_, target) in zip(trial, held_out, strict=True)])
    taken = set(names.values())  # A new name must not turn into a known one.
    free = {word: count for word, count in attested.items() if word not in taken}
    return Transliterator(
        letter_system(pairs, list(attested)),
        free,
        capitalises,
        0.0 if accuracy >= REGULAR else MIN_CONFIDENCE,
    )


def letter_system(names: Sequence[Pair], more_targets: Sequence[str], longest: int = 4) -> System:
    pairs = [Pair(spaced_letters(source), spaced_letters(target)) for source, target in names]
    tokeniser, nothing = Tokeniser(presplit=True), Dictionary()
    analyser = Analyser(tokeniser, reads_letters=True)
    bitext = Bitext.of(pairs, analyser, tokeniser, nothing)
    table = learn_phrases(bitext, align(bitext, nothing), nothing, longest)
    lines = [*map(spaced_letters, more_targets), *(target for _, target in pairs)]
    model = learn_language_model(tokeniser, lines, order=6)
    capitals = Capitals(dict.fromkeys(("upper", "lower", "none"), False))
    proposer = PhraseProposer(analyser, table, model, capitals, nothing, 0, beam=20, width=WIDTH_FOR_A_CHOICE)
    return System({"letters": proposer}, weights=WEIGHTS)
