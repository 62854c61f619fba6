"""Finds a stored translation for a source that differs from a stored one only in how it was typed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

from fewpair.text.protected import find_spans
from fewpair.text.scripts import INVISIBLES, without_invisibles

MIN_WORDS = 3  # In a shorter text, a capital or a full stop may be all that tells two meanings apart.
FULL_STOPS = (".", "。", "।", "۔", "።")
_SPACES = "\xa0\u2000-\u200a\u202f\u3000"
_UNUSUAL = re.compile(f"[{_SPACES}{INVISIBLES}’]| [ .,;:!?]")
_GAP = re.compile(f"[ {_SPACES}]+([.,;:!?](?!\\w))?")


@dataclass
class Memory:
    targets: Mapping[str, str]

    def find(self, source: str) -> str | None:
        if source in self.targets or not self.targets:
            return self.targets.get(source)
        plain = _plain(source)
        spellings = [plain]
        if plain.count(" ") + 1 >= MIN_WORDS:
            spellings.append(plain[0].swapcase() + plain[1:])
            if plain[-1].isalnum():
                spellings += [each + stop for each in spellings for stop in FULL_STOPS]
        for spelling in spellings:
            stored = spelling if spelling in self.targets else self._by_plain.get(spelling)
            if stored is not None and stored in self.targets and _span_texts(stored) == _span_texts(source):
                target = self.targets[stored]
                lacks_stop = len(spelling) > len(plain) and target.endswith(FULL_STOPS)
                return target[:-1].rstrip() if lacks_stop else target
        return None

    def changed(self, targets: Mapping[str, str]) -> "Memory":
        """Only the new sources are read, since a correction adds one to thousands."""
        copy = Memory(targets)
        copy._by_plain = self._by_plain | _by_plain(filterfalse(self.targets.__contains__, targets))
        return copy

    @cached_property
    def _by_plain(self) -> dict[str, str]:
        return _by_plain(self.targets)


def _by_plain(sources: Iterable[str]) -> dict[str, str]:
    return {_plain(source): source for source in sources if _UNUSUAL.search(source)}


def _plain(text: str) -> str:
    if not _UNUSUAL.search(text):
        return text
    return _GAP.sub(lambda gap: gap[1] or " ", without_invisibles(text).replace("’", "'"))


def _span_texts(text: str) -> list[str]:
    return [span.text for span in find_spans(text)]
