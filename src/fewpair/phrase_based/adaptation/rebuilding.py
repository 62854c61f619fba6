"""Estimates a finished proposer's table again, from other pairs."""

from collections.abc import Sequence
from dataclasses import replace

from fewpair.common.types import Pair
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.alignment.corpus import align
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.training.estimation import learn_phrases


def with_pairs(proposer: PhraseProposer, pairs: Sequence[Pair]) -> PhraseProposer:
    """Its word list, back-translations, dictionary and word order stay."""
    analyser, dictionary = proposer.analyser, proposer.dictionary
    lexicon, made_up = (
        [Pair(*each) for each in rows] for rows in (proposer.lexicon, proposer.back_translated)
    )
    bitext = Bitext.of([*pairs, *made_up], analyser, proposer.language_model.tokeniser, dictionary, lexicon)
    links = align(bitext, dictionary)
    if proposer.preorderer:
        bitext, links = proposer.preorderer.reordered(bitext, links)
    known = [*pairs, *lexicon, *lexicon]  # A word has to come twice to be no new name.
    names = proposer.names and proposer.names.knowing(analyser.words(source) for source, _ in known)
    return replace(
        proposer, table=learn_phrases(bitext, links, dictionary, proposer.table.longest), names=names
    )
