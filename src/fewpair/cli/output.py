"""The writers' earlier home. Import them from `fewpair.common.files`."""

from pathlib import Path
from typing import Any

from fewpair.common.files import json_line, write_lines, writing

__all__ = ["fills", "json_line", "write_lines", "writing"]


def fills(document: Any, output: Path | None, as_json: bool) -> bool:
    from fewpair.corpus.output import fills

    return fills(document, output or "-", as_json)
