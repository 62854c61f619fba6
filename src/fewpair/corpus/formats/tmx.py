"""Translation memories, with a column for each language."""

from collections import Counter

from fewpair.corpus import limits
from fewpair.corpus.formats import xml
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source


def read(source: Source) -> list[Grid]:
    root = xml.parse(source, "tmx")
    units, lines = [], []
    for unit in root.iterfind("{*}body/{*}tu"):
        texts: dict[str, str] = {}
        for segment in unit.iterfind("{*}tuv/{*}seg"):
            variant = segment.getparent()
            texts.setdefault(_tag(variant.get(f"{xml.XML}lang") or variant.get("lang")), xml.text_of(segment))
        units.append(texts)
        lines.append(unit.sourceline)
    # `en-US` and `en-GB` share a column, unless some unit translates between them.
    regional = {name for unit in units for name, count in Counter(map(_primary, unit)).items() if count > 1}
    units = [
        {tag if _primary(tag) in regional else _primary(tag): unit[tag] for tag in unit} for unit in units
    ]
    names = list(dict.fromkeys(tag for unit in units for tag in unit))
    if len(names) > limits.MAX_COLUMNS:
        raise limits.too_wide(source.name)
    declared = next((_tag(each.get("srclang")) for each in root.iterfind("{*}header[@srclang]")), None)
    rows = [[unit.get(name, "") for name in names] for unit in units]
    return [Grid(source.name, rows, lines, source.described("TMX"), names, (declared, None))]


def _tag(language: str | None) -> str:
    return (language or "").strip().lower().replace("_", "-")


def _primary(tag: str) -> str:
    return tag.partition("-")[0]
