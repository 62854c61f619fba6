"""What the model of a language has to learn, and what it has learned already."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fewpair.common.files import write_atomically
from fewpair.common.types import Pair
from fewpair.corpus import read_pairs
from fewpair.corpus.aligned.drafts import fingerprint
from fewpair.corpus.sources import files_in
from fewpair.project.settings import Language
from fewpair.project.states import TargetFile


@dataclass
class Lesson:
    targets: dict[str, list[str]]
    """People's translations of each source."""
    files: dict[str, str]
    """The fingerprints of the further files, by their role."""
    trained_on: int = 0
    """How many sources there were when the model was last trained from the start."""
    offered: list[str] = field(default_factory=list)
    """The parallel texts that it was given then."""

    @classmethod
    def of(cls, language: Language, files: list[TargetFile]) -> "Lesson":
        """The project's own translation of a source outranks one from further pairs."""
        options = language.read_options
        targets: dict[str, list[str]] = {}
        further = [pair for path in language.data["pairs"] for pair in read_pairs(path, options).items]
        for pairs in further, [pair for file in files for pair in file.pairs()]:
            found: dict[str, list[str]] = {}
            for source, target in pairs:
                found.setdefault(source, []).append(target)
            targets |= found
        fingerprints = {role: _of_files(paths) for role, paths in language.data.items() if role != "pairs"}
        parallel = " ".join(each.code for each in language.parallel)
        return cls(targets, fingerprints | {"source_lang": str(options.source_lang), "parallel": parallel})

    @classmethod
    def learned_by(cls, model: Path) -> "Lesson | None":
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(Path(f"{model}.json").read_bytes())) if model.is_dir() else None
        return None

    def mark_learned_by(self, model: Path) -> None:
        write_atomically(f"{model}.json", json.dumps(asdict(self)).encode())

    def pairs(self, since: "Lesson | None" = None) -> list[Pair]:
        old = since.targets if since else {}
        return [
            Pair(source, each)
            for source, its in self.targets.items()
            if old.get(source) != its
            for each in its
        ]

    def changed_since(self, learned: "Lesson") -> set[str]:
        """The roles whose files have changed."""
        return {role for role, each in self.files.items() if learned.files.get(role) != each}

    def fingerprint(self, min_confidence: float) -> str:
        return fingerprint(json.dumps([self.targets, self.files, float(min_confidence)]))


def _of_files(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in (each for given in paths for each in (files_in(given) if given.is_dir() else [given])):
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()
