"""Completes a translation that a user has begun to type (Green et al. 2014).

The typed words are aligned with the source. What they leave untranslated is decoded, with the language model
in the state that they have put it in.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints
from fewpair.common.types import Query
from fewpair.phrase_based.adaptation.corrections import Corrections
from fewpair.phrase_based.alignment.bitext import LONGEST_PAIR
from fewpair.phrase_based.alignment.hmm import MIN_LINK
from fewpair.phrase_based.decoder.paths import Batch
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.text.tokens.tokeniser import GLUE, MASK

CANDIDATES = 20
MAX_LAG = 3  # Source tokens that are further behind the typed words count as translated.
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}…]|$")


def complete(
    proposer: PhraseProposer,
    weights: Mapping[str, float],
    source: str,
    typed: str,
    respelt: Callable[..., str],
) -> str:
    """The text that follows `typed`, which may end inside a word.

    `respelt` gives a text of the model as users spell it, and the other way round if `backwards`.
    """
    sources, spaced = proposer.read([Query(source)]), proposer.language_model.tokeniser.spaced
    if not 0 < len(sources.tokens) <= LONGEST_PAIR or len(typed) > 20 * LONGEST_PAIR:
        return ""

    def continuations(text: str, count: int = 1) -> list[str]:
        found = _continuations(proposer, weights, sources, respelt(text, backwards=True), count)
        return list(map(respelt, found))

    begun = typed.rsplit(None, 1)[-1] if spaced and typed[-1:].strip() else ""
    if not begun:
        return continuations(typed)[0].lstrip()
    for text in map(str.lstrip, continuations(typed.removesuffix(begun), CANDIDATES)):
        if text.lower().startswith(begun.lower()):
            return text[len(begun) :]
    words = chain(map(respelt, _words(proposer, weights, sources)), proposer.language_model.commonest_words)
    word = next((each for each in words if each.lower().startswith(begun.lower()) and MASK not in each), "")
    ending = word.strip(GLUE)[len(begun) :]
    return ending + continuations(typed + ending)[0]


def _continuations(
    proposer: PhraseProposer, weights: Mapping[str, float], sources: Sources, typed: str, count: int
) -> list[str]:
    """Each opens with a space, unless it is written without one, as a comma is."""
    model = proposer.language_model
    if forms := model.tokeniser.forms(typed)[:LONGEST_PAIR]:
        corrections = proposer.corrections or Corrections()
        links = corrections.align(sources, forms, proposer.parts, is_prefix=True).probabilities
        sources = sources.without(_translated(links))
    if not sources.tokens:
        return [""]
    (pool,) = proposer.decode(proposer.options(sources, forms), [lambda _: False], count, weights)
    is_apart = [model.tokeniser.spaced and not _CLOSING.match(each.text) for each in pool]
    return [f" {each.text}" if apart else each.text for each, apart in zip(pool, is_apart, strict=True)]


def _translated(links: Floats) -> Ints:
    """Each typed word takes one source token. So do function words that the translation has passed by."""
    taken = np.unique(links.argmax(axis=0)[links.max(axis=0) > MIN_LINK])
    if not len(taken):
        return taken
    return np.union1d(taken, np.arange(max(0, int(np.median(taken[-3:])) - MAX_LAG)))


def _words(proposer: PhraseProposer, weights: Mapping[str, float], sources: Sources) -> Iterator[str]:
    """Those of this source's translations, the best first."""
    options = proposer.options(sources).weighted(weights)
    batch = Batch(sources, options, proposer.table, proposer.language_model.tokeniser)
    listed = options.lattice.options
    for option in np.argsort(-listed["estimate"] / np.maximum(listed["past"] - listed["first"], 1)).tolist():
        yield from batch.step(option).pieces
