"""Constants that are still being chosen on held-out data."""

from typing import Any

VALUES: dict[str, Any] = {}


def K(name: str, default: Any) -> Any:
    return VALUES.get(name, default)
