"""What the text of one language is like, and a tokeniser that suits it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from fewpair.common.mapped import evenly
from fewpair.text.scripts import HYPHENS
from fewpair.text.tokens.casing import Truecaser
from fewpair.text.tokens.subwords import WordPieces
from fewpair.text.tokens.tokeniser import Tokeniser, Unit, chunks, clitic_and_host
from fewpair.text.words import WORD

LONGEST_USUAL_WORD = 16
SMALL_ALPHABET = 200
PIECES_OF_WORDS = 500
PIECES_OF_RUNS = 3000  # In unspaced text the pieces must do the work of words.
MIN_SHARE_OF_A_LETTER = 0.02
MIN_WORDS_WITH_A_LETTER = 20
MIN_SHARE_OF_FREE_HOSTS = 0.1
_INNER_SYMBOL = regex.compile(r"(?<=\p{L})[\p{S}:·ʼ](?=\p{L})")


@dataclass(frozen=True)
class Profile:
    spaced: bool
    """Lines hold several words, with spaces between them."""
    single_words: bool
    caseless: bool
    large_alphabet: bool
    novelty: float
    """The share of running words that occur only once in a sample of 5,000."""
    letters: str

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Profile":
        return cls._of_sample(tuple(evenly(lines)))

    @classmethod
    @lru_cache(8)  # Each stage of training asks again.
    def _of_sample(cls, lines: tuple[str, ...]) -> "Profile":
        words = [word for line in lines for word in line.split()]
        alphabet = Counter(char for word in words for char in word.lower() if char.isalpha())
        large_alphabet = len(alphabet) > SMALL_ALPHABET
        word_length = sum(map(len, words)) / len(words)
        is_one_run = len(words) < 1.4 * len(lines)
        single_words = is_one_run and word_length <= (4 if large_alphabet else LONGEST_USUAL_WORD)
        longest = LONGEST_USUAL_WORD / 2 if large_alphabet else LONGEST_USUAL_WORD
        cased = sum(count for char, count in alphabet.items() if char.islower())
        symbols = Counter(symbol for word in words for symbol in _INNER_SYMBOL.findall(word))
        sample = Counter(word.lower().strip(".,!?") for word in words[:5000])
        return cls(
            spaced=not is_one_run and word_length <= longest,
            single_words=single_words,
            caseless=cased < alphabet.total() / 2,
            large_alphabet=large_alphabet,
            novelty=sum(count == 1 for count in sample.values()) / sample.total(),
            letters="".join(s for s, count in symbols.items() if count > MIN_SHARE_OF_A_LETTER * len(words)),
        )


def is_presplit(lines: Sequence[str]) -> bool:
    """Whether punctuation stands apart from its words, as in "it was good , we left ."."""
    words = [word for line in evenly(lines) for word in line.split() if word[-1] in ".,!?;:"]
    return sum(len(word) == 1 for word in words) > 0.5 * len(words)


def _apostrophe_is_a_letter(lines: Sequence[str]) -> bool:
    """What follows the "l'" of French is a word by itself. What follows the "k'" of K'iche' is not."""
    words = {word for line in evenly(lines) for word in WORD.findall(line.lower())}
    hosts = [parts[1] for parts in map(clitic_and_host, words) if parts]
    is_common = len(hosts) > max(MIN_WORDS_WITH_A_LETTER, MIN_SHARE_OF_A_LETTER * len(words))
    return is_common and sum(host in words for host in hosts) < MIN_SHARE_OF_FREE_HOSTS * len(hosts)


def learn_tokeniser(lines: Sequence[str], unit: Unit, masked: Sequence[str] = ()) -> Tokeniser:
    profile = Profile.of(lines)
    spaced = unit == "word" or (unit == "subword" and profile.spaced)
    letters = profile.letters + ("'’" if spaced and _apostrophe_is_a_letter(lines) else "")
    plain = Tokeniser(unit, spaced, profile.caseless, letters, list(masked), hyphens=HYPHENS)
    if unit == "char":
        return plain
    first_chunks: Counter[str] = Counter()
    inner_chunks: Counter[str] = Counter()
    for line in lines:
        found = chunks(line, masked)
        first_chunks.update(found[:1])
        inner_chunks.update(found[1:])
    first: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for counts, words in ((first_chunks, first), (inner_chunks, inner)):
        for chunk, count in counts.items():
            for word in plain.words(chunk):
                words[word] += count
    truecaser = Truecaser.learn(inner, first) if spaced else None
    learned = (
        WordPieces.learn(first + inner, PIECES_OF_WORDS if spaced else PIECES_OF_RUNS)
        if unit == "subword" and first + inner
        else None
    )
    return replace(plain, truecaser=truecaser, pieces=learned)
