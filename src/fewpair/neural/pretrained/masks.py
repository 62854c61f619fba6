"""Stand-ins for what a pretrained model must not translate, or cannot spell."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import regex

from fewpair.common.types import Query, Term
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.text.protected import find_spans

_MASK_LETTERS = "XQZ"
_PLAINER = {r"[‘’‚‛‹›]": "'", r"\p{Quotation_Mark}": '"', r"\p{Pd}": "-", r"\p{Mn}": ""}


@dataclass(frozen=True)
class Masked:
    """A source as the model reads it, and what each stand-in must become in an output."""

    text: str
    originals: dict[str, str]
    copied: list[tuple[int, int]]
    """The words that are masked because the model cannot spell them."""

    @classmethod
    def of(cls, query: Query, kinds: Collection[str], tokeniser: TranslationTokeniser) -> "Masked":
        """Terms and protected spans become X1, X2 and so on. Numbers stay, since grammar depends on them.

        A word with an unknown letter loses its accents if that is enough, and is otherwise masked too.
        """
        source, text, done = query.text, "", 0
        letter = next((each for each in _MASK_LETTERS if not regex.search(rf"{each}\d", source)), "XQ")
        protected = [span for span in find_spans(source, kinds) if span.kind != "number"]
        kept = [*query.terms, *(Term(span.start, span.end, span.text) for span in protected)]
        unspellable = [Term(start, end, source[start:end]) for start, end in tokeniser.unspellable(source)]
        originals: dict[str, str] = {}
        copied = []
        for term in sorted([*kept, *unspellable], key=lambda each: (each.start, -each.end)):
            if term.start < done:
                continue
            text, done = text + source[done : term.start], term.end
            plain = _plainer(term.target)
            if term not in kept and plain and tokeniser.can_spell(plain):
                text += plain
                if plain.isalpha() and not _whole([plain]).search(source):
                    originals[plain] = term.target
            else:
                mask = f"{letter}{len(originals) + 1}"
                text += _gap(text[-1:]) + mask + _gap(source[done : done + 1])
                originals[mask] = term.target
                if term not in kept and term.target.isalpha():
                    copied.append((term.start, term.end))
        return cls(text + source[done:], originals, copied)

    def restored(self, output: str) -> str:
        if not self.originals:
            return output
        return str(_whole(self.originals).sub(lambda found: self.originals[found[0]], output))


def _plainer(word: str) -> str:
    word = unicodedata.normalize("NFKD", word)
    for pattern, plain in _PLAINER.items():
        word = regex.sub(pattern, plain, word)
    return word


def _whole(words: Collection[str]) -> "regex.Pattern[str]":
    return regex.compile(r"(?<![\p{Lu}\p{Ll}])\L<words>(?![\p{Lu}\p{Ll}\d])", words=list(words))


def _gap(neighbour: str) -> str:
    return " " if neighbour.isalnum() else ""
