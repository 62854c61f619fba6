"""Reads and writes the files of a model folder.

Data files are named after their content and written first. Replacing `manifest.json` is the one step that
switches from the old model to the new, so a run that dies at any point leaves a whole model.
"""

import hashlib
import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewpair.common.errors import ModelError
from fewpair.common.files import PARTIAL_PREFIX, PathLike, write_atomically
from fewpair.store.migrations import migrate
from fewpair.store.migrations.networks import matching_defaults, subwords_file
from fewpair.store.packing import Packed, pack, unpack
from fewpair.store.stored import SIGNS_OF_DAMAGE

FORMAT = "fewpair"
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
LOCK = ".lock"
DATA_FILE = re.compile(r"[0-9a-f]{16}\.(safetensors|model)")
TRAINING_FILE = re.compile(r"checkpoint.*\.safetensors|training-log\.jsonl")
_TYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}


@contextmanager
def claim(folder: PathLike) -> Iterator[Path]:
    """Reserve a folder that is new, empty or holds a model, so that no other run can write to it."""
    from filelock import FileLock, Timeout  # It brings in asyncio, and only writers need it.

    path = Path(folder)
    is_new = not path.exists()
    lock = FileLock(path.resolve() / LOCK, timeout=0, is_singleton=True)
    try:
        if not is_new:
            _refuse_foreign(path)
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ModelError(
            f"Another run is writing to {path}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot write to {path}: {error.strerror}.") from error
    try:
        yield path
    finally:
        lock.release()
        with suppress(OSError):
            if is_new and all(each.name == LOCK for each in path.iterdir()):
                (path / LOCK).unlink(missing_ok=True)
                path.rmdir()


def save(model: object, folder: PathLike) -> None:
    import safetensors.numpy

    packed = pack(model)
    with claim(folder) as path:
        _remove_unused(path)  # What a killed run left may be what fills the disk.
        try:
            manifest: dict[str, object] = {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                "arrays": _write_data(path, safetensors.numpy.save(packed.arrays), "safetensors"),
                "blobs": {name: _write_data(path, blob, "model") for name, blob in packed.blobs.items()},
                "parts": packed.parts,
            }
            manifest["checksum"] = _manifest_digest(manifest)
            write_atomically(path / MANIFEST, json.dumps(manifest, indent=1).encode())
        finally:
            _remove_unused(path)


def load(folder: PathLike) -> object:
    path = Path(folder)
    manifest = _read_manifest(path)
    while True:
        try:
            return _build(path, manifest)
        except ModelError:
            # A training run may have replaced the model, and removed its files, since the manifest was read.
            tried, manifest = manifest, _read_manifest(path)
            if json.dumps(manifest) == json.dumps(tried):
                raise


def checkpoints_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint*.safetensors"))


def plan_in(folder: Path) -> dict[str, Any]:
    """What the run that left checkpoints began with. Damage is reported when one is loaded."""
    from safetensors import SafetensorError, safe_open

    paths, plan = checkpoints_in(folder), {}
    for path in paths:
        with suppress(SafetensorError, OSError, ModelError, *SIGNS_OF_DAMAGE), safe_open(path, "np") as file:
            if "plan" in (metadata := file.metadata()):
                return dict(json.loads(metadata["plan"]))
            plan = matching_defaults(paths)
            if name := subwords_file(metadata, _read_manifest(folder)):
                return plan | {"subwords": bytes(_read_data(folder, name)).hex()}
    return plan


def remove_checkpoints(folder: Path) -> None:
    """Remove the log of their training too."""
    for each in folder.iterdir():
        if TRAINING_FILE.fullmatch(each.name):
            each.unlink()


def holds_network(folder: Path) -> bool:
    """Whether the model has a network that was trained for it. PyTorch is not imported."""
    with suppress(ModelError, *SIGNS_OF_DAMAGE):
        kinds = {part["kind"] for part in _read_manifest(folder)["parts"].values()}
        return bool(kinds & {"network", "lstm_scorer", "independent_lstms"})
    return False


def _build(path: Path, manifest: dict[str, Any]) -> object:
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade fewpair to open it."
            )
        is_old = manifest["format_version"] == 1 and "checksum" not in manifest
        if not is_old and manifest["checksum"] != _manifest_digest(manifest):
            raise ValueError(f"{MANIFEST} does not match its checksum")
        blobs = {name: bytes(_read_data(path, file)) for name, file in manifest["blobs"].items()}
        arrays = _arrays_in(_read_data(path, manifest["arrays"]))
        return unpack(Packed(manifest["parts"], arrays, blobs), migrate if is_old else None)
    except (*SIGNS_OF_DAMAGE, OSError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ModelError(f"The model in {path} is damaged ({cause}). Copy it again, or retrain.") from error


def _refuse_foreign(path: Path) -> None:
    if not path.is_dir():
        raise ModelError(f"{path} is a file, and a model is a folder. Choose another name.")
    for each in path.iterdir():
        if each.is_symlink():  # Writing through it would change a file outside the folder.
            raise ModelError(f"{path} holds a link, {each.name}. Remove it, or choose a new or empty folder.")
    with suppress(ModelError):
        _read_manifest(path)
        return
    names = sorted(each.name for each in path.iterdir())
    # Beside a data file, a manifest that cannot be read is a damaged one of ours.
    ours = {LOCK, MANIFEST} if any(map(DATA_FILE.fullmatch, names)) else {LOCK}
    for name in names:
        if not (name in ours or _is_data(name) or TRAINING_FILE.fullmatch(name)):
            raise ModelError(f"{path} holds {name} and is not a model. Choose a new or empty folder.")


def _remove_unused(path: Path) -> None:
    with suppress(OSError):
        in_use = (path / MANIFEST).read_bytes() if (path / MANIFEST).exists() else b""
        for each in path.iterdir():
            if _is_data(each.name) and each.name.encode() not in in_use:
                each.unlink()


def _is_data(name: str) -> bool:
    return bool(DATA_FILE.fullmatch(name)) or name.startswith(PARTIAL_PREFIX)


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise ModelError(f"There is no model at {path}. Make one with: fewpair train ... -o {path}")
    if not (path / MANIFEST).is_file():
        raise ModelError(f"{path} is not a model: a model is a folder with a {MANIFEST}.")
    try:
        manifest = json.loads(_inside(path, MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ModelError(f"The model in {path} is damaged ({MANIFEST}: {error}). Copy it again.") from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelError(f"{path} is not a model: its {MANIFEST} belongs to another program.")
    return manifest


def _digest(content: bytes | bytearray | mmap.mmap) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _manifest_digest(manifest: dict[str, Any]) -> str:
    """Of its content, so that other line ends or indentation do not count as damage."""
    return _digest(json.dumps({key: value for key, value in manifest.items() if key != "checksum"}).encode())


def _write_data(folder: Path, content: bytes, suffix: str) -> str:
    name = f"{_digest(content)}.{suffix}"
    write_atomically(folder / name, content)
    return name


def _read_data(folder: Path, name: str) -> bytearray | mmap.mmap:
    """It is mapped, except on Windows, where a mapped file could not be replaced or removed."""
    if not DATA_FILE.fullmatch(name):
        raise ValueError(f"{name!r} is not the name of a data file")
    with _inside(folder, name).open("rb") as file:
        is_mapped = os.name != "nt"
        content = (
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if is_mapped else bytearray(file.read())
        )
    if not name.startswith(_digest(content)):
        raise ValueError(f"{name} does not match its checksum")
    return content


def _arrays_in(content: bytearray | mmap.mmap) -> dict[str, NDArray[Any]]:
    """Views of a safetensors file. The library's own reader would copy them."""
    start = 8 + int.from_bytes(content[:8], "little")
    data = np.frombuffer(content, np.uint8, offset=start)
    return {
        name: data[slice(*each["data_offsets"])].view(_TYPES[each["dtype"]]).reshape(each["shape"])
        for name, each in json.loads(content[8:start]).items()
    }


def _inside(folder: Path, name: str) -> Path:
    file = folder / name
    if file.is_symlink() or not file.is_file():
        raise ValueError(f"{name} is missing, or is a link")
    return file
