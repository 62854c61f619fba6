"""Sentence embeddings: a pretrained encoder's last states, pooled as its makers say, at unit length.

That view is trained to keep a text's subject. The same pass gives another, for classes that are not subjects:
the state of the opening token.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from transformers.utils.hub import cached_file

from fewpair.classification.features.documents import Documents, with_ends
from fewpair.classification.scorers.gaussian import VIEWS
from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.neural.models.padding import by_length
from fewpair.neural.pretrained.model import Pretrained

WINDOW = 256  # Unless an encoder names its own limit. Longer texts are read in parts.
BATCH_TOKENS = 1024
POOLINGS = {"mean": "mean_tokens", "cls": "cls_token", "lasttoken": "lasttoken"}
ACTIVATIONS = ("Identity", "Tanh")
_E5 = re.compile(r"(?:^|[-/])e5-(?:small|base|large)(?:-v2)?$")  # Only their cards name their prompt.


@dataclass(eq=False)
class SentenceEncoder:
    pretrained: Pretrained
    pooling: str = "mean"
    prompt: str = ""
    window: int = WINDOW
    dense: list[dict[str, Any]] = field(default_factory=list)
    """The layers after the pooling, each with its `weight`, `bias` and `activation`."""

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS or any(each["activation"] not in ACTIVATIONS for each in self.dense):
            raise ValueError("the encoder's pooling or activation is unknown")
        self._tokeniser = Tokenizer.from_str(self.pretrained.tokeniser.to_str())
        self._tokeniser.encode_special_tokens = True
        # RoBERTa and its kin count two positions that no token can have.
        self._tokeniser.enable_truncation(min(self.window, self.pretrained.longest - 2))

    @classmethod
    def fetch(cls, name: str) -> "SentenceEncoder":
        """With the settings that sentence-transformers keeps beside a network, where there are any."""
        modules = _settings(name, "modules.json") or []
        pretrained = Pretrained.fetch(name, "encoder", is_sentence_encoder=bool(modules))
        try:
            paths = [(each["type"].rpartition(".")[2], each["path"]) for each in modules]
            if strange := {kind for kind, _ in paths} - {"Transformer", "Pooling", "Dense", "Normalize"}:
                raise ValueError(f"it has a module of the kind {min(strange)}")
            prompts = (_settings(name, "config_sentence_transformers.json") or {}) if modules else {}
            by_task = {key.casefold(): prompt for key, prompt in (prompts.get("prompts") or {}).items()}
            prompt = by_task.get("classification") or by_task.get(
                str(prompts.get("default_prompt_name")).casefold()
            )
            limits = (_settings(name, "sentence_bert_config.json") or {}) if modules else {}
            return cls(
                pretrained,
                pooling=next((_pooling(name, path) for kind, path in paths if kind == "Pooling"), "mean"),
                prompt=prompt or ("query: " if _E5.search(pretrained.name) else ""),
                window=limits.get("max_seq_length") or WINDOW,
                dense=[_dense(name, path) for kind, path in paths if kind == "Dense"],
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"Cannot use the sentence encoder '{name}' ({error}). Choose another."
            ) from error

    def size(self, view: str = "pooled") -> int:
        return len(self.dense[-1]["bias"]) if self.dense and view == "pooled" else self._hidden_size

    @property
    def _hidden_size(self) -> int:
        return int(self.pretrained.network.config.hidden_size)

    def embed(self, documents: Documents, view: str = "pooled") -> Floats:
        """[N, size]. A text is read once, however many parts and samples of these documents ask for it."""
        known = documents.embeddings
        if new := [text for text in dict.fromkeys(documents.texts) if text not in known]:
            known.update(zip(new, zip(*self._views(new), strict=True), strict=True))
        vectors = [known[text][VIEWS.index(view)] for text in documents.texts]
        return np.array(vectors, np.float32).reshape(-1, self.size(view))

    def _views(self, texts: list[str]) -> list[Floats]:
        pooled, opening = np.zeros((len(VIEWS), len(texts), self._hidden_size), np.float32)
        tokens = np.zeros((len(texts), 1), np.float32)
        prompted = [self.prompt + _encodable(text) for text in texts]
        for row, is_first, window, states in self._read(prompted):
            poolings = {"mean": states.mean(axis=0), "cls": states[0], "lasttoken": states[-1]}
            pooled[row] += len(states) * poolings[self.pooling]
            tokens[row] += len(states)
            if is_first:
                opening[row] = states[np.argmax([end > len(self.prompt) for _, end in window.offsets])]
        pooled = pooled / tokens.clip(1)
        for layer in self.dense:
            pooled = pooled @ layer["weight"].T + layer["bias"]
            pooled = np.tanh(pooled) if layer["activation"] == "Tanh" else pooled
        return [each / _lengths(each) for each in (pooled, opening)]

    def word_shares(self, documents: Documents, view: str = "pooled") -> Floats:
        """[T + N, size]: `embed`, divided among the words. What no word accounts for falls to the end."""
        (ids, offsets), tokens = with_ends(documents.words), documents.vocabulary.tokens
        texts = [
            [_encodable(tokens[word]) for word in ids[start : end - 1]] for start, end in pairwise(offsets)
        ]
        shares = np.zeros((len(ids), self._hidden_size), np.float32)
        if view == "opening":
            shares[offsets[:-1]] = self.embed(documents, view)
            return shares
        for row, _, window, states in self._read(texts, is_pretokenized=True):
            words = [len(texts[row]) if word is None else word for word in window.word_ids]
            np.add.at(shares, offsets[row] + words, states)
        for layer in self.dense:
            shares = shares @ layer["weight"].T
        shares /= np.repeat(_lengths(np.add.reduceat(shares, offsets[:-1])), np.diff(offsets), axis=0)
        shares[offsets[1:] - 1] += self.embed(documents, view) - np.add.reduceat(shares, offsets[:-1])
        return shares

    @torch.no_grad()
    def _read(
        self, texts: Sequence[str] | Sequence[list[str]], is_pretokenized: bool = False
    ) -> Iterator[tuple[int, bool, Encoding, Floats]]:
        """Each text's windows, in no order: its row, whether it is the first, the window, and its states."""
        network, encoded = self.pretrained.network, self._tokeniser.encode_batch(texts, is_pretokenized)
        windows = [
            (row, each is first, each)
            for row, first in enumerate(encoded)
            for each in (first, *first.overflowing)
            if len(each)
        ]
        lengths = np.array([len(each) for *_, each in windows], np.int64)
        for batch in by_length(lengths, BATCH_TOKENS):
            is_token = np.arange(lengths[batch].max()) < lengths[batch, None]
            ids = np.zeros(is_token.shape, np.int64)
            ids[is_token] = np.concatenate([windows[index][-1].ids for index in batch])
            inputs, mask = (torch.from_numpy(each).to(network.device) for each in (ids, is_token))
            states = network(input_ids=inputs, attention_mask=mask).last_hidden_state.cpu().numpy()
            for index, padded in zip(batch, states, strict=True):
                yield *windows[index], padded[: lengths[index]]


def _file(name: str, path: str) -> str | None:
    """A file of a model's folder or repository. If the model cannot be found, loading it will say so."""
    if PurePath(path).is_absolute() or ".." in PurePath(path).parts:
        raise ValueError(f"it names the file {path}, outside its folder")
    try:
        return str(cached_file(name, path))
    except (OSError, ValueError):
        return None


def _settings(name: str, path: str) -> Any:
    try:
        return json.loads(Path(file).read_text("utf-8")) if (file := _file(name, path)) else None
    except json.JSONDecodeError as error:
        raise InputError(f"The file {path} of '{name}' is not valid JSON. Copy the model again.") from error


def _pooling(name: str, path: str) -> str:
    settings = _settings(name, f"{path}/config.json")
    names = {f"pooling_mode_{old}": mode for mode, old in POOLINGS.items()}
    modes = [
        names.get(key, key) for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on
    ]
    mode = settings.get("pooling_mode") or " and ".join(modes)
    if mode not in POOLINGS:
        raise ValueError(f"it pools by {mode}")
    return str(mode)


def _dense(name: str, path: str) -> dict[str, Any]:
    if not (file := _file(name, f"{path}/model.safetensors")):
        raise ValueError(f"its layer {path} has no safetensors weights")
    weights = {key: each.float().numpy() for key, each in load_file(file).items()}
    weight, settings = weights["linear.weight"], _settings(name, f"{path}/config.json")
    bias = weights.get("linear.bias", np.zeros(len(weight), np.float32))
    return {"weight": weight, "bias": bias, "activation": settings["activation_function"].rpartition(".")[2]}


def _encodable(text: str) -> str:
    """The tokeniser refuses half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
