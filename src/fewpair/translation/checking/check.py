"""Judges anyone's translations by what a model's pairs show: is each side explained by the other?

A pair that was trained on is always judged without its fold of the pairs, so that it cannot vouch for itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice
from textwrap import shorten
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.mapped import blocks, evenly
from fewpair.common.progress import log, task
from fewpair.common.types import Pair
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.word_aligner import LONGEST
from fewpair.scoring.metrics import sentence_chrf
from fewpair.scoring.overlap import METRICS, plain_words
from fewpair.scoring.protocols import parts_of
from fewpair.text.glossary import Glossary
from fewpair.text.policy import summarises
from fewpair.text.profile import Profile
from fewpair.text.protected import find_spans, hidden
from fewpair.text.words import Words
from fewpair.translation.checking.checker import Checker, Verdict, compared, misaligned
from fewpair.translation.checking.features import Folds, PairModel
from fewpair.translation.checking.terms import inconsistent_terms
from fewpair.translation.record import Record
from fewpair.translation.result import Translation
from fewpair.translation.translator import BATCH, Translator

MIN_PAIRS, MIN_PAIRS_IN_TRAINING, MAX_PAIRS = 30, 100, 10_000
MAX_WORDS, MAX_CHARACTERS = 1000, 20_000  # On a side. Comparing takes their product.
HINTED = 0.2  # Below this doubt, a word without a counterpart is mostly a free rendering.
ODD_LENGTH = 2.5  # Standard deviations.


@dataclass(frozen=True)
class CheckedPair:
    """What `fewpair.check` makes of one translation."""

    source: str
    target: str
    doubt: float
    """From 0 to 1, higher for a worse pair. It does not depend on the other pairs that were checked."""
    dropped: list[str] = field(default_factory=list)
    """Words of the source that the target probably lacks."""
    added: list[str] = field(default_factory=list)
    """Words of the target that probably have no source."""
    numbers: list[str] = field(default_factory=list)
    """Numbers, in digits or words, that only one side has."""
    names: list[str] = field(default_factory=list)
    """Names that only one side has."""
    reasons: list[str] = field(default_factory=list)
    """All that was found, in sentences."""
    negations: list[str] = field(default_factory=list)
    """A negation that the other side lacks."""
    terms: dict[str, str] = field(default_factory=dict)
    """Key terms of the source whose usual rendering the target lacks, each with that rendering."""
    key: str | None = None
    """The verse or key, if the files have such."""

    def as_json(self) -> dict[str, Any]:
        """The fields as JSON values, as `fewpair check --json` prints them."""
        return asdict(self)


def check_pairs(
    model: Translator, pairs: Sequence[Pair], glossary: Glossary | None = None
) -> list[CheckedPair]:
    refuse_long_pairs(pairs)
    if (checker := checker_of(model)) is None:
        return _against_drafts(model, pairs)
    seen, copied = {source for source, _ in model.pairs}, model.forward.policy.copy

    def model_for(source: str) -> PairModel:
        return _folds(model).model_for(source) if source in seen else checker.model

    results, terms = [], checker.terms_of(pairs)
    with task("Checking", len(pairs)) as advance:
        for batch in blocks(pairs, BATCH):
            for pair, each in zip(batch, compared(batch, model_for), strict=True):
                prose = Pair(
                    *(hidden(side, find_spans(side, set(copied) - {"number"}), " ") for side in pair)
                )
                unusual = inconsistent_terms(prose, terms, glossary)
                results.append(_result(pair, prose, checker.judge(*each, copied), unusual))
            advance(len(batch))
    return results


def with_second_opinions(results: Sequence[CheckedPair], drafts: Sequence[Translation]) -> list[CheckedPair]:
    """`drafts` are from all sources. Their words are not added ones, and agreeing with them lowers doubt.

    A whole new book agrees less than the confidence expects, so each pair is measured against the others.
    """
    agreements = sentence_chrf([each.text for each in drafts], [each.target for each in results]) / 100
    confidences = np.array([each.confidence for each in drafts])
    usual = max(float(np.median([*agreements / confidences.clip(0.01), *[1] * 10])), 2 / 3)
    return list(
        map(_with_second_opinion, results, drafts, agreements.tolist(), (usual * confidences).tolist())
    )


def _with_second_opinion(
    result: CheckedPair, draft: Translation, agreement: float, expected: float
) -> CheckedPair:
    if "expected" not in draft.scores or not result.target:
        return result
    odds = result.doubt * ((expected + 0.1) / (agreement + 0.1)) ** 4
    if result.numbers or result.names or result.negations:  # These hardly change the agreement.
        odds = max(odds, result.doubt)
    drafted = Words.of(draft.text).keys
    added = [word for word in result.added if Words.key(word) not in drafted]
    reasons = [each for each in result.reasons if not each.startswith("Probably added")]
    reasons += [f"Probably added: {', '.join(added)}."] if added and reasons != result.reasons else []
    reasons += [f"The parallel texts suggest: {draft.text}"] if agreement < 0.6 * expected else []
    return replace(result, doubt=round(odds / (odds + 1 - result.doubt), 4), added=added, reasons=reasons)


def refuse_long_pairs(
    pairs: Sequence[Pair], place_of: Callable[[int], str] = lambda at: f"Pair {at + 1}"
) -> None:
    for at, pair in enumerate(pairs):
        long = [side for side in pair if len(side) > MAX_WORDS]
        if any(len(side) > MAX_CHARACTERS or len(Words.of(side).keys) > MAX_WORDS for side in long):
            raise InputError(
                f"{place_of(at)} has over {MAX_WORDS:,} words or {MAX_CHARACTERS:,} characters on a side, "
                "which is too long to compare. Split it into sentences or paragraphs."
            )


def checker_of(model: Translator) -> Checker | None:
    """Training leaves one in the model. Without that, it is learned now, which takes seconds."""
    if model.checker is None and _can_align([Pair(*pair) for pair in model.pairs], MIN_PAIRS):
        dev = [] if model.record.get("dev_held_out") else [Pair(*pair) for pair in model.dev]
        model.checker = Checker.learn(_folds(model), dev, model.forward.policy.copy)
    return model.checker


def check_training_pairs(model: Translator) -> Record:
    """Gives the model its checker, and reports the pairs whose sides probably do not belong together."""
    pairs = [Pair(*pair) for pair in model.pairs]
    if summarises(pairs) or not _can_align(pairs, MIN_PAIRS_IN_TRAINING):
        return {}
    checker_of(model)
    folds = _all_folds.pop(model)
    sources = [folds.pairs[number].source for number in misaligned(folds)]
    if not sources:
        return {}
    log.warning(
        f"In about {len(sources):,} pairs, the sides may not belong together. The first has the source "
        f"{shorten(sources[0], 70)!r}. To see them, run 'fewpair check' on the model and its pairs."
    )
    return {"misaligned": sources}


_all_folds: WeakKeyDictionary[Translator, Folds] = WeakKeyDictionary()


def _folds(model: Translator) -> Folds:
    if model not in _all_folds:
        _all_folds[model] = Folds(
            evenly([Pair(*pair) for pair in model.pairs], MAX_PAIRS), dictionary_of(model)
        )
    return _all_folds[model]


def dictionary_of(model: Translator) -> Dictionary:
    """What the model induced from unpaired text, and the single words of its word lists."""
    for part in parts_of(model.forward.system, PhraseProposer):
        listed = [entry for entry in part.lexicon if all(len(side.split()) == 1 for side in entry)]
        return Dictionary(
            [*part.dictionary.sources, *(source for source, _ in listed)],
            [*part.dictionary.targets, *(target for _, target in listed)],
            np.append(part.dictionary.probabilities, np.ones(len(listed))),
        )
    return Dictionary()


def _result(pair: Pair, prose: Pair, verdict: Verdict, terms: dict[str, str]) -> CheckedPair:
    """`prose` is the pair without its placeholders and tags, whose letters are no words."""
    if not all(pair):
        return CheckedPair(*pair, 1.0, reasons=["One side is blank."])
    dropped, added = (
        [word for word in side.unexplained() if Words.of(word).keys[0] in words.keys]
        for side, words in zip(verdict.comparison[:2], map(Words.of, prose), strict=True)
    )
    numbers, names, lost, gained, _ = (each.words for each in verdict.differences)
    titles = "Numbers differ", "Names differ", "Negation dropped", "Negation added"
    differences = zip((*titles, "Placeholders, tags or addresses differ"), verdict.differences, strict=True)
    ranked = sorted(zip(verdict.odds, differences, strict=True), key=lambda each: -each[0])
    findings = {title: finding.words for _, (title, finding) in ranked}
    told = set(chain(*findings.values()))
    terms = {term: usual for term, usual in terms.items() if term not in told}
    if verdict.doubt > HINTED:
        findings["Probably dropped"] = [word for word in dropped if word not in told]
        findings["Probably added"] = [word for word in added if word not in told]
    findings["Rendered otherwise than usual"] = [f"{term} ({usual})" for term, usual in terms.items()]
    reasons = [f"{title}: {', '.join(words)}." for title, words in findings.items() if words]
    if abs(verdict.length) > ODD_LENGTH:
        reasons.append(f"The translation is unusually {'long' if verdict.length > 0 else 'short'}.")
    return CheckedPair(*pair, verdict.doubt, dropped, added, numbers, names, reasons, lost + gained, terms)


def _can_align(pairs: Sequence[Pair], fewest: int) -> bool:
    if len(pairs) < fewest or any(Profile.of(side).single_words for side in zip(*pairs, strict=True)):
        return False
    usable = (pair for pair in pairs if all(0 < len(plain_words(side)) <= LONGEST for side in pair))
    return len(list(islice(usable, fewest))) == fewest


def _against_drafts(model: Translator, pairs: Sequence[Pair]) -> list[CheckedPair]:
    """For a model of single words, or with too few pairs: how far the target is from the model's own."""
    drafts = model.translate([source for source, _ in pairs])
    similarity = METRICS["chrf"].of_each([each.text for each in drafts], [target for _, target in pairs])
    results = []
    for pair, draft, alike in zip(pairs, drafts, similarity.tolist(), strict=True):
        target, drafted = Words.of(pair.target), Words.of(draft.text).keys
        lost = set(drafted) - set(target.keys)
        dropped = [source for source, piece in draft.alignment if lost.intersection(Words.of(piece).keys)]
        added = target.written([at for at, key in enumerate(target.keys) if key not in drafted])
        numbers = sorted(key for key in set(drafted) ^ set(target.keys) if key[0].isdecimal())
        reasons = [] if draft.text == pair.target else [f"The model would write: {draft.text}"]
        results.append(CheckedPair(*pair, round(1 - alike, 4), dropped, added, numbers, [], reasons))
    return results
