"""The repairs that any model's output goes through, in their order. benchmarks/repairs.py measures each."""

from collections.abc import Callable, Sequence
from itertools import islice

import regex

from fewpair.common.types import Link, Query, Term
from fewpair.text.edits import Edit, Edited
from fewpair.text.restoring.capitals import restore_capitals
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft
from fewpair.text.restoring.projection import insert_marks
from fewpair.text.restoring.punctuation import remove_strays, restore_closing_mark
from fewpair.text.restoring.quotes import restore_quotes
from fewpair.text.restoring.spans import is_intact, restore_spans
from fewpair.text.segmenting.markup import Marker
from fewpair.text.sentence import Sentence


def restore_markup(draft: Draft, _: Conventions) -> None:
    """Each tag goes around the words that its own words became, or where the model wrote it."""
    if markup := draft.sentence.markup:
        written = (
            draft.shown_tags if [tag.text for tag in draft.shown_tags] == list(map(_as_tag, markup)) else ()
        )
        hints = [draft.edited.forward(tag.start, tag.end)[0] for tag in written]
        draft.is_misplaced = not insert_marks(draft, markup, hints)


REPAIRS: dict[str, Callable[[Draft, Conventions], None]] = {
    "spans": restore_spans,
    "closing mark": restore_closing_mark,
    "strays": remove_strays,
    "quotes": restore_quotes,
    "capitals": restore_capitals,
}
"""A summary or a cipher gets only the first. The markup goes in last, when the rest has been checked."""


def restored(
    sentence: Sentence,
    output: str,
    align: Callable[[], Sequence[Link]],
    conventions: Conventions,
    shown: Edited | None = None,
) -> Draft:
    """A model's output, repaired. If it cannot be, the source stands in. `shown` is from `with_markup`."""
    draft = Draft(sentence, Edited(output), align, conventions.policy.copy)
    if shown:
        draft.align = lambda: [link._replace(source=shown.back(*link.source)) for link in align()]
        values = {span.text for span in sentence.spans}
        draft.shown_tags = [span for span in draft.spans if span.kind == "tag" and span.text not in values]
        draft.remove(span[:2] for span in draft.shown_tags)
    for repair in islice(REPAIRS.values(), None if conventions.policy.is_prose else 1) if draft.text else ():
        repair(draft, conventions)
    if not (draft.text and is_intact(draft)):
        words = [word.span() for word in regex.finditer(r"\w+|\S", sentence.text)]
        draft = Draft(sentence, Edited(sentence.text), lambda: list(map(Link, words, words)), draft.kinds)
        draft.apply(map(Edit._make, sentence.terms))
        restore_capitals(draft, conventions)
    restore_markup(draft, conventions)
    return draft


def with_markup(sentence: Sentence) -> tuple[Query, Edited]:
    """A query that shows a model the markup as tags, and the way back to the sentence's text."""
    shown = Edited(sentence.text)
    shown.apply(Edit(marker.start, marker.end, _as_tag(marker)) for marker in sentence.markup)
    terms = tuple(Term(*shown.forward(start, end), target) for start, end, target in sentence.terms)
    return Query(shown.text, terms), shown


def _as_tag(marker: Marker) -> str:
    """All markup looks alike, so that its spelling cannot sway a model."""
    if marker.partner is None or marker.partner == marker.start:
        return "<x/>"
    return "<b>" if marker.partner > marker.start else "</b>"
