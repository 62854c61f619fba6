"""A pretrained encoder-decoder in CTranslate2. At int8 it takes a quarter of the space, and is faster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import numpy as np
import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs import model_spec
from numpy.typing import NDArray

from fewpair.common.compute import Floats, Ints, thread_count
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.neural.decoding.batched import scored_or_guessed
from fewpair.neural.decoding.beam import Hypothesis, Limits
from fewpair.neural.models.configs import Precision
from fewpair.neural.models.devices import find_device
from fewpair.neural.models.padding import by_length
from fewpair.neural.pretrained.families import SHIFT
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.tokens.vocabulary import END, RaggedIds

SEARCHED_TOKENS = 3000  # In one batch, over all hypotheses.
SCORED_TOKENS = 1000
# CTranslate2's loader for each architecture, and the settings that it expects to find in the config.
# Its own Marian loader drops the last token and starts from zeros, which fine-tuning would make wrong.
_LOADERS: dict[str, tuple[str, dict[str, bool]]] = {
    "t5": ("T5Loader", {}),
    "mt5": ("MT5Loader", {}),
    "m2m_100": ("M2M100Loader", {}),
    "mbart": ("BartLoader", {"normalize_before": True}),
    "bart": ("BartLoader", {"normalize_before": False}),
    "marian": ("BartLoader", {"normalize_before": False, "normalize_embedding": False}),
}


def can_convert(model: Pretrained) -> bool:
    return model.config["model_type"] in _LOADERS


@dataclass(eq=False)
class ConvertedModel:
    """Does what `PretrainedEncoderDecoder` does, apart from learning. A token's name is its shifted id."""

    name: str
    files: dict[str, NDArray[np.uint8]]
    size: int
    """The number of the tokeniser's tokens."""
    rows: int
    end: int
    longest: int

    def __post_init__(self) -> None:
        self._device = torch.device("cpu")

    @classmethod
    def of(cls, model: Pretrained, size: int, precision: Precision) -> "ConvertedModel":
        loader, settings = _LOADERS[model.config["model_type"]]
        model.network.config.update(settings)
        with torch.no_grad():
            spec = getattr(loaders, loader)().get_model_spec(model.network)
        start, end = model.start_and_end
        rows = model.network.get_input_embeddings().num_embeddings
        names = [str(END if index == end else index + SHIFT) for index in range(rows)]
        spec.register_source_vocabulary(names)
        spec.register_target_vocabulary(names)
        spec.config.bos_token = spec.config.decoder_start_token = names[start]
        spec.config.eos_token = names[end]
        spec.config.unk_token = names[end]  # No token is unknown, but one must be named.
        spec.validate()
        model_spec.visit_spec(spec, _protect)
        spec.optimize(precision)
        with TemporaryDirectory() as folder:
            spec.save(folder)
            files = {path.name: np.fromfile(path, np.uint8) for path in Path(folder).iterdir()}
        return cls(model.name, files, size, rows, end, model.longest)

    def move_to(self, device: str) -> None:
        """CTranslate2 needs other GPU libraries than PyTorch. If they fail, "auto" is the CPU."""
        found = find_device(device)
        if found.type == "cuda" and found.index is None:  # Under torchrun, each process has its own.
            found = torch.device("cuda", torch.cuda.current_device())
        if found == self._device:
            return
        try:
            self._translator = self._open(found)
            self._device = found
        except InputError as error:
            if device != "auto":
                raise
            log.info(f"{error} It runs on the CPU.")

    def search(
        self, sources: RaggedIds, width: int, limits: Limits, opening: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """The outputs that follow `opening`. One that has not ended within its limit is left out."""
        unnamed = range(self.size + SHIFT, self.rows + SHIFT)
        banned = [[str(token)] for token in (*limits.banned, *unnamed) if self._has_name(token)]
        usable = np.flatnonzero(sources.lengths <= self.longest)
        longest = limits.longest.numpy() + len(opening)
        pending: dict[int, Any] = {}
        for batch in by_length(sources.lengths[usable], SEARCHED_TOKENS // width):
            rows = usable[batch]
            results = self._translator.translate_batch(
                _names(sources, rows),
                [list(map(str, opening))] * len(rows) if opening else None,
                beam_size=width,
                num_hypotheses=width,
                min_decoding_length=len(opening) + 1,
                max_decoding_length=int(longest[rows].max()),
                max_input_length=0,
                suppress_sequences=banned,
                return_scores=True,
                return_end_token=True,
                asynchronous=True,
            )
            pending.update(zip(rows.tolist(), results, strict=True))
        return [
            _finished(pending[row].result(), len(opening), longest[row]) if row in pending else []
            for row in range(sources.size)
        ]

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds) -> Floats:
        return scored_or_guessed(self._scores, sources, targets, self.size, self.longest)

    def _scores(self, sources: RaggedIds, targets: RaggedIds, rows: Ints) -> Floats:
        results = self._translator.score_batch(
            _names(sources, rows),
            [target[:-1] for target in _names(targets, rows)],  # It adds END itself.
            max_batch_size=SCORED_TOKENS,
            batch_type="tokens",
            max_input_length=0,
        )
        return np.array([sum(each.log_probs) for each in results])

    def _has_name(self, token: int) -> bool:
        """Our PAD and START have none, and the model's own end token goes by END."""
        return SHIFT <= token < self.rows + SHIFT and token != self.end + SHIFT

    @cached_property
    def _translator(self) -> Any:
        return self._open(self._device)

    def _open(self, device: torch.device) -> Any:
        try:
            translator = ctranslate2.Translator(
                self.name,
                device.type,
                device_index=device.index or 0,
                inter_threads=thread_count() if device.type == "cpu" else 1,
                intra_threads=1,
                max_queued_batches=-1,
                files={name: content.tobytes() for name, content in self.files.items()},
            )
            translator.score_batch([[str(END)]], [[str(END)]])  # Its libraries load at the first product.
        except (RuntimeError, ValueError) as error:
            raise InputError(f"CTranslate2 cannot run {self.name} on '{device}' ({error}).") from error
        return translator


class _Borrowed(model_spec.PyTorchVariable):  # type: ignore[misc]
    """Quantising overwrites its array. Copying one weight at a time spares a copy of the whole network."""

    def numpy(self) -> Any:
        return super().numpy().copy()


def _protect(spec: Any, path: str, value: object) -> None:
    if isinstance(value, model_spec.PyTorchVariable):
        setattr(spec, path.rpartition("/")[2], _Borrowed(value.tensor))


def _names(sentences: RaggedIds, rows: Ints) -> list[list[str]]:
    ids, offsets = sentences
    return [list(map(str, ids[offsets[row] : offsets[row + 1]].tolist())) for row in rows]


def _finished(result: Any, skipped: int, longest: int) -> list[Hypothesis]:
    """CTranslate2 gives the score per token."""
    return [
        Hypothesis(list(map(int, names[skipped:-1])), mean * len(names))
        for names, mean in zip(result.hypotheses, result.scores, strict=True)
        if names[-1] == str(END) and len(names) <= longest
    ]
