"""Builds a phrase table from pairs and a dictionary, whose entries count as fractions of a pair.

Phrases are counted by their stems. A phrase that was seen in its exact forms gets rows of its own:

    direct    p(t | forms) = (c(forms, t) + p(t | stems)) / (c(forms) + 1)
    channel   p(stems | t) = c(stems, t) / c(t)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.phrase_based.alignment import align
from fewpair.phrase_based.bitext import Bitext
from fewpair.phrase_based.extraction import PhraseOccurrences, find_occurrences
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.reordering import learn_orientations
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.analyser import Analyser
from fewpair.text.tokeniser import Tokeniser
from fewpair.text.vocabulary import RaggedIds

MAX_TRANSLATIONS = 20
UNSEEN = 0.5  # A count kept back for translations that were not seen.
MIN_PROBABILITY_TO_DROP = 0.15  # A word that the aligner missed now and then must not vanish from an output.


class _Rows(NamedTuple):
    keys: Ints
    examples: Ints
    """One occurrence of each."""
    features: dict[str, Floats]


def learn_phrases(
    pairs: Sequence[Pair], analyser: Analyser, tokeniser: Tokeniser, dictionary: Dictionary, longest: int
) -> PhraseTable:
    bitext = Bitext.of(pairs, analyser, tokeniser, dictionary)
    links = align(bitext, dictionary)
    seen = find_occurrences(bitext, links, dictionary, longest)
    keys, examples, features = _rows(seen)

    habitual = (features["direct"] > np.log(MIN_PROBABILITY_TO_DROP)) & (features["rare"] < 1)
    allowed = np.flatnonzero((features["dropped"] == 0) | habitual | analyser.reads_letters)
    if not len(allowed):
        raise InputError("No word of the sources could be matched with one of the targets. Check the pairs.")
    order = allowed[np.lexsort(((-features["direct"] - 0.3 * features["channel"])[allowed], keys[allowed]))]
    distinct, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    sizes = np.minimum(sizes, MAX_TRANSLATIONS)
    kept = order[ranges(firsts, sizes)]
    starts, ends = seen.target_span[examples[kept]].T
    return PhraseTable(
        bitext.forms,
        bitext.stems,
        bitext.targets,
        longest,
        distinct,
        np.concatenate([[0], np.cumsum(sizes)]),
        list(features),
        np.column_stack([column[kept] for column in features.values()]).astype(np.float32),
        *RaggedIds.from_lengths(seen.target_ids[ranges(starts, ends - starts)], ends - starts),
        learn_orientations(bitext, links),
    )


def _rows(seen: PhraseOccurrences) -> _Rows:
    """An entry is a run of stems with one translation. Each makes a row, and so does each of its forms."""
    _, stem = np.unique(seen.stems, return_inverse=True)
    _, target = np.unique(seen.target, return_inverse=True)
    _, examples, entry = np.unique((stem << 32) + target, return_index=True, return_inverse=True)
    count = np.bincount(entry, seen.weight)
    is_induced = np.bincount(entry, seen.guess == 0) == 0
    guess = np.zeros(len(count))
    np.maximum.at(guess, entry, seen.guess)
    direct = count / (np.bincount(stem, seen.weight)[stem[examples]] + UNSEEN)
    shared = {
        "channel": np.log(count / (np.bincount(target, seen.weight)[target[examples]] + UNSEEN)),
        **{
            name: np.bincount(entry, scores * seen.weight) / count
            for name, scores in seen.word_scores.items()
        },
        "rare": np.where(is_induced, 0, 1 / np.maximum(np.floor(count), 1)),
        "induced": is_induced.astype(float),
        "dictionary": guess,
        "dropped": (np.diff(seen.target_span[examples])[:, 0] == 0).astype(float),
    }

    form_keys, form_entries, form_direct = _form_rows(seen, stem, entry, np.bincount(stem[examples]), direct)
    entries = np.concatenate([np.arange(len(count)), form_entries])
    features = {"direct": np.log(np.concatenate([direct, form_direct]))}
    features |= {name: column[entries] for name, column in shared.items()}
    return _Rows(np.concatenate([seen.stems[examples], form_keys]), examples[entries], features)


def _form_rows(
    seen: PhraseOccurrences, stem: Ints, entry: Ints, entries_of_stem: Ints, direct: Floats
) -> tuple[Ints, Ints, Floats]:
    """Each form with each entry of its stem: the form's key, the entry, and p(t | forms)."""
    keys, examples, form = np.unique(seen.forms, return_index=True, return_inverse=True)
    # Where a stem has one form only, that form's rows would repeat the stem's.
    forms = np.flatnonzero(np.bincount(stem[examples])[stem[examples]] > 1)
    stems = stem[examples[forms]]
    owners = np.repeat(forms, entries_of_stem[stems])
    entries = ranges((np.cumsum(entries_of_stem) - entries_of_stem)[stems], entries_of_stem[stems])
    # Occurrences and rows are numbered together, so that one count finds how often each row was seen.
    _, number = np.unique(
        np.concatenate([(form << 32) + entry, (owners << 32) + entries]), return_inverse=True
    )
    count = np.bincount(number[: len(form)], seen.weight, len(number))[number[len(form) :]]
    return keys[owners], entries, (count + direct[entries]) / (np.bincount(form, seen.weight)[owners] + 1)
