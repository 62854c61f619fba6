"""An output's words are in capitals where their sources are."""

from collections.abc import Sequence

import regex

from fewpair.common.types import Range
from fewpair.text.casing import IN_CAPITALS, capitalised
from fewpair.text.edits import Edit
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


def restore_capitals(draft: Draft, conventions: Conventions) -> None:
    """A shouted sentence, or the stressed word of "do NOT run", comes out so. Spans and terms do not."""
    sentence = draft.sentence
    if sentence.is_shouted:
        _raise(draft, [(0, len(draft.text))], conventions)
        return
    if IN_CAPITALS.search(draft.text):
        draft.apply(_echoes(draft, conventions))
    if IN_CAPITALS.search(sentence.text) and (stressed := conventions.source_cases.stressed(sentence.plain)):
        links = [link for link in draft.links() if link.source[0] < link.source[1]]
        others = {link.output for link in links if not _is_within(link.source, stressed)}
        _raise(draft, [link.output for link in links if link.output not in others], conventions)


def _raise(draft: Draft, ranges: Sequence[Range], conventions: Conventions) -> None:
    terms, letters = draft.terms, draft.plain.replace("i", "İ") if conventions.has_dotless_i else draft.plain
    words = [word for word in _LETTERS.finditer(letters) if _is_within(word.span(), ranges)]
    draft.apply(Edit(*word.span(), word[0].upper()) for word in words if not _is_within(word.span(), terms))


def _echoes(draft: Draft, conventions: Conventions) -> list[Edit]:
    """A model that learned "DATEI" from "FILE" writes it for "file" too."""
    source, edits = draft.sentence.text, []
    for word in IN_CAPITALS.finditer(draft.plain):
        usual = conventions.usual_forms.get(word[0])
        if usual and word[0] not in source and not _is_within(word.span(), draft.terms):
            origins = [source[slice(*link.source)] for link in draft.links() if link.output == word.span()]
            if any(not each.isupper() and each.upper() in conventions.source_capitals for each in origins):
                edits.append(
                    Edit(
                        *word.span(),
                        capitalised(usual) if not word.start() and source[0].isupper() else usual,
                    )
                )
    return edits


def _is_within(inner: Range, ranges: Sequence[Range]) -> bool:
    return any(start <= inner[0] and inner[1] <= end for start, end in ranges)
