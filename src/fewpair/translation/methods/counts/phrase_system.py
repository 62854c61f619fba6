"""Builds the phrase-based system of one direction from its parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.ngram.language_model import UnknownWords
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.alignment.corpus import align
from fewpair.phrase_based.channel import WordChannel
from fewpair.phrase_based.decoder.proposer import WIDTH, WIDTH_FOR_A_CHOICE, PhraseProposer
from fewpair.phrase_based.decoder.scores import starting_weights
from fewpair.phrase_based.guessing.guesser import Guesser
from fewpair.phrase_based.guessing.training import learn_guesser
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.names.training import LearnedNames, learn_names
from fewpair.phrase_based.preordering import Preorderer
from fewpair.phrase_based.table import USUAL_LONGEST
from fewpair.phrase_based.training.estimation import learn_phrases
from fewpair.scoring.protocols import Rescorer
from fewpair.scoring.system import System
from fewpair.text.profile import learn_tokeniser
from fewpair.text.tokens.analyser import NAME_AND_ENDING, Analyser
from fewpair.text.tokens.casing import Capitals
from fewpair.translation.training.job import Job
from fewpair.translation.training.monolingual import MonolingualCorpus

if TYPE_CHECKING:
    from fewpair.phrase_based.lexicon.contexts import Contexts

PHRASES = "phrases"
# These were set on the dev files of the captions, the spelling sets and the five real sets.
MIN_USES_TO_STAY_WHOLE = 3  # A compound that the pairs show this often is not split.
MIN_NAMES_AN_ENDING = 5
STEM_LENGTHS = (6, 4)  # The likelier first. By it, too, words pool their contexts for a dictionary.
WORD_CLASSES = 40
RESCORED_SPELLINGS = 20


@dataclass(frozen=True)
class Hyperparameters:
    """The choices that are made by trial."""

    stem_length: int | None = None
    preorders: bool = False
    beam: int | None = None
    back_translated: Sequence[Pair] = ()


@dataclass(frozen=True)
class SystemBuilder:
    """Builds systems of several hyperparameters, and learns what they share only once."""

    job: Job
    source: MonolingualCorpus
    target: MonolingualCorpus
    dictionary: Dictionary = field(default_factory=Dictionary)
    _aligned: dict[tuple[int | None, int], tuple[Bitext, Links]] = field(default_factory=dict, init=False)

    @cached_property
    def analyser(self) -> Analyser:
        return learn_analyser(self.source, [*self.job.data.pairs, *self.job.data.lexicon])

    @cached_property
    def writes_sentences(self) -> bool:
        """Of words or their like, and not of letters or sounds."""
        return self.job.kind == "sentences" and self.source.has_words and self.target.has_words

    @cached_property
    def names(self) -> LearnedNames | None:
        source, target, data = self.source, self.target, self.job.data
        reads_words = source.tokeniser.unit == "word" and self.job.kind != "words"
        if not (data.pairs and reads_words and target.tokeniser.spaced):
            return None
        if target.tokeniser.unit != "word":
            target = MonolingualCorpus.of(self.job, target.lines, "word")
        return learn_names(
            data.pairs, data.lexicon, self.analyser, target.tokeniser, source.text, target.text
        )

    @cached_property
    def guesser(self) -> Guesser:
        """From the first alignment that was asked for, without back-translations."""
        stem_length, _ = next(iter(self._aligned))
        return learn_guesser(*self.aligned(Hyperparameters(stem_length)), self.target.vocabulary.tokens)

    def aligned(self, chosen: Hyperparameters) -> tuple[Bitext, Links]:
        key, data = (chosen.stem_length, len(chosen.back_translated)), self.job.data
        if key not in self._aligned:
            pairs, tokeniser = [*data.pairs, *chosen.back_translated], self.target.tokeniser
            alike = (each for (_, made_up), (each, _) in self._aligned.items() if made_up == key[1])
            bitext = next(alike, None) or Bitext.of(
                pairs, self.analyser, tokeniser, self.dictionary, data.lexicon
            )
            bitext = bitext.stemmed(replace(self.analyser, stem_length=chosen.stem_length).stem)
            self._aligned[key] = bitext, self._links(bitext)
        return self._aligned[key]

    def _links(self, bitext: Bitext) -> Links:
        """Letters take longest to align, and are the same in the trial of units and without unpaired text."""
        if self.dictionary.sources or not bitext.of_letters:
            return align(bitext, self.dictionary)
        arrays = (each.tobytes() for each in (*bitext.source, *bitext.target))
        key = hash((*bitext.forms.tokens, *bitext.targets.tokens, *arrays))
        if key not in self.job.alignments:
            self.job.alignments[key] = align(bitext, self.dictionary)
        return self.job.alignments[key]

    def system(self, chosen: Hyperparameters) -> System:
        options, data = self.job.options.counts, self.job.data
        analyser = replace(self.analyser, stem_length=chosen.stem_length)
        of_letters = analyser.reads_letters
        bitext, links = self.aligned(chosen)
        preorderer = None
        if chosen.preorders:  # Back-translations are in the target's order, and would teach nothing.
            real = self.aligned(replace(chosen, back_translated=()))
            preorderer = Preorderer.learn(*real, self._word_classes, self.job.options.seed)
            bitext, links = preorderer.reordered(bitext, links)
        longest = options.longest_phrase or (6 if of_letters else USUAL_LONGEST)
        rescorers = word_rescorers(self.job, self.target)
        proposer = PhraseProposer(
            analyser,
            learn_phrases(bitext, links, self.dictionary, longest),
            self.target.model,
            Capitals.learn(data.pairs or chosen.back_translated),
            self.dictionary,
            window=options.window if options.window is not None else 0 if of_letters else 5,
            beam=chosen.beam or options.beam,
            preorderer=preorderer,
            names=self.names.names if self.names else None,
            lexicon=list(map(list, data.lexicon)),
            back_translated=list(map(list, chosen.back_translated)) if data.pairs else [],
            width=WIDTH_FOR_A_CHOICE if rescorers else WIDTH,
            guesser=self.guesser if analyser.guesses_stems else Guesser(),
        )
        weights = starting_weights(bool(data.pairs) and self.writes_sentences, proposer.scores)
        return System({PHRASES: proposer}, rescorers, weights, RESCORED_SPELLINGS if rescorers else 1)

    def for_job(self, job: Job) -> "SystemBuilder":
        """With the same tokenisers and dictionary, for more pairs. Only names need the source's text."""
        source = self.source.of_lines(job.data.all_source_lines()) if self.names else self.source
        return SystemBuilder(job, source, self.target.of_lines(job.data.all_target_lines()), self.dictionary)

    def with_dictionary(self, induces: bool) -> "SystemBuilder":
        """Of what two unpaired texts suggest, if `induces`, and of what a pretrained encoder has guessed."""
        entries = self._induced().entries() if induces else {}
        for source, target, probability in self.job.data.guesses:
            # Inside a sentence, so that a capital is kept.
            forms, words = self.analyser.forms(f"_ {source}"), self.target.tokeniser.forms(f"_ {target}")
            if len(forms) == len(words) == 2:
                entry = forms[1], words[1]
                entries[entry] = 1 - (1 - entries.get(entry, 0)) * (1 - probability)
        return replace(self, dictionary=Dictionary.of(entries))

    def _induced(self) -> Dictionary:
        source, target, data = self.source, self.target, self.job.data
        rounds = self.job.options.counts.induction_rounds
        if not (rounds and data.source_text and data.target_text and source.has_words and target.has_words):
            return Dictionary()
        # These bring in scikit-learn, which is slow to import.
        from fewpair.phrase_based.lexicon.contexts import Contexts
        from fewpair.phrase_based.lexicon.guards import safe_guesses
        from fewpair.phrase_based.lexicon.induction import induce_dictionary

        analyser = replace(self.analyser, stem_length=STEM_LENGTHS[0] if source.morphology else None)
        contexts = self._contexts(), Contexts.of(target.vocabulary, target.sentences)
        bitext = Bitext.of(data.pairs, analyser, target.tokeniser, Dictionary(), data.lexicon)
        return safe_guesses(induce_dictionary(*contexts, bitext, analyser.stem, rounds), *contexts, bitext)

    @cached_property
    def _word_classes(self) -> dict[str, int]:
        return self._contexts().classes(WORD_CLASSES)

    def _contexts(self) -> "Contexts":
        from fewpair.phrase_based.lexicon.contexts import Contexts

        return Contexts.of(*self.analyser.recut(self.source.vocabulary, self.source.sentences))


def learn_analyser(source: MonolingualCorpus, pairs: Sequence[Pair]) -> Analyser:
    if source.tokeniser.unit != "word":
        return Analyser(
            source.tokeniser, reads_letters=source.tokeniser.unit == "char" and not source.has_words
        )
    seen = Counter(form.lower() for text, _ in pairs for form in source.tokeniser.forms(text))
    endings = Counter(
        match["ending"] for match in map(NAME_AND_ENDING.fullmatch, source.vocabulary.tokens) if match
    )
    return Analyser(
        source.tokeniser,
        source.morphology,
        [word for word, count in seen.items() if count >= MIN_USES_TO_STAY_WHOLE and source.morphology],
        guesses_stems=bool(pairs),
        name_endings=[ending for ending, names in endings.items() if names >= MIN_NAMES_AN_ENDING],
    )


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
