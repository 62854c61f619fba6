"""Cuts HTML into markup, which is kept, and passages of text, which are translated."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from fewpair.corpus.formats.prose.html_parser import OVERLONG_REFERENCE, Parser, unescape

INLINE = {"a", "abbr", "b", "bdi", "cite", "del", "em", "font", "i", "ins", "mark", "q", "s", "small"}
INLINE |= {"span", "strong", "sub", "sup", "time", "u"}
VERBATIM = {"code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_SPACES = re.compile(r"[ \t\r\n]+")


@dataclass
class _Passage:
    """Text and the inline tags within it. A model sees those as `<0>` and `</0>`, whatever they hold."""

    text: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    markup_after: str = ""
    has_words: bool = False

    def filled(self, text: str) -> str:
        parts = re.split(r"(</?\d+>)", text)
        escaped = (self.tags.get(part) or html.escape(unescape(part), quote=False) for part in parts)
        return "".join(escaped) + self.markup_after


class Markup(Parser):
    def __init__(self, document: str, keeps_tags: bool) -> None:
        """`keeps_tags` says that the model carries tags over, so a sentence need not be cut at them."""
        super().__init__()
        self._inline = INLINE if keeps_tags else set()
        self._passages = [_Passage()]
        self._verbatim: list[str] = []
        self.read(OVERLONG_REFERENCE.sub("\ufffd", document))

    @property
    def texts(self) -> list[str]:
        return [_SPACES.sub(" ", each.text) for each in self._passages if each.has_words]

    def filled(self, translations: Iterable[str]) -> str:
        """Whatever a model writes stays text."""
        texts = iter(translations)
        return "".join(each.filled(next(texts) if each.has_words else each.text) for each in self._passages)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        opens = tag in VERBATIM or ("translate", "no") in attrs
        if tag not in VOID and (tag == self._verbatim[0] if self._verbatim else opens):
            self._verbatim.append(tag)
        self._add_tag(tag, self.get_starttag_text() or "")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        self._add_tag(tag, f"</{tag}>")
        if self._verbatim[-1:] == [tag]:
            self._verbatim.pop()

    def handle_data(self, data: str) -> None:
        if not data:
            return
        if self.cdata_elem in self.CDATA_CONTENT_ELEMENTS:
            self._keep(data)
        elif self._verbatim:
            self._keep(html.escape(data, quote=False))
        else:
            passage = self._open_passage()
            passage.text += html.escape(data, quote=False)
            passage.has_words |= not data.isspace()

    def handle_comment(self, data: str) -> None:
        self._keep(f"<!--{data}-->")

    def handle_decl(self, decl: str) -> None:
        self._keep(f"<!{decl}>")

    def handle_pi(self, data: str) -> None:
        self._keep(f"<?{data}>")

    def handle_section(self, written: str) -> None:
        self._keep(written)

    def _add_tag(self, name: str, written: str) -> None:
        if name not in self._inline or self._verbatim:
            self._keep(written)
            return
        passage = self._open_passage()
        placeholder = f"</{len(passage.tags)}>" if written.startswith("</") else f"<{len(passage.tags)}>"
        passage.tags[placeholder] = written
        passage.text += placeholder
        if len(passage.tags) == 1000:  # A placeholder has at most three digits.
            self._passages.append(_Passage())

    def _keep(self, markup: str) -> None:
        self._passages[-1].markup_after += markup

    def _open_passage(self) -> _Passage:
        if self._passages[-1].markup_after:
            self._passages.append(_Passage())
        return self._passages[-1]
