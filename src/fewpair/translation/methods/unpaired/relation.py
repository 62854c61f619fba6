"""Works out what two texts are to each other: a cipher, two styles of one language, or two languages."""

from collections.abc import Sequence
from dataclasses import replace

from fewpair.common.errors import InputError
from fewpair.common.mapped import evenly, gathered
from fewpair.common.progress import task
from fewpair.text.profile import Profile, is_presplit, learn_tokeniser
from fewpair.text.tokens.tokeniser import Tokeniser, Unit
from fewpair.translation.methods.unpaired.cipher import Decipherment
from fewpair.translation.methods.unpaired.languages import UnpairedDirection, translate_without_pairs
from fewpair.translation.methods.unpaired.style import change_style
from fewpair.translation.training.job import Job, Outcome
from fewpair.translation.training.monolingual import MonolingualCorpus

LINES_FOR_LETTERS = 5000
MIN_TARGET_LINES = 20
MIN_LINES_FOR_WORDS = 200
# On the scale of `Fluency`. Ciphers reach 0.7 to 1 with their key, and other languages 0.2 with the best.
MIN_DECIPHERED, MIN_SAME_LANGUAGE = 0.6, 0.4
MIN_GAP_CLOSED = 0.4
MIN_AGREEMENT = 0.25  # Two languages on one subject reach about 0.45, and on different subjects 0.1.
ADVICE = "Add some pairs with --pairs: even a hundred help."


def learn_without_pairs(job: Job) -> Outcome:
    relation, unit, data = job.options.relation, job.options.unit, job.data
    if len(data.target_text) < MIN_TARGET_LINES:
        raise InputError(f"{len(data.target_text)} lines of target text are too few to learn from. {ADVICE}")
    profiles = [Profile.of(side) for side in data.samples()]
    has_words = unit != "char" and all(each.spaced for each in profiles)
    has_enough = min(map(len, data.samples())) >= MIN_LINES_FOR_WORDS
    with task("Comparing the two texts"):
        if relation in ("auto", "cipher") and unit != "word":
            letters = _decipherment(job, "char")
            if _is_cipher(letters) or (relation == "cipher" and not (has_words and has_enough)):
                return _deciphered(letters)
        if not has_enough:
            raise InputError(
                f"Without pairs, each text needs at least {MIN_LINES_FOR_WORDS} lines, unless one is a "
                f"cipher of letters. {ADVICE}"
            )
        if relation in ("auto", "cipher"):
            words = _decipherment(job, "word" if has_words else "char")
            if relation == "cipher" or _is_cipher(words):
                return _deciphered(words)
            relation = "style" if words.fluency_as_it_is() >= MIN_SAME_LANGUAGE else "languages"
    units: list[Unit] = [
        unit if unit != "auto" else "word" if each.spaced else "subword" for each in profiles
    ]
    if relation == "style":
        shared = _tokeniser(job, gathered(data.source_text, data.target_text), units[1], job.policy.copy)
        return change_style(job, *(MonolingualCorpus.of(job, side, shared) for side in data.samples()))
    source, target = (
        MonolingualCorpus.of(job, side, each) for side, each in zip(data.samples(), units, strict=True)
    )
    forward = UnpairedDirection(job, source, target)
    if (agreement := forward.seeds.agreement) < MIN_AGREEMENT:
        raise InputError(
            f"The two texts do not align: the contexts of their words agree only {agreement:.0%}. "
            f"They may be too short, or on different subjects. {ADVICE}"
        )
    return translate_without_pairs(forward)


def _decipherment(job: Job, unit: Unit) -> Decipherment:
    """Nothing is masked unless the user says so, since a cipher may replace numbers too."""
    masked, sides = job.options.copy or [], job.data.samples()
    if unit == "char":
        is_alphabet = not any(Profile.of(side).large_alphabet for side in sides)
        lines = [evenly(side, LINES_FOR_LETTERS) if is_alphabet else side for side in sides]
        return Decipherment(
            job, *(MonolingualCorpus.of(job, side, Tokeniser("char", False, masked=masked)) for side in lines)
        )
    return Decipherment(
        job, *(MonolingualCorpus.of(job, side, _tokeniser(job, side, unit, masked)) for side in sides)
    )


def _tokeniser(job: Job, lines: Sequence[str], unit: Unit, masked: list[str]) -> Tokeniser:
    """A cipher of tokenised text need not look tokenised, so either side may tell."""
    presplit = unit == "word" and any(map(is_presplit, job.data.samples()))
    return replace(learn_tokeniser(lines, unit, masked), presplit=presplit)


def _is_cipher(decipherment: Decipherment) -> bool:
    before, after = max(decipherment.fluency_as_it_is(), 0), decipherment.fluency_with(decipherment.first_key)
    return after >= MIN_DECIPHERED and after - before > MIN_GAP_CLOSED * max(1 - before, 0.1)


def _deciphered(decipherment: Decipherment) -> Outcome:
    fluency = decipherment.fluency_with(decipherment.key.likeliest(len(decipherment.first_key)))
    if fluency < MIN_DECIPHERED:
        raise InputError(f"No key was found that makes the source read like the target. {ADVICE}")
    outcome = decipherment.outcome()
    return replace(outcome, record=outcome.record | {"checks": {"as fluent as the target text": fluency}})
