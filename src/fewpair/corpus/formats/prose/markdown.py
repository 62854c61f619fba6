"""Markdown, as CommonMark with GitHub's tables. Front matter, code and link targets stay.

markdown-it tells the lines of each block, but not where its inline tokens stand. So its inline rules are
wrapped, to note where each token ends.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token as MarkdownToken

from fewpair.corpus import limits
from fewpair.corpus.formats.prose import html
from fewpair.corpus.segments import Parsed, Segment, Token, line_starts, segments_of
from fewpair.corpus.sources import Source

Rule = Callable[[StateInline, bool], bool]
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*+(?>\r*\n|\r)(?![ \t]*[\r\n]).*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])", re.DOTALL
)
# What sites add to CommonMark: footnotes, task lists, alerts, containers, heading ids and formulas.
_EXTENSION = re.compile(
    r"(?P<break>^(?:\[\^[^\s\]]{1,60}\]:|\[[ xX]\](?= )|\[![A-Za-z]{1,20}\]|(?::::+|!!!) ?[\w-]*))"
    r"|(?P<code>\[\^[^\s\]]{1,60}\]|\{(?:#|: )[^{}\n]{1,200}\})"
    r"|(?P<value>\$\$[^$]{1,2000}\$\$|\$(?=[^\s\d$])[^$\n]{1,200}(?<=\S)\$(?!\w))",
    re.MULTILINE,
)
_FOOTNOTE = re.compile(r"^( {0,3})\[(?=\^[^\s\]]{1,60}\]:)", re.MULTILINE)
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_SPECIAL = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_OPENS_BLOCK = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |$))|(?=[-+](?: |$)|#+(?: |$)|>))")


def parse(source: Source) -> Parsed:
    parsed = Parsed(source, [], pairs_by_position=True)
    text = parsed.text.replace("\0", "\ufffd")  # As the parser does.
    start = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    body = re.sub(r"\r*\n|\r", "\n", text[start:])
    starts = [*(start + each for each in line_starts(text[start:])), len(text)]
    references: dict[str, Any] = {}
    # A footnote of one word would pass for the definition of a link.
    blocks = _parser().parse(_FOOTNOTE.sub("\\1\ue000", body), references)
    position = 0
    for before, block in zip([None, *blocks], blocks, strict=False):
        if block.level >= limits.DEEPEST_NESTING - 1:
            raise limits.too_deep(source.name)
        if block.type == "html_block" and block.map and not text.startswith(">", starts[block.map[0]]):
            parsed.segments += html.segments_in(parsed, starts[block.map[0]], starts[block.map[1]])
        elif block.type == "inline" and block.map and before and block.content:
            content = re.sub("(?m)^\ue000(?=\\^)", "[", re.sub(r"\n[ \t]+", "\n", block.content))
            if before.tag in ("td", "th"):
                content = content.replace("|", "\\|")
                position = text.index(content, max(position, starts[block.map[0]]))
                places: Sequence[int] = range(position, position + len(content) + 1)
                position += len(content)
            else:
                places = _places(text, content, starts[block.map[0] : block.map[1] + 1])
            parsed.segments += _segments(before.tag, content, places, references, text)
    return parsed


def _places(text: str, content: str, starts: list[int]) -> list[int]:
    """Where each character of a block stands in the file, whose lines may open with `>` or spaces."""
    places: list[int] = []
    for line, start, end in zip(content.split("\n"), starts, starts[1:], strict=False):
        found = text.rindex(line, start, end)
        places += range(found, found + len(line) + 1)
    return places


def _segments(key: str, content: str, places: Sequence[int], references: Any, text: str) -> Iterator[Segment]:
    children = _parser().inline.parse(content, _parser(), references, [])
    tokens = list(_without_html_code(_tokens(children, content), content))
    literal = {mark for child in children if child.type == "text" for mark in _SPECIAL.findall(child.content)}
    placed = [token._replace(start=places[token.start], end=places[token.end]) for token in tokens]
    yield from segments_of(key, placed, partial(_escaped, literal=literal), flowing=text)
    for image in children:
        if image.type == "image" and image.content and content.startswith("](", image.meta["alt_end"]):
            inside = places[image.meta["alt_end"] - len(image.content) : image.meta["alt_end"] + 1]
            yield from _segments("image", image.content, inside, references, text)


def _tokens(children: list[MarkdownToken], content: str) -> list[Token]:
    tokens: list[Token] = []
    start = link = 0
    for child in children:
        if child.type == "text":
            end = start + len(child.content)
        elif child.type == "link_open":
            end, link = start + 1, len(tokens)
        else:
            end = child.meta.get("end") or start + len(child.markup)
        raw = content[start:end]
        if child.type == "link_close" and (child.markup == "autolink" or raw in ("]", "][]")):
            # Here the text is the target, or names it.
            tokens[link:] = [
                Token("value", tokens[link].start, child.meta["end"], content[tokens[link].end : start])
            ]
        else:
            tokens.append(Token(_kind(child, raw), start, end, _shown(child)))
        if child.type == "image":
            child.meta["alt_end"] = start + 2 + len(child.content)
        start = end
    return tokens


def _kind(child: MarkdownToken, raw: str) -> Any:
    if child.type in ("text", "text_special", "softbreak"):
        return "text"
    if child.type == "html_inline" and (tag := _HTML_TAG.match(raw)):
        if tag[2].lower() in html.INLINE and not raw.endswith("/>"):
            return "close" if tag[1] else "open"
        return "break" if tag[2].lower() == "br" else "code"
    if child.nesting:
        return "open" if child.nesting > 0 else "close"
    return {"hardbreak": "break", "code_inline": "value", "extension": child.info}.get(child.type, "code")


def _shown(child: MarkdownToken) -> str:
    if child.type == "softbreak":
        return " "
    return child.content if child.type in ("text", "text_special", "code_inline") else ""


def _without_html_code(tokens: list[Token], content: str) -> Iterator[Token]:
    """`<kbd>Enter</kbd>` is one value."""
    held: list[Token] = []
    for token in tokens:
        tag = _HTML_TAG.match(content, token.start, token.end) if token.kind == "code" else None
        is_code = bool(tag and tag[2].lower() in html.INLINE_CODE)
        if held and is_code and tag and tag[1]:
            yield Token("value", held[0].start, token.end, "".join(each.text for each in held))
            held = []
        elif held or (is_code and tag and not tag[1]):
            held.append(token)
        else:
            yield token
    yield from held


def _escaped(text: str, literal: set[str]) -> str:
    """The marks that were `literal` in the source need no backslash, as in `a * b`."""
    text = _SPECIAL.sub(lambda mark: mark[0] if mark[0] in literal else "\\" + mark[0], text)
    return _OPENS_BLOCK.sub(r"\g<0>\\", text.replace("\n", " "))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.DEEPEST_NESTING}).enable(
        ["table", "strikethrough"]
    )
    parser.core.ruler.disable(["inline", "text_join"])
    for name in "newline", "escape", "link", "image", "autolink", "html_inline", "entity":
        parser.inline.ruler.at(name, _noting_end(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _noting_end(rules_inline.backtick))
    parser.inline.ruler.before("link", "extension", _noting_end(_extension))
    return parser


def _noting_end(rule: Rule) -> Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        applies = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return applies

    return noting


def _extension(state: StateInline, silent: bool) -> bool:
    found = _EXTENSION.match(state.src, state.pos, state.posMax)
    if found is None or state.src.startswith("(", found.end()):
        return False
    if not silent:
        state.push("extension", "", 0).info = str(found.lastgroup)
    state.pos = found.end()
    return True
