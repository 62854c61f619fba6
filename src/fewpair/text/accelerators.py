"""Keyboard accelerators in menu labels, such as `&Save` and `E_xit`. The mark would hide the word."""

from typing import NamedTuple

import regex

from fewpair.text.protected import find_spans

MAX_WORDS = 8
# The case of the letters tells a label from R&D, snake_case and _private.
_MARKED = regex.compile(
    r"(?<![^\s(])(?:(?P<mark>[&_])\p{Lu}\p{Ll}*|\p{Lu}\p{Ll}*(?P<mark>[&_])\p{Ll}+|(?P<mark>&)\p{Ll}+)"
    r"(?=[.:…!?)]*(?:\s|$))"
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


def without_accelerator(text: str) -> tuple[str, Accelerator | None]:
    match = _MARKED.search(text) if text.count("&") + text.count("_") == 1 else None
    if match is None or len(text.split()) > MAX_WORDS:
        return text, None
    at = match.start("mark")
    return text[:at] + text[at + 1 :], Accelerator(text[at], text[at + 1])
