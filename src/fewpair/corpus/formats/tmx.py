"""Translation memories, with a column for each language."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from fewpair.corpus import limits
from fewpair.corpus.formats import xml
from fewpair.corpus.languages import similarity, standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

Unit = Sequence[tuple[str | None, str]]
"""The language and the text of each variant."""


def read(source: Source) -> list[Grid]:
    root = xml.parse(source, "tmx")
    entries = root.findall("{*}body/{*}tu")
    units = [
        [
            (language_attribute(each.getparent()), xml.text_of(each))
            for each in entry.iterfind("{*}tuv/{*}seg")
        ]
        for entry in entries
    ]
    declared = next((each.get("srclang") for each in root.iterfind("{*}header[@srclang]")), None)
    return [grid_of_units(source, "TMX", units, [entry.sourceline for entry in entries], declared)]


def grid_of_units(
    source: Source, form: str, units: Sequence[Unit], lines: list[int], source_lang: str | None
) -> Grid:
    """A column for each language. Of several texts that a unit has in one, the first counts."""
    tagged = [[(_tag(language), text) for language, text in unit] for unit in units]
    columns = _columns([[tag for tag, _ in unit] for unit in tagged], source)
    names = list(dict.fromkeys(columns.values()))
    texts = [{columns[tag]: text for tag, text in reversed(unit)} for unit in tagged]
    rows = [[unit.get(name, "") for name in names] for unit in texts]
    return Grid(source.name, rows, lines, source.described(form), names, (_tag(source_lang) or None, None))


def _columns(units: list[list[str]], source: Source) -> dict[str, str]:
    """The column of each tag.

    `en-US` and `en-GB` share one, unless a unit translates between them or the user asks for one of them.
    `zh-CN` and `zh-TW` never do, as their scripts differ.
    """
    variants = defaultdict(list)
    for tag in (tags := dict.fromkeys(tag for unit in units for tag in unit)):
        variants[_primary(tag)].append(tag)
    if len(tags) > limits.MAX_COLUMNS:
        raise limits.too_wide(source.name)
    apart = {name for unit in units for name, count in Counter(map(_primary, set(unit))).items() if count > 1}
    apart |= {_primary(tag) for tag in map(_tag, source.languages) if "-" in tag and tag in tags}
    apart |= {name for name, its in variants.items() if not all(similarity(a, b) for a in its for b in its)}
    return {tag: tag if _primary(tag) in apart else variants[_primary(tag)][0] for tag in tags}


def language_attribute(element: Any) -> str | None:
    language: str | None = element.get(f"{xml.XML}lang") or element.get("lang")
    return language


def _tag(language: str | None) -> str:
    return (language or "").strip().lower().replace("_", "-")


def _primary(tag: str) -> str:
    return tag.partition("-")[0]


def new_memory(languages: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A translation memory with a unit for each row of texts in `languages`."""
    tags = [standard_tag(name) or f"und-x-{number}" for number, name in enumerate(languages, 1)]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<tmx version="1.4">',
        '<header creationtool="fewpair" creationtoolversion="1" segtype="sentence" o-tmf="fewpair" '
        f'adminlang="en" srclang="{tags[0]}" datatype="plaintext"/>',
        "<body>",
    ]
    for row in rows:
        texts = zip(tags, (xml.escape(str(cell)) for cell in row), strict=False)
        variants = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in texts if text)
        lines += [f"<tu>{variants}</tu>"] if variants else []
    return "\n".join([*lines, "</body>", "</tmx>", ""]).encode()
