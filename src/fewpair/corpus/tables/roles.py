"""What a column's name says about its content."""

import re
from enum import Enum

from fewpair.corpus.languages import language_of


class Role(Enum):
    """Each value lists the words that give a name this role."""

    ASIDE = """id ids idx index key no nr num number row line note notes comment comments remark remarks
        context status date time timestamp created updated author user url file score confidence probability
        lang language locale split page checked reviewed unnamed notiz kommentar bemerkung anmerkung
        datum nota pos frequency respondent region area wave age gender confirmed familiarity"""
    SOURCE = """source src input original orig from msgid prompt question before term front quelle quelltext
        ausgangstext ausgangssprache frage vorderseite
        origen fuente origine 原文 源文 оригинал old
        historical noisy incorrect complex article headword lemma lexeme"""
    TARGET = """target tgt trg output translation translated to msgstr reference references ref completion
        response answer after summary back ziel zieltext zielsprache antwort rückseite meaning
        übersetzung destino traducción cible traduction
        traduzione tradução 译文 訳文 перевод modern normalised normalized clean correct corrected
        simple headline gloss glosses sense senses"""
    LABEL = """label labels class category intent topic sentiment tag type polarity genre kategorie klasse
        code codes theme themes categoría etiqueta catégorie étiquette 标签 类别 ラベル"""
    TEXT = """text texts sentence sentences phrase segment content message body review tweet utterance query
        document description satz texte texto frase testo 文本 текст word string"""


_ROLES = {word: role for role in Role for word in role.value.split()}
_WORDS = re.compile(r"[A-Z]?[a-z]+(?![^\W\d_A-Z])|[^\W\d_]+")


def role_of(name: str) -> Role | None:
    """`Source text` is a source and `source_id` an aside. A name with an unknown word has no role."""
    words = _words(name)
    if not all(word in _ROLES or _language_of_word(word) for word in words):
        return None
    if words[-1:] == ["id"] and len(words) > 1:
        return Role.ASIDE
    if name.casefold() in ("source language", "target language"):  # People head the texts themselves so.
        return _ROLES[words[0]]
    found = {_ROLES.get(word) for word in words}
    return next((role for role in Role if role in found), None)


def language_in(name: str) -> str | None:
    """That of `de-DE`, `German sentence` or `text_de`."""
    if name.casefold() in _ROLES:
        return None
    found = {_language_of_word(word) for word in _words(name) if word not in _ROLES}
    return language_of(name) or (found.pop() if len(found) == 1 else None)


def meaning_of(name: str) -> Role | str | None:
    return language_in(name) or role_of(name)


def _language_of_word(word: str) -> str | None:
    """Also in the German adjective of `Englischer Satz`."""
    return language_of(re.sub("(?<=sch)e[rs]?$", "", word))


def _words(name: str) -> list[str]:
    is_prose = len(name) > 40 or name.endswith(("!", "?")) or (name.endswith(".") and len(name) > 4)
    return [] if is_prose else [word.casefold() for word in _WORDS.findall(name)]
