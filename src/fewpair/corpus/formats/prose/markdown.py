"""Markdown, with what GitHub and site generators add to it. Front matter, code and link targets stay.

markdown-it tells the lines of each block, but not where its inline tokens stand. So its inline rules are
wrapped, to note where each token ends.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token as MarkdownToken

from fewpair.corpus import limits
from fewpair.corpus.decoding import line_starts
from fewpair.corpus.formats.prose import html
from fewpair.corpus.formats.prose.masks import FRONT_MATTER, PROSE, TEMPLATES, Masked
from fewpair.corpus.segments import Edit, Parsed, Segment, Token, segments_of
from fewpair.corpus.sources import Source

Rule = Callable[[StateInline, bool], bool]
CODE = (
    r"(?:^[ \t>]*+(?P<ticks>```++(?![^\n]*`)|~~~++)(?s:.*?)(?:^[ \t>]*+(?P=ticks)[`~]*+|\Z)"
    r"|(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t\r]*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)|\\[\\`{<$])(*SKIP)(*FAIL)"
)
"""Nothing is masked in code, or after a backslash."""
_TITLE = r"[^\r\n]*?(?P<break>[\"\]]?[ \t]*+(?:\r*\n|\Z))"
# A block with an indented body is parsed as the item of a list.
EXTENSIONS = (
    r"(?<=^[ \t>]*)(?:"
    rf'(?P<item>(?:!!!|\?\?\?|===(?=.? ?"))[ +!])(?P<break> *+(?:[\w -]*+"|\w*+)){_TITLE}'  # Admonitions
    r"|(?P<item>\[\^[^\s\]]\]|\[\^[^\s\]]{2})(?P<break>[^\s:]{0,60}:)"  # Footnotes
    r"|(?P<item>: )"  # Definitions
    r"|(?P<break>::: \w+\.[\w.]+(?:\r?\n[ \t]+\S.*)*|(?:--8<--|\+[-=+:]{3,}|:[\w-]+:[ \t]).*)"
    r"|(?P<break>(?::::++|///) ?(?:\{[^{}\n]*\}|[\w-]*+)(?: ?\{[^{}\n]*\}|\[| \|)?"  # Containers
    rf"|\[![A-Za-z]{{1,20}}\][+-]?|\*\[[^\]\n]{{1,60}}\]:){_TITLE})"  # Alerts and abbreviations
    r"|(?<=[-*+.)] +)(?P<break>\[[ xX]\](?= ))|(?P<break>\[\[?_?TOC_?\]\]?)"
    r"|(?P<code>\[\^[^\s\]]{1,60}\]|\{(?::| ?[#.]| ?\w+=)[^{}\n]{1,200}\})(?!\()"  # Attributes
    r"|(?P<open>==|\^\^)(?=\w[^\n=^]{0,500}(?<=\S)(?:==|\^\^))"
    r"|(?<=(?:==|\^\^)\w[^\n=^]{0,500})(?P<close>==|\^\^)"
    r"|(?P<value>\$\$[^$]{1,2000}\$\$|\$(?=[^\s\d${])[^$\n]{1,200}(?<=\S)\$(?!\w)|\\\(.{1,500}?\\\)"
    r"|!?\[\[[^\[\]\n]{1,200}\]\]|\[-?@[^\[\]\n]{1,200}\](?!\()|\{[\w:-]{1,60}\}`[^`\n]+`"
    r"|(?<![\w:]):[a-z][\w+-]{1,60}:(?![\w:])|\+\+\w[\w+-]{0,60}\+\+)"  # Emoji and keys
)
_SYNTAX = regex.compile(
    rf"{CODE}|{TEMPLATES}|{EXTENSIONS}"
    r"|(?P<break>^import [^\n]*[\"'];?(?=\r?$)"
    rf"|^export (?:const|default|function) (?:[^\n]|\n(?![ \t\r]*\n))*+)|{PROSE}",
    regex.MULTILINE,
)
_DECLARED = re.compile(r"""^(?:lang|language|locale) ?[:=] *["']?([a-z]{2,3}(?:[-_]\w+)*)["']?\r?$""", re.M)
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_SPECIAL = re.compile(r"[\\`*\[\]<|~${]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_OPENS_BLOCK = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |$))|(?=[-+](?: |$)|#+(?: |$)|>))")


@dataclass(eq=False)
class _Document(Parsed):
    headings: list[tuple[int, str]] = field(default_factory=list)
    """Where the text of each begins, and its words."""

    def localising(self, language: str) -> Iterator[Edit]:
        """A heading's anchor is made of its words, so one that a link points to gains the old anchor."""
        front = re.match(FRONT_MATTER, self.text)
        if declared := front and _DECLARED.search(front[0]):
            yield Edit(*declared.span(1), language)
        linked = {
            unquote(each) for each in re.findall(r"""(?:\]\(|\]: *|href=["'])#([^\s)"']+)""", self.text)
        }
        linked -= set(re.findall(r"""(?:\{:? ?#|\b(?:id|name)=["'])([\w-]+)""", self.text))
        seen: Counter[str] = Counter()
        for start, words in self.headings:
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            for anchor in sorted(
                {f"{slug}-{seen[slug]}" if seen[slug] else slug, re.sub("-+", "-", slug)} & linked
            ):
                linked.remove(anchor)
                yield Edit(start, start, f'<a id="{anchor}"></a>')
            seen[slug] += 1


def parse(source: Source, syntax: regex.Pattern[str] = _SYNTAX, is_mdx: bool = False) -> Parsed:
    parsed = _Document(source, [], pairs_by_position=True)
    masked = Masked.of(source, syntax)
    text = masked.text
    start = front.end() if (front := re.match(FRONT_MATTER, parsed.text)) else 0
    starts = [*(start + each for each in line_starts(text[start:])), len(text)]
    references: dict[str, Any] = {}
    blocks = _parser(is_mdx).parse(re.sub(r"\r*\n|\r", "\n", text[start:]), references)
    position = 0
    for before, block in zip([None, *blocks], blocks, strict=False):
        if block.level >= limits.DEEPEST_NESTING - 1:
            raise limits.too_deep(source.name)
        if block.type == "html_block" and block.map and not text.startswith(">", starts[block.map[0]]):
            parsed.segments += html.segments_in(parsed, masked, starts[block.map[0]], starts[block.map[1]])
        elif block.type == "inline" and block.map and before and block.content:
            content = re.sub(r"\n[ \t]+", "\n", block.content)
            if before.tag in ("td", "th"):
                content = content.replace("|", "\\|")
                position = text.index(content, max(position, starts[block.map[0]]))
                places: Sequence[int] = range(position, position + len(content) + 1)
                position += len(content)
            else:
                places = _places(text, content, starts[block.map[0] : block.map[1] + 1])
            segments = list(_segments(before.tag, content, places, references, masked, is_mdx))
            parsed.segments += segments
            if before.type == "heading_open":
                parsed.headings.append((places[0], " ".join(each.plain for each in segments)))
    return parsed


def _places(text: str, content: str, starts: list[int]) -> list[int]:
    """Where each character of a block stands in the file, whose lines may open with `>` or spaces."""
    places: list[int] = []
    for line, start, end in zip(content.split("\n"), starts, starts[1:], strict=False):
        found = text.rindex(line, start, end)
        places += range(found, found + len(line) + 1)
    return places


def _segments(
    key: str, content: str, places: Sequence[int], references: Any, masked: Masked, is_mdx: bool
) -> Iterator[Segment]:
    children = _parser(is_mdx).inline.parse(content, _parser(is_mdx), references, [])
    tokens = list(_without_html_code(_tokens(children, content), content))
    literal = {mark for child in children if child.type == "text" for mark in _SPECIAL.findall(child.content)}
    placed = [token._replace(start=places[token.start], end=places[token.end]) for token in tokens]
    escape = partial(_escaped, literal=literal)
    yield from segments_of(key, masked.restored(placed), escape, flowing=masked.text)
    for image in children:
        if image.type == "image" and image.content and content.startswith("](", image.meta["alt_end"]):
            inside = places[image.meta["alt_end"] - len(image.content) : image.meta["alt_end"] + 1]
            yield from _segments("image", image.content, inside, references, masked, is_mdx)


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
    return {"hardbreak": "break", "code_inline": "value"}.get(child.type, "code")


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
def _parser(is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.DEEPEST_NESTING}).enable(
        ["table", "strikethrough"]
    )
    parser.disable(["code", "html_block"] if is_mdx else [])  # There, indentation means nothing.
    parser.core.ruler.disable(["inline", "text_join"])
    for name in "newline", "escape", "link", "image", "autolink", "html_inline", "entity":
        parser.inline.ruler.at(name, _noting_end(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _noting_end(rules_inline.backtick))
    return parser


def _noting_end(rule: Rule) -> Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        applies = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return applies

    return noting
