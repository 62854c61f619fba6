"""Keeps an output's quotes and brackets in pairs, and its closing mark last, in the target's style."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from fewpair.common.types import Pair
from fewpair.text.places import Places
from fewpair.text.policy import PRIOR_COUNT, Policy
from fewpair.text.protected import TAG, find_spans, hidden, is_plain
from fewpair.text.scripts import CJK, SENTENCE_MARKS, UNSPACED

MIN_SHARE_CARRIED = 0.3
MIN_SHARE_OF_A_STYLE = 0.2
PARTNERS = {'"': '"', "“": "”", "„": "“”", "«": "»", "»": "«", "「": "」", "『": "』"}
PARTNERS |= {"'": "'", "‘": "’", "‚": "‘’", "‹": "›", "›": "‹", "`": "'"}
_SINGLE = "'‘’‚‹›`"
_QUOTE = regex.compile(r"""["“”„«»「」『』'‘’‚‹›`]""")
_BRACKET = regex.compile(r"(?<![:;]|[:;]-)[()]|(?<=[:;])\)(?<=\(.{1,200})|[\[\]（）【】]")  # Not a smiley's.
_ANY_MARK = re.compile(rf"{_QUOTE.pattern}|[()\[\]（）【】]")
_BEFORE_OPENING = regex.compile(r"""[\s(\[{=/—–:"“„«‘‚'`]|""")
_LETTER = regex.compile(rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}]")
_CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"'\s\0]*"""
_END = regex.compile(rf"(?r)(?P<mark>[{SENTENCE_MARKS}…]++){_CLOSERS}")
_TRAILING = regex.compile(rf"(?r){_CLOSERS}")
_INNER_END = regex.compile(rf"(?:(?!\.)[{SENTENCE_MARKS}]++|(?<=\p{{Ll}}{{3}}| )\.(?= ))")
_EMPTY_SENTENCE = regex.compile(
    rf"\.(?<=(?:^|<\w+>|[{SENTENCE_MARKS}][\p{{Pf}}\p{{Pi}}\"]*(?:</\w+>)+)\.)(?= |$)"
)
_WORD = regex.compile(rf"[{CJK}]\p{{P}}*|[^\s{CJK}]+")
_TAG, _OPENING_TAG = regex.compile(TAG), regex.compile(r"(?r)<\w+>\Z")
_CONTENT = regex.compile(r"[\w\0]")
_PUNCTUATION = regex.compile(r"(?r)\p{Po}*")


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
    marks = Marks([], [], [])
    opened: dict[bool, list[Mark]] = {False: [], True: []}
    for match in _QUOTE.finditer(text):
        at, char = match.start(), match[0]
        before, after, is_single = text[at - 1 : at], text[at + 1 : at + 2], char in _SINGLE
        if is_single and _LETTER.match(before) and _LETTER.match(after):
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


@dataclass
class Punctuation:
    """What the pairs show of the target language's habits is looked up only when an output seems faulty."""

    pairs: Sequence[Pair]
    policy: Policy

    def mended(self, places: Places, output: str) -> str:
        output = self._without_empty_sentences(places.source, output)
        if _ANY_MARK.search(places.source + output):
            output = self._paired(places, self._paired(places, output, brackets_in), quotes_in)
            output = self._hugging(places.source, self.matched(places.source, output))
        return self._closed(places.source, output)

    def matched(self, source: str, output: str) -> str:
        """Each closing quote is of the kind that its opening one asks for."""
        for opening, closing in quotes_in(self._plain(output)).pairs if _ANY_MARK.search(output) else ():
            style = opening.char, closing.char
            if closing.char not in PARTNERS.get(opening.char, "") and style not in self._usual_styles:
                alike = [each for each in self._usual_styles if each[0] == opening.char]
                if opening.char in _SINGLE or (not alike and {*style} <= {*source} and style[0] == style[1]):
                    continue
                conventional = (opening.char, PARTNERS[opening.char][0]) if opening.char in PARTNERS else "“”"
                for mark, char in zip((opening, closing), [*alike, conventional][0], strict=True):
                    output = output[: mark.at] + char + output[mark.at + 1 :]
        return output

    def _hugging(self, source: str, output: str) -> str:
        """No space is left inside a pair of marks, unless the source has such or French guillemets do."""
        plain, source = self._plain(output), self._plain(source)
        if any(source[first.at + 1] == " " for first, _ in _all_pairs(source)):
            return output
        spaces = set()
        for first, last in _all_pairs(plain):
            inner = [at for at in (first.at + 1, last.at - 1) if plain[at] == " "]
            if first.char not in "«‹" and (len(inner) == 1 or _all_pairs(source)):
                spaces.update(inner)
        return "".join(char for at, char in enumerate(output) if at not in spaces) if spaces else output

    def _plain(self, text: str) -> str:
        return hidden(text, find_spans(text, self.policy.copy))

    def _paired(self, places: Places, output: str, marks_in: Callable[[str], Marks]) -> str:
        source, plain = self._plain(places.source), self._plain(output)
        wanted, found = marks_in(source), marks_in(plain)
        surplus = found.surplus(wanted)
        lacks = _filled(found, plain) < _filled(wanted, source) or len(found.pairs) < len(wanted.pairs)
        if not (lacks or wanted.surplus(found)) or not (found.certain or self._is_carried[marks_in]):
            return _without(output, surplus)
        has_singles = any(mark.char in _SINGLE for mark in wanted.certain)
        stale = [mark for mark in found.certain if has_singles or mark.char not in _SINGLE]
        output = _without(output, stale + found.doubtful if has_singles else stale)
        return self._with_marks(places, output, wanted.certain) if output else places.source

    def _with_marks(self, places: Places, output: str, marks: Sequence[Mark]) -> str:
        """The source's marks are put in, in their order, each beside a word."""
        plain, source = self._plain(output), self._plain(places.source)
        tags = [span for span in find_spans(output, self.policy.copy) if span.kind == "tag"]
        words = [word.span() for word in _WORD.finditer(hidden(plain, tags, " "))]
        is_nested = len({mark.char in _SINGLE for mark in marks}) > 1
        parts, done, earliest = [], 0, 0
        for mark in marks:
            if mark.opens:
                gaps = [start for start, _ in words]
            elif _PUNCTUATION.match(source, 0, mark.at)[0]:
                gaps = [end for _, end in words]
            else:
                gaps = [_PUNCTUATION.match(plain, start + 1, end).start() for start, end in words]
            at = places.best(
                mark.at, mark.at + 1, output, [g for g in gaps if g >= earliest] or [len(output)]
            )
            keeps_char = not _QUOTE.match(mark.char) or (is_nested and mark.char in _SINGLE)
            parts += [output[done:at], mark.char if keeps_char else self._quote(mark)]
            done, earliest = at, at + 1 if mark.opens else at
        return "".join(parts) + output[done:]

    def _quote(self, mark: Mark) -> str:
        if not self._usual_styles:
            return mark.char
        opening, closing = self._usual_styles[0]
        return opening if mark.opens else closing

    def _without_empty_sentences(self, source: str, output: str) -> str:
        """A full stop that follows an opening tag, or another sentence's end, closes nothing."""
        if is_plain(output) or _EMPTY_SENTENCE.search(source):
            return output
        return _without(output, [Mark(stop.start(), ".", False) for stop in _EMPTY_SENTENCE.finditer(output)])

    def _closed(self, source: str, output: str) -> str:
        if not output or (output[-1] == source[-1] and is_plain(output)):
            return output
        source, plain = self._plain(source), self._plain(output)
        wanted, found = _END.match(source), _END.match(plain)
        if not wanted:
            is_added = found and found[0] == "." and _CONTENT.match(source[-1]) and self._usual_end("") == ""
            return output[:-1].rstrip() or output if is_added else output
        # Inner marks beyond the source's own have strayed from the end.
        inner = list(_INNER_END.finditer(plain, 0, found.start() if found else len(plain)))
        strays = inner[len(_INNER_END.findall(source, 0, wanted.start())) :]
        if found:
            if not strays or strays[-1][0] != wanted["mark"] or found["mark"] == wanted["mark"]:
                return output
            output = output[: found.start()] + output[found.end("mark") :]
        if strays:
            output = _without(output, [Mark(at, "", False) for at in range(*strays[-1].span())])
        mark = strays[-1][0] if strays else self._usual_end(wanted["mark"])
        is_enclosed = wanted.end("mark") < len(source)
        end = _TRAILING.match(self._plain(output)).start() if is_enclosed else len(output)
        return output[:end].rstrip(",; ") + mark + output[end:] if mark else output

    def _usual_end(self, mark: str) -> str | None:
        """What the targets have where their sources end in `mark`, or in none. None if that is not known."""
        if not self.policy.restores_end_mark:
            return None
        if mark in self._ends:
            return self._ends[mark].most_common(1)[0][0]
        ends: Counter[str] = sum((each for ours, each in self._ends.items() if ours), Counter())
        return mark if mark and 2 * ends[""] < ends.total() else None

    @cached_property
    def _ends(self) -> dict[str, Counter[str]]:
        """How targets end, for each closing mark of a source."""
        ends: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for source, target in self.pairs:
            ours, theirs = _END.match(source), _END.match(target)
            if ours or source[-1:].isalnum():
                ends[ours["mark"] if ours else ""][theirs["mark"] if theirs else ""] += 1
        return dict(ends)

    @cached_property
    def _is_carried(self) -> dict[Callable[[str], Marks], bool]:
        """Whether targets have quotes, and brackets, where their sources do."""
        carried: dict[Callable[[str], Marks], bool] = {}
        for marks_in in quotes_in, brackets_in:
            has = [
                bool(marks_in(target).certain) for source, target in self.pairs if marks_in(source).certain
            ]
            carried[marks_in] = sum(has) + PRIOR_COUNT >= MIN_SHARE_CARRIED * (len(has) + PRIOR_COUNT)
        return carried

    @cached_property
    def _usual_styles(self) -> list[tuple[str, str]]:
        """The targets' opening and closing quotes, commonest first."""
        found = (quotes_in(_TAG.sub("", target)) for _, target in self.pairs)
        styles = Counter((first.char, last.char) for marks in found for first, last in marks.pairs)
        return [
            style for style, count in styles.most_common() if count >= MIN_SHARE_OF_A_STYLE * styles.total()
        ]


def _all_pairs(text: str) -> list[tuple[Mark, Mark]]:
    return quotes_in(text).pairs + brackets_in(text).pairs


def _filled(marks: Marks, text: str) -> int:
    return sum(bool(_CONTENT.search(text, first.at + 1, last.at)) for first, last in marks.pairs)


def _without(text: str, marks: Collection[Mark]) -> str:
    for mark in sorted(marks, reverse=True):
        before, after = text[: mark.at], text[mark.at + 1 :]
        if not before or before.endswith(" ") or _OPENING_TAG.match(before):
            text = before + after.lstrip(" ") if after.strip(".,;:!?") else before.rstrip(" ") + after
        else:
            text = before + (" " if _LETTER.match(before[-1]) and _LETTER.match(after) else "") + after
    return text
