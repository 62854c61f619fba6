"""What the report shows of a translator."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from fewpair.classification.scorers.documents import Documents
from fewpair.common.compute import Floats
from fewpair.evaluation.comparison import Difference, compare
from fewpair.evaluation.parts import Share, shares_of_parts
from fewpair.evaluation.report.page import SHOWN, Page, highest
from fewpair.evaluation.translation import Trial

SAMPLED_LINES = 200


@dataclass
class TranslatorPage(Page):
    template = "translator.html"

    trial: Trial
    rival: Trial | None = None

    @cached_property
    def differences(self) -> dict[str, Difference]:
        return compare(self.trial.scores, self.rival.scores) if self.rival else {}

    @cached_property
    def quality(self) -> list[Floats]:
        """The chrF of each line, for the model and for its rival."""
        scores = (each.scores["chrf"] for each in (self.trial, self.rival) if each)
        return [np.array(list(map(score.of_totals, score.counts))) for score in scores]

    @property
    def worst(self) -> list[int]:
        return highest(100 - self.quality[0])

    @property
    def wins(self) -> list[int]:
        return highest(self.quality[0] - self.quality[1])

    @property
    def losses(self) -> list[int]:
        return highest(self.quality[1] - self.quality[0])

    @property
    def typical(self) -> list[int]:
        """One line from the middle of each fifth, best first."""
        order = np.argsort(-self.quality[0], kind="stable").tolist()
        return list(dict.fromkeys(order[len(order) * tenth // 10] for tenth in range(1, 10, 2)))

    @property
    def shares(self) -> list[Share]:
        direction, rows = self.trial.model.direction(self.trial.reverse), self.trial.rows
        sample = rows[:: -(-len(rows) // SAMPLED_LINES)]
        sentences = [piece.strip() for row in sample for piece in direction.policy.split(row.source)]
        return shares_of_parts(direction.system, list(filter(None, sentences)))

    @property
    def confusions(self) -> list[tuple[tuple[str, str], int]]:
        """Words of the first reference, each with the one word that stands in its place."""
        pairs = zip(self.trial.rows, self.trial.outputs, strict=True)
        documents = Documents.of(text for row, output in pairs for text in (row.references[0], output.text))
        words = documents.vocabulary.tokens
        texts = [ids.tolist() for ids in np.split(documents.words.ids, documents.words.offsets[1:-1])]
        return Counter(
            (words[wanted[edit.src_start]], words[written[edit.dest_start]])
            for wanted, written in zip(texts[::2], texts[1::2], strict=True)
            for edit in Levenshtein.opcodes(wanted, written)
            if edit.tag == "replace" and edit.src_end - edit.src_start == 1
        ).most_common(SHOWN)
