"""The model folder: versioned, replaced atomically, and free of pickles."""

from fewpair.store.folder import claim, load, save

__all__ = ["claim", "load", "save"]
