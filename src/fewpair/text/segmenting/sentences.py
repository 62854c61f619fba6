"""Cuts a text into sentences, and a long sentence into pieces, in any language.

Pieces always join back to the text, and white space stays on the piece before it. A missed boundary costs a
translation little and a false one a lot, so a doubtful full stop is not a boundary.
"""

from math import ceil

import regex

from fewpair.text.scripts import SENTENCE_MARKS, UNSPACED

# German closes a quotation with the marks that open an English one.
_CLOSERS = r"""[\p{Pe}\p{Pf}"'“‘«]{0,9}"""
_CLOSING_MARKUP = r"(?:</\w+>|<\w+/>|[*_~]{1,3})*+"
_SPACE = r"[^\S\u00a0\u2007\u202f]"  # A no-break space says that its neighbours belong together.

# Most scripts have marks that only ever end a sentence, so these need no space after them.
_SURE_MARK = rf"(?![.!?․﹒．‼‽⁇-⁉၊])[{SENTENCE_MARKS}]"
_ENDING = regex.compile(
    rf"(?P<wide>[。！？｡]++[\p{{Pe}}\p{{Pf}}]*+|{_SURE_MARK}(?:{_SURE_MARK}| [།༎])*+(?!\d)"
    rf"(?:[\p{{Pe}}\p{{Pf}}]|[\"'](?!\w))*+){_CLOSING_MARKUP}\s*"
    rf"|(?<![\p{{Sentence_Terminal}}…])(?P<mark>[\p{{Sentence_Terminal}}…]++|(?<=\p{{Greek}});)"
    rf"(?:\s»)?{_CLOSERS}{_CLOSING_MARKUP}{_SPACE}+"
)
_OPENING = regex.compile(
    r"""(?:<\w[^<>]{0,200}>|[*_~]{1,3}|[\p{Ps}\p{Pi}"'»¿¡—–-]\s?){0,4}[\p{Lu}\p{Lt}\p{Lo}]"""
)
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}.'’%-]{0,40}")
_LEADING_SPACE = regex.compile(r"(?r)\s+")
_LOWER_CASE_WORD = regex.compile(r"\s*\p{L}")
_ABBREVIATION = regex.compile(
    r"""\d{1,2} | [IVX]+                                   # an ordinal: 3. Mai, Henry VIII.
    | [\p{Lu}\p{Ll}]\p{M}* | (?:\p{L}{1,2}\.-?)+\p{L}{1,2}  # an initial, z.B., U.S., J.-P.
    | \p{Lu}\p{Ll}                                         # Dr, Mr, St, Nr
    | (?i:[b-df-hj-np-tv-xz])[b-df-hj-np-tv-xz]+           # no vowel: Mrs, bzw, vs
    | Prof | Sra | Mme | Mlle | Gen | Gov | Sen | Rev | Rep | Capt | Col | Fig | Abb | Abs | Mio
    | ca | etc | usw | inkl | evtl | sog | approx | ул | им | см""",
    regex.VERBOSE,
)
_WORD = regex.compile(
    rf"(?:(?=[{UNSPACED}])\X[^\s\p{{L}}\p{{N}}\p{{Ps}}\p{{Pi}}<{{%$]*|[^\s{UNSPACED}]{{1,30}}\p{{M}}*)\s*"
)
_PLAIN = regex.compile(r"[ -~\xa1-\u052f]*")  # Latin, Greek and Cyrillic, with no white space but the space.
_PAUSE = regex.compile(rf"(?r)(?:(\p{{Sentence_Terminal}})|([;:；：—–])|([,،、，])){_CLOSERS}\s*")


def split_sentences(text: str) -> list[str]:
    """The sentences of a text."""
    if text[:-1].replace(" ", "").replace(",", "").isalpha():
        return [text]
    endings = (ending for ending in _ENDING.finditer(text) if ending.end() < len(text))
    return _cut(text, [ending.end() for ending in endings if _ends_sentence(text, ending)])


def split_long(text: str, max_words: int) -> list[str]:
    """Pieces of at most `max_words` words, cut at the strongest pause near the end of each.

    In a script without spaces, each character counts as a word. Elsewhere a word has up to 30 characters.
    """
    if text.count(" ") + len(text) / 30 + 1 <= max_words and _PLAIN.fullmatch(text):  # Spares the count.
        return [text]
    ends = [word.end() for word in _WORD.finditer(text)]
    cuts, start = [], 0
    while (left := len(ends) - start) > max_words:
        even_share = ceil(left / ceil(left / max_words))  # So that the last piece is not a stray word.
        start = max(
            range(start + max(1, max_words // 3), start + max_words + 1),
            key=lambda stop: (_pause(text, ends[stop - 1]), -abs(stop - start - even_share)),
        )
        cuts.append(ends[start - 1])
    return _cut(text, cuts)


def _ends_sentence(text: str, ending: regex.Match) -> bool:
    if ending["wide"]:
        return not ending["wide"].endswith(("」", "』"))  # A Japanese quotation runs on into its verb.
    word = _LAST_WORD.match(text, 0, ending.start())[0]
    if not word and _LEADING_SPACE.fullmatch(text, 0, ending.start()):
        return False
    if not _OPENING.match(text, ending.end()):
        # Text in lower case shows a sentence's end only if it is tokenised: "it was good . we left ."
        stands_alone = ending["mark"] in ".!?" and text[ending.start() - 1 : ending.start()] == " "
        return stands_alone and bool(_LOWER_CASE_WORD.match(text, ending.end()))
    return ending["mark"] != "." or not _ABBREVIATION.fullmatch(word)


def _pause(text: str, end: int) -> int:
    """3 after a full stop, 2 after a colon or dash, 1 after a comma, 0 at a space and -1 without one."""
    if pause := _PAUSE.match(text, 0, end):
        return 4 - int(pause.lastindex)
    return 0 if text[end - 1].isspace() else -1


def _cut(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
