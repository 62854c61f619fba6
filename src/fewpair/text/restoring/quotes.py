"""An output has quotes and brackets where its source does, in pairs and in the target's style."""

import re
from collections.abc import Callable

from fewpair.text.edits import Edit
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft
from fewpair.text.restoring.pairs import PARTNERS, SINGLE, Mark, Marks, brackets_in, quotes_in
from fewpair.text.restoring.projection import HAS_WORDS, insert_marks
from fewpair.text.segmenting.markup import Marker

# An apostrophe inside a word is the commonest of these, and needs nothing.
_ANY_MARK = re.compile(r"""["“”„«»「」『』‚‹›`()\[\]（）【】]|['‘’](?:(?<!\w.)|(?!\w))""")


def restore_quotes(draft: Draft, conventions: Conventions) -> None:
    """Marks that agree with the source's stay where the model put them. Otherwise all are placed anew."""
    if not (_ANY_MARK.search(draft.sentence.text) or _ANY_MARK.search(draft.text)):
        return
    for marks_in in brackets_in, quotes_in:
        _pair(draft, marks_in, conventions)
    source, plain = draft.sentence.plain, draft.plain
    quotes = quotes_in(plain)
    edits = [edit for pair in quotes.pairs for edit in _matched(*pair, conventions)]
    # The other half of a quotation is in another sentence, and both take the usual style.
    lone = [mark for mark in quotes.unpaired if conventions.quotes and conventions.quotes[0][0] not in SINGLE]
    edits += [Edit(mark.at, mark.at + 1, conventions.quotes[0][not mark.opens]) for mark in lone]
    # No space is left inside a pair, unless the source has such or French guillemets do.
    if not any(
        source[first.at + 1] == " " for first, _ in quotes_in(source).pairs + brackets_in(source).pairs
    ):
        pairs = [pair for pair in quotes.pairs + brackets_in(plain).pairs if pair[0].char not in "«‹"]
        spaces = {at for first, last in pairs for at in (first.at + 1, last.at - 1) if plain[at] == " "}
        edits += [Edit(at, at + 1) for at in spaces if _ANY_MARK.search(source)]
    draft.apply(edit for edit in edits if draft.text[edit.start : edit.end] != edit.text)


def _pair(draft: Draft, marks_in: Callable[[str], Marks], conventions: Conventions) -> None:
    source, plain = draft.sentence.plain, draft.plain
    wanted, found = marks_in(source), marks_in(plain)
    lacks = _filled(found, plain) < _filled(wanted, source) or len(found.pairs) < len(wanted.pairs)
    if not (lacks or wanted.surplus(found)) or not conventions.carries[marks_in]:
        unwanted = (
            found.surplus(wanted) if conventions.carries[marks_in] or not found.unpaired else found.unpaired
        )
        draft.remove((mark.at, mark.at + 1) for mark in unwanted)
        return
    marks = wanted.certain
    has_singles = any(mark.char in SINGLE for mark in marks)
    stale = (
        found.certain + found.doubtful if has_singles else [m for m in found.certain if m.char not in SINGLE]
    )
    draft.remove((mark.at, mark.at + 1) for mark in stale)
    partners = {one.at: other.at for pair in wanted.pairs for one, other in (pair, pair[::-1])}
    is_nested = len({mark.char in SINGLE for mark in marks}) > 1

    def written(mark: Mark) -> str:
        keeps_char = marks_in is brackets_in or (is_nested and mark.char in SINGLE) or not conventions.quotes
        return mark.char if keeps_char else conventions.quotes[0][not mark.opens]

    insert_marks(draft, [Marker(m.at, m.at + 1, written(m), m.opens, partners.get(m.at)) for m in marks])


def _matched(opening: Mark, closing: Mark, conventions: Conventions) -> list[Edit]:
    """A closing quote is of the kind that its opening one asks for."""
    if closing.char in PARTNERS.get(opening.char, "") or opening.char in SINGLE:
        return []
    if (opening.char, closing.char) in conventions.quotes:
        return []
    alike = [style for style in conventions.quotes if style[0] == opening.char]
    standard = (opening.char, PARTNERS[opening.char][0]) if opening.char in PARTNERS else ("“", "”")
    style = alike[0] if alike else standard
    return [Edit(mark.at, mark.at + 1, char) for mark, char in zip((opening, closing), style, strict=True)]


def _filled(marks: Marks, text: str) -> int:
    return sum(bool(HAS_WORDS(text, first.at + 1, last.at)) for first, last in marks.pairs)
