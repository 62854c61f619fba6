"""What the dev pairs say that a translator will score: on text like its pairs, and on less familiar text."""

from collections.abc import Sequence

import numpy as np

from fewpair.common.mapped import LARGE_SAMPLE, evenly
from fewpair.scoring.metrics import headline
from fewpair.scoring.nearest import SentenceIndex
from fewpair.translation.record import DevScore, Estimate
from fewpair.translation.training.held_out import MIN_TWIN_SIMILARITY, plain_target
from fewpair.translation.training.job import Job

LESS_FAMILIAR_SHARE = 0.25
MIN_PAIRS = 15  # For an estimate of its own.
MIN_TWIN_SHARE = 0.1


def dev_score(job: Job, outputs: Sequence[str], of_sentences: bool) -> DevScore:
    sources, references = zip(*job.data.dev, strict=True)

    def estimate(lines: Sequence[int]) -> Estimate:
        texts = [outputs[line] for line in lines], [references[line] for line in lines]
        score, chrf = (round(headline(name, *texts), 2) for name in (job.metric_name, "chrf"))
        return {"score": score, "chrf": chrf, "pairs": len(lines)}

    whole, (metric, reason) = estimate(range(len(outputs))), job.metric_choice
    dev = DevScore(
        metric=metric, score=whole["score"], pairs=whole["pairs"], chrf=whole["chrf"], reason=reason
    )
    if not (of_sentences and job.data.pairs):
        return dev
    seen = SentenceIndex(evenly([source for source, _ in job.data.pairs], LARGE_SAMPLE))
    targets = set(map(plain_target, job.data.pairs))
    has_new_target = np.array([plain_target(pair) not in targets for pair in job.data.dev])
    apart = np.flatnonzero(has_new_target & (seen.nearest_similarity(sources) < MIN_TWIN_SIMILARITY))
    dev["twins"] = len(sources) - len(apart)
    if dev["twins"] >= MIN_TWIN_SHARE * len(sources) and len(apart) >= MIN_PAIRS:
        dev["without_twins"] = estimate(apart.tolist())
    lines = np.argsort(seen.coverage(sources), kind="stable")[: round(LESS_FAMILIAR_SHARE * len(sources))]
    if len(lines) >= MIN_PAIRS:
        dev["less_familiar"] = estimate(lines.tolist())
    return dev
