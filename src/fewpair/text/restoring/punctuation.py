"""An output opens and closes as its source does, and has no stray mark or space."""

import re

import regex

from fewpair.text.edits import Edit
from fewpair.text.restoring.conventions import CLOSERS, END, ODD_SPACING, Conventions
from fewpair.text.restoring.draft import Draft
from fewpair.text.scripts import SENTENCE_MARKS
from fewpair.text.tokens.casing import capitalised, opening

_PAUSES = ",;:，；：、،؛"
# A mark with nothing before it to close, a comma that another mark follows, and a vowel sign with no letter.
_STRAY = regex.compile(
    rf"(?<=^[\p{{Ps}}\p{{Pi}}\"]*)(?:[{_PAUSES}.?!](?![.\w]) ?)+"
    rf"|[,，](?= ?[{_PAUSES}{SENTENCE_MARKS}](?![.\w]))"
    r"|(?<=^|[\s\p{P}])(?:(?![\ufe00-\ufe0f])[\p{Mn}\p{Mc}])+"
)
_MAY_STRAY = re.compile(r"^\W|[,，] ?\W(?<![ “„«‘\"])|[^\0-\u02ff\u2000-\u206f]")
_INNER_END = regex.compile(rf"(?:(?!\.)[{SENTENCE_MARKS}]++|(?<=\p{{Ll}}{{3}}| )\.(?= ))")
_TRAILING = regex.compile(rf"(?r){CLOSERS}")


def remove_strays(draft: Draft, conventions: Conventions) -> None:
    """Phrases that meet can leave ": Behold", "said, :" or "and ,said". What the source has may stay."""
    source = draft.sentence.text
    if _MAY_STRAY.search(draft.text) and not _STRAY.search(source):
        strays = [Edit(*match.span()) for match in _STRAY.finditer(draft.plain)]
        draft.apply(strays)
        if strays and strays[0].start <= 1 and opening(source) == "upper":
            draft.edited.text = capitalised(draft.text)
    if ODD_SPACING.search(draft.text) and not ODD_SPACING.search(source):
        plain = draft.plain
        odd = [each for each in ODD_SPACING.finditer(plain) if conventions.avoids(each[0])]
        spaces = [Edit(each.start(), each.start() + 1) for each in odd if each[0][0] == " "]
        before_letters = [each.end() for each in odd if plain[each.end() : each.end() + 1].isalpha()]
        draft.apply([*spaces, *(Edit(at, at, " ") for at in before_letters)])


def restore_closing_mark(draft: Draft, conventions: Conventions) -> None:
    """A closing mark stands last, and a title has none."""
    source, text = draft.sentence.text, draft.text
    if not text or text[-1] == source[-1] == ".":
        return
    source, plain = draft.sentence.plain, draft.plain
    wanted, found = END.match(source), END.match(plain)
    if not wanted:
        is_title = source[-1].isalnum() or source[-1] == "\0"
        is_added = plain[-1] in _PAUSES or (found and found[0] == "." and conventions.closing_mark("") == "")
        draft.remove([(len(text) - 1, len(text))] if is_title and is_added and len(text) > 1 else [])
        return
    # Inner marks beyond the source's own have strayed from the end.
    inner = list(_INNER_END.finditer(plain, 0, found.start() if found else len(plain)))
    strays = inner[len(_INNER_END.findall(source, 0, wanted.start())) :][-1:]
    if found and not (strays and strays[0][0] == wanted["mark"] != found["mark"]):
        return
    draft.remove([*(each.span() for each in strays), *([found.span("mark")] if found else [])])
    if mark := strays[0][0] if strays else conventions.closing_mark(wanted["mark"]):
        end = _TRAILING.match(draft.plain).start() if wanted.end("mark") < len(source) else len(draft.text)
        draft.apply([Edit(len(draft.text[:end].rstrip(",; ")), end, mark)])
