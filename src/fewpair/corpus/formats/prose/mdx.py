"""MDX: Markdown with imports, JSX and expressions in braces. Only the text between them is translated."""

import regex

from fewpair.corpus.formats.prose import markdown
from fewpair.corpus.formats.prose.masks import FRONT_MATTER, PROSE
from fewpair.corpus.segments import Parsed
from fewpair.corpus.sources import Source

_DEFINITIONS = (
    r"""(?(DEFINE)(?P<string>"[^"\n]*+"|'[^'\n]*+'|`[^`]*+`)"""
    r"(?P<expression>\{(?:(?&string)|(?&expression)|[^{}])*+\})"
    r"""(?P<attributes>(?:"[^"]*+"|'[^']*+'|(?&expression)|[^<>{}/]|/(?!>))*+))"""
)
_NAME = r"(?!(?:code|kbd)\b)[A-Za-z][\w.-]*+(?=[\s/>])"
_TAG = rf"</?(?:{_NAME}(?&attributes)/?)?>"
_SYNTAX = regex.compile(
    rf"{_DEFINITIONS}(?:{markdown.CODE}"
    rf"|(?P<break>{FRONT_MATTER}|^(?:import|export)\s(?:[^\n]|\n(?![ \t\r]*\n))*+)"
    rf"|{markdown.EXTENSIONS}"
    rf"|^[ \t]*+(?P<break>(?:(?:{_TAG}|(?&expression))[ \t]*+)++)(?=\r?$)"
    rf"|(?P<break><br\s*/?>|</?(?:li|p|td|th|dt|dd|div|summary|h\d|TabItem)\b(?&attributes)>)"
    r"|(?P<code>(?=\{\s*/\*)(?&expression))"
    rf"|(?P<value><{_NAME}(?&attributes)/>|(?&expression))|(?P<close></(?:{_NAME})?\s*>)|(?P<open>{_TAG})"
    rf"|(?P<unclosed>\{{|<{_NAME})|{PROSE})",
    regex.MULTILINE,
)


def parse(source: Source) -> Parsed:
    return markdown.parse(source, _SYNTAX, is_mdx=True)
