"""Cuts single words into pieces, for count-based models of languages whose words are long or unspaced."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import chain, repeat
from typing import Any

LONGEST_WORD = 1000  # SentencePiece skips longer lines, so they are cut for its training.


@dataclass(eq=False)
class WordPieces:
    model: bytes

    @classmethod
    def learn(cls, counts: Mapping[str, int], pieces: int) -> "WordPieces":
        """At most `pieces` units beyond the alphabet."""
        import sentencepiece

        alphabet = set(chain.from_iterable(counts))
        words = (
            repeat(word[start : start + LONGEST_WORD], round(count**0.5))
            for word, count in counts.items()
            for start in range(0, len(word), LONGEST_WORD)
        )
        model = BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=chain.from_iterable(words),
            model_writer=model,
            vocab_size=len(alphabet) + pieces,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            split_by_unicode_script=False,
            input_sentence_size=200_000,
            shuffle_input_sentence=False,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def segment(self, word: str) -> list[str]:
        pieces: list[str] = self._processor.encode(word, out_type=str)
        return pieces if "".join(pieces) == word else [word]

    @cached_property
    def _processor(self) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_proto=self.model)
