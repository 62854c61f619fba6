"""A word that a correction replaces or respells, carried over to later drafts with each one's own ending.

The model goes on writing the old word, whose endings and neighbours it knows, and its stem is replaced in
the finished draft. So nothing else in a draft changes.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from math import log
from typing import Any, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from fewpair.common.types import Pair
from fewpair.text.edits import Edit
from fewpair.text.restoring.draft import Draft
from fewpair.text.tokens.casing import capitalised

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\p{N}]*")
SHORTEST_STEM, DISTINCT_STEM = 3, 5  # So many letters are seldom shared by different words.


class Replacement(NamedTuple):
    source: str
    """How the source word begins, in lower case."""
    old: str
    new: str
    """These two are stems."""
    others: Sequence[str]
    """Words that begin like `old` and mean something else, as "many" does beside "man"."""

    def edits(self, source: str, text: str) -> Iterator[Edit]:
        if not any(word.startswith(self.source) for word in _WORD.findall(source.lower())):
            return
        for word in _WORD.finditer(text):
            is_usual = word[0].startswith(self.old)
            old, new = (self.old, self.new) if is_usual else map(capitalised, (self.old, self.new))
            if word[0].startswith(old) and word[0].lower() not in self.others:
                yield Edit(word.start(), word.end(), new + word[0].removeprefix(old))

    @property
    def inverse(self) -> "Replacement":
        return self._replace(old=self.new, new=self.old, others=())

    def occurs_in(self, pair: Pair) -> bool:
        return any(self.edits(*pair))


Replacements = Sequence[Sequence[Any]]
"""The fields of each `Replacement`, as a model stores them."""


def replace_words(draft: Draft, replacements: Replacements) -> None:
    """Protected spans and a glossary's terms stay as they are."""
    for each in map(Replacement._make, replacements):
        edits = each.edits(draft.sentence.text, draft.plain)
        draft.apply(
            [edit for edit in edits if not any(start <= edit.start < end for start, end in draft.terms)]
        )


def replaced(replacements: Replacements, source: str, text: str, backwards: bool = False) -> str:
    """A text as users spell it, or `backwards` as the model does."""
    for each in map(Replacement._make, replacements):
        for start, end, word in reversed(list((each.inverse if backwards else each).edits(source, text))):
            text = text[:start] + word + text[end:]
    return text


def learn_replacements(
    replacements: Replacements, correction: Pair, draft: str, pairs: Callable[[], Sequence[Pair]]
) -> tuple[Replacements, Pair | None]:
    """The replacements after a correction of `draft`, and what else it teaches, as the model spells.

    Only words that the training `pairs` have are replaced. A correction that uses an old word lifts its own.
    """
    source, known = correction.source, list(map(Replacement._make, replacements))
    kept = [each for each in known if each.inverse.occurs_in(correction) or not each.occurs_in(correction)]
    draft, target = replaced(known, source, draft, True), replaced(kept, source, correction.target, True)
    found = {}
    for old, new in _changed_words(_WORD.findall(draft), _WORD.findall(target)):
        if replacement := _replacement(source, old, new, pairs()):
            found[replacement[:2]] = replacement
    target = replaced(list(found.values()), source, target, True)
    is_all = (found or kept != known) and target == draft
    merged = {each[:2]: each for each in kept} | found
    return list(map(list, merged.values())), None if is_all else Pair(source, target)


def _changed_words(draft: list[str], target: list[str]) -> Iterator[tuple[str, str]]:
    """Names with a new spelling, and in a draft that is otherwise kept, any word in another's place."""
    matcher = SequenceMatcher(None, draft, target, autojunk=False)
    if matcher.ratio() >= 2 / 3:
        for kind, start, end, first, last in matcher.get_opcodes():
            if kind == "replace" and end - start == last - first == 1:
                yield draft[start], target[first]
    names = [word for word in target if word[0].isupper() and word not in draft]
    for old in (word for word in draft if word[0].isupper() and word not in target):
        new = max(names, key=lambda name: Levenshtein.normalized_similarity(old, name), default="")
        if Levenshtein.normalized_similarity(old, new) >= 2 / 3:
            yield old, new


def _replacement(source: str, old: str, new: str, pairs: Sequence[Pair]) -> Replacement | None:
    opening = old[:SHORTEST_STEM].lower()
    find = regex.compile(rf"(?i)\m{regex.escape(opening)}\w*").findall
    rows = [(text.lower(), find(target)) for text, target in pairs if opening in target.lower()]
    uses = Counter(word for _, words in rows for word in words)
    if uses[old[0].lower() + old[1:]] > uses[old]:  # It only opens the sentence.
        old, new = old[0].lower() + old[1:], new.lower() if new[1:2].isupper() else new[0].lower() + new[1:]
    stem = old[:DISTINCT_STEM].lower()
    cause = _cause(source, [text for text, words in rows if stem in " ".join(words).lower()], pairs)
    beside = Counter(word for text, words in rows if cause in text for word in words)
    forms = Counter({word: count for word, count in beside.items() if 3 * count >= uses[word] or word == old})
    is_function_word = len(old) < DISTINCT_STEM and uses[old] > max(2 * beside[old], len(pairs) / 20)
    if not (cause and forms) or is_function_word or min(len(old), len(new)) < SHORTEST_STEM:
        return None
    if not (stems := _stems(old, new, forms)):
        return None
    with_new = [pair for pair in pairs if stems[1] in pair.target]
    if Levenshtein.distance(*stems) <= 2 and any(new in _WORD.findall(each.target) for each in with_new):
        return None  # It is another form, as "men" is of "man".
    if sum(cause in each.source.lower() for each in with_new) > max(1, forms.total() / 5):
        return None  # The pairs use both, so the choice depends on the sentence.
    others = {word.lower() for word in uses if word.startswith(stems[0])} - set(map(str.lower, forms))
    return Replacement(cause, *stems, sorted(others) if len(stems[0]) < DISTINCT_STEM else [])


def _cause(source: str, beside: Sequence[str], pairs: Sequence[Pair]) -> str:
    """The opening of the word of `source` that is most typical of the sources `beside`."""
    everything = "\n".join(text for text, _ in pairs).lower()
    openings = [word[: max(SHORTEST_STEM + 1, len(word) - 2)] for word in _WORD.findall(source.lower())]
    together = {each: count for each in openings if (count := sum(each in text for text in beside))}
    by_chance = {each: everything.count(each) * len(beside) / len(pairs) for each in together}
    return max(together, key=lambda each: together[each] * log(together[each] / by_chance[each]), default="")


def _stems(old: str, new: str, forms: Counter[str]) -> tuple[str, str] | None:
    """The two words without their endings, or None if only those differ. `forms` are the old word's."""
    shared = sorted(Prefix.similarity(old.lower(), word.lower()) for word in forms.elements())
    stem = old[: shared[len(shared) // 10]]
    if forms.total() < 5 and Postfix.similarity(old, new) < 2:  # So few uses do not show where the stem ends.
        stem = stem[:DISTINCT_STEM]
    if new.startswith(stem):
        return None
    endings = [word.removeprefix(stem) for word in forms if word.startswith(stem) and word != stem]
    if new.endswith(old.removeprefix(stem)):
        old, new = stem, new.removesuffix(old.removeprefix(stem))
    elif ending := max(filter(new.endswith, endings), key=len, default=""):
        old, new = stem, new.removesuffix(ending)
    # The pairs show only some forms, so what the two still share is left to the ending.
    same = max(0, min(Postfix.similarity(old, new), len(old) - DISTINCT_STEM, len(new) - SHORTEST_STEM))
    return (old[: len(old) - same], new[: len(new) - same]) if len(new) > 1 else None
