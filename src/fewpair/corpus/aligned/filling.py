"""Adds entries to a translation with keys, such as a book or an app's strings. All else stays as it is."""

import re
from collections.abc import Collection, Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike, writing
from fewpair.corpus import formats, sources
from fewpair.corpus.documents import Document, Segmented, Translations, check_language, segmented_of
from fewpair.corpus.formats.entries import Keyed
from fewpair.corpus.formats.fieldwork.paratext import project_of
from fewpair.corpus.guard import holds_work
from fewpair.corpus.languages import language_of, similarity
from fewpair.corpus.rows import ReadOptions
from fewpair.corpus.segments import Parsed
from fewpair.corpus.sources import Source

_PLURAL_FORM = re.compile(r"[._](?:zero|one|two|few|many|other)$")


@dataclass
class Blanks:
    """Some entries of a `Target`, as texts to translate."""

    keys: list[str]
    document: Segmented
    owners: list[str]
    """For each text of the document, the key of its entry. They are in the file's order, unlike `keys`."""


class Merged(NamedTuple):
    parsed: Keyed
    """The whole translation."""
    added: list[str]
    failed: list[str]
    """The keys whose translations would have damaged the file."""


@dataclass
class Target:
    """A source, and its translation as far as that goes."""

    format: formats.Format
    source: Keyed
    present: Keyed | None = None
    saved: bytes | None = field(default=None, repr=False)
    """The translation's file as it was read."""

    @classmethod
    def of(cls, document: Document, path: PathLike | None, encoding: str | None) -> "Target | None":
        """The translation of `document` at `path`, where there may be none yet. None unless it has keys."""
        if not (isinstance(document, Segmented) and isinstance(document.parsed, Keyed)):
            return None
        target = cls(document.format, document.parsed)
        languages = document.parsed.source.languages
        if path is not None and holds_work(path):
            source = sources.load(path, encoding)
            source.languages, target.saved = languages, Path(path).read_bytes()
            target.present = target._parsed(source) if source.decoded.text.strip() else None
        if target.is_catalogue:
            check_language(segmented_of(target.present or target.source, target.format, []), *languages)
        elif path is not None and language_of(languages[1]):
            project = project_of(Path(path).parent) if target.format == "usfm" else None
            declared = target.present.languages[0] if target.present else None
            declared = project.language if project else declared
            if declared != "und" and language_of(declared) and not similarity(declared, languages[1]):
                raise InputError(f"{path} is in {declared}, and not in {languages[1]}. Name another output.")
        return target

    @property
    def is_catalogue(self) -> bool:
        return self.format in formats.CATALOGUES

    @cached_property
    def lacking(self) -> list[str]:
        """The keys that are missing or empty. In a catalogue, one empty plural form is enough."""
        if not self.is_catalogue:
            keys = [key for key, entry in self.source.entries.items() if entry.text]
            return self.present.lacking(self.source) if self.present else keys
        present = self.present or self.source
        missing = [key for key in present.lacking(self.source) if key not in present.entries]
        blank = [key for key, entry in present.entries.items() if entry.segments]
        return missing + [key for key in blank if key in self.source.entries]

    def changed(self, text: str) -> "Target":
        """With another text of the translation, such as `present.without(keys)`."""
        return replace(self, present=self._parsed((self.present or self.source).as_source(text)))

    def blanks(self, keys: Collection[str]) -> Blanks:
        """What to translate for these keys. They must be lacking, unless the file holds one language."""
        parsed = self.source
        if self.is_catalogue and self.present and keys:
            # This also brings the source of an empty entry up to date.
            empty = [
                key for key in keys if key not in self.present.entries or not self.present.entries[key].text
            ]
            parsed = self._parsed(self.present.as_source(self.present.with_entries(self.source, empty)))
            parsed = _keyed(formats.localised(parsed, self.format))
        wanted = set(keys)  # A key may come twice, as a mistyped verse number does.
        owners = {
            each: key for key, entry in parsed.root.leaves() if key in wanted for each in entry.segments
        }
        document = segmented_of(parsed, self.format, list(owners))
        return Blanks(list(keys), document, [owners[each] for each in document.segments])

    def merged(self, blanks: Blanks, translations: Translations, confirmed: Container[int] = ()) -> Merged:
        """An entry is left out if one of its texts has no translation, or has one that fails."""
        _, parsed, failures = blanks.document.written(translations, confirmed)
        drafted = _keyed(parsed)
        failed = list(dict.fromkeys(blanks.owners[index] for index in failures))
        left = {key for key, each in zip(blanks.owners, translations, strict=True) if each is None} | {
            *failed
        }
        # An app may crash on a plural that has only some of its forms.
        plurals = {_PLURAL_FORM.sub("", key) for key in left if _PLURAL_FORM.search(key)}
        left |= {
            key for key in blanks.keys if _PLURAL_FORM.search(key) and _PLURAL_FORM.sub("", key) in plurals
        }
        added = [key for key in blanks.keys if key not in left]
        if self.is_catalogue:
            return Merged(drafted if blanks.keys else self.present or drafted, added, failed)
        if self.present:
            return Merged(self._with_entries(self.present, drafted, added), added, failed)
        unwanted = set(self.lacking) - set(added)
        whole = self._parsed(drafted.as_source(drafted.without(unwanted))) if unwanted else drafted
        return Merged(whole, added, failed)

    def saved_as(self, parsed: Keyed, path: PathLike) -> "Target":
        """Write a new state of the translation. Drafting takes time, in which someone may have saved it."""
        if not (self.saved and self.present and parsed.text == self.present.text):
            if (Path(path).read_bytes() if holds_work(path) else None) != self.saved:
                raise InputError(f"{path} was changed during this run, and is left as it is. Run again.")
            with writing(path) as stream:
                stream.write(self._encoded(parsed, Path(path)))
        return replace(self, present=parsed, saved=Path(path).read_bytes() or None)

    def _encoded(self, parsed: Keyed, path: Path) -> bytes:
        """Paratext reads a book in its project's encoding, whatever the source's is."""
        project = project_of(path.parent) if self.format == "usfm" else None
        if project is None or (self.saved and parsed.source.decoded.encoding.startswith("utf")):
            return parsed.encoded(parsed.text)
        try:
            return parsed.text.encode(project.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{path} cannot hold {error.object[error.start]!r} in its project's encoding. "
                "Convert the project to Unicode."
            ) from None

    def _with_entries(self, present: Keyed, drafted: Keyed, keys: list[str]) -> Keyed:
        """The last check: the new entries read as they were drafted, and all others as they did."""
        whole = self._parsed(present.as_source(present.with_entries(drafted, keys))) if keys else present
        expected = {key: entry.text for key, entry in present.entries.items() if entry.text}
        for key, text in (expected | {key: drafted.entries[key].text for key in keys}).items():
            if key not in whole.entries or whole.entries[key].text != text:
                raise InputError(
                    f"{present.source.name} would be damaged at {key}. Write that entry by hand."
                )
        return whole

    def _parsed(self, source: Source) -> Keyed:
        return _keyed(formats.parse(source, self.format))


def as_verses(document: Document, read_options: ReadOptions) -> Segmented:
    """Plain lines, as a file whose keys are their numbers."""
    text = "".join(f"{line}\n" for line in document.whole().texts)
    source = Source(document.name, text.encode(), ".txt", "utf-8", read_options.languages)
    parsed = formats.parse(source, "lines")
    return Segmented(document.name, [each.text for each in parsed.segments], "lines", parsed, parsed.segments)


def _keyed(parsed: Parsed) -> Keyed:
    assert isinstance(parsed, Keyed)
    return parsed
