"""What a new model may take the place of. Counts are trained again in seconds, and other work is not."""

from pathlib import Path
from typing import Any

from fewpair import store
from fewpair.common.errors import InputError, ModelError


def model_in(folder: Path) -> Any:
    """The model that a folder holds, or None."""
    try:
        return store.load(folder)
    except ModelError:
        return None


def refuse_to_train_over(folder: Path, can_resume: bool = False) -> None:
    """Raise an error if the folder holds checkpoints, a trained network or corrections."""
    if store.checkpoints_in(folder):
        _refuse(folder, "checkpoints", "pass --resume to go on from them, or " * can_resume)
    old = None if (is_network := store.holds_network(folder)) else model_in(folder)
    if is_network or (old and "pretrained" in old.record and old.record.get("training", {}).get("steps")):
        _refuse(folder, "a trained network")
    if old and old.record.get("updates"):
        _refuse(folder, "corrections")


def refuse_to_update_over(folder: Path, record: dict[str, Any]) -> None:
    """Raise an error if the folder holds work that the updated model, which has `record`, lacks."""
    old = model_in(folder)
    if old is None or any(old.record.get(key) != record.get(key) for key in ("data", "options")):
        refuse_to_train_over(folder)
    elif any(each not in record["updates"] for each in old.record.get("updates", ())):
        _refuse(folder, "other corrections", "update that model, or ")


def _refuse(folder: Path, work: str, way_on: str = "") -> None:
    raise InputError(
        f"{folder} holds {work}, which a new model would replace. "
        f"Choose another folder, or {way_on}pass --overwrite."
    )
