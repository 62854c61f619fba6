"""A pretrained network as it is stored: its config, named arrays and tokeniser.

All of it goes into the model folder, so opening a model never downloads anything. Only architectures that
transformers itself holds are built. A PyTorch file is read for its tensors alone, so no stranger's code runs.
"""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Literal

import torch
import transformers

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.progress import task
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser, for_plain_text

Role = Literal["encoder", "language model", "encoder-decoder"]

LONGEST = 1024  # Tokens, for a network that names no limit or a larger one.
_ARCHITECTURES = {
    "encoder": "MODEL_MAPPING",
    "language model": "MODEL_FOR_CAUSAL_LM_MAPPING",
    "encoder-decoder": "MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING",
}
# These settings can name code to fetch or files to open.
_UNTRUSTED = ("auto_map", "quantization_config", "transformers_weights", "_implementation")


@dataclass(eq=False)
class Pretrained:
    name: str
    role: Role
    config: dict[str, Any]
    weights: dict[str, Floats]
    tokeniser_json: str
    """Empty for the translation models that have no such file. Their `Framing` holds the tokeniser."""

    def __post_init__(self) -> None:
        tensors = {name: torch.from_numpy(array) for name, array in self.weights.items()}
        try:
            self.network = _build(None, self.role, self.config, state_dict=tensors)
            self.tokeniser: Any = self.tokeniser_json and for_plain_text(self.tokeniser_json)
        except Exception as error:  # Both libraries raise errors of every class, the bare one too.
            raise ValueError(f"{self.name}: {_first_line(error)}") from error

    @classmethod
    def fetch(cls, name: str, *roles: Role, is_sentence_encoder: bool = False) -> "Pretrained":
        """From a folder, or else by its Hugging Face name. It must be able to play one of `roles`.

        A sentence encoder is an encoder, even if it is built like a causal model or like T5's first half.
        """
        with task(f"Loading {name}"), _loading(name):
            config, _ = transformers.PretrainedConfig.get_config_dict(name)
            role = _role_of(name, config, roles, is_sentence_encoder)
            cutter = getattr(_tokeniser(name), "backend_tokenizer", None)
            if cutter is None and role != "encoder-decoder":
                raise ValueError("its tokeniser has no tokenizer.json")
            network = _build(name, role, config, weights_only=True)
        shown = Path(name).resolve().name if Path(name).is_dir() else name  # Its maker's folders are private.
        settings = _trusted(json.loads(network.config.to_json_string(use_diff=False)))
        return cls(shown, role, settings, _arrays(network), cutter.to_str() if cutter else "")

    @property
    def longest(self) -> int:
        """The most tokens that the network reads at once."""
        return min(getattr(self.network.config, "max_position_embeddings", None) or LONGEST, LONGEST)

    @property
    def start_and_end(self) -> tuple[int, int]:
        """The ids that an encoder-decoder's outputs start from and end with."""
        end = int(torch.tensor(self.network.config.eos_token_id).flatten()[0])
        start = getattr(self.network.config, "decoder_start_token_id", None)
        if start is None:
            start = self.network.prepare_decoder_input_ids_from_labels(torch.tensor([[end]]))
        return int(start), end

    def as_trained(self) -> "Pretrained":
        """A copy on the CPU, with the weights that `network` now has."""
        weights = {name: array.copy() for name, array in _arrays(self.network).items()}
        return Pretrained(self.name, self.role, self.config, weights, self.tokeniser_json)


def fetch_translation_tokeniser(name: str) -> TranslationTokeniser:
    with _loading(name):
        loaded = _tokeniser(name)
        if type(loaded).__name__ == "MBartTokenizer":
            raise InputError(f"{name} is an mBART-25, whose tags follow the text. Name an mBART-50.")
        return TranslationTokeniser.of(loaded)


def _tokeniser(name: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Marian's asks for sacremoses, which it does not use.
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    # For a model without safetensors, transformers would post its name to a conversion service.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    try:
        with _quiet():
            yield
    except InputError:
        raise
    except UnpicklingError:  # PyTorch's message would advise running it.
        raise InputError(
            f"The weights of '{name}' are damaged, or hold more than tensors, and code that comes with a "
            "model is never run. Choose another model."
        ) from None
    except Exception as error:
        raise InputError(
            f"Cannot load the pretrained model '{name}' ({_first_line(error)}). Give a Hugging Face name, or "
            "a folder with config.json, the tokeniser's files and the weights."
        ) from error


def _role_of(name: str, config: dict[str, Any], wanted: tuple[Role, ...], is_sentence_encoder: bool) -> Role:
    if "model_type" not in config:
        raise ValueError("it has no config.json that names a model_type")
    if config["model_type"] not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"transformers {transformers.__version__} does not know the architecture of {name}, "
            f"'{config['model_type']}', and code that comes with a model is never run. Choose another model."
        )
    if is_sentence_encoder:
        return "encoder"
    settings = transformers.AutoConfig.for_model(**_trusted(config))
    # BERT and its kin have a causal twin, which their weights were not trained to be.
    is_masked = type(settings) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    is_causal = type(settings) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not is_masked
    role: Role = (
        "encoder-decoder" if settings.is_encoder_decoder else "language model" if is_causal else "encoder"
    )
    if role not in wanted:
        raise InputError(f"{name} is a pretrained {role}. Name a pretrained {' or '.join(wanted)}.")
    return role


def _build(name: str | None, role: Role, config: dict[str, Any], **source: Any) -> Any:
    with _quiet():
        settings = transformers.AutoConfig.for_model(**_trusted(config))
        is_half = role == "encoder" and settings.model_type in ("t5", "mt5", "umt5")
        mapping = "MODEL_FOR_TEXT_ENCODING_MAPPING" if is_half else _ARCHITECTURES[role]
        architecture = getattr(transformers, mapping)[type(settings)]
        network, report = architecture.from_pretrained(
            name, config=settings, dtype=torch.float32, output_loading_info=True, **source
        )
    # transformers would fill them with random numbers. An encoder's pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {missing[0]}")
    return network.eval()


def _arrays(network: Any) -> dict[str, Floats]:
    """A weight that several layers share is kept once, under its first name."""
    distinct = dict(network.named_parameters()) | dict(network.named_buffers())
    return {name: each.cpu().numpy() for name, each in network.state_dict().items() if name in distinct}


def _trusted(config: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _trusted(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not key.startswith("_") and not key.endswith(_UNTRUSTED)
    }


@contextmanager
def _quiet() -> Iterator[None]:
    logging = transformers.logging
    verbosity, shows_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if shows_bars:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
