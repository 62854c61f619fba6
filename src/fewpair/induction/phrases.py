"""Builds a phrase table from aligned pairs and a dictionary, whose entries count as fractions of a pair.

Phrases are counted by their stems. A phrase that was seen in its exact forms gets rows of its own:

    direct    p(t | forms) = (c(forms, t) + β p(t | stems)) / (c(forms) + β)
    channel   p(stems | t) = c(stems, t) / c(t)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewpair.compute import Floats, Ints, ranges
from fewpair.induction.alignment import Links, align
from fewpair.induction.bitext import Bitext
from fewpair.induction.extraction import extract_spans
from fewpair.induction.orientation import learn_orientations
from fewpair.knobs import K
from fewpair.models.dictionary import Dictionary
from fewpair.models.phrase_table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.protocols import Pair
from fewpair.text.analyser import Analyser
from fewpair.text.protected import KINDS
from fewpair.text.tokeniser import GLUE, MASK, Tokeniser
from fewpair.text.vocabulary import Sentences, Vocabulary

MOST_TRANSLATIONS = 20


class _Sightings(NamedTuple):
    """Each phrase pair as often as it was found."""

    forms: Ints
    stems: Ints
    target: Ints
    """These three are hashes."""
    target_span: Ints
    weight: Floats
    guess: Floats
    """The dictionary's probability, or 0 for a sighting in the pairs."""
    word_scores: Floats
    """Columns: the log lexical weights, direct and channel, and the unlinked source and target tokens."""


def learn_phrases(
    pairs: Sequence[Pair], analyser: Analyser, tokeniser: Tokeniser, dictionary: Dictionary, longest: int
) -> PhraseTable:
    bitext = Bitext.of(pairs, analyser, tokeniser, dictionary)
    links = align(bitext, dictionary)
    target_ids = np.concatenate([bitext.target.ids, bitext.targets.encode([dictionary.targets]).ids])
    seen = _sight(bitext, links, dictionary, target_ids, longest)
    keys, example, features = _score(seen)

    order = np.lexsort((-features["direct"] - 0.3 * features["channel"], keys))
    _, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    sizes = np.minimum(sizes, MOST_TRANSLATIONS)
    kept = order[ranges(firsts, sizes)]
    starts, ends = seen.target_span[example[kept]].T
    translations = Sentences.from_lengths(target_ids[ranges(starts, ends - starts)], ends - starts)
    return PhraseTable(
        bitext.forms,
        bitext.stems,
        bitext.targets,
        longest,
        keys[order[firsts]],
        np.concatenate([[0], np.cumsum(sizes)]),
        list(features),
        np.column_stack([column[kept] for column in features.values()]).astype(np.float32),
        *translations,
        learn_orientations(bitext, links),
    )


def _sight(
    bitext: Bitext, links: Links, dictionary: Dictionary, target_ids: Ints, longest: int
) -> _Sightings:
    """The dictionary is appended to the text, as pairs of one word each."""
    source_ids = np.concatenate([bitext.source.ids, bitext.forms.encode([dictionary.sources]).ids])
    entries = np.arange(len(dictionary.sources))
    at_source, at_target = entries + len(bitext.source.ids), entries + len(bitext.target.ids)
    linked = np.concatenate([links.source, at_source]), np.concatenate([links.target, at_target])
    extracted = extract_spans(bitext, links, longest)
    # Each link counts a little by itself, so that a word which was only seen in a phrase has a translation.
    spans = np.concatenate([extracted, np.column_stack([linked[0], linked[0] + 1, linked[1], linked[1] + 1])])
    weight = np.concatenate(
        [
            np.ones(len(extracted)),
            np.full(len(links.source), K("lone", 0.1)),
            K("dictw", 1.0) * dictionary.chances,
        ]
    )
    guess = np.concatenate([np.zeros(len(spans) - len(entries)), dictionary.chances])

    stem_ids = bitext.stem_of[source_ids]
    strength = np.concatenate([np.ones(len(links.source)), K("dictw", 1.0) * dictionary.chances])
    direct, loose_target = _lexical_weights(stem_ids, target_ids, *linked, strength)
    channel, loose_source = _lexical_weights(target_ids, stem_ids, *linked[::-1], strength)

    start, end, left, right = spans.T
    # A mask takes its text from the source, so both sides need the same masks.
    fits = _sums(_mask_codes(bitext.forms)[source_ids], start, end) == _sums(
        _mask_codes(bitext.targets)[target_ids], left, right
    )
    seen = _Sightings(
        phrase_keys(source_ids, longest, BY_FORM)[end - start, start],
        phrase_keys(stem_ids, longest, BY_STEM)[end - start, start],
        phrase_keys(target_ids, longest + 1, BY_FORM)[right - left, left],
        spans[:, 2:],
        weight,
        guess,
        np.column_stack(
            [
                _sums(direct, left, right),
                _sums(channel, start, end),
                _sums(loose_source, start, end),
                _sums(loose_target, left, right),
            ]
        ),
    )
    return _Sightings(*(column[fits] for column in seen))


def _lexical_weights(
    given: Ints, emitted: Ints, given_at: Ints, emitted_at: Ints, strength: Floats
) -> tuple[Floats, Floats]:
    """For each emitted token, its log-probability given the tokens that it is linked to, and if there is none."""
    _, couple = np.unique((given[given_at].astype(np.int64) << 32) + emitted[emitted_at], return_inverse=True)
    totals = np.bincount(given[given_at], strength) + K("lexadd", 1.0)
    chance = np.bincount(couple, strength)[couple] / totals[given[given_at]]
    degree = np.bincount(emitted_at, minlength=len(emitted))
    loose = (degree == 0).astype(float)
    from_nothing = np.bincount(emitted, loose)[emitted] / (loose.sum() + 1)
    mean = np.bincount(emitted_at, chance, len(emitted)) / np.maximum(degree, 1)
    return np.log(np.where(loose, from_nothing, mean)), loose


def _score(seen: _Sightings) -> tuple[Ints, Ints, dict[str, Floats]]:
    """For each row: its key, one of its sightings, and its features."""
    stem_keys, stem = np.unique(seen.stems, return_inverse=True)
    form_keys, form_example, form = np.unique(seen.forms, return_index=True, return_inverse=True)
    _, target = np.unique(seen.target, return_inverse=True)
    _, example, entry = np.unique((stem << 32) + target, return_index=True, return_inverse=True)

    count = np.bincount(entry, seen.weight)
    in_pairs = np.bincount(entry, seen.guess == 0)
    guess = np.zeros(len(count))
    np.maximum.at(guess, entry, seen.guess)
    direct = count / (np.bincount(stem, seen.weight)[stem[example]] + K("padd", 0.5))
    word_scores = [np.bincount(entry, column * seen.weight) / count for column in seen.word_scores.T]
    by_stem = {
        "channel": np.log(count / (np.bincount(target, seen.weight)[target[example]] + K("padd", 0.5))),
        **dict(
            zip(
                ["word_direct", "word_channel", "unlinked_source", "unlinked_target"],
                word_scores,
                strict=True,
            )
        ),
        "rare": np.where(in_pairs > 0, 1 / np.maximum(count, 1), 0),
        "induced": (in_pairs == 0).astype(float),
        "dictionary": guess,
        "dropped": (np.diff(seen.target_span[example])[:, 0] == 0).astype(float),
    }

    # Where a stem has one form only, that form's rows would repeat the stem's.
    stem_of_form = stem[form_example]
    distinct = np.flatnonzero(np.bincount(stem_of_form)[stem_of_form] > 1)
    sizes = np.bincount(stem[example])
    owner = np.repeat(distinct, sizes[stem_of_form[distinct]])
    shared = ranges((np.cumsum(sizes) - sizes)[stem_of_form[distinct]], sizes[stem_of_form[distinct]])
    exact, which = np.unique((form << 32) + entry, return_inverse=True)
    at = np.minimum(np.searchsorted(exact, (owner << 32) + shared), len(exact) - 1)
    own_count = np.where(exact[at] == (owner << 32) + shared, np.bincount(which, seen.weight)[at], 0)
    beta = K("beta", 1.0)
    form_direct = (own_count + beta * direct[shared]) / (np.bincount(form, seen.weight)[owner] + beta)

    rows = np.concatenate([np.arange(len(count)), shared])
    features = {"direct": np.log(np.concatenate([direct, form_direct]))}
    features |= {name: column[rows] for name, column in by_stem.items()}
    return np.concatenate([stem_keys[stem[example]], form_keys[owner]]), example[rows], features


def _mask_codes(vocabulary: Vocabulary) -> Ints:
    """Sums of these are equal only for equally many masks of each kind."""
    codes = {f"{MASK}{kind}{MASK}": 64**index for index, kind in enumerate(KINDS)}
    return np.array([codes.get(token.strip(GLUE), 0) for token in vocabulary.tokens])


def _sums(values: Floats | Ints, starts: Ints, ends: Ints) -> Floats:
    before = np.concatenate([[0], np.cumsum(values)])
    return before[ends] - before[starts]  # type: ignore[no-any-return]
