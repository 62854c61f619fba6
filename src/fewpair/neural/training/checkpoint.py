"""The state of a run in the model folder: tensors and one JSON note in a safetensors file, and the log."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from fewpair.common import distributed
from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import write_atomically
from fewpair.common.progress import log
from fewpair.neural.training.options import Setup

LOG = "training-log.jsonl"

Tensors = dict[str, Tensor]


class Checkpoint(NamedTuple):
    groups: dict[str, Tensors]
    note: dict[str, Any]


def save(setup: Setup, name: str, checkpoint: Checkpoint) -> None:
    if setup.folder is None:
        return
    tensors = {
        f"{group}/{key}": tensor.detach().cpu().clone().contiguous()
        for group, members in checkpoint.groups.items()
        for key, tensor in members.items()
    }
    metadata = {"fingerprint": setup.fingerprint, "note": json.dumps(checkpoint.note)}
    metadata["plan"] = json.dumps(setup.plan)
    write_atomically(_path(setup.folder, name), safetensors.torch.save(tensors, metadata))


def load(setup: Setup, name: str) -> Checkpoint | None:
    """The checkpoint to go on from, if the run resumes and had come as far as writing one."""
    return distributed.from_leader(lambda: _read(setup, name))


def _read(setup: Setup, name: str) -> Checkpoint | None:
    if not setup.resume or setup.folder is None or not (path := _path(setup.folder, name)).exists():
        return None
    groups: dict[str, Tensors] = {}
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            for full_key in file.keys():  # noqa: SIM118 (not a dict)
                group, _, key = full_key.partition("/")
                groups.setdefault(group, {})[key] = file.get_tensor(full_key).clone()
        fingerprint, note = metadata["fingerprint"], json.loads(metadata["note"])
    except (SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is damaged ({error}). Train again without --resume.") from error
    if fingerprint != setup.fingerprint:
        raise InputError(
            f"{path} was made with other data or settings. Repeat the first command, or leave out --resume."
        )
    return Checkpoint(groups, note)


def begin(setup: Setup) -> None:
    """Clear away what an earlier run left, unless this one resumes it."""
    if setup.folder is None:
        return
    checkpoints = list(setup.folder.glob(_path(setup.folder, "*").name))
    if setup.resume and not checkpoints:
        log.warning("There is no checkpoint in %s, so training starts from the beginning.", setup.folder)
    if not setup.resume:
        for path in [*checkpoints, setup.folder / LOG]:
            path.unlink(missing_ok=True)


def append_to_log(setup: Setup, record: dict[str, Any]) -> None:
    if setup.folder is None:
        return
    try:
        with (setup.folder / LOG).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
    except OSError as error:
        raise ModelError(f"Cannot write to {setup.folder / LOG}: {error.strerror}.") from error


def _path(folder: Path, name: str) -> Path:
    return folder / f"checkpoint-{name}.safetensors"
