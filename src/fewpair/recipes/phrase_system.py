"""Builds the count-based system of one direction from its parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewpair.induction.alignment import align
from fewpair.induction.bitext import Bitext
from fewpair.induction.contexts import Contexts
from fewpair.induction.dictionary import induce_dictionary
from fewpair.induction.kneser_ney import estimate_ngrams, learn_language_model
from fewpair.induction.phrases import learn_phrases
from fewpair.knobs import K
from fewpair.models.dictionary import Dictionary
from fewpair.models.language_model import LanguageModel, UnknownWords
from fewpair.protocols import Pair, Rescorer
from fewpair.recipes.job import Job
from fewpair.search.phrase_proposer import PhraseProposer
from fewpair.search.system import System
from fewpair.text.analyser import Analyser
from fewpair.text.casing import Capitals
from fewpair.text.morphology import Morphology
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.text.tokeniser import GLUE, Tokeniser, Unit
from fewpair.text.vocabulary import Sentences, Vocabulary

PHRASES = "phrases"
STARTING_WEIGHTS = {
    "language_model": 0.5,
    "direct": 0.3,
    "channel": 0.2,
    "word_direct": 0.15,
    "word_channel": 0.2,
    "length": 1.0,
    "rare": -0.2,
    "dropped": -0.3,
    "dictionary": 0.3,
    "copied": -2.0,
    "distortion": 0.2,
    "entering": 0.3,
    "leaving": 0.3,
}


@dataclass(frozen=True)
class Language:
    """All text of one side, in one unit."""

    lines: Sequence[str]
    tokeniser: Tokeniser
    vocabulary: Vocabulary
    sentences: Sentences
    order: int

    @classmethod
    def of(cls, job: Job, lines: Sequence[str], unit: Unit) -> "Language":
        tokeniser = learn_tokeniser(lines, unit, job.policy.copy, K("pieces", 1000))
        vocabulary, sentences = Vocabulary.learn(map(tokeniser.forms, lines))
        order = job.options.counts.order or (K("corder", 7) if len(vocabulary) < 300 else K("order", 4))
        return cls(lines, tokeniser, vocabulary, sentences, order)

    @cached_property
    def model(self) -> LanguageModel:
        ngrams = estimate_ngrams(self.sentences, len(self.vocabulary), self.order)
        return LanguageModel(self.tokeniser, self.vocabulary, ngrams)

    @cached_property
    def morphology(self) -> Morphology | None:
        if self.tokeniser.unit != "word" or len(self.vocabulary) < 300:
            return None
        counts: Counter[str] = Counter()
        for token, count in zip(
            self.vocabulary.tokens[3:], np.bincount(self.sentences.ids)[3:].tolist(), strict=True
        ):
            counts[token.strip(GLUE).lower()] += count
        return Morphology.learn(counts)


def learn_analyser(source: Language, pairs: Sequence[Pair]) -> Analyser:
    seen = Counter(form.lower() for text, _ in pairs for form in source.tokeniser.forms(text))
    return Analyser(
        source.tokeniser, source.morphology, [word for word, count in seen.items() if count >= K("whole", 3)]
    )


def learn_dictionary(job: Job, analyser: Analyser, source: Language, target: Language) -> Dictionary:
    rounds, data = job.options.counts.induction_rounds, job.data
    if not (rounds and data.source_text and data.target_text) or len(source.vocabulary) < 300:
        return Dictionary()
    bitext = Bitext.of(data.pairs, analyser, target.tokeniser, Dictionary())
    return induce_dictionary(
        Contexts.of(*Vocabulary.learn(map(analyser.forms, source.lines))),
        Contexts.of(target.vocabulary, target.sentences),
        bitext,
        align(bitext, Dictionary()),
        analyser.stem,
        rounds,
    )


def build_system(job: Job, analyser: Analyser, target: Language, dictionary: Dictionary) -> System:
    options, pairs = job.options.counts, job.data.pairs
    by_letter = analyser.tokeniser.unit == "char" and not analyser.tokeniser.caseless
    longest = options.longest_phrase or (K("clongest", 6) if by_letter else K("longest", 4))
    window = options.window if options.window is not None else 0 if by_letter else K("window", 6)
    table = learn_phrases(pairs, analyser, target.tokeniser, dictionary, longest)
    proposer = PhraseProposer(
        analyser, table, target.model, Capitals.learn(pairs), dictionary, window, options.beam
    )
    rescorers: dict[str, Rescorer] = {}
    if by_letter and target.tokeniser.unit == "char":
        words = learn_language_model(learn_tokeniser(target.lines, "word", job.policy.copy), target.lines, 2)
        rescorers = {"word_model": words, "known_words": UnknownWords(words)}
    return System({PHRASES: proposer}, rescorers, STARTING_WEIGHTS, K("pool", 30) if rescorers else 1)
