"""Mistakes that a user can correct. Each message names the cause and the remedy."""

from importlib.util import find_spec


class FewpairError(Exception):
    """The base of every error that the command line shows without a traceback."""


class InputError(FewpairError, ValueError):
    """A data file, an argument or a setting cannot be used."""


class ModelError(FewpairError):
    """A model folder cannot be read or written."""


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Name the command that installs `module`, if it is missing."""
    if find_spec(module) is None:
        raise FewpairError(f"{purpose} needs {module}. Install it with: pip install 'fewpair[{extra}]'")
