"""Whether a person's translation can take the place of its source, and if not, why."""

import re
from collections.abc import Container, Sequence

from fewpair.corpus import Document, Segmented, Table
from fewpair.corpus.documents import Filled
from fewpair.corpus.rows import clean
from fewpair.corpus.segments import Arguments
from fewpair.text.segmenting.message import Message

_PRINTF = re.compile(r"%(?:(\d+)\$|[(<](\w+)[)>])?[-+#0'\d*.$]*((?:hh|ll|[hlLjzt])?[A-Za-z@])[A-Za-z]{0,3}")
_FIELD = re.compile(r"\{\s*([\w.]+)\s*,.*|(.*\})\w*", re.DOTALL)
_DATE = re.compile(r"%-?[bBHIMmSYy](?![A-Za-z])")
_FEW = re.compile(r"(?i)\b(?:\w+_)?(?:zero|one|two)\W*$")


def problem_with(document: Document, position: int, text: str) -> str | None:
    """Why a translation cannot be confirmed, in words for the person who wrote it."""
    if not text.strip():
        return "The translation is empty. Type one, or go back to the draft."
    if not isinstance(document, Segmented | Table) and len(text.strip().splitlines()) > 1:
        return "This file has one line for each segment. Delete the line break."
    if isinstance(document, Segmented) and not document.accepts(position, text):
        return (
            f"The translation needs words, and each of the tags {' '.join(document.segments[position].tags)} "
            "once, nested as in the source."
        )
    if problem := _placeholder_problem(document, position, text):
        return problem
    for tag in re.findall(r"</([\w:]+)>", document.texts[position]):  # Markup that a program's string holds.
        if _unclosed(tag, text) != _unclosed(tag, document.texts[position]):
            return f"Each <{tag}> needs its </{tag}>."
    texts: list[str | None] = [None] * len(document.texts)
    texts[position] = text
    if isinstance(document, Segmented | Table) and filled(document, texts, [position]).failed:
        return "In this file's format, a mark or a tag of the translation would mean something else there."
    return None


def filled(
    document: Document, texts: Sequence[str | None], confirmed: Container[int], as_found: Container[int] = ()
) -> Filled:
    """The translated file. A new text that would break it or its placeholders gives way to its source."""
    new = ((n, text) for n, text in enumerate(texts) if n not in as_found)
    broken = {n for n, text in new if text and _placeholder_problem(document, n, text)}
    texts = ["" if n in broken else text for n, text in enumerate(texts)]
    if isinstance(document, Segmented):
        return document.filled(texts, confirmed)
    return Filled(document.with_translations([text or None for text in texts], confirmed), sorted(broken))


def without_tags(document: Document, position: int, text: str) -> str:
    """A segment's source or translation with what a reader sees in place of its tags."""
    if not isinstance(document, Segmented):
        return clean(text)
    segment = document.segments[position]
    shown = {tag: piece.text for tag, piece in zip(segment.tags, segment.markup, strict=True)}
    return clean("".join(shown.get(piece, piece) for piece in segment.split(text)))


def _placeholder_problem(document: Document, position: int, text: str) -> str | None:
    source, rules = document.texts[position], Arguments()
    if isinstance(document, Segmented):
        segment = document.segments[position]
        rules = segment.arguments or Arguments(may_omit=bool(_FEW.search(segment.key)))
    wanted = _arguments(source)
    allowed = _arguments(rules.plural) | wanted
    if not allowed or _DATE.search(source):  # Each language orders and chooses the parts of a date itself.
        return None
    found = _arguments(text)
    places = sorted(name for name in found if isinstance(name, int))
    are_numbered = {"$" in found[place][1] for place in places}
    if len(are_numbered) > 1 or (rules.is_tuple and True in are_numbered):
        return (
            "These placeholders cannot have numbers."
            if rules.is_tuple
            else "Number all placeholders, or none."
        )
    may_omit = (
        rules.may_omit and places == list(range(1, len(places) + 1)) and not (rules.is_tuple and 1 in allowed)
    )
    if len(found) < len(wanted) and not may_omit:
        kinds = [kind for kind, _ in found.values()]
        lost = [each for kind, each in wanted.values() if kind not in kinds] or [wanted[[*wanted][-1]][1]]
        return f"The translation lacks the placeholder {' '.join(lost)}."
    if any(name not in allowed or allowed[name][0] != kind for name, (kind, _) in found.items()):
        listed = " ".join(each for _, each in allowed.values())
        if not places:
            return f"The translation may have only the source's placeholders: {listed}"
        advice = "" if rules.is_tuple else " To change their order, number them, as in %2$s and %1$d."
        return f"The placeholders must be the source's, in their order: {listed}.{advice}"
    for mark in "%{}":
        if _stray(mark, text) > max(_stray(mark, source), 0) and any(
            mark in each for _, each in allowed.values()
        ):
            return f"A lone {mark} would be read as part of a placeholder."
    return None


def _arguments(text: str) -> dict[int | str, tuple[str, str]]:
    """What a program fills in, by its name or place: each with its type, and as it is written."""
    found: dict[int | str, tuple[str, str]] = {}
    for written in _placeholders(text):
        place = 1 + sum(isinstance(name, int) for name in found)
        if printf := _PRINTF.fullmatch(written):
            name = int(printf[1]) if printf[1] else printf[2] or place
            found[name] = f"{printf[2] or ''}%{printf[3]}", written
        elif written.startswith("{}"):
            found[place] = "{}", written
        elif written != "%%":
            field = _FIELD.fullmatch(written)
            name = (field[2] or f"{{{field[1]}}}") if field else written
            found[name] = name, name
    return found


def _placeholders(text: str) -> list[str]:
    """Only those that surely are: not `@anna`, `$5`, `&amp;`, or the `%ig` of `100%ig`."""
    if "%" not in text and "{" not in text:
        return []
    spans = (span.text for part in Message.of(text).parts() for span in part.spans(["placeholder"]))
    suffixes = re.findall(r"(?<=\d)%[a-z]+", text)
    return [each for each in spans if re.search("[%{]", each) and each not in suffixes]


def _unclosed(tag: str, text: str) -> int:
    return len(re.findall(rf"<{tag}[\s>]", text)) - text.count(f"</{tag}>")


def _stray(mark: str, text: str) -> int:
    """How often `mark` stands outside placeholders, where it is not doubled or one of a pair."""
    if mark != "%":
        return text.count(mark) - text.count("{}".replace(mark, ""))
    return text.replace("%%", "").count("%") - sum(
        each.count("%") for each in _placeholders(text) if each != "%%"
    )
