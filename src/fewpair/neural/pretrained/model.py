"""A pretrained network as it is stored: its config, named arrays and tokeniser.

All of it goes into the model folder, so opening a model never downloads anything. Only architectures that
transformers itself holds are built, and only from safetensors: no code and no pickle of a stranger is run.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from tokenizers import Tokenizer

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.progress import task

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

    def __post_init__(self) -> None:
        tensors = {name: torch.from_numpy(array) for name, array in self.weights.items()}
        try:
            self.network = _build(None, self.role, self.config, state_dict=tensors)
            self.tokeniser = Tokenizer.from_str(self.tokeniser_json)
        except Exception as error:  # Both libraries raise errors of every class, the bare one too.
            raise ValueError(f"{self.name}: {_first_line(error)}") from error
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()
        self.tokeniser.encode_special_tokens = True  # A user's "</s>" is text.

    @classmethod
    def fetch(cls, name: str, *roles: Role) -> "Pretrained":
        """From a folder, or else by its Hugging Face name. It must be able to play one of `roles`."""
        try:
            with task(f"Loading {name}"), _quiet():
                config, _ = transformers.PretrainedConfig.get_config_dict(name)
                role = _role_of(name, config, roles)
                network = _build(name, role, config, use_safetensors=True)
                tokeniser = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
                if not hasattr(tokeniser, "backend_tokenizer"):
                    raise ValueError("its tokeniser has no tokenizer.json")
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"Cannot load the pretrained model '{name}' ({_first_line(error)}). Give a Hugging Face "
                "name, or a folder with config.json, tokenizer.json and safetensors weights."
            ) from error
        shown = Path(name).resolve().name if Path(name).is_dir() else name  # Its maker's folders are private.
        settings = _trusted(json.loads(network.config.to_json_string(use_diff=False)))
        return cls(shown, role, settings, _arrays(network), tokeniser.backend_tokenizer.to_str())

    @property
    def longest(self) -> int:
        """The most tokens that the network reads at once."""
        return min(getattr(self.network.config, "max_position_embeddings", None) or LONGEST, LONGEST)

    def as_trained(self) -> "Pretrained":
        """A copy on the CPU, with the weights that `network` now has."""
        weights = {name: array.copy() for name, array in _arrays(self.network).items()}
        return Pretrained(self.name, self.role, self.config, weights, self.tokeniser_json)


def _role_of(name: str, config: dict[str, Any], wanted: tuple[Role, ...]) -> Role:
    if "model_type" not in config:
        raise ValueError("it has no config.json that names a model_type")
    if config["model_type"] not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"transformers {transformers.__version__} does not know the architecture of {name}, "
            f"'{config['model_type']}', and code that comes with a model is never run. Choose another model."
        )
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
        architecture = getattr(transformers, _ARCHITECTURES[role])[type(settings)]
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
