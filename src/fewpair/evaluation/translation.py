"""Scores a translator on test pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

from fewpair.common.progress import task
from fewpair.common.types import Pair
from fewpair.corpus import Referenced
from fewpair.evaluation.faithfulness import excess_words, new_names
from fewpair.phrase_based.glossing.glosser import mostly_word_for_word
from fewpair.scoring import metrics
from fewpair.scoring.metrics import Score
from fewpair.text.profile import Profile
from fewpair.translation.result import Translation
from fewpair.translation.translator import BATCH, Translator


@dataclass(eq=False)
class Trial:
    """What a translator made of a test."""

    model: Translator
    reverse: bool
    rows: Sequence[Referenced]
    """In the direction that was tested."""
    outputs: list[Translation]
    keys: Sequence[str] = ()
    """The verse or key of each row, if the test has such."""

    @classmethod
    def run(
        cls,
        model: Translator,
        rows: Sequence[Referenced],
        reverse: bool = False,
        llm: str | None = None,
        parallel: Mapping[str, Sequence[str]] = MappingProxyType({}),
    ) -> "Trial":
        """With `reverse`, each row's first reference is translated back to its source."""
        if reverse:
            rows = [Referenced(references[0], (source,)) for source, references in rows]
        outputs: list[Translation] = []
        with task("Translating", len(rows)) as advance:
            for start in range(0, len(rows), BATCH):
                outputs += model.translate(
                    [row.source for row in rows[start : start + BATCH]],
                    reverse=reverse,
                    llm=llm,
                    parallel={name: its[start : start + BATCH] for name, its in parallel.items()},
                )
                advance(BATCH)
        return cls(model, reverse, rows, outputs)

    @cached_property
    def scores(self) -> dict[str, Score]:
        sources, references = zip(*self.rows, strict=True)
        texts = [each.text for each in self.outputs]
        scores = {"chrf": metrics.chrf(texts, references)}
        # A perfect one-word output has BLEU 0.
        firsts = [each[0] for each in references]
        has_sentences = not Profile.of(firsts).single_words
        if has_sentences:
            scores = {"bleu": metrics.bleu(texts, references)} | scores | metrics.rouge(texts, references)
        scores["accuracy"] = metrics.accuracy(texts, references)
        seen = {pair[self.reverse] for pair in self.model.pairs}
        if unseen := [index for index, source in enumerate(sources) if source not in seen]:
            scores["unseen_accuracy"] = metrics.accuracy(
                [texts[i] for i in unseen], [references[i] for i in unseen]
            )
        scores["cer"] = metrics.character_error_rate(texts, references)
        if has_sentences and mostly_word_for_word(list(map(Pair, sources, firsts))):
            scores["word_accuracy"] = metrics.word_accuracy(texts, references)
        if has_sentences:
            scores["excess_words"] = excess_words(texts, firsts)
            scores |= new_names(list(map(Pair, sources, firsts)), self.outputs, seen)
        return scores


def evaluate(model: Translator, rows: Sequence[Referenced], reverse: bool = False) -> dict[str, Score]:
    return Trial.run(model, rows, reverse).scores
