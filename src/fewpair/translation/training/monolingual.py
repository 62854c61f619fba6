"""All the text of one side in one unit, and what counts learn from it alone. Both directions share it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.ngram.language_model import LanguageModel
from fewpair.text.profile import learn_tokeniser
from fewpair.text.tokens.morphology import Morphology
from fewpair.text.tokens.tokeniser import GLUE, Tokeniser, Unit
from fewpair.text.tokens.vocabulary import RESERVED, EncodedText, RaggedIds, Vocabulary
from fewpair.translation.training.job import Job

LARGEST_ALPHABET = 300


@dataclass(frozen=True)
class MonolingualCorpus:
    lines: Sequence[str]
    tokeniser: Tokeniser
    vocabulary: Vocabulary
    sentences: RaggedIds
    order: int
    has_words: bool
    """Its tokens carry meaning by themselves, as letters do not."""

    @classmethod
    def of(cls, job: Job, lines: Sequence[str], unit: Unit | Tokeniser) -> "MonolingualCorpus":
        tokeniser = unit if isinstance(unit, Tokeniser) else learn_tokeniser(lines, unit, job.policy.copy)
        vocabulary, sentences = Vocabulary.learn(map(tokeniser.forms, lines))
        has_words = len(vocabulary) > LARGEST_ALPHABET
        order = job.options.counts.order or (4 if has_words else 7)
        return cls(lines, tokeniser, vocabulary, sentences, order, has_words)

    def of_lines(self, lines: Sequence[str]) -> "MonolingualCorpus":
        """Other lines, read in the same way."""
        vocabulary, sentences = Vocabulary.learn(map(self.tokeniser.forms, lines))
        return replace(self, lines=lines, vocabulary=vocabulary, sentences=sentences)

    @property
    def text(self) -> EncodedText:
        return EncodedText(self.vocabulary, self.sentences)

    @cached_property
    def model(self) -> LanguageModel:
        ngrams = estimate_ngrams(self.sentences, len(self.vocabulary), self.order)
        return LanguageModel(self.tokeniser, self.vocabulary, ngrams)

    @cached_property
    def morphology(self) -> Morphology | None:
        if self.tokeniser.unit != "word" or not self.has_words:
            return None
        counts: Counter[str] = Counter()
        for token, count in self.text.counts().items():
            if token not in RESERVED:
                counts[token.strip(GLUE).lower()] += count
        return Morphology.learn(counts)
