"""Notices pairs that have one output word for each input word, and glosses them if that beats phrases."""

from dataclasses import replace

from fewpair.common.types import FORWARD
from fewpair.phrase_based.glossing.glosser import WEIGHTS, Glosser, mostly_word_for_word
from fewpair.scoring.metrics import word_accuracy
from fewpair.scoring.system import System
from fewpair.text.policy import Policy
from fewpair.text.profile import Profile
from fewpair.translation.record import Record
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.selection import refitted

LONGEST_LINE = 10_000  # Words. A line is never cut, since its glosses would be no better.


def with_glossing(job: Job, by_phrases: Outcome) -> Outcome:
    """The reverse direction stays with the phrases."""
    pairs = job.data.pairs
    if not mostly_word_for_word(pairs):
        return by_phrases
    if not all(Profile.of(side).spaced for side in job.data.samples()):
        return by_phrases
    system = _system(job)
    sources, references = zip(*job.data.dev, strict=True)
    outputs = system.best(sources), by_phrases.forward.system.best(sources)
    glossed, phrased = (word_accuracy(each, [[text] for text in references], 1).value for each in outputs)
    if glossed <= phrased or job.metric(outputs[0], references) < job.metric(outputs[1], references):
        return by_phrases
    trained = Trained(
        system,
        refitted(job, WEIGHTS, _system),
        by_phrases.forward.source_model,
        Policy(["tag"], False, LONGEST_LINE),
    )
    record: Record = by_phrases.record | {
        "chosen": "glossing: one word for each word, by look-up and by morphemes",
        "reverse_chosen": by_phrases.record["chosen"],
        "dev_score_without_unpaired": None,
    }
    outcome = replace(by_phrases, directions=by_phrases.directions | {FORWARD: trained}, record=record)
    return outcome.noting(f"Glossing gets {glossed:.1f}% of the dev words right, and phrases {phrased:.1f}%.")


def _system(job: Job) -> System:
    return System({"glosses": Glosser.learn(job.data.pairs)}, weights=WEIGHTS)
