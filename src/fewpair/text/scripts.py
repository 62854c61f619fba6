"""The table of scripts. Each entry is the inside of a character class of the `regex` module.

Saved models cut text by these classes, so an entry never changes. A new use may add one.
"""

CASED = r"\p{Lu}\p{Ll}"
CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
"""Chinese and Japanese, which put no space even around a foreign word or an address."""
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSEGMENTED = rf"{CJK}\p{{Line_Break=Complex_Context}}"
"""Letters of the scripts that mark neither words nor syllables."""
UNSPACED = rf"{UNSEGMENTED}{SOUTHEAST_ASIAN}\p{{Tibetan}}"
"""All scripts that put no space between words."""
