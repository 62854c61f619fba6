"""One language in two styles: edit the markers of style, and as little else as will do."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import task
from fewpair.common.types import BACKWARD, FORWARD
from fewpair.phrase_based.decoder.proposer import WIDTH_FOR_A_CHOICE, PhraseProposer
from fewpair.phrase_based.decoder.scores import starting_weights
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.style.model import EDIT_SCORES, STYLE, STYLE_GAIN, Style
from fewpair.phrase_based.style.training import Edits, find_edits, learn_style
from fewpair.phrase_based.table import PhraseTable
from fewpair.phrase_based.training.listed import listed_table
from fewpair.scoring.system import System
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.casing import Capitals
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import RESERVED, RaggedIds, Vocabulary
from fewpair.translation.methods.counts.phrase_system import PHRASES
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus

POOL = 60
FULL_LEANING = 2.0  # A word that leans this much is all style and no content.
WEIGHTS = starting_weights(True, EDIT_SCORES) | {
    STYLE: 8.0,
    "language_model": 0.5,
    "rarity": 0.35,
    "length": -0.5,
}


def change_style(job: Job, source: MonolingualCorpus, target: MonolingualCorpus) -> Outcome:
    """Both languages have one tokeniser."""
    with task("Learning the two styles", 3) as advance:
        vocabulary = Vocabulary.of([source.vocabulary.tokens, target.vocabulary.tokens])
        of_source, of_target = (
            RaggedIds(
                vocabulary.encode([side.vocabulary.tokens]).ids[side.sentences.ids], side.sentences.offsets
            )
            for side in (source, target)
        )
        style = learn_style(target.tokeniser, vocabulary, of_source, of_target)
        advance(1)
        there, back = find_edits(style, of_source, of_target)
        advance(1)
        counts = np.bincount(np.append(of_source.ids, of_target.ids), minlength=len(vocabulary)) + 1
        opposite = style.opposite()
        forward = _trained(job, style, source, target, _table(style, there, counts))
        backward = _trained(job, opposite, target, source, _table(opposite, back, counts))
        advance(1)
    sources = job.data.source_checks
    outputs, seen = forward.system.best(sources), set(target.lines)
    checks = {
        "in the new style": float(np.mean(style.log_odds(outputs) > 0)),
        "content kept": job.metric(outputs, sources),
        "repeating a training line": float(np.mean([each in seen for each in outputs])),
    }
    return Outcome(
        {FORWARD: forward, BACKWARD: backward},
        {"chosen": "a change of style", "relation": "style", "checks": checks},
    )


def _trained(
    job: Job, style: Style, source: MonolingualCorpus, target: MonolingualCorpus, table: PhraseTable
) -> Trained:
    capitals = Capitals.learn_unpaired(source.lines, target.lines)
    parts = Analyser(source.tokeniser), table, target.model, capitals, Dictionary()
    proposer = PhraseProposer(*parts, window=0, beam=job.options.counts.beam, width=WIDTH_FOR_A_CHOICE)
    return Trained(System({PHRASES: proposer}, {STYLE: style}, WEIGHTS, POOL), source_model=source.model)


def _table(style: Style, edits: Edits, counts: Ints) -> PhraseTable:
    """The edits, and for each word an entry that keeps it."""
    tokens = style.vocabulary.tokens
    words = RaggedIds(np.arange(len(tokens)), np.arange(len(tokens) + 1))
    keeps = words.take(np.arange(len(RESERVED), len(tokens)))
    sources, targets = edits.sources.followed_by(keeps), edits.targets.followed_by(keeps)
    rarity = -np.log(counts / counts.sum())
    content = rarity * np.maximum(1 - np.abs(style.leaning(words)) / FULL_LEANING, 0)
    old, new = _rows(sources), _rows(targets)
    features = {
        STYLE_GAIN: style.leaning(targets) - style.leaning(sources),
        # Without this, the language model would trade every rare word for a common one.
        "rarity": targets.sums(rarity[targets.ids]) - sources.sums(rarity[sources.ids]),
        "similarity": np.append(np.log(edits.similarity), np.zeros(keeps.size)),
        "edits": (np.arange(sources.size) < edits.sources.size).astype(float),
        "content_lost": _missing(old, new, content),
        "content_added": _missing(new, old, content),
    }
    masks = {index for index, token in enumerate(tokens) if MASK in token}
    allowed = [
        row
        for row, (before, after) in enumerate(zip(old, new, strict=True))
        if not features["edits"][row]
        or (features[STYLE_GAIN][row] > 0 and masks.isdisjoint([*before, *after]))
    ]
    return listed_table(
        [[tokens[word] for word in old[row]] for row in allowed],
        [[tokens[word] for word in new[row]] for row in allowed],
        {name: column[allowed] for name, column in features.items()},
    )


def _rows(sentences: RaggedIds) -> list[list[int]]:
    ids = sentences.ids.tolist()
    return [ids[start:end] for start, end in pairwise(sentences.offsets.tolist())]


def _missing(rows: Sequence[list[int]], others: Sequence[list[int]], worth: Floats) -> Floats:
    """The worth of each row's words that its other lacks."""
    values = worth.tolist()
    return np.array(
        [
            sum(values[word] for word in row if word not in other)
            for row, other in zip(rows, others, strict=True)
        ]
    )
