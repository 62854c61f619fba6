"""What the report shows of a translator."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from fewpair.classification.features.documents import Documents
from fewpair.common.compute import Floats
from fewpair.common.types import Query
from fewpair.corpus.languages import languages_in_name, name_of
from fewpair.evaluation.comparison import Difference, compare
from fewpair.evaluation.report.page import SHOWN, Page, highest
from fewpair.evaluation.translation import Trial
from fewpair.phrase_based.decoder.scores import SCORES
from fewpair.phrase_based.style.model import EDIT_SCORES
from fewpair.scoring.system import System

SAMPLED_LINES = 200
CANDIDATES = 10


class Share(NamedTuple):
    name: str
    weight: float
    share: float
    """Of the spread of weighted scores among a sentence's candidates. The shares add up to 100."""
    decides: float
    """Of 100 sentences, how many would get another of their candidates without this part."""


@dataclass
class TranslatorPage(Page):
    template = "translator.html"
    descriptions: ClassVar = {each.name: each.description for each in (*EDIT_SCORES, *SCORES)}

    trial: Trial
    rival: Trial | None = None

    @cached_property
    def differences(self) -> dict[str, Difference]:
        return compare(self.trial.scores, self.rival.scores) if self.rival else {}

    def languages(self, folder: str) -> list[str]:
        """The names of the languages in the direction that was tested, if the model or its folder tells."""
        model, named = self.trial.model, languages_in_name(folder)
        source, target = model.domains[:2] or (model.source_lang or named[0], model.target_lang or named[1])
        names = [name_of(source or "the source language"), name_of(target or "the target language")]
        return names[::-1] if self.trial.reverse else names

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
        sample = rows[:: math.ceil(len(rows) / SAMPLED_LINES)]
        sentences = [piece.strip() for row in sample for piece in direction.policy.split(row.source)]
        system = direction.system
        if self.trial.model.record["options"].get("llm_model"):  # The shares need no replies.
            from fewpair.translation.chat.proposer import connected
            from fewpair.translation.chat.server import OFF

            system = connected(system, OFF, None)
        return shares_of_parts(system, list(filter(None, sentences)))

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


def shares_of_parts(system: System, sentences: Sequence[str]) -> list[Share]:
    """Each part's say in the choice among the best outputs, largest first; none if no candidates differ."""
    pools = system.search([Query(text) for text in sentences], CANDIDATES)
    names = list(pools[0][0].scores)
    weights = np.array([system.weights.get(name, 0.0) for name in names])
    spread, decided = np.zeros(len(names)), np.zeros(len(names))
    for pool in pools:
        weighted = weights * [[each.scores[name] for name in names] for each in pool[:CANDIDATES]]
        spread += np.abs(weighted - weighted.mean(axis=0)).mean(axis=0)
        without = weighted.sum(axis=1, keepdims=True) - weighted
        decided += without.max(axis=0) > without[0] + 1e-6
    if not spread.sum() > 0:
        return []
    columns = (weights, 100 * spread / spread.sum(), 100 * decided / len(pools))
    shares = map(Share, names, *(column.tolist() for column in columns))
    return sorted(shares, key=lambda each: -each.share)
