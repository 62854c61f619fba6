"""Turns what a recipe trained into a translator: memory, confidence and dev scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PurePath

from fewpair.common.mapped import LARGE_SAMPLE, evenly
from fewpair.common.types import BACKWARD, FORWARD, Pair, Query
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.translation.confidence import Confidence
from fewpair.translation.direction import Direction
from fewpair.translation.record import DevScore, NetworkTraining, Record
from fewpair.translation.training.estimates import dev_score
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.translator import Translator

NO_STEPS: NetworkTraining = {"steps": 0, "resumed_from_step": None, "processes": 1}


def finish(job: Job, outcome: Outcome, record: Record) -> Translator:
    job = replace(job, policy=outcome.policy or job.policy)
    directions, scores = {}, {}
    for (source, target), trained in outcome.directions.items():
        directions[source, target], scores[source, target] = finish_direction(
            job.between(source, target), trained, outcome.directions.get((target, source))
        )
    vectors = job.options.vectors and PurePath(job.options.vectors).name
    record = {
        "method": job.options.method,
        "source_lang": job.options.source_lang,
        "target_lang": job.options.target_lang,
        "training": NO_STEPS,
        **record,
        **outcome.record,
        "dev_held_out": bool(job.data.held_out),
        "dev": scores[FORWARD],
        "reverse_dev": scores.get(BACKWARD),
        "seconds": round(job.budget.spent(), 1),
        # A model is shared, and an option may be a private path or address.
        "options": asdict(
            replace(job.options, pretrained=outcome.record.get("pretrained"), vectors=vectors, llm=None)
        ),
    }
    pairs, tuned_on = ([list(pair) for pair in each] for each in (job.data.whole().pairs, job.data.dev))
    return Translator.of(directions, pairs, tuned_on, record)


def commonest_targets(pairs: Sequence[Pair]) -> dict[str, str]:
    memory: dict[str, str] = {}
    for (source, target), _ in Counter(pairs).most_common():
        memory.setdefault(source, target)
    return memory


def dev_outputs(job: Job, outputs: Sequence[str]) -> list[str]:
    """What users would get: a source that was trained on is looked up."""
    memory = commonest_targets(job.data.pairs)
    return [memory.get(source, output) for (source, _), output in zip(job.data.dev, outputs, strict=True)]


def finish_direction(
    job: Job, trained: Trained, opposite: Trained | None = None
) -> tuple[Direction, DevScore | None]:
    """Without dev pairs, an output is judged by how well `opposite` gets its source back from it."""
    source, target = map(Profile.of, job.data.samples())
    source_model = trained.source_model
    if source_model is None:
        lines = evenly(job.data.all_source_lines(), LARGE_SAMPLE)
        tokeniser = learn_tokeniser(lines, "word" if source.spaced else "char", job.policy.copy)
        source_model = learn_language_model(tokeniser, lines, order=3)
    sources = [text for text, _ in job.data.dev] or job.data.source_checks
    references = [text for _, text in job.data.dev]
    best = [pool[0] for pool in trained.system.search([Query(text) for text in sources])]
    texts = [each.text for each in best]
    of_sentences = bool(references and job.data.pairs) and not (source.single_words or target.single_words)
    if of_sentences:
        confidence = Confidence.of_sentences(source_model, trained.system, job.data.pairs, job.data.dev, best)
    elif references:
        confidence = Confidence.fit(source_model, sources, best, job.metric.of_each(texts, references))
    else:
        assert opposite
        returned = opposite.system.best(texts)
        confidence = Confidence.fit(source_model, sources, best, job.metric.of_each(returned, sources))
    direction = Direction(
        trained.refitted or trained.system,
        trained.policy or job.policy,
        confidence.with_more(job.data.held_out) if trained.refitted else confidence,
        commonest_targets(job.data.whole().pairs),
        source.spaced or source.single_words,
        target.spaced or target.single_words,
        mixture=trained.mixture,
    )
    return direction, dev_score(job, dev_outputs(job, texts), of_sentences) if references else None
