"""Spelling without case, accents or glue marks, for comparing words of two languages."""

import unicodedata

from fewpair.text.tokeniser import GLUE


def plain_spelling(form: str) -> str:
    word = form.strip(GLUE).casefold()
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFKD", word) if not "\u0300" <= char <= "\u036f")
