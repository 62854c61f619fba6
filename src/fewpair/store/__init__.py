"""The model folder: versioned, replaced atomically, and free of pickles."""

from fewpair.store.folder import (
    checkpoints_in,
    claim,
    holds_network,
    load,
    plan_in,
    remove_checkpoints,
    save,
)

__all__ = ["checkpoints_in", "claim", "holds_network", "load", "plan_in", "remove_checkpoints", "save"]
