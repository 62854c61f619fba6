"""Converts format 1's networks, pretrained models and chat parts, and its checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fewpair.store.kinds import class_of
from fewpair.store.stored import Stored


def subwords_file(metadata: dict[str, str], manifest: dict[str, Any]) -> str | None:
    """For a checkpoint that lacks its subwords. Those of one with a version come out the same again."""
    for part in manifest["parts"].values():
        if part["kind"] == "subwords" and "version" not in metadata:
            return str(manifest["blobs"][part["fields"]["model"]["blob"]])
    return None


def matching_defaults(checkpoints: Sequence[Path]) -> dict[str, Any]:
    """Those of format 1, with which a run of feature matching goes on."""
    has_tables = any(each.stem.endswith("-word") for each in checkpoints)
    additions = ["sharing", "optimiser", "plain-attention", "denoising", "counts"]
    return {"additions": additions, "mapping": "both" if has_tables else "transformer"}


def _source_tag(part: Stored) -> None:
    part.rename("closer", "source_tag")


def _channel(part: Stored) -> None:
    _source_tag(part)
    del part.fields["common"]
    part.kind, part.fields["role"] = "neural_rescorer", "channel"


def _framing(part: Stored) -> None:
    """A prompt, with the model's own tokeniser."""
    prompt = part.fields.pop("prompt", "")
    if part.fields.get("framing") is None:
        tokeniser = class_of("translation_tokeniser").of_json(part.fields["model"].fields["tokeniser_json"])
        tags = dict.fromkeys(("source_tags", "target_tags"), tokeniser.opening())
        stored = Stored("translation_tokeniser", asdict(tokeniser))
        part.fields["framing"] = Stored("framing", {"tokeniser": stored, "prompt": prompt, **tags})


def _translation_proposer(part: Stored) -> None:
    _framing(part)
    part.kind, part.fields["copy"] = "translation_proposer", []


CONVERSIONS: dict[str, Callable[[Stored], None]] = {
    "beam_proposer": _source_tag,
    "neural_rescorer": _source_tag,
    "pretrained_proposer": _translation_proposer,
    "pretrained_rescorer": _framing,
    "quick_channel": _channel,
}
