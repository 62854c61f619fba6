"""A phrase table from a ready list of entries, for methods that have no pairs to align."""

from collections.abc import Mapping, Sequence

import numpy as np

from fewpair.common.compute import Floats
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.table import BY_FORM, PhraseTable, phrase_keys
from fewpair.text.tokens.vocabulary import Vocabulary


def listed_table(
    sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]], features: Mapping[str, Floats]
) -> PhraseTable:
    """Entry n turns the forms `sources[n]` into `targets[n]`. A form without an entry is copied."""
    forms, words, stems = Vocabulary.of(sources), Vocabulary.of(targets), Vocabulary.of([])
    phrases = forms.encode(sources)
    longest = int(phrases.lengths.max())
    keys = phrase_keys(phrases.ids, longest, BY_FORM)[phrases.lengths, phrases.offsets[:-1]]
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    columns = {name: np.zeros(len(keys)) for name in ("rare", "induced")} | dict(features)
    return PhraseTable(
        forms,
        stems,
        words,
        longest,
        distinct,
        np.append(firsts, len(keys)).astype(np.int64),
        list(columns),
        np.column_stack(list(columns.values()))[order].astype(np.float32),
        *words.encode(targets).take(order),
        np.zeros((len(forms) + len(stems), 2, 3), np.float32),
    )


def word_table(dictionary: Dictionary, target: Contexts) -> PhraseTable:
    """`rarity` offsets a language model's liking for common words, which the dictionary already reflects."""
    rarity = dict(zip(target.words, -np.log(target.counts / target.counts.sum()), strict=True))
    features = {
        "direct": np.log(dictionary.probabilities),
        "rarity": np.array([rarity[word] for word in dictionary.targets]),
    }
    return listed_table(list(zip(dictionary.sources)), list(zip(dictionary.targets)), features)
