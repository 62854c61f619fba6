"""Which of a language's plural forms translates the singular, and which the plural."""

import re
from gettext import c2py
from typing import NamedTuple


class Plurals(NamedTuple):
    forms: int = 2
    singular: int = 0
    plural: int = 1
    singular_is_one: bool = True
    """False where that form also serves 21 or 101, and so has to show the number."""

    @classmethod
    def of(cls, header: str) -> "Plurals":
        rule = re.search(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=\s*([^;\n]+)", header)
        try:
            chosen = list(map(c2py(rule[2]), range(200))) if rule else []
        except (ValueError, ArithmeticError, SyntaxError):
            chosen = []
        if not rule or not chosen:
            return cls()
        return cls(int(rule[1]), int(chosen[1]), int(chosen[5]), chosen.count(chosen[1]) <= 2)

    def pairs(self, sources: list[str], targets: list[str]) -> list[list[str]]:
        if len(sources) == 1:
            return [[sources[0], targets[0]]]
        by_form = {
            self.singular: sources[0],
            self.plural: sources[1],
        }  # With one form, only the plural stays.
        return [[source, targets[form]] for form, source in by_form.items() if 0 <= form < len(targets)]

    def sources(self, singular: str, plural: str) -> list[str]:
        """The text to translate for each form."""
        shows_number = all(singular.count(mark) == plural.count(mark) for mark in "%{")
        has_singular = self.singular != self.plural and (self.singular_is_one or shows_number)
        return [singular if has_singular and form == self.singular else plural for form in range(self.forms)]


def language_in_header(header: str) -> str | None:
    language = re.search(r"^Language: *([\w@-]+)", header, re.MULTILINE)
    return language[1] if language else None
