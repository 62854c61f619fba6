"""Keyboard accelerators in menu labels, such as `&Save` and `E_xit`. The mark would hide the word."""

from collections.abc import Container
from typing import NamedTuple

import regex

from fewpair.text.edits import Edit
from fewpair.text.protected import find_spans, hidden

MAX_LABEL_WORDS = 8
# The case of the letters tells a label from R&D and LC_ALL.
_MARKED_WORD = regex.compile(
    r"(?<![^\s(])(?:(?P<mark>[&_])\p{L}\p{Ll}*|\p{L}\p{Ll}*(?P<mark>[&_])\p{Ll}+)(?=[.:…!?),]*(?:\s|$))"
)


class Accelerator(NamedTuple):
    at: int
    mark: str
    key: str

    def placed_in(self, text: str) -> list[Edit]:
        """Before the same letter, else the first. A script without case adds the key: `保存(&S)`."""
        if self.mark in text:
            return []
        plain = hidden(text, find_spans(text))
        letters = [at for at, char in enumerate(plain) if char.lower() != char.upper()]
        if not letters:
            end = len(text.rstrip(".:…："))
            return [Edit(end, end, f"({self.mark}{self.key.upper()})")]
        at = next((at for at in letters if text[at].lower() == self.key.lower()), letters[0])
        return [Edit(at, at, self.mark)]


def find_accelerator(text: str, words: Container[str] = ()) -> Accelerator | None:
    """In lower case, only the known `words` of a label that opens with a capital are told from snake_case."""
    match = _MARKED_WORD.search(text) if text.count("&") + text.count("_") == 1 else None
    if match is None or len(text.split()) > MAX_LABEL_WORDS:
        return None
    word, at = match[0].replace(match["mark"], ""), match.start("mark")
    is_label = word[0].isupper() or match[0].startswith("&") or (text[0].isupper() and word in words)
    return Accelerator(at, text[at], text[at + 1]) if is_label else None
