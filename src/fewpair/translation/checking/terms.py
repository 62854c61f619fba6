"""Finds the key terms that a translation does not render as they are rendered elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from fewpair.common.types import Pair
from fewpair.text.glossary import Glossary
from fewpair.text.spelling import plain_spelling, prefix_of
from fewpair.text.tokens.vocabulary import Vocabulary
from fewpair.text.words import Words

MIN_USES, MIN_CONSISTENCY = 4, 0.9


def usual_renderings(pairs: Sequence[Pair]) -> dict[str, str]:
    """The key terms, each with its rendering: source words that all but always have one stem, and it them."""
    if len(pairs) <= MIN_USES:
        return {}
    sources, targets = ([Words.of(text) for text in side] for side in zip(*pairs, strict=True))
    words, in_sources = Vocabulary.learn(list(dict.fromkeys(each.keys)) for each in sources)
    stems, in_targets = Vocabulary.learn(list(dict.fromkeys(map(prefix_of, each.keys))) for each in targets)
    has_word, has_stem = in_sources.matrix(len(words)), in_targets.matrix(len(stems))
    together = (has_word.T @ has_stem).tocoo()
    uses, stem_uses = has_word.sum(0)[together.row], has_stem.sum(0)[together.col]
    # One exception is allowed for, since it may be the fault that is looked for.
    is_usual = together.data >= np.maximum(MIN_USES, MIN_CONSISTENCY * (uses - 1))
    found = np.flatnonzero(
        is_usual & (2 * together.data > stem_uses) & (4 * stem_uses < max(len(pairs), 100))
    )
    forms = Counter(each.stretch(at, at + 1) for each in targets for at in range(len(each.keys)))
    written = {prefix_of(Words.key(form)): form for form, _ in reversed(forms.most_common())}
    dice = together.data / (uses + stem_uses)
    terms = [(words.tokens[together.row[at]], stems.tokens[together.col[at]], dice[at]) for at in found]
    terms.sort(key=lambda each: (prefix_of(each[0]) == each[1], each[2]))  # The last wins.
    return {word: written[stem] for word, stem, _ in terms}


def inconsistent_terms(pair: Pair, usual: Mapping[str, str], glossary: Glossary | None) -> dict[str, str]:
    """The source's terms whose rendering the target lacks, in any form, each with that rendering."""
    source, target = Words.of(pair.source), plain_spelling(pair.target.replace("’", "'"))
    listed = glossary.find(pair.source) if glossary else []
    wanted = {
        pair.source[start:end]: usual[key]
        for key, (start, end) in zip(source.keys, source.spans, strict=True)
        if key in usual and key[0].isalpha() and not any(term.start <= start < term.end for term in listed)
    } | {pair.source[term.start : term.end]: term.target for term in listed}
    return {
        term: rendering
        for term, rendering in wanted.items()
        if not all(prefix_of(key) in target for key in Words.of(rendering).keys if key[0].isalpha())
    }
