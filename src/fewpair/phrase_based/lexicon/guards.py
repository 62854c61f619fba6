"""Takes out of an induced dictionary the guesses that would mislead a reader, in any language.

Contexts cannot tell the members of one kind apart: one currency, month or name has those of the next. And a
wrong content word is noticed, where a wrong negation or digit is believed.
"""

import numpy as np

from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.spelling import VERY_SIMILAR, is_name, is_punctuation, name_similarity
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import UNKNOWN

# These were set on the dev files of news-de-en, news-tr-en and the captions.
MIN_SHARE_BY_NUMBERS = 0.3  # Of its uses, for a word to be taken for a unit, a currency or a month.
COMMON_WORDS = 250  # Negations are among them, with the other function words.


def safe_guesses(dictionary: Dictionary, source: Contexts, target: Contexts, bitext: Bitext) -> Dictionary:
    """A guess that is spelled like its source is spared all but the rules on digits and punctuation."""
    sources, targets = dictionary.sources, dictionary.targets
    uses = bitext.target.counts(len(bitext.targets))
    seen = {word for word in target.words[:COMMON_WORDS] if uses[bitext.targets.ids.get(word, UNKNOWN)] > 1}
    risky_sources = _counted(source)
    risky_targets = _counted(target) | set(filter(is_name, target.words))
    common_sources = set(source.words[:COMMON_WORDS])
    is_alike = name_similarity(sources, targets) >= VERY_SIMILAR

    def is_safe(word: str, guess: str, is_alike: bool) -> bool:
        if is_punctuation(word) or is_punctuation(guess) or _digits(word) != _digits(guess):
            return False
        is_function_word = guess in seen and word not in common_sources
        is_risky = is_function_word or word in risky_sources or guess in risky_targets
        return is_alike or not (bitext.of_words and is_risky)

    return dictionary.take(np.flatnonzero(list(map(is_safe, sources, targets, is_alike))).tolist())


def _digits(word: str) -> str:
    return "".join(filter(str.isdigit, word))


def _counted(contexts: Contexts) -> set[str]:
    """The words that often stand beside a number."""
    is_number = np.array([f"{MASK}number" in word or bool(_digits(word)) for word in contexts.words], "f4")
    uses = contexts.counts + 2
    # "million" and its like stand for numbers too.
    is_number = np.maximum(is_number, contexts.following.T @ is_number > uses / 2)
    beside = np.maximum(contexts.following @ is_number, contexts.following.T @ is_number)
    return {contexts.words[row] for row in np.flatnonzero(beside >= MIN_SHARE_BY_NUMBERS * uses)}
