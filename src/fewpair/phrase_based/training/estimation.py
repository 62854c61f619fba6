"""Builds a phrase table from pairs and a dictionary, whose entries count as fractions of a pair.

Phrases are counted by their stems. A phrase that was seen in its exact forms gets rows of its own:

    direct    p(t | forms) = (c(forms, t) + p(t | stems)) / (c(forms) + 1)
    channel   p(stems | t) = c(stems, t) / c(t)
"""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled, pair_numbers, ranges
from fewpair.common.errors import InputError
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.decoder.scores import LETTERS_A_WORD, PhraseCounts, letter_ngrams, table_columns
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.table import LONGEST_PHRASE, PhraseTable
from fewpair.phrase_based.training.extraction import PhraseOccurrences, find_occurrences
from fewpair.phrase_based.training.reordering import learn_orientations
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

MAX_TRANSLATIONS = 20
UNSEEN = 0.5  # A count kept back for translations that were not seen.
MIN_PROBABILITY_OF_A_PATTERN = 0.15  # Of dropping a word, or of writing a word for a punctuation mark.


class _Rows(NamedTuple):
    keys: Ints
    direct: Floats
    entries: Ints
    """Of each row, a place in the next two."""
    examples: Ints
    """One occurrence of each entry."""
    counts: dict[str, np.ndarray]
    """The fields of `PhraseCounts` that the rows of an entry share."""


def learn_phrases(bitext: Bitext, links: Links, dictionary: Dictionary, longest: int) -> PhraseTable:
    seen = find_occurrences(bitext, links, dictionary, longest)
    keys, direct, entries, examples, counts = _rows(seen)
    is_repeated = counts["is_induced"] | (counts["occurrences"] >= 2)
    must_be_usual = (counts["target_length"] == 0) | (seen.is_punctuation[examples] & bitext.of_words)
    is_usual = (direct > MIN_PROBABILITY_OF_A_PATTERN) & is_repeated[entries]
    allowed = np.flatnonzero(~must_be_usual[entries] | is_usual | bitext.of_letters)
    if not len(allowed):
        raise InputError("No word of the sources could be matched with one of the targets. Check the pairs.")
    merit = np.log(direct[allowed]) + 0.3 * np.log(counts["channel"])[entries[allowed]]
    order = allowed[np.lexsort((-merit, keys[allowed]))]
    distinct, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    sizes = np.minimum(sizes, MAX_TRANSLATIONS)
    kept = order[ranges(firsts, sizes)]
    direct, entries = direct[kept], entries[kept]

    starts, ends = seen.target_span[examples[entries]].T
    at_target = ranges(starts, ends - starts)
    translations = RaggedIds.from_lengths(seen.target_ids[at_target], ends - starts)
    consensus = _consensus(translations, bitext.targets, sizes, direct)
    shared = {name: column[entries] for name, column in counts.items()}
    columns = table_columns(PhraseCounts(direct=direct, consensus=consensus, **shared))
    first, past = np.repeat(seen.source_span[examples[entries]], ends - starts, axis=0).T
    shift = seen.first_link[at_target] - first
    bits = seen.link_bits[at_target] << shift.clip(0, LONGEST_PHRASE) >> (-shift).clip(0, LONGEST_PHRASE)
    return PhraseTable(
        bitext.forms,
        bitext.stems,
        bitext.targets,
        longest,
        distinct,
        np.concatenate([[0], np.cumsum(sizes)]),
        list(columns),
        np.column_stack(list(columns.values())),
        *translations,
        learn_orientations(bitext, links),
        (bits & (1 << past - first) - 1).astype(np.int32),
    )


def _consensus(translations: RaggedIds, words: Vocabulary, sizes: Ints, direct: Floats) -> Floats:
    """How many of a translation's letter n-grams the right translation is expected to have.

    This is minimum Bayes risk within one phrase. It lets the forms of one word pool their evidence.
    """
    ngrams, of_words = Vocabulary.learn(map(letter_ngrams, words.tokens))
    return _shared(translations, of_words, len(ngrams), sizes, direct) / LETTERS_A_WORD


@compiled
def _shared(rows: RaggedIds, of_words: RaggedIds, ngram_count: int, sizes: Ints, direct: Floats) -> Floats:
    expected, shared, first = np.zeros(ngram_count), np.zeros(len(direct)), 0
    for size in sizes:
        for stage in range(3):  # Over the rows of one phrase: add up, read off, and clear.
            for row in range(first, first + size):
                for word in rows.ids[rows.offsets[row] : rows.offsets[row + 1]]:
                    for at in range(of_words.offsets[word], of_words.offsets[word + 1]):
                        if stage == 0:
                            expected[of_words.ids[at]] += direct[row]
                        elif stage == 1:
                            shared[row] += min(expected[of_words.ids[at]], 1)
                        else:
                            expected[of_words.ids[at]] = 0
        first += size
    return shared


def _rows(seen: PhraseOccurrences) -> _Rows:
    """An entry is a run of stems with one translation. Each makes a row, and so does each of its forms."""
    _, stem = np.unique(seen.stems, return_inverse=True)
    _, target = np.unique(seen.target, return_inverse=True)
    _, examples, entry = np.unique((stem << 32) + target, return_index=True, return_inverse=True)
    count = np.bincount(entry, seen.weight)
    guess = np.zeros(len(count))
    np.maximum.at(guess, entry, seen.guess)
    direct = count / (np.bincount(stem, seen.weight)[stem[examples]] + UNSEEN)
    shared = {
        "channel": count / (np.bincount(target, seen.weight)[target[examples]] + UNSEEN),
        "occurrences": count,
        "is_induced": np.bincount(entry, seen.guess == 0) == 0,
        "is_listed": np.bincount(entry, seen.is_listed) > 0,
        "guess": guess,
        "target_length": np.diff(seen.target_span[examples])[:, 0],
        **{name: np.bincount(entry, each * seen.weight) / count for name, each in seen.word_scores.items()},
    }
    form_keys, form_entries, form_direct = _form_rows(seen, stem, entry, np.bincount(stem[examples]), direct)
    keys, entries = np.append(seen.stems[examples], form_keys), np.append(np.arange(len(count)), form_entries)
    return _Rows(keys, np.append(direct, form_direct), entries, examples, shared)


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
    number = pair_numbers(np.append(form, owners), np.append(entry, entries))
    count = np.bincount(number[: len(form)], seen.weight, len(number))[number[len(form) :]]
    return keys[owners], entries, (count + direct[entries]) / (np.bincount(form, seen.weight)[owners] + 1)
