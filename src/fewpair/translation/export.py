"""Finds the parts of a finished system that other tools can use, and spells them out."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol, runtime_checkable

from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.ngram.arpa import arpa_lines
from fewpair.ngram.language_model import LanguageModel, SearchesWithLanguageModel
from fewpair.scoring.protocols import parts_of
from fewpair.scoring.system import System

MIN_PROBABILITY = 0.05


@runtime_checkable
class TranslatesWords(Protocol):
    def word_translations(self, min_probability: float) -> dict[Pair, float]: ...


@runtime_checkable
class RunsInCTranslate2(Protocol):
    def export_ctranslate2(self, folder: Path) -> None: ...


def language_model_lines(system: System) -> Iterator[str]:
    models = [each.language_model for each in parts_of(system, SearchesWithLanguageModel)]
    models += parts_of(system, LanguageModel)
    if not models:
        raise InputError("This model has no n-gram language model to export.")
    return arpa_lines(models[0])


def dictionary_lines(system: System) -> list[str]:
    """A source token, a translation and its probability, in order of the source and then likeliest first."""
    part = next(parts_of(system, TranslatesWords), None)
    if not (entries := part.word_translations(MIN_PROBABILITY) if part else {}):
        raise InputError("This model has no dictionary to export. A translator or cipher by counts has one.")
    ranked = sorted(entries, key=lambda entry: (entry.source, -entries[entry]))
    return [f"{entry.source}\t{entry.target}\t{entries[entry]:.3f}" for entry in ranked]


def ctranslate2_writer(system: System) -> Callable[[Path], None]:
    """What fills a folder with the system's Transformer and its SentencePiece model."""
    if (part := next(parts_of(system, RunsInCTranslate2), None)) is None:
        raise InputError(
            "This model has no Transformer to export. Train with --minutes, or --method transformer."
        )
    return part.export_ctranslate2
