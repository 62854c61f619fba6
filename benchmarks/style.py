"""Scores changes of sentiment. The judge sees only finished outputs."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from sacrebleu import corpus_bleu

import fewpair

JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
STYLES = "negative", "positive"
HEADER = ["Accuracy", "BLEU", "Geometric mean", "Ignoring, %", "Repeating, %"]


class Judge:
    def __init__(
        self, tests: list[list[str]], references: list[list[str]], texts: Iterable[list[str]]
    ) -> None:
        """`tests` are the negative lines and the positive ones, and `texts` all that was trained on."""
        from transformers import pipeline

        self.tests, self.sources, self.references = tests, [*tests[0], *tests[1]], references
        self.seen, self.classify = set(chain(*texts)), pipeline("text-classification", JUDGE)

    def outputs(self, model: fewpair.Translator, **options: Any) -> list[str]:
        return [
            each.text
            for reverse, lines in enumerate(self.tests)
            for each in model.translate(lines, reverse=bool(reverse), **options)
        ]

    def figures(self, outputs: list[str]) -> list[str]:
        wanted = ["POSITIVE"] * len(self.tests[0]) + ["NEGATIVE"] * len(self.tests[1])
        labels = [each["label"] for each in self.classify(outputs, batch_size=8)]
        accuracy = 100 * np.mean(np.equal(labels, wanted))
        score = corpus_bleu(outputs, self.references, tokenize="none", lowercase=True, force=True).score
        words = [
            (set(source.split()), set(output.split()))
            for source, output in zip(self.sources, outputs, strict=True)
        ]
        ignoring = np.mean([len(old & new) < len(old) / 3 for old, new in words])
        repeating = np.mean([output in self.seen for output in outputs])
        return [
            f"{x:.1f}" for x in (accuracy, score, (accuracy * score) ** 0.5, 100 * ignoring, 100 * repeating)
        ]
