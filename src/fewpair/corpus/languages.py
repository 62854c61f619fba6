"""Recognises a language in a column's name or a tag: `de`, `de-DE`, `kaz_Cyrl`, `German`, `Deutsch (CH)`."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langcodes import Language

# Spellings in use that the Unicode locale data lacks. zt and pb are LibreTranslate's.
_ALIASES = {
    "jp": "ja",
    "zt": "zh-Hant",
    "pb": "pt-BR",
    "英文": "en",
    "汉语": "zh",
    "漢語": "zh",
    "हिंदी": "hi",
}
_ALIASES |= {"farsi": "fa", "mandarin": "zh", "castellano": "es", "espanol": "es", "francais": "fr"}
_ALIASES |= {"ingles": "en", "česky": "cs", "melayu": "ms", "slovene": "sl", "srpski": "sr"}
_NAMED_IN = ["en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "zh", "ja", "ko"]
_MODIFIERS = {"@latin": "-latn", "@cyrillic": "-cyrl"}  # As in gettext's sr@latin.
_QUALIFIED = re.compile(r"([^(_@-]+?)(?:(?:[-_@][a-z0-9]{2,8}){1,2}|\s*\(.*\))?")
WIDELY_SPOKEN = 20_000_000


def language_of(name: str | None) -> str | None:
    """The language's code, with the script where that is not its usual one: `de`, `zh-Hant`."""
    language = _parsed(name)
    if language is None:
        return None
    code, script = _code(language), language.maximize().script
    return code if script == _get(code).maximize().script else f"{code}-{script}"


def similarity(first: str | None, second: str | None) -> int:
    """2 for the same name or tag, 1 for the same language in a script that fits, and otherwise 0."""
    if not first or not second:
        return 0
    first, second = (_spelled(name) for name in (first, second))
    left, right = _parsed(first), _parsed(second)
    if first == second:
        return 2
    if left is None or right is None:
        return int(first.split("-")[0] == second.split("-")[0])
    leaves_script_open = any(not (each.script or each.territory) for each in (left, right))
    scripts_fit = leaves_script_open or left.maximize().script == right.maximize().script
    return int(_code(left) == _code(right) and scripts_fit)


def name_of(code: str) -> str:
    """The language's name in English, or `code` if it is unknown."""
    language = language_of(code)
    return _get(language).display_name() if language else code


def languages_in_name(name: str) -> tuple[str, str] | tuple[None, None]:
    """The source and the target that a folder's name such as `de-en` tells."""
    source, _, target = name.partition("-")
    if target and "-" not in target and language_of(source) and language_of(target):
        return source, target
    return None, None


def standard_tag(name: str | None) -> str | None:
    """The tag of BCP 47 that file formats ask for: `pt-BR` for `pt_BR`, and `de` for `German`."""
    if name and name.isascii() and _is_valid(name) and len(re.split("[-_]", name)[0]) <= 3:
        return name.replace("_", "-")
    return language_of(name)


def with_region(tag: str) -> str:
    """`de-DE` for `de`, as Word needs it."""
    return tag if "-" in tag else f"{tag}-{_get(tag).maximize().territory}"


def script_of(tag: str) -> str | None:
    return _get(tag).maximize().script


def is_right_to_left(tag: str) -> bool:
    return script_of(tag) in ("Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa")


def is_code(name: str) -> bool:
    """Whether `name` is any of the 8,000 codes of ISO 639, many of which are also words."""
    return len(name) <= 3 and _is_valid(name)


def may_be_a_word(name: str) -> bool:
    """`cat` and `kat` are the codes of Catalan and Georgian, but are more likely to be words."""
    return len(name) == 3 and is_code(name) and _get(name).speaking_population() < WIDELY_SPOKEN


def _spelled(name: str) -> str:
    name = re.sub(r"@\w+$", lambda found: _MODIFIERS.get(found[0], found[0]), name.casefold())
    return _ALIASES.get(name, name).casefold().replace("_", "-")


def _get(tag: str) -> "Language":
    import langcodes  # Its tables take a tenth of a cold start, and plain text needs none of them.

    return langcodes.Language.get(tag)


def _is_valid(tag: str) -> bool:
    import langcodes

    return langcodes.tag_is_valid(tag)


def _code(language: "Language") -> str:
    code = str(language.prefer_macrolanguage().language)
    return {"nb": "no", "fil": "tl"}.get(code, code)


@lru_cache(maxsize=10_000)
def _parsed(name: str | None) -> "Language | None":
    """The language of a whole tag or name, or else that of its first part, as in `de_text`."""
    name = _spelled(name or "")
    qualified = _QUALIFIED.fullmatch(name) if len(name) < 60 else None
    if qualified is None:
        return None
    first = _spelled(qualified[1])
    return _from_tag(name) or _from_name(name) or _from_tag(first) or _from_name(first)


def _from_tag(tag: str) -> "Language | None":
    """A rare language needs its script, as in `git_Latn`, or columns such as `pos` and `age` would count."""
    if not (tag.isascii() and len(tag.split("-")[0]) in (2, 3) and _is_valid(tag)):
        return None
    language = _get(tag)
    code = _code(language)
    is_known = language.language and (language.script or len(code) == 2 or _get(code).speaking_population())
    return language if is_known else None


def _from_name(name: str) -> "Language | None":
    """langcodes also finds a word that only begins like a name, or is one in some remote language."""
    import langcodes

    with suppress(LookupError):
        language = langcodes.find(name)
        names = {language.display_name(each).casefold() for each in (*_NAMED_IN, str(language))}
        if name in names and len(name.encode()) > 3:
            return language
    return None
