"""The table of scripts. Each entry is the inside of a character class of the `regex` module.

Saved models cut text by these classes, so an entry never changes. A new use may add one.
"""

import regex

CASED = r"\p{Lu}\p{Ll}"
CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
"""Chinese and Japanese, which put no space even around a foreign word or an address."""
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSEGMENTED = rf"{CJK}\p{{Line_Break=Complex_Context}}"
"""Letters of the scripts that mark neither words nor syllables."""
UNSPACED = rf"{UNSEGMENTED}{SOUTHEAST_ASIAN}\p{{Tibetan}}"
"""All scripts that put no space between words."""
DIRECTION_MARKS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
HYPHENS = "-\u2010\u2011"
SENTENCE_MARKS = r"\p{Sentence_Terminal}།༎។៕"

INVISIBLES = "\xad\u0640\u200b\u2060\ufeff"
"""The soft hyphen, tatweel, the zero-width space and the word joiners. They only say how to set a word."""
_IN_A_WORD = regex.compile(
    rf"(?<=[\p{{L}}\p{{M}}])[\xad\u0640\u2060\ufeff]++(?=[\p{{L}}\p{{M}}])"
    rf"|(?<=[{CASED}])\u200b(?=[{CASED}])"  # In Thai or Khmer it separates words.
)
INVISIBLE = regex.compile(rf"{_IN_A_WORD.pattern}|[\xad\u2060\ufeff]++")


def has_invisibles(text: str) -> bool:
    """A quick test, before a search for `INVISIBLE`."""
    return not text.isprintable() or "\u0640" in text


def without_invisibles(text: str) -> str:
    """A word is the same word with a soft hyphen, a word joiner or tatweel in it."""
    return _IN_A_WORD.sub("", text) if has_invisibles(text) else text
