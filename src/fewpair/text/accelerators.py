"""Keyboard accelerators in menu labels, such as `&Save` and `E_xit`. The mark would hide the word."""

from collections.abc import Container
from typing import NamedTuple

import regex

from fewpair.text.protected import find_spans

MAX_LABEL_WORDS = 8
# The case of the letters tells a label from R&D and LC_ALL.
_MARKED_WORD = regex.compile(
    r"(?<![^\s(])(?:(?P<mark>[&_])\p{L}\p{Ll}*|\p{L}\p{Ll}*(?P<mark>[&_])\p{Ll}+)(?=[.:…!?),]*(?:\s|$))"
)


class Accelerator(NamedTuple):
    mark: str
    key: str

    def placed_in(self, text: str) -> str:
        """Before the same letter, else the first. A script without case adds the key: `保存(&S)`."""
        if self.mark in text:
            return text
        taken = {at for span in find_spans(text) for at in range(span.start, span.end)}
        letters = [at for at, char in enumerate(text) if char.lower() != char.upper() and at not in taken]
        if not letters:
            words = text.rstrip(".:…：")
            return f"{words}({self.mark}{self.key.upper()}){text[len(words) :]}"
        at = next((at for at in letters if text[at].lower() == self.key.lower()), letters[0])
        return text[:at] + self.mark + text[at:]


def without_accelerator(text: str, words: Container[str] = ()) -> tuple[str, Accelerator | None]:
    """In lower case, only the known `words` of a label that opens with a capital are told from snake_case."""
    match = _MARKED_WORD.search(text) if text.count("&") + text.count("_") == 1 else None
    if match is None or len(text.split()) > MAX_LABEL_WORDS:
        return text, None
    word, at = match[0].replace(match["mark"], ""), match.start("mark")
    if not (word[0].isupper() or match[0].startswith("&") or (text[0].isupper() and word in words)):
        return text, None
    return text[:at] + text[at + 1 :], Accelerator(text[at], text[at + 1])
