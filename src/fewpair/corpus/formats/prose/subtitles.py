"""Subtitles in SRT and WebVTT.

A sentence that runs over several lines or cues is one segment. Its translation is shared out between those
lines, in proportion to their lengths.
"""

import html
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from pysubs2.formats.subrip import SubripFormat
from pysubs2.formats.webvtt import WebVTTFormat

from fewpair.common.errors import InputError
from fewpair.corpus.formats.prose.html_parser import unescape
from fewpair.corpus.segments import Draft, Edit, Move, Parsed, Token, segments_of
from fewpair.corpus.sources import Source

LONGEST_PAUSE = 2000  # Milliseconds. Captions without punctuation end a sentence only by these two limits.
MAX_CUES = 6
MAX_LINES = 20
TICK = 200  # Milliseconds. Two files' cues are paired by the ticks in their middle halves.
_CODE = re.compile(r"(</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}|[♪♫]+|\\[Nnh])")
_STYLE = re.compile(r"(</?[ibuIBU]>)")
_SRT_CODE = r"(?i)</?(?:font\b[^<>]*|s)>|\{\\[^{}]*\}"
_PAIRED = re.compile(r"<(/?)(?:[ibus]|font|c|ruby|rt|lang)\b", re.IGNORECASE)
_NEW_SPEAKER = re.compile(r"(?:[-–—](?!\d)|>>|&gt;&gt;)\s*")
_OPENS_TURN = regex.compile(r"[\[(]|\p{Lu}[\p{Lu} .\d]+:")
_ENDS_SENTENCE = regex.compile(r"(?:[\p{Sentence_Terminal}…\])]|--)[\p{Pe}\p{Pf}\p{Pi}\"']*$")
_RUNS_ON = regex.compile(r"(?:\.\.\.|…)\p{Ll}|\p{Ll}")
_UNSPACED = regex.compile(
    r"(?<=[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}。，、]\p{M}*)(?=\p{L})"
)


class _Cue(NamedTuple):
    number: int
    begins: int
    ends: int


class _Line(NamedTuple):
    """The tokens of a line, without the codes and the speaker's dash around its words."""

    cue: _Cue
    tokens: list[Token]
    opens_turn: bool
    is_sung: bool
    is_bare: bool
    """Nothing else stands on the line, so it can go if a translation is too short to fill it."""

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens)


@dataclass(eq=False)
class _Subtitles(Parsed):
    cues: list[_Cue] = field(default_factory=list)

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        for segment, text, _ in drafts:
            if text == segment.text:
                continue
            lines = segment.origin
            pieces = _shared_out(" ".join(text.split()), segment.tags, [len(line.text) for line in lines])
            for index, (line, piece) in enumerate(zip(lines, pieces, strict=True)):
                start, end = line.tokens[0].start, line.tokens[-1].end
                if not piece and line.is_bare and index and lines[index - 1].cue == line.cue:
                    yield Edit(len(self.text[:start].rstrip()), end, "")
                else:
                    yield Edit(start, end, segment.rendered(piece or "…", self.text))

    def moves(self, drafts: Sequence[Draft]) -> list[Move]:
        return []

    def localising(self, language: str) -> Iterator[Edit]:
        if declared := re.match(r"\s*WEBVTT.*(?:\r?\n\S.*)*?\r?\nLanguage: *([\w-]+)", self.text):
            yield Edit(*declared.span(1), language)

    def skeleton(self) -> object:
        return self.cues

    def units(self, other: Parsed) -> list[Sequence[Hashable]]:
        """Cues pair by their order where two files have equally many, and else by their times."""
        cues = [dict.fromkeys(line.cue for line in segment.origin) for segment in self.segments]
        if isinstance(other, _Subtitles) and len(other.cues) == len(self.cues):
            return [[cue.number for cue in its] for its in cues]
        return [[tick for cue in its for tick in _ticks(cue)] for its in cues]


def parse(source: Source) -> Parsed:
    parsed = _Subtitles(source, [])
    is_vtt = parsed.text.lstrip().startswith("WEBVTT") or source.suffix == ".vtt"
    sentences: list[list[_Line]] = []
    for line in (each for raw in _raw_lines(parsed, is_vtt) for each in _line(parsed.text, *raw, is_vtt)):
        if sentences and _continues(sentences[-1], line):
            sentences[-1].append(line)
        else:
            sentences.append([line])
    if not parsed.cues and parsed.text.strip() and not is_vtt:
        raise InputError(f"{source.name} has no subtitle timings. If it is plain text, pass --format text.")
    for lines in sentences:
        first, last = lines[0].cue.number, lines[-1].cue.number
        key = f"cue {first}" if first == last else f"cues {first}-{last}"
        escape = _escaped_for_vtt if is_vtt else _without_arrow
        parsed.segments += segments_of(key, _joined(lines), escape, origin=lines)
    return parsed


def converted(text: str, suffix: str) -> str:
    """Subtitles as SRT or WebVTT. Only the times, the text, italics, bold and underlining carry over."""
    is_vtt, to_vtt = text.lstrip().startswith("WEBVTT"), suffix == ".vtt"
    parsed = _Subtitles(Source("the subtitles", text.encode(), encoding="utf-8"), [])
    cues: dict[_Cue, list[str]] = defaultdict(list)
    for cue, _, line in _raw_lines(parsed, is_vtt):
        pieces = _STYLE.split(re.sub(r"<(?!/?[ibu]>)[^<>]*>" if is_vtt else _SRT_CODE, "", line))
        texts = (unescape(each) if is_vtt else each for each in pieces[::2])
        pieces[::2] = map(_escaped_for_vtt if to_vtt else _without_arrow, texts)
        cues[cue] += filter(str.strip, ["".join(pieces)])
    stamp, blocks = (WebVTTFormat if to_vtt else SubripFormat).ms_to_timestamp, ["WEBVTT"] * to_vtt
    for cue in parsed.cues:
        blocks.append("\n".join([str(cue.number), f"{stamp(cue.begins)} --> {stamp(cue.ends)}", *cues[cue]]))
    return "".join(f"{block}\n\n" for block in blocks)


def _raw_lines(parsed: _Subtitles, is_vtt: bool) -> Iterator[tuple[_Cue, int, str]]:
    """Each line of text with its cue and its place.

    In WebVTT an empty line ends a cue. In SRT, as people edit it, only the next cue does.
    """
    text, cue = parsed.text, None
    places = list(pairwise([*parsed.source.line_starts, len(text)]))
    times = [_times(text[start:end]) for start, end in places]
    for index, (start, end) in enumerate(places):
        line, next_times = text[start:end].strip(), times[index + 1 : index + 2]
        if found := times[index]:
            cue = _Cue(len(parsed.cues) + 1, *found)
            parsed.cues.append(cue)
        elif "-->" in line and re.match(r"\d*:\d", line):
            raise parsed.source.error(start, "expected times such as 00:00:01,500 --> 00:00:03,000.")
        elif not line:
            cue = None if is_vtt else cue
        elif cue and not (line.isdigit() and any(next_times)):
            yield cue, text.index(line, start), line


def _times(line: str) -> tuple[int, int] | None:
    if "-->" in line[:100]:
        for form in SubripFormat, WebVTTFormat:
            if len(stamps := form.TIMESTAMP.findall(line[:100])) == 2:
                with suppress(ValueError):  # The pattern takes a colon with no hours before it.
                    return form.timestamp_to_ms(stamps[0]), form.timestamp_to_ms(stamps[1])
    return None


def _line(text: str, cue: _Cue, start: int, line: str, is_vtt: bool) -> Iterator[_Line]:
    tokens: list[Token] = []
    has_dash = has_words = False
    for index, piece in enumerate(_CODE.split(line)):
        end = start + len(piece)
        if index % 2:
            pair = _PAIRED.match(piece)
            tokens.append(Token("code" if not pair else "close" if pair[1] else "open", start, end))
        elif piece:
            dash = None if has_words else _NEW_SPEAKER.match(text, start, end)
            has_words |= not piece.isspace()
            has_dash |= bool(dash)
            words = text[dash.end() if dash else start : end]
            tokens.append(Token("text", end - len(words), end, unescape(words) if is_vtt else words))
        start = end
    for segment in segments_of("", tokens, str, flowing=text):
        inner = sorted([*segment.runs, *segment.markup], key=lambda token: token[1:3])
        opens_turn = has_dash or "<v " in line or "<v." in line or bool(_OPENS_TURN.match(segment.plain))
        is_bare = inner[-1].end - inner[0].start == len(line)
        yield _Line(cue, inner, opens_turn, "♪" in line or "♫" in line, is_bare)


def _continues(sentence: list[_Line], line: _Line) -> bool:
    last = sentence[-1]
    trails_off = last.text.endswith(("...", "…")) and _RUNS_ON.match(line.text)
    has_ended = _ENDS_SENTENCE.search(last.text[-20:]) and not trails_off
    if has_ended or line.opens_turn or len(sentence) >= MAX_LINES:
        return False
    is_near = line.cue.begins - last.cue.ends <= LONGEST_PAUSE
    is_short = line.cue.number - sentence[0].cue.number < MAX_CUES
    return line.cue == last.cue or (is_near and is_short and not (last.is_sung or line.is_sung))


def _joined(lines: list[_Line]) -> Iterator[Token]:
    """A code becomes a value, which is never trimmed or merged, since all of each line is written anew."""
    for before, line in zip([None, *lines], lines, strict=False):
        if before and not _UNSPACED.match(before.text[-1] + line.text[0], 1):
            yield Token("text", line.tokens[0].start, line.tokens[0].start, " ")
        yield from (token._replace(kind="value") if token.kind == "code" else token for token in line.tokens)


def _shared_out(text: str, tags: list[str], lengths: list[int]) -> list[str]:
    """A piece of `text` for each length. Cuts fall between words, by preference after a comma."""
    cuts = [gap.end() for gap in re.finditer(" ", text)] + [gap.end() for gap in _UNSPACED.finditer(text)]
    in_pair = bytearray(len(text) + 1)
    places = {tag[0]: tag.start() for tag in re.finditer(r"</?g+\d+>", text)}
    for opening in (tag for tag in tags if "/" not in tag):
        start, end = places[opening], places[opening.replace("<", "</")]
        in_pair[start + 1 : end + 1] = b"\1" * (end - start)
    cuts, chosen = sorted(cut for cut in cuts if not in_pair[cut]), [0]
    for number, done in enumerate(accumulate(lengths[:-1]), 1):
        ideal, still_needed = len(text) * done / sum(lengths), len(lengths) - 1 - number
        free = [cut for cut in cuts if cut > chosen[-1]]
        options = free[: max(1, len(free) - still_needed)]
        chosen.append(min(options, key=lambda cut: abs(cut - ideal) - _bonus(text, cut), default=len(text)))
    return [text[start:end].strip() for start, end in pairwise([*chosen, len(text)])]


def _bonus(text: str, cut: int) -> int:
    """How many characters further a cut may lie for the sake of punctuation."""
    return 6 if text[max(0, cut - 2) : cut].rstrip().endswith(tuple(",;:.!?，、。")) else 0


def _ticks(cue: _Cue) -> range:
    length = min(cue.ends - cue.begins, 60_000)
    return range((cue.begins + length // 4) // TICK, (cue.begins + length * 3 // 4) // TICK + 1)


def _without_arrow(text: str) -> str:
    return text.replace("-->", "->")


def _escaped_for_vtt(text: str) -> str:
    return html.escape(text, quote=False)
