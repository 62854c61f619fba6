"""LIFT, the dictionaries of FieldWorks and WeSay, with a column for each language."""

from collections import Counter, defaultdict
from typing import Any

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.fieldwork.toolbox import SPACE_IN_GLOSS
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source


def read(source: Source) -> list[Grid]:
    """The commonest language of the headwords is the source, and that of the glosses the target."""
    entries = [each for each in xml.parse(source, "lift").iterfind("entry") if not each.get("dateDeleted")]
    left_out = [("the entry is an affix", each.sourceline) for each in entries if _is_affix(each)]
    entries = [each for each in entries if not _is_affix(each)]
    forms = [_texts(each, "lexical-unit/form", "citation/form", "variant/form") for each in entries]
    senses = [_senses(each) for each in entries]
    ranked = [
        [language for language, _ in Counter(name for each in side for name in each).most_common()]
        for side in (forms, senses)
    ]
    ranked[1] = [name for name in ranked[1] if name not in ranked[0]]
    names = [*ranked[0], *ranked[1]]
    rows = [
        ["; ".join((meanings | words).get(name, ())) for name in names]
        for words, meanings in zip(forms, senses, strict=True)
    ]
    languages = next(iter(ranked[0]), None), next(iter(ranked[1]), None)
    lines = [each.sourceline for each in entries]
    return [Grid(source.name, rows, lines, source.described("LIFT"), names, languages, left_out)]


def _is_affix(entry: Any) -> bool:
    return any(
        trait.get("value", "").endswith("fix") for trait in entry.iterfind("trait[@name='morph-type']")
    )


def _senses(entry: Any) -> dict[str, list[str]]:
    """A sense without a gloss is given by its reversals, or else by its definition."""
    found: dict[str, list[str]] = defaultdict(list)
    for sense in entry.iter("sense", "subsense"):
        texts = _texts(sense, "definition/form") | _texts(sense, "reversal/form") | _texts(sense, "gloss")
        for language, glosses in texts.items():
            found[language] += (SPACE_IN_GLOSS.sub(" ", gloss) for gloss in glosses)
    return found


def _texts(parent: Any, *paths: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for form in (each for path in paths for each in parent.iterfind(path)):
        if form.find("text") is not None and (text := xml.text_of(form.find("text")).strip()):
            found[form.get("lang", "")].append(text)
    return found
