"""Takes out of an induced dictionary the guesses that would mislead a reader, in any language.

Contexts cannot tell the members of one kind apart: one currency, month or name has those of the next. And a
wrong content word is noticed, where a wrong negation or digit is believed.
"""

import numpy as np

from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.spelling import is_name, is_punctuation, name_likeness
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import UNKNOWN

# These were set on the dev files of news-de-en, news-tr-en and the captions.
MIN_SHARE_BY_NUMBERS = 0.3  # Of its uses, for a word to be taken for a unit, a currency or a month.
COMMON_WORDS = 250  # Negations are among them, with the other function words.
MIN_LIKENESS = 0.7


def safe_guesses(dictionary: Dictionary, source: Contexts, target: Contexts, bitext: Bitext) -> Dictionary:
    """A guess that is spelled like its source is spared all but the rules on digits and punctuation."""
    sources, targets = dictionary.sources, dictionary.targets
    uses = bitext.target.counts(len(bitext.targets))
    taught = {word for word in target.words[:COMMON_WORDS] if uses[bitext.targets.ids.get(word, UNKNOWN)] > 1}
    risky_sources = _counted(source)
    risky_targets = _counted(target) | set(filter(is_name, target.words))
    common_sources = set(source.words[:COMMON_WORDS])
    is_alike = name_likeness(sources, targets) >= MIN_LIKENESS

    def is_safe(ours: str, theirs: str, is_alike: bool) -> bool:
        if is_punctuation(ours) or is_punctuation(theirs) or _digits(ours) != _digits(theirs):
            return False
        is_function_word = theirs in taught and ours not in common_sources
        return (
            is_alike
            or not bitext.of_words
            or not (is_function_word or ours in risky_sources or theirs in risky_targets)
        )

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
