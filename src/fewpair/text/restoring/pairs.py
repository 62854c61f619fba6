"""Finds the quotes and the brackets of a text, and pairs them."""

from collections import Counter
from typing import NamedTuple

import regex

from fewpair.text.scripts import UNSPACED

PARTNERS = {'"': '"', "“": "”", "„": "“”", "«": "»", "»": "«", "「": "」", "『": "』"}
PARTNERS |= {"'": "'", "‘": "’", "‚": "‘’", "‹": "›", "›": "‹", "`": "'"}
SINGLE = "'‘’‚‹›`"
_QUOTE = regex.compile(r"""["“”„«»「」『』'‘’‚‹›`]""")
_BRACKET = regex.compile(r"(?<![:;]|[:;]-)[()]|(?<=[:;])\)(?<=\(.{1,200})|[\[\]（）【】]")  # Not a smiley's.
_BEFORE_OPENING = regex.compile(r"""[\s(\[{=/—–:"“„«‘‚'`]|""")
LETTER = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}]")


class Mark(NamedTuple):
    at: int
    char: str
    opens: bool


class Marks(NamedTuple):
    """The quotes, or the brackets, of a text."""

    pairs: list[tuple[Mark, Mark]]
    unpaired: list[Mark]
    doubtful: list[Mark]
    """Single quotes without a partner, which may be apostrophes."""

    @property
    def certain(self) -> list[Mark]:
        return sorted([*(mark for pair in self.pairs for mark in pair), *self.unpaired])

    def surplus(self, wanted: "Marks") -> list[Mark]:
        """Unpaired marks beyond those that a sentence needs to open or close a longer quotation."""
        allowed = Counter(mark.opens for mark in wanted.unpaired)
        closing, opening = ([mark for mark in self.unpaired if mark.opens is side] for side in (False, True))
        return closing[: max(0, len(closing) - allowed[False])] + opening[allowed[True] :]


def quotes_in(text: str) -> Marks:
    """An apostrophe between two letters is no quote."""
    marks = Marks([], [], [])
    opened: dict[bool, list[Mark]] = {False: [], True: []}
    for match in _QUOTE.finditer(text):
        at, char = match.start(), match[0]
        before, after, is_single = text[at - 1 : at], text[at + 1 : at + 2], char in SINGLE
        if is_single and LETTER.match(before) and LETTER.match(after):
            continue
        stack = opened[is_single]
        mark = Mark(at, char, _opens(char, before, after, stack[-1].char if stack else ""))
        if mark.opens:
            stack.append(mark)
        elif stack:
            marks.pairs.append((stack.pop(), mark))
        else:
            (marks.doubtful if is_single else marks.unpaired).append(mark)
    return Marks(marks.pairs, marks.unpaired + opened[False], marks.doubtful + opened[True])


def brackets_in(text: str) -> Marks:
    """Round brackets pair with round ones, and the others with each other."""
    marks = Marks([], [], [])
    opened: list[Mark] = []
    for match in _BRACKET.finditer(text):
        mark = Mark(match.start(), match[0], match[0] in "([（【")
        if mark.opens:
            opened.append(mark)
        elif opened and (opened[-1].char in "(（") == (mark.char in ")）"):
            marks.pairs.append((opened.pop(), mark))
        else:
            marks.unpaired.append(mark)
    return marks._replace(unpaired=marks.unpaired + opened)


def _opens(char: str, before: str, after: str, open_char: str) -> bool:
    """The same character opens in one language and closes in another, so its neighbours decide first."""
    if char in "„‚「『`」』":
        return char not in "」』"
    is_free_before, is_free_after = not before.strip(), not after.strip()
    if is_free_before != is_free_after and not (char == "»" and open_char == "«" and not after.isalnum()):
        return is_free_before
    if open_char and char in PARTNERS.get(open_char, ""):
        return False
    if is_free_before or _BEFORE_OPENING.fullmatch(before):
        return char not in "”’" and (char != "»" or after.isalnum())
    return char in '“«‘"' and after.isalnum()
