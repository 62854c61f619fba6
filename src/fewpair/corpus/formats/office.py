"""The zip archive that holds the XML parts of a workbook or a Word document."""

import io
import zipfile
import zlib
from collections.abc import Mapping

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats import xml
from fewpair.corpus.sources import Source


def parts_of(source: Source, kind: str) -> dict[str, bytes]:
    """The content of each member. `kind` names the format in a message."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > limits.unpacked_limit(
                len(source.content)
            ):
                raise limits.too_large(source.name)
            parts = {name: archive.read(name) for name in archive.namelist()}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{source.name} is not a readable {kind} ({error}). Save it again.") from error
    # The NULs are those of UTF-16.
    if any(
        b"<!ENTITY" in part.replace(b"\0", b"") for name, part in parts.items() if not name.endswith(".svg")
    ):
        raise xml.declares_entities(source.name)
    return parts


def with_parts(source: Source, changed: Mapping[str, bytes]) -> bytes:
    """The archive with some of its members replaced."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(source.content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            new.writestr(member, changed.get(member.filename) or old.read(member))
    return result.getvalue()
