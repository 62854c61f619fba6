"""Fills a dataclass of options from keywords or a TOML file. An unknown key is an error."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike

Options = TypeVar("Options")


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def fill(schema: type[Options], values: Mapping[str, Any]) -> Options:
    """Build `schema`, and the dataclasses nested in it, checking names and types."""
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and only training needs it.

    try:
        return TypeAdapter(schema).validate_python(values, extra="forbid")
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "unexpected_keyword_argument":
            raise InputError(f"There is no option named '{name}'.") from None
        if problem["type"] == "value_error":
            raise InputError(str(problem["ctx"]["error"])) from None
        raise InputError(f"Option '{name}' cannot be {problem['input']!r}: {problem['msg']}.") from None


def require_positive(options: object, *names: str) -> None:
    """For a `__post_init__`: each named field is above zero, or None."""
    for name in names:
        value = getattr(options, name)
        if value is not None and not value > 0:
            raise InputError(f"Option '{name}' must be above zero, not {value}.")
