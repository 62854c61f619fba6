"""Finds the parts of a finished system that other tools can use, and spells them out."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from fewpair.common.errors import InputError, require_extra
from fewpair.ngram.arpa import arpa_lines
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.table import BY_FORM, BY_STEM, phrase_keys
from fewpair.scoring.system import System
from fewpair.store.kinds import kind_of
from fewpair.text.tokeniser import GLUE, MASK, SPACE
from fewpair.text.vocabulary import RESERVED
from fewpair.translation.update import proposers_in

MIN_PROBABILITY = 0.05


def language_model_lines(system: System) -> Iterator[str]:
    models = [each.language_model for each in proposers_in(system) if isinstance(each, PhraseProposer)]
    models += [each for each in system.rescorers.values() if isinstance(each, LanguageModel)]
    if not models:
        raise InputError("This model has no n-gram language model to export.")
    return arpa_lines(models[0])


def dictionary_lines(system: System) -> list[str]:
    """A source token, a translation and its probability, in order of the source and then likeliest first."""
    proposer = next((each for each in proposers_in(system) if isinstance(each, PhraseProposer)), None)
    if proposer is None or "direct" not in proposer.table.feature_names:
        raise InputError("This model has no dictionary to export. A translator or cipher by counts has one.")
    table, forms = proposer.table, proposer.table.forms.tokens
    stems = table.stems.encode([list(map(proposer.analyser.stem, forms))]).ids
    by_form = table.find(phrase_keys(np.arange(len(forms)), 1, BY_FORM)[1, :-1])
    firsts, counts = np.where(by_form[1] > 0, by_form, table.find(phrase_keys(stems, 1, BY_STEM)[1, :-1]))
    probabilities = np.exp(table.features[:, table.feature_names.index("direct")])
    ids, offsets = table.translations
    entries: dict[tuple[str, str], float] = {}
    for form, first, count in zip(forms, firsts, counts, strict=True):
        for row in range(first, first + count) if form not in RESERVED and MASK not in form else ():
            words = [table.targets.tokens[word] for word in ids[offsets[row] : offsets[row + 1]]]
            if words and probabilities[row] >= MIN_PROBABILITY:
                word_pair = _shown(form), _shown(proposer.language_model.tokeniser.marked(words))
                entries[word_pair] = max(entries.get(word_pair, 0), probabilities[row])
    ranked = sorted(entries, key=lambda word_pair: (word_pair[0], -entries[word_pair]))
    return [f"{source}\t{target}\t{entries[source, target]:.3f}" for source, target in ranked]


def ctranslate2_writer(system: System) -> Callable[[Path], None]:
    """What fills a folder with the system's Transformer and its SentencePiece model."""
    networks = [each for each in proposers_in(system) if kind_of(each) == "beam_proposer"]
    if not networks:
        raise InputError(
            "This model has no Transformer to export. Train with --minutes, or --method transformer."
        )
    require_extra("neural", "ctranslate2", "--ctranslate2")
    from fewpair.neural.decoding.proposers import BeamProposer
    from fewpair.neural.models import engine

    assert isinstance(networks[0], BeamProposer)
    model, source_tag = networks[0].model, networks[0].source_tag
    if not engine.can_run(model.config):
        raise InputError(
            "CTranslate2 runs only Transformers that do not copy, and this network is another kind."
        )

    def write(folder: Path) -> None:
        engine.write(folder, model.config, model.weights, model.subwords, source_tag, model.precision)
        (folder / "sentencepiece.model").write_bytes(model.subwords.model)

    return write


def _shown(marked: str) -> str:
    return marked.replace(f" {GLUE}", "").replace(f"{GLUE} ", "").replace(GLUE, "").replace(SPACE, " ")
