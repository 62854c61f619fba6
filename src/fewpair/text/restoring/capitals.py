"""An output's words are in capitals where their sources are."""

from collections.abc import Sequence

from fewpair.common.types import Range
from fewpair.text.edits import Edit
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft
from fewpair.text.tokens.casing import IN_CAPITALS, capitalised, opening
from fewpair.text.words import LETTERS


def restore_capitals(draft: Draft, conventions: Conventions) -> None:
    """A shouted sentence, or the stressed word of "do NOT run", comes out so. Spans and terms do not."""
    sentence = draft.sentence
    if sentence.is_shouted:
        _raise(draft, [(0, len(draft.text))], conventions)
        return
    if opening(sentence.text) == "lower" and opening(draft.text) == "upper":
        _continue(draft, conventions)
    if IN_CAPITALS.search(draft.text):
        draft.apply(_echoes(draft, conventions))
    if IN_CAPITALS.search(sentence.text) and (stressed := conventions.source_cases.stressed(sentence.plain)):
        links = [link for link in draft.links() if link.source[0] < link.source[1]]
        others = {link.output for link in links if not _is_within(link.source, stressed)}
        _raise(draft, [link.output for link in links if link.output not in others], conventions)


def _raise(draft: Draft, ranges: Sequence[Range], conventions: Conventions) -> None:
    terms, letters = draft.terms, draft.plain.replace("i", "İ") if conventions.has_dotless_i else draft.plain
    words = [word for word in LETTERS.finditer(letters) if _is_within(word.span(), ranges)]
    draft.apply(
        Edit(word.start(), word.end(), word[0].upper())
        for word in words
        if not _is_within(word.span(), terms)
    )


def _continue(draft: Draft, conventions: Conventions) -> None:
    """A line of poetry that goes on from the last has no capital, though each verse of the pairs had one."""
    word = LETTERS.search(draft.plain)
    if word and conventions.sources_open_with_capitals and not _is_within(word.span(), draft.terms):
        usual, source = word[0].lower(), draft.sentence.text
        is_common = conventions.usual_forms.get(word[0].upper()) == usual or usual in source.split()
        if is_common and word[0].istitle() and word[0] not in source:
            draft.apply([Edit(word.start(), word.end(), usual)])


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
                        word.start(),
                        word.end(),
                        capitalised(usual) if not word.start() and source[0].isupper() else usual,
                    )
                )
    return edits


def _is_within(inner: Range, ranges: Sequence[Range]) -> bool:
    return any(start <= inner[0] and inner[1] <= end for start, end in ranges)
