"""Reads all the files of a run, and keeps an account of what was used and dropped."""

import os
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Literal

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.mapped import digest, evenly, gathered
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.corpus import ReadOptions, Rows, read_aligned, read_pairs, read_text
from fewpair.corpus.aligned.parallel import beside_rows
from fewpair.corpus.lexicon import read_lexicon
from fewpair.corpus.streams import large_text
from fewpair.scoring.overlap import plain_words
from fewpair.text.segmenting.documents import sentence_pairs
from fewpair.translation.record import FileAccount

MAX_FILE_NAMES = 1000


@dataclass
class Inputs:
    pairs: list[Pair] = field(default_factory=list)
    dev: list[Pair] = field(default_factory=list)
    source_text: Sequence[str] = ()
    target_text: Sequence[str] = ()
    lexicon: list[Pair] = field(default_factory=list)
    more_texts: list[Sequence[str]] = field(default_factory=list)
    """Of the domains after the first two."""
    languages: tuple[str | None, str | None] = (None, None)
    accounts: dict[str, list[FileAccount]] = field(default_factory=dict)
    """For each role, one entry a file."""
    keys: dict[Pair, str] = field(default_factory=dict)
    """The verse or key of those pairs that have one."""
    parallel: dict[str, dict[Pair, str]] = field(default_factory=dict)
    """For each parallel text, what it has for the pairs."""
    paired: list[tuple[Rows[Pair], PathLike | None]] = field(default_factory=list)
    """Each file of pairs, with its sources' file if they have their own. The dev pairs come last."""
    parted: int = 0
    """How many of the pairs that were read became unpaired text."""

    @classmethod
    def read(
        cls,
        read_options: ReadOptions,
        pairs: Any = None,
        pair_files: Iterable[tuple[PathLike, PathLike]] = (),
        dev: Any = None,
        source_text: Any = None,
        target_text: Any = None,
        domains: Mapping[str, Any] | None = None,
    ) -> "Inputs":
        """The first two `domains` take the place of the source and the target text."""
        inputs, tuned_on = cls(), list[tuple[Rows[Pair], PathLike | None]]()
        for role, data in (("pairs", pairs), ("dev", dev)):
            for each in separately(data):
                rows = read_pairs(each, read_options)
                inputs._add(role, rows)
                (inputs.paired if role == "pairs" else tuned_on).append((rows, None))
                # The first file that names its languages sets the direction for the rest.
                read_options = read_options.or_in(rows.languages)
        for source, target in pair_files:
            inputs._add("pairs", rows := read_aligned(source, target, read_options))
            inputs.paired.append((rows, source))
            read_options = read_options.or_in(rows.languages)
        inputs.paired += tuned_on
        if domains:
            if len(domains) < 2 or source_text is not None or target_text is not None:
                raise InputError(
                    "--domain needs two names or more, in place of --source-text and --target-text."
                )
            source_text, target_text = list(domains.values())[:2]
        inputs.source_text = inputs._text("source_text", source_text, read_options, "source")
        inputs.target_text = inputs._text("target_text", target_text, read_options, "target")
        for name, data in list((domains or {}).items())[2:]:
            inputs.more_texts.append(
                inputs._text("more_texts", data, replace(read_options, target_lang=name), "target")
            )
        inputs.languages = read_options.source_lang, read_options.target_lang
        return inputs

    def read_lexicons(self, data: Any, read_options: ReadOptions) -> None:
        """A word list that fits the pairs only the other way round is turned."""
        sides = zip(*self.pairs, strict=True) if self.pairs else (self.source_text, self.target_text)
        source, target = (set(plain_words(" ".join(evenly(lines)))) for lines in sides)
        for each in separately(data):
            rows = read_lexicon(each, read_options)
            words = [[set(plain_words(side)) for side in entry] for entry in rows.items]
            as_given = sum((left <= source) + (right <= target) for left, right in words if left != right)
            turned = sum((left <= target) + (right <= source) for left, right in words if left != right)
            if turned > as_given:
                log.warning(f"{rows.name} runs from the target to the source language, and was turned round.")
                rows = replace(rows, items=[Pair(right, left) for left, right in rows.items])
            self._add("lexicon", rows)

    def read_parallel(self, parallel: Mapping[str, Any], read_options: ReadOptions) -> None:
        """A name has a file, or a list in memory, for each file of pairs. One folder may serve for all."""
        for name, data in parallel.items():
            given = separately(data, os.PathLike | list)
            if len(given) == 1 and isinstance(given[0], str | os.PathLike) and Path(given[0]).is_dir():
                given *= len(self.paired)
            if len(given) != len(self.paired):
                names = "; ".join(rows.name for rows, _ in self.paired) or "there is none"
                raise InputError(
                    f"Give --parallel {name}=PATH once for each file of pairs, in this order: {names}."
                )
            texts = self.parallel[name] = {}
            for (rows, main), each in zip(self.paired, given, strict=True):
                beside = zip(rows.items, beside_rows(rows, each, read_options, main), strict=True)
                texts |= {pair: text for pair, text in beside if text}

    def split_documents(self) -> None:
        """A pair of whole documents would take gigabytes to align word by word."""
        self.pairs, self.dev = sentence_pairs(self.pairs), sentence_pairs(self.dev)

    def unpair(self, paired_share: float, seed: int) -> None:
        """Separate all but a share of the pairs. Each side is shuffled on its own."""
        generator = random.Random(seed)
        pairs = generator.sample(self.pairs, len(self.pairs))
        kept = round(paired_share * len(pairs))
        self.pairs, separated = pairs[:kept], pairs[kept:]
        self.source_text = gathered(self.source_text, (source for source, _ in separated))
        generator.shuffle(separated)
        self.target_text = gathered(self.target_text, (target for _, target in separated))
        self.parted = len(separated)
        log.info(f"{kept:,} pairs stay pairs, and {len(separated):,} become unpaired text.")

    def _add(self, role: str, rows: Rows[Any]) -> None:
        getattr(self, role).extend(rows.items)
        if len(rows.keys) == len(rows.items):
            self.keys.update(zip(rows.items, rows.keys, strict=True))
        self.accounts.setdefault(role, []).append(account(rows))

    def _text(
        self, role: str, data: Any, read_options: ReadOptions, side: Literal["source", "target"]
    ) -> Sequence[str]:
        parts: list[Sequence[str]] = []
        for each in separately(data, os.PathLike):
            if isinstance(each, str | os.PathLike) and (stream := large_text(each, read_options.encoding)):
                parts.append(gathered(line for batch in stream.batches() for line in batch if line))
                if not parts[-1]:
                    raise InputError(f"Found no text in {stream.name}. All its lines are blank.")
                entry = _account(stream.name, parts[-1], {})
            else:
                rows = read_text(each, read_options, side)
                parts.append(rows.items)
                entry = account(rows)
            self.accounts.setdefault(role, []).append(entry)
        return gathered(*parts)


def account(rows: Rows[Any]) -> FileAccount:
    return _account(rows.name, rows.items, rows.dropped)


def _account(name: str, items: Sequence[Any], dropped: Mapping[str, int]) -> FileAccount:
    return {
        "name": PurePath(name).name,  # A model is shared, and its maker's folders are private.
        "used": len(items),
        "dropped": dict(dropped),
        "fingerprint": digest(items)[:16],
    }


def separately(data: Any, path_type: Any = str | os.PathLike) -> list[Any]:
    """Each file, or the one list in memory."""
    if data is None:
        return []
    if isinstance(data, str | os.PathLike) or hasattr(data, "columns"):
        return [data]
    items = list(data.items() if isinstance(data, dict) else data)
    return items if all(isinstance(item, path_type) for item in items) or _are_files(items) else [items]


def _are_files(items: list[Any]) -> bool:
    """Strings in a list are lines of text, unless they are the names of files."""
    if len(items) > MAX_FILE_NAMES or not all(isinstance(item, str) for item in items):
        return False
    missing = [item for item in items if not os.path.isfile(item)]  # noqa: PTH113 (any text may come here)
    if missing and 2 * len(missing) <= len(items):
        raise InputError(
            f"The list names files, but there is no file named {missing[0]!r:.80}. Check the name."
        )
    return not missing
