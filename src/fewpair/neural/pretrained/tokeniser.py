"""The tokeniser of a pretrained translation model, in a form that a model folder can hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import regex
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, decoders, models

_WORD = regex.compile(r"[\p{L}\p{M}\u200c\u200d]+|\S")
_WORD_START = "\u2581"


@dataclass(eq=False)
class TranslationTokeniser:
    """Text is cut by a `tokenizer.json`, or else, as for Marian and M2M-100, by SentencePiece."""

    tokens: list[str]
    """By id. Letters and language tags that were added come last."""
    special: list[int]
    """The ids that stand for no text. The unknown token is one of them."""
    json: str = ""
    sentencepieces: list[bytes] = field(default_factory=list)
    """The SentencePiece models of the source and of the target."""
    unknown: int = 0
    """The id of a piece that SentencePiece gives and `tokens` lacks."""

    @classmethod
    def of(cls, loaded: Any) -> "TranslationTokeniser":
        """From a tokeniser of transformers."""
        if hasattr(loaded, "backend_tokenizer"):
            return cls.of_json(loaded.backend_tokenizer.to_str())
        if type(loaded).__name__ == "ByT5Tokenizer":
            return cls.of_json(_of_bytes(loaded.convert_ids_to_tokens(range(loaded.offset))))
        if getattr(loaded, "separate_vocabs", False):
            raise ValueError("its source and target have separate vocabularies")
        if hasattr(loaded, "spm_source"):
            sides, ids = [loaded.spm_source, loaded.spm_target], loaded.get_vocab()
        elif hasattr(loaded, "lang_token_to_id"):
            sides, ids = [loaded.sp_model] * 2, loaded.get_vocab() | loaded.lang_token_to_id
        else:
            raise ValueError("its tokeniser has no tokenizer.json")
        special = {*loaded.all_special_ids, *getattr(loaded, "id_to_lang_token", ())}
        models = [each.serialized_model_proto() for each in sides]
        return cls(_by_id(ids), sorted(special), "", models, loaded.unk_token_id)

    @classmethod
    def of_json(cls, json: str) -> "TranslationTokeniser":
        cutter = Tokenizer.from_str(json)
        special = [index for index, each in cutter.get_added_tokens_decoder().items() if each.special]
        return cls(_by_id(cutter.get_vocab()), special, json)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def encode(self, text: str, is_target: bool = False) -> list[int]:
        """Without tags or an end token. An unknown piece is spelled letter by letter, if it can be."""
        ids = []
        for index, piece in self._cut(text, is_target):
            is_spelled = index in self._special and all(letter in self.ids for letter in piece)
            ids += [self.ids[letter] for letter in piece] if is_spelled else [index]
        return ids

    def decode(self, ids: Iterable[int]) -> str:
        pieces = [self.tokens[index] for index in ids if index not in self._special]
        if not self.json:
            text = self._processors[1].decode_pieces(pieces).replace(_WORD_START, " ")
        elif decoder := self._cutter.decoder:
            text = decoder.decode(pieces)
        else:
            text = " ".join(pieces)
        return " ".join(text.split())

    def opening(self, text: str = "") -> list[str]:
        """The tokens of a text that may name special tokens, after those that open any text."""
        if not self.json:
            return [text] if text else []
        encoding = Tokenizer.from_str(self.json).encode(text)
        has_end = encoding.special_tokens_mask[-1:] == [1]
        return list(encoding.tokens[:-1] if has_end else encoding.tokens)

    def can_spell(self, text: str, is_target: bool = False) -> bool:
        return self._special.isdisjoint(self.encode(text, is_target))

    def unspellable(self, text: str) -> list[tuple[int, int]]:
        """The spans of a source's words and signs that hold something unknown to the tokeniser."""
        if self.can_spell(text):
            return []
        return [word.span() for word in _WORD.finditer(text) if not self.can_spell(word[0])]

    def missing_letters(self, text: str, is_target: bool = False) -> set[str]:
        unknown = (piece for index, piece in self._cut(text, is_target) if index in self._special)
        return {letter for piece in unknown for letter in piece if letter not in self.ids}

    def with_tokens(self, letters: Sequence[str], tags: Sequence[str]) -> "TranslationTokeniser":
        tokens = [*self.tokens, *letters, *tags]
        special = [*self.special, *range(len(tokens) - len(tags), len(tokens))]
        return replace(self, tokens=tokens, special=special)

    def _cut(self, text: str, is_target: bool) -> list[tuple[int, str]]:
        """The id of each piece, and the text that it stands for."""
        text = text.encode(errors="replace").decode()  # Both libraries refuse half of a surrogate pair.
        if self.json:
            found = self._cutter.encode(text, add_special_tokens=False)
            pieces = (text[start:end].strip() for start, end in found.offsets)
            return list(zip(found.ids, pieces, strict=True))
        source, target = self._processors
        pieces = (target if is_target else source).encode(text, out_type=str)
        return [(self.ids.get(piece, self.unknown), piece) for piece in pieces]

    @cached_property
    def _special(self) -> set[int]:
        return set(self.special)

    @cached_property
    def _cutter(self) -> Any:
        return for_plain_text(self.json)

    @cached_property
    def _processors(self) -> list[Any]:
        return [SentencePieceProcessor(model_proto=model) for model in self.sentencepieces]


def for_plain_text(json: str) -> Any:
    """A tokeniser that neither pads nor truncates, and to which a user's "</s>" is text."""
    tokeniser = Tokenizer.from_str(json)
    tokeniser.no_padding()
    tokeniser.no_truncation()
    tokeniser.encode_special_tokens = True
    return tokeniser


def _of_bytes(special: list[str]) -> str:
    """A `tokenizer.json` in which the bytes of UTF-8 follow the special tokens."""
    tokens = [*special, *(f"<0x{byte:02X}>" for byte in range(256))]
    cutter = Tokenizer(
        models.BPE({token: index for index, token in enumerate(tokens)}, [], byte_fallback=True)
    )
    cutter.add_special_tokens(special)
    cutter.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    return str(cutter.to_str())


def _by_id(ids: dict[str, int]) -> list[str]:
    tokens = {index: token for token, index in ids.items()}
    return [tokens.get(index, "") for index in range(max(tokens) + 1)]
