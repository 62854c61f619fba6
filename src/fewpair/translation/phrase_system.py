"""Builds the count-based system of one direction from its parts."""

from collections import Counter
from collections.abc import Sequence

from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.ngram.language_model import UnknownWords
from fewpair.phrase_based.bitext import Bitext
from fewpair.phrase_based.channel import WordChannel
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.estimation import learn_phrases
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.scoring.protocols import Rescorer
from fewpair.scoring.system import System
from fewpair.text.analyser import Analyser
from fewpair.text.casing import Capitals
from fewpair.text.profile import learn_tokeniser
from fewpair.translation.job import Job
from fewpair.translation.monolingual import MonolingualCorpus

PHRASES = "phrases"
WELL_TAUGHT = 3  # A compound that the pairs show this often is not split.
RESCORED_SPELLINGS = 20
# The middle of what tuning finds on several language pairs. With few dev pairs, the weights stay near these.
STARTING_WEIGHTS = {
    "language_model": 1.0,
    "direct": 0.4,
    "channel": 0.45,
    "word_direct": 0.25,
    "word_channel": 0.5,
    "length": 1.3,
    "rare": -0.2,
    "dropped": -0.2,
    "unlinked_source": 0.1,
    "unlinked_target": 0.2,
    "dictionary": 0.4,
    "copied": -1.5,
    "distortion": 0.3,
    "entering": 0.3,
    "leaving": 0.3,
}


def learn_analyser(source: MonolingualCorpus, pairs: Sequence[Pair]) -> Analyser:
    seen = Counter(form.lower() for text, _ in pairs for form in source.tokeniser.forms(text))
    whole = [word for word, count in seen.items() if count >= WELL_TAUGHT] if source.morphology else []
    return Analyser(
        source.tokeniser, source.morphology, whole, source.tokeniser.unit == "char" and not source.has_words
    )


def learn_dictionary(
    job: Job, analyser: Analyser, source: MonolingualCorpus, target: MonolingualCorpus
) -> Dictionary:
    rounds, data = job.options.counts.induction_rounds, job.data
    if not (rounds and data.source_text and data.target_text and source.has_words and target.has_words):
        return Dictionary()
    from fewpair.phrase_based.lexicon.contexts import Contexts
    from fewpair.phrase_based.lexicon.induction import induce_dictionary

    return induce_dictionary(
        Contexts.of(*analyser.recut(source.vocabulary, source.sentences)),
        Contexts.of(target.vocabulary, target.sentences),
        Bitext.of(data.pairs, analyser, target.tokeniser, Dictionary()),
        analyser.stem,
        rounds,
    )


def build_system(job: Job, analyser: Analyser, target: MonolingualCorpus, dictionary: Dictionary) -> System:
    options, pairs = job.options.counts, job.data.pairs
    longest = options.longest_phrase or (6 if analyser.reads_letters else 4)
    window = options.window if options.window is not None else 0 if analyser.reads_letters else 5
    table = learn_phrases(pairs, analyser, target.tokeniser, dictionary, longest)
    proposer = PhraseProposer(
        analyser, table, target.model, Capitals.learn(pairs), dictionary, window, options.beam
    )
    rescorers = word_rescorers(job, target)
    return System({PHRASES: proposer}, rescorers, STARTING_WEIGHTS, RESCORED_SPELLINGS if rescorers else 1)


def word_rescorers(job: Job, target: MonolingualCorpus) -> dict[str, Rescorer]:
    """A system that writes letter by letter also needs to know which words exist."""
    if target.tokeniser.unit != "char" or target.has_words:
        return {}
    words = learn_language_model(learn_tokeniser(target.lines, "word", job.policy.copy), target.lines, 3)
    return {"word_model": words, "known_words": UnknownWords(words)}


def count_rescorers(system: System) -> dict[str, Rescorer]:
    """The parts of a count-based system that can judge what any proposer offers."""
    proposer = system.proposers.get(PHRASES)
    if not isinstance(proposer, PhraseProposer):
        return system.rescorers
    model = proposer.language_model
    return {
        "language_model": model,
        "word_channel": WordChannel(proposer.analyser, proposer.table, model.tokeniser),
    }
