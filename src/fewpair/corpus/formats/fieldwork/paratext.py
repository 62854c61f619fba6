"""A Paratext project: a folder of books, with their settings and the renderings of their key terms."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError, require_extra
from fewpair.common.types import Pair
from fewpair.corpus.rows import clean
from fewpair.corpus.sources import Source

_VERSIFICATIONS = {"1": "org", "2": "lxx", "3": "vul", "4": "eng", "5": "rsc", "6": "rso"}
_CODE_PAGES = {"1200": "utf-16-le", "1201": "utf-16-be", "20127": "ascii", "28591": "latin-1"}
_NAME_FORMS = {"MAT": "{code}", "40": "{number}", "41": "{number}"}


@dataclass
class Project:
    folder: Path
    encoding: str
    language: str | None
    versification: str
    """As Paratext abbreviates it: `eng`, `org`, `lxx`, `vul`, `rsc` or `rso`."""
    naming: tuple[str, str, str]
    """What stands before a book's part of a file's name, the form of that part, and what follows it."""

    @property
    def books(self) -> dict[str, Path]:
        """The files of the books that it has, by their codes. Backups and modules have other names."""
        files = {path.name.casefold(): path for path in self.folder.iterdir()}
        names = {code: self._name_of(code).casefold() for code in self._numbers()}
        return {code: files[name] for code, name in names.items() if name in files}

    def path_of(self, code: str) -> Path:
        """Where Paratext looks for a book."""
        return self.books.get(code) or self.folder / self._name_of(code)

    def renderings(self) -> dict[str, list[str]]:
        """For each key term, the renderings that the team has approved. A star stands for any affix."""
        found = {}
        for term in self._elements("TermRenderings.xml", "TermRendering"):
            text = re.sub(r"\([^()]*\)", "", term.findtext("Renderings") or "")
            if term.get("Guess", "false").lower() != "true" and text.strip():
                found[clean(term.get("Id", ""))] = list(filter(None, map(clean, re.split(r"\|\||\n", text))))
        return found

    def glosses(self) -> dict[str, list[str]]:
        """For each term of the project's own list, its meanings in the language of that list."""
        return {
            clean(term.get("Id", "")): re.split(
                "[,;]", re.sub(r"\([^()]*\)", "", term.findtext("Gloss") or "")
            )
            for term in self._elements("ProjectBiblicalTerms.xml", "Term")
        }

    def _elements(self, name: str, tag: str) -> Iterator[Any]:
        return _root(self.folder / name).iter(tag) if (self.folder / name).is_file() else iter(())

    def _name_of(self, code: str) -> str:
        before, form, after = self.naming
        part = _NAME_FORMS.get(form, "{number}{code}").format(code=code, number=self._numbers().get(code, ""))
        return before + part + after

    def _numbers(self) -> dict[str, str]:
        require_extra("formats", "usfmtc", f"Reading {self.folder}")
        from usfmtc.reference import bookcodes

        return dict(bookcodes)


def project_of(folder: Path) -> Project | None:
    """None for any other folder. Paratext 7 keeps the settings in a file that ends in .ssf."""
    path = next((each for each in (folder / "Settings.xml", *folder.glob("*.ssf")) if each.is_file()), None)
    if path is None or b"<ScriptureText" not in path.read_bytes().replace(b"\0", b""):
        return None
    settings = _root(path)

    def setting(name: str, default: str = "") -> str:
        return str(settings.findtext(name) or "").strip() or default

    page = setting("Encoding", "65001")
    try:
        encoding = codecs.lookup(_CODE_PAGES.get(page, f"cp{page}")).name
    except LookupError:
        raise InputError(
            f"{path} names the encoding {page}, which is unknown. Convert the project to Unicode."
        ) from None
    naming: Any = next(settings.iterfind("Naming"), {})
    before, form, after = (
        naming.get(name) or setting(f"FileName{name}", default)
        for name, default in (("PrePart", ""), ("BookNameForm", "41MAT"), ("PostPart", ".SFM"))
    )
    if re.search(r"[/\\]", before + after):
        raise InputError(f"{path} puts a slash into the names of its books. Mend its Naming.")
    language = "-".join(filter(None, setting("LanguageIsoCode").split(":")[:3]))  # As in zh:Hans:CN:.
    versification = _VERSIFICATIONS.get(setting("Versification", "4"), "custom")
    return Project(folder, encoding, language or None, versification, (before, form, after))


def key_terms(source: Project | None, target: Project) -> list[Pair]:
    """The terms that can be enforced: each has one rendering in `target`, and that is a whole word or a name.

    The source's words are its own renderings of the same terms, or else the glosses in the target's list,
    or else the terms' own names.
    """
    words = target.glosses() | (source.renderings() if source else {})
    options: dict[str, set[str]] = defaultdict(set)
    for term, renderings in target.renderings().items():
        for word in filter(None, (clean(each.strip("* ")) for each in words.get(term, [term]))):
            options[word].update(
                each.strip("*") if each.strip("*")[:1].isupper() else each for each in renderings
            )
    terms = [Pair(word, renderings.pop()) for word, renderings in options.items() if len(renderings) == 1]
    return [term for term in terms if not re.search("[*/]", term.source + term.target)]


def _root(path: Path) -> Any:
    from fewpair.corpus.formats import xml  # Every folder is asked whether it is a project, and lxml is slow.

    return xml.parse(Source(str(path), path.read_bytes()))
