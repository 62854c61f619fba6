"""The page of `fewpair shares --report`."""

from math import hypot
from pathlib import Path

import numpy as np

from fewpair.classification.scores import wilson
from fewpair.classification.survey.result import Shares
from fewpair.classification.survey.shares import Texts
from fewpair.corpus.answers.groups import Answers
from fewpair.evaluation.report.page import template


def shares_page(result: Shares, answers: Answers, texts: Texts, earlier: Answers | None) -> str:
    """One file with no script and no link. It names the files, but not their folders, which are private."""
    order = sorted(result.shares, key=lambda label: -result[label].share)
    ways: dict[str, list[Shares]] = {}
    for group in result.groups.values():
        ways.setdefault(group.by, []).append(group)
    top = max(0.01, *(each.high for each in result.shares.values()))
    moves = [abs(bound) for each in result.changes.values() for bound in (each.low, each.high)]
    return template("shares.html").render(
        result=result,
        name=Path(answers.name).name,
        earlier=earlier and {"name": Path(earlier.name).name, "texts": len(earlier.texts)},
        order=order,
        moved=sorted(result.changes, key=lambda label: -result.changes[label].change),
        ways=ways,
        contrasts={way: _contrasts(groups, order) for way, groups in ways.items()},
        examples={
            label: _examples(answers.texts, texts, column) for column, label in enumerate(result.shares)
        },
        top=top,
        top_of_groups=max([top, *(each[label].high for each in result.groups.values() for label in order)]),
        reach=max([0.01, *moves]),
    )


def _contrasts(groups: list[Shares], labels: list[str]) -> list[tuple[str, Shares, Shares]]:
    """Each class on which two groups differ by more than errors and chance, with the higher and the lower."""

    def bounds(group: Shares, label: str) -> tuple[float, float]:
        each, (floor, ceiling) = group[label], wilson(group[label].share, group.texts)
        below, above = (
            hypot(each.share - each.low, each.share - floor),
            hypot(each.high - each.share, ceiling - each.share),
        )
        return each.share - below, each.share + above

    found = []
    for label in labels:
        lows, highs = np.array([bounds(group, label) for group in groups]).T
        if lows.max() > highs.min():
            found.append((label, groups[lows.argmax()], groups[highs.argmin()]))
    return found


def _examples(written: list[str], texts: Texts, column: int) -> list[str]:
    """Three different texts, spread over the surer half of those that have the class."""
    sureness = (
        np.where(texts.is_labelled, texts.labels[:, column], texts.probabilities[:, column]) * ~texts.is_new
    )
    rows = np.argsort(-sureness, kind="stable")[: np.count_nonzero(sureness > 0.5)]
    surest = list(dict.fromkeys(written[row] for row in rows.tolist()))
    return surest[:: max(len(surest) // 6, 1)][:3]
