"""The model folder: versioned, replaced atomically, and free of pickles."""

from fewpair.store.folder import (
    checkpoints_in,
    claim,
    holds_network,
    load,
    remove_checkpoints,
    save,
    subwords_in,
)

__all__ = ["checkpoints_in", "claim", "holds_network", "load", "remove_checkpoints", "save", "subwords_in"]
