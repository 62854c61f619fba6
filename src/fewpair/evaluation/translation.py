"""Scores a translator on test pairs."""

from collections.abc import Sequence

from fewpair.corpus import Referenced
from fewpair.metrics import reported
from fewpair.metrics.reported import Score
from fewpair.progress import task
from fewpair.text.profile import Profile
from fewpair.translator import BATCH, Translator


def evaluate(model: Translator, rows: Sequence[Referenced], reverse: bool = False) -> dict[str, Score]:
    """With `reverse`, each row's first reference is translated back to its source."""
    if reverse:
        rows = [Referenced(references[0], (source,)) for source, references in rows]
    sources, references = zip(*rows, strict=True)
    outputs: list[str] = []
    with task("Translating", len(sources)) as advance:
        for start in range(0, len(sources), BATCH):
            outputs += [
                each.text for each in model.translate(sources[start : start + BATCH], reverse=reverse)
            ]
            advance(BATCH)

    scores = {"chrf": reported.chrf(outputs, references)}
    if not Profile.of([each[0] for each in references]).single_words:  # A perfect one-word output has BLEU 0.
        scores = {"bleu": reported.bleu(outputs, references)} | scores | reported.rouge(outputs, references)
    scores["accuracy"] = reported.accuracy(outputs, references)
    seen = {pair[reverse] for pair in model.pairs}
    if unseen := [index for index, source in enumerate(sources) if source not in seen]:
        scores["unseen_accuracy"] = reported.accuracy(
            [outputs[i] for i in unseen], [references[i] for i in unseen]
        )
    scores["cer"] = reported.character_error_rate(outputs, references)
    return scores
