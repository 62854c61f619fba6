"""A substitution cipher of letters or words, whole or partial: its key, and a system that applies it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewpair.common.compute import Ints
from fewpair.common.mapped import SAMPLE
from fewpair.common.types import BACKWARD, FORWARD
from fewpair.phrase_based.decipher.evidence import Text
from fewpair.phrase_based.decipher.letters import letter_key
from fewpair.phrase_based.decipher.seed import UNMATCHED, seed_key
from fewpair.phrase_based.decipher.words import Key, improve_key
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.training.listed import word_table
from fewpair.scoring.system import System
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.casing import Capitals
from fewpair.text.tokens.vocabulary import RESERVED
from fewpair.translation.methods.counts.phrase_system import PHRASES
from fewpair.translation.methods.unpaired.fluency import Fluency
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus

MIN_PROBABILITY = 0.01
# The key's probabilities already hold the language model's view of all the text, so one line counts for less.
WEIGHTS = {"direct": 1.0, "language_model": 0.6, "rarity": 0.6, "copied": -10.0}


@dataclass(frozen=True)
class Decipherment:
    """Supposes that the source is a cipher of the target's language, token for token."""

    job: Job
    source: MonolingualCorpus
    target: MonolingualCorpus

    @cached_property
    def texts(self) -> tuple[Text, Text]:
        source, target = (Text(side.vocabulary, side.sentences) for side in (self.source, self.target))
        return source, target

    @cached_property
    def first_key(self) -> Ints:
        cipher, plain = self.texts
        if self._is_of_an_alphabet:
            return letter_key(cipher, plain, self.job.options.seed)
        return seed_key(cipher.contexts, plain.contexts)

    @cached_property
    def fluency(self) -> Fluency:
        return Fluency.of(self.target.model, self.job.data.target_checks)

    def fluency_as_it_is(self) -> float:
        return self.fluency.of_texts(self.job.data.source_checks)

    def fluency_with(self, key: Ints) -> float:
        cipher, plain = self.texts
        lines = cipher.deciphered(np.where(key == UNMATCHED, cipher.alike_in(plain), key), plain)
        return self.fluency.of_ids(lines.evenly(SAMPLE))

    @cached_property
    def key(self) -> Key:
        if not self._is_of_an_alphabet:
            return improve_key(*self.texts, self.first_key)
        known = np.flatnonzero(self.first_key != UNMATCHED)
        return Key(known, self.first_key[known], np.ones(len(known)))

    def outcome(self) -> Outcome:
        sources, targets, probabilities = self.key
        cipher, plain = self.texts
        forward = self._trained(self.source, self.target, cipher, plain, self.key)
        backward = self._trained(
            self.target, self.source, plain, cipher, Key(targets, sources, probabilities)
        )
        kind = "letters" if self.source.tokeniser.unit == "char" else "words"
        # A cipher may replace numbers and full stops like any other token.
        policy = replace(
            self.job.policy,
            copy=self.source.tokeniser.masked,
            split_sentences=bool(self.job.options.split_sentences),
        )
        return Outcome(
            {FORWARD: forward, BACKWARD: backward},
            {"chosen": f"a cipher of {kind}", "relation": "cipher"},
            policy,
        )

    @property
    def _is_of_an_alphabet(self) -> bool:
        return self.source.tokeniser.unit == "char" and not self.target.has_words

    def _trained(
        self, source: MonolingualCorpus, target: MonolingualCorpus, read: Text, written: Text, key: Key
    ) -> Trained:
        is_token = np.array([word not in RESERVED for word in read.contexts.words])[key.sources]
        is_token &= np.array([word not in RESERVED for word in written.contexts.words])[key.targets]
        rows, columns, probabilities = (
            each[is_token & (key.probabilities > MIN_PROBABILITY)] for each in key
        )
        entries = Dictionary(
            [read.contexts.words[row] for row in rows],
            [written.contexts.words[column] for column in columns],
            probabilities.astype(np.float32),
        )
        table = word_table(entries, written.contexts)
        capitals = Capitals.learn_unpaired(source.lines, target.lines if target.tokeniser.truecaser else [])
        parts = Analyser(source.tokeniser), table, target.model, capitals, entries
        proposer = PhraseProposer(*parts, window=0, beam=self.job.options.counts.beam)
        return Trained(System({PHRASES: proposer}, weights=WEIGHTS), source_model=source.model)
