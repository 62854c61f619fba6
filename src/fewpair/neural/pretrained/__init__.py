"""Models that others trained, from Hugging Face or a folder. They need the `pretrained` extra."""

from fewpair.common.errors import require_extra

for _module in ("transformers", "torch"):
    require_extra("pretrained", _module, "A pretrained model")
