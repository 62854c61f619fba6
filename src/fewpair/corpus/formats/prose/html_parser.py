"""Python's HTML parser, made to lose no text and to read alike in every version of Python."""

import html
import re
from html.parser import HTMLParser

OVERLONG_REFERENCE = re.compile(r"&#\d{100,};?")
"""`html.unescape` fails on thousands of digits."""


def unescape(text: str) -> str:
    return html.unescape(OVERLONG_REFERENCE.sub("\ufffd", text))


class Parser(HTMLParser):
    # Later versions add to both.
    CDATA_CONTENT_ELEMENTS = ("script", "style")  # type: ignore[misc]
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def read(self, document: str) -> str:
        """Returns what was unfinished at the end, as in "x <y". That is text, which `close` might drop."""
        self.feed(document)
        if rest := self.rawdata:
            self.handle_data(rest if self.cdata_elem else unescape(rest))
        return "" if self.cdata_elem else rest

    def handle_section(self, written: str) -> None:
        """Called for `<![if IE]>`, `<![CDATA[...]]>` and the like. Some versions fail on unknown ones."""

    def parse_html_declaration(self, i: int) -> int:
        if not self.rawdata.startswith("<![", i):
            return super().parse_html_declaration(i)
        closing = "]]>" if self.rawdata.startswith("<![CDATA[", i) else ">"
        end = self.rawdata.find(closing, i)
        if end < 0:
            return end
        self.handle_section(self.rawdata[i : end + len(closing)])
        return end + len(closing)
