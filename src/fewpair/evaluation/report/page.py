"""What the pages of translators and classifiers share."""

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.progress import amount
from fewpair.evaluation.comparison import Difference
from fewpair.evaluation.result import METRICS

if TYPE_CHECKING:
    from jinja2 import Template

SHOWN = 20


class Page(ABC):
    """Its template reads its properties, so none is worked out unless it is shown."""

    template: ClassVar[str]

    @property
    @abstractmethod
    def differences(self) -> dict[str, Difference]:
        """Each score's difference from that of the rival, if there is one."""

    @staticmethod
    def direction_of(text: str) -> str:
        """The direction in which most letters are written."""
        kinds = Counter(map(unicodedata.bidirectional, text))
        return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"

    def html(self, names: Sequence[str], test: str) -> str:
        if len(set(names)) < len(names):
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        return template(self.template).render(page=self, names=names, test=test)


def template(name: str) -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    # Autoescaping keeps users' text from being read as markup.
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"figure": _figure, "change": "{:+z.1f}".format, "count": "{:,}".format}
    return environment.get_template(name, globals={"metrics": METRICS, "shown": SHOWN, "amount": amount})


def _figure(value: float, digits: int = 1) -> str:
    return f"{value:z.{digits}f}"


def highest(values: Floats) -> list[int]:
    """The rows with the highest values, of those above zero."""
    return [row for row in np.argsort(-values, kind="stable")[:SHOWN].tolist() if values[row] > 0]
