"""A pretrained encoder-decoder in CTranslate2. At int8 it takes a quarter of the space, and is faster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs import model_spec
from numpy.typing import NDArray

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.neural.decoding.batched import SEARCHED_TOKENS, scored_or_guessed
from fewpair.neural.decoding.beam import Hypothesis, Limits
from fewpair.neural.models.configs import Precision
from fewpair.neural.models.devices import find_device
from fewpair.neural.models.engine import Engine, open_translator
from fewpair.neural.models.padding import by_length
from fewpair.neural.pretrained.families import SHIFT
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.tokens.vocabulary import END, RaggedIds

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
        names = _names(rows, end)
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
            self._engine, self._device = self._open(found), found
        except InputError as error:
            if device != "auto":
                raise
            log.info(f"{error} It runs on the CPU.")

    def search(
        self, sources: RaggedIds, width: int, limits: Limits, opening: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """The outputs that follow `opening`. One that has not ended within its limit is left out."""
        usable, longest = np.flatnonzero(sources.lengths <= self.longest), limits.longest.numpy()
        rows = [usable[batch] for batch in by_length(sources.lengths[usable], SEARCHED_TOKENS // (2 * width))]
        batches = [(sources.take(each), 2, int(longest[each].max()) + 1) for each in rows]
        banned = [*limits.banned, *range(self.size + SHIFT, self.rows + SHIFT)]
        found: list[list[Hypothesis]] = [[] for _ in longest]
        for row, outputs in zip(
            chain(*rows), self._engine.search(batches, width, banned, opening), strict=True
        ):
            found[row] = [Hypothesis(ids[:-1], score) for ids, score in outputs if END in ids[: longest[row]]]
        return found

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds) -> Floats:
        return scored_or_guessed(self._engine.log_likelihoods, sources, targets, self.size, self.longest)

    @cached_property
    def _engine(self) -> Engine:
        return self._open(self._device)

    def _open(self, device: torch.device) -> Engine:
        files = {name: content.tobytes() for name, content in self.files.items()}
        try:
            translator = open_translator(self.name, device.type, device_index=device.index or 0, files=files)
            translator.score_batch([[str(END)]], [[str(END)]])  # Its libraries load at the first product.
        except (RuntimeError, ValueError) as error:
            raise InputError(f"CTranslate2 cannot run {self.name} on '{device}' ({error}).") from error
        names = [str(token) for token in range(self.rows + SHIFT)]
        return Engine(translator, names, {int(name): name for name in _names(self.rows, self.end)})


def _names(rows: int, end: int) -> list[str]:
    """Our PAD and START have none, and the model's own end token goes by END."""
    return [str(END if index == end else index + SHIFT) for index in range(rows)]


class _Borrowed(model_spec.PyTorchVariable):  # type: ignore[misc]
    """Quantising overwrites its array. Copying one weight at a time spares a copy of the whole network."""

    def numpy(self) -> Any:
        return super().numpy().copy()


def _protect(spec: Any, path: str, value: object) -> None:
    if isinstance(value, model_spec.PyTorchVariable):
        setattr(spec, path.rpartition("/")[2], _Borrowed(value.tensor))
