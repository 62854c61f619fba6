"""SentencePiece models that give back exactly the text they were given, in any script."""

import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import regex
import sentencepiece

from fewpair.common.mapped import blocks, evenly
from fewpair.text.scripts import UNSEGMENTED
from fewpair.text.tokens.vocabulary import END, START, RaggedIds

PAD, BLANK = 0, 3
TAGS = range(4, 12)
"""Ids that no text yields. One can close a source in place of END, to say what kind of source it is."""
BYTES = range(TAGS.stop, TAGS.stop + 256)
"""They spell what the vocabulary lacks."""

MAX_LINES = 60_000
LONGEST_LINE = 1000  # SentencePiece skips longer lines, so words are cut for its training.
_SPACE_MARK, _ESCAPED_SPACE_MARK = "▁", "\x1c"  # Clean text never holds the second, as it is white space.
_SIGN = r"[\p{M}\u200c\u200d\u0e33\u0eb3]"  # Thai and Lao have one vowel sign that counts as a letter.
_SIGNS = regex.compile(rf"{_SIGN}*")
_LETTER_WITH_SIGNS = regex.compile(rf"\p{{L}}{_SIGN}+|\p{{Lo}}")
_PRIVATE_USE = range(0x100000, 0x10FFFE)
_WORD = regex.compile(rf"[{UNSEGMENTED}]\p{{M}}*|(?:(?![{UNSEGMENTED}])[\p{{L}}\p{{M}}\u200c\u200d])+")


@dataclass(eq=False)
class _SentencePiece:
    model: bytes

    def __post_init__(self) -> None:
        self._processor: Any = sentencepiece.SentencePieceProcessor()
        self._processor.load_from_serialized_proto(self.model)


def _train(lines: Iterable[str], letters: Collection[str] = (), **options: Any) -> bytes:
    """The model reads each of `letters` as one private character, and writes it back, so none is ever cut."""
    model = io.BytesIO()
    with TemporaryDirectory() as folder:
        options |= _write_rules(letters, Path(folder)) if letters else {"normalization_rule_name": "identity"}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            hard_vocab_limit=False,
            character_coverage=1.0,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    # The model records where its rules were, which would make each run's bytes differ.
    return model.getvalue().replace(folder.encode(), b"-" * len(folder.encode()))


def _write_rules(letters: Collection[str], folder: Path) -> dict[str, str]:
    rules = [
        (" ".join(f"{ord(char):X}" for char in letter), f"{code:X}")
        for letter, code in zip(sorted(letters), _PRIVATE_USE, strict=False)
    ]
    reading, writing = folder / "reading.tsv", folder / "writing.tsv"
    reading.write_text("".join(f"{letter}\t{code}\n" for letter, code in rules))
    writing.write_text("".join(f"{code}\t{letter}\n" for letter, code in rules))
    return {"normalization_rule_tsv": str(reading), "denormalization_rule_tsv": str(writing)}


def _letters_with_signs(texts: Sequence[str]) -> set[str]:
    """With the plain letters of such scripts too, as a piece holds the characters of one script only."""
    found = {letter for text in texts if not text.isascii() for letter in _LETTER_WITH_SIGNS.findall(text)}
    return found if any(len(letter) > 1 for letter in found) else set()


@dataclass(eq=False)
class WordPieces(_SentencePiece):
    """Cuts single words into pieces, for count-based models of languages with long or unspaced words."""

    whole_letters: bool = False
    """A letter is never separated from its vowel sign or accent."""

    @classmethod
    def learn(cls, counts: Mapping[str, int], pieces: int) -> "WordPieces":
        """At most `pieces` units beyond the alphabet."""
        words = (
            repeat(word[start : start + LONGEST_LINE], round(count**0.5))
            for word, count in counts.items()
            for start in range(0, len(word), LONGEST_LINE)
        )
        model = _train(
            chain.from_iterable(words),
            vocab_size=len(set(chain.from_iterable(counts))) + pieces,
            add_dummy_prefix=False,
            split_by_unicode_script=False,
            input_sentence_size=200_000,
            shuffle_input_sentence=False,
        )
        return cls(model, whole_letters=True)

    def segment(self, word: str) -> list[str]:
        pieces: list[str] = self._processor.encode(word, out_type=str)
        if "".join(pieces) != word:
            return [word]
        if word.isascii() or not self.whole_letters:
            return pieces
        # A cut before a sign moves on past it.
        cuts = {_SIGNS.match(word, cut).end() for cut in accumulate(map(len, pieces))}
        return [word[start:end] for start, end in pairwise([0, *sorted(cuts)])]


class Subwords(_SentencePiece):
    """The vocabulary of a network."""

    @classmethod
    def learn(
        cls,
        texts: Sequence[str],
        size: int | None = None,
        unit: Literal["word", "subword", "char"] = "subword",
    ) -> "Subwords":
        """`size` is the most pieces beyond single characters. By default it grows with the text.

        No piece separates a letter from its vowel sign.
        """
        if size is None:
            size = min(round(2 * sum(len(text.encode()) for text in texts) ** 0.5), 32_000)
        sample = [_escaped(text) for text in evenly(texts, MAX_LINES)]
        letters = _letters_with_signs(sample)
        model = _train(
            sample,
            letters,
            model_type="bpe" if unit == "subword" else unit,
            vocab_size=BYTES.stop + len(set(chain(" ", *sample)) | letters) + size,
            byte_fallback=True,
            remove_extra_whitespaces=False,
            max_sentence_length=1 << 30,
            pad_id=PAD,
            bos_id=START,
            eos_id=END,
            unk_id=BLANK,
            control_symbols=[f"<tag{tag}>" for tag in TAGS],
        )
        return cls(model)

    def __len__(self) -> int:
        return int(self._processor.get_piece_size())

    @cached_property
    def names(self) -> list[str]:
        """SentencePiece's name for each id."""
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def unwritable(self) -> list[int]:
        """Ids that no output may hold: the reserved ones but END, and control characters such as newline."""
        return [PAD, START, BLANK, *TAGS, *BYTES[:32], BYTES[127]]

    def encode(self, texts: Iterable[str], source_tag: int = END) -> RaggedIds:
        """The ids of each text, and then `source_tag`."""
        encoded = (self._processor.encode(block, num_threads=1) for block in blocks(map(_escaped, texts)))
        return RaggedIds.of([*row, source_tag] for row in chain.from_iterable(encoded))

    def decode(self, ids: Sequence[int]) -> str:
        # A vocabulary of words spells an unknown one in bytes, and the space mark before it too.
        text = str(self._processor.decode(list(ids))).removeprefix(_SPACE_MARK).replace(_SPACE_MARK, " ")
        return text.replace(_ESCAPED_SPACE_MARK, _SPACE_MARK)

    def as_word(self, token: int) -> str:
        """The text of a token that starts a word, and else nothing."""
        name = self.names[token]
        return self._spelled(token)[1:] if name.startswith(_SPACE_MARK) else ""

    def pieces(self, text: str) -> list[str]:
        """What each token stands for in `text`. Of the bytes of one character, all but one stand for ""."""
        escaped = _escaped(text)
        ids = self._processor.encode(escaped)
        pieces, pending = [], b""
        for token in ids:
            if self._processor.is_byte(token):
                pending += bytes([token - BYTES.start])
                piece = pending.decode(errors="ignore")
                pending = b"" if piece else pending
            else:
                piece = self._spelled(token)
            pieces.append(piece.replace(_SPACE_MARK, " ").replace(_ESCAPED_SPACE_MARK, _SPACE_MARK))
        return [first.removeprefix(" ") for first in pieces[:1]] + pieces[1:]

    def _spelled(self, token: int) -> str:
        """The name of a token, with letters for the characters that stand for them."""
        name = self.names[token]
        if max(map(ord, name)) not in _PRIVATE_USE:
            return name
        start = _SPACE_MARK if name.startswith(_SPACE_MARK) else ""
        return start + str(self._processor.decode([token]))

    def unseen_words(self, text: str) -> list[tuple[int, int]]:
        """The bounds of each word, or run of unspaced characters, that only bytes can spell."""
        are_bytes = self._processor.is_byte(self._processor.encode(_escaped(text)))
        if not any(are_bytes):
            return []
        is_unseen = [flag for flag, piece in zip(are_bytes, self.pieces(text), strict=True) for _ in piece]
        spans: list[tuple[int, int]] = []
        for word in _WORD.finditer(text):
            if any(is_unseen[word.start() : word.end()]):
                start = spans.pop()[0] if spans and spans[-1][1] == word.start() else word.start()
                spans.append((start, word.end()))
        return spans


def _escaped(text: str) -> str:
    return text.replace(_SPACE_MARK, _ESCAPED_SPACE_MARK)
