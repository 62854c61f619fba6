"""Names the encoding of text that is not Unicode, by asking which reading spells a real language.

General detectors often take a short Western file for a Baltic or Central European one, so Latin scripts
are judged here, by their alphabets. Other scripts go to charset-normalizer.
"""

import re
from collections import Counter
from contextlib import suppress
from itertools import permutations

SAMPLE_BYTES = 100_000
# How much worse than a rival each may read and still win: Windows-1252 is by far the commonest.
LATIN: dict[str, float] = {
    "windows-1252": 0.5,
    "windows-1250": 0,
    "windows-1254": 0,
    "windows-1257": 0,
    "iso-8859-2": 0,
}
LATIN |= {"mac-roman": 0, "cp850": 0}
OTHERS = ["cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"]
OTHERS += ["gb18030", "big5", "cp932", "euc_jp", "cp949"]
# The letters beyond ASCII of each language, or group of like languages.
ALPHABETS = """äöüßé àâçéèêëîïôùûœ áéíóúñü áàâãçéêíóôõú àèéìòù àçèéíïòóúü åäöé åæøé áðéíóúýþæö äöõüšž
    ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű čćđšž ăâîşţ âçğıİîöşü ąčęėįšųūž
    āčēģīķļņšūž çë""".split()  # noqa: SIM905
LETTER = r"[^\W\d_]"
_ODDITY = re.compile(
    rf"(?<={LETTER})[^\w\s\0-\x7f’´–—…·\xad](?={LETTER})"  # a symbol inside a word
    r"|[\x80-\x9f¤¦¨¬¯¸ˆ˜ˇ˘˙˛˝ƒ†‡‰¶\u2200-\u25ff]|(?<=[a-z]{2})[¹³¼½¾±]"  # marks that prose hardly uses
    rf"|[¹²³¼½¾ªº](?={LETTER})"
    r"|\b[À-ÿ]{3,}\b"  # a word of nothing but accented letters
    r"|(?<=[a-z])[À-ÖØ-Þ]|(?<=[^\0-\x7f]{3})[^\0-\x7f]"  # a capital inside a word; too many accents in a row
)


def likely_encodings(content: bytes) -> list[str]:
    """One name if it is clear, and otherwise none or several."""
    lines = (line for line in content.splitlines() if not line.isascii())
    sample = b"\n".join(lines)[:SAMPLE_BYTES]
    sample = sample.rpartition(b"\n")[0] if len(sample) == SAMPLE_BYTES and b"\n" in sample else sample
    return _latin(sample) or _other_script(sample)


def _latin(sample: bytes) -> list[str]:
    readings: dict[str, str] = {}
    for encoding in LATIN:
        with suppress(UnicodeDecodeError):
            readings.setdefault(sample.decode(encoding), encoding)
    costs = {encoding: _strangeness(text) - LATIN[encoding] for text, encoding in readings.items()}
    ranked = sorted(costs, key=costs.__getitem__)
    best = costs[ranked[0]]
    if best > sum(byte > 127 for byte in sample) / 4:
        return []
    if ranked[0] == "windows-1252":
        return ranked[:1]
    return [encoding for encoding in ranked if costs[encoding] < best + 0.5]


def _strangeness(text: str) -> float:
    """Odd characters, and letters that the two best alphabets lack. A file of pairs holds two languages."""
    found = Counter(re.findall(r"[^\W\d_\0-\x7fªºµ²³¹¼½¾]", text))
    covered = [{letter for letter in found if {letter, letter.lower()} & set(each)} for each in ALPHABETS]
    explained = max(
        sum(found[letter] for letter in first) + 0.5 * sum(found[letter] for letter in second - first)
        for first, second in permutations(covered, 2)
    )
    return 2 * len(_ODDITY.findall(text)) + found.total() - explained


def _other_script(sample: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    words = b" ".join(word for word in sample.split() if not word.isascii())
    matches = list(from_bytes(words, cp_isolation=OTHERS, preemptive_behaviour=False))
    best = matches[0] if matches else None
    return [
        match.encoding
        for match in matches
        if best and match.chaos <= best.chaos + 0.02 and match.coherence >= best.coherence - 0.05
    ]
