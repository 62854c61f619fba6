"""What the pages of translators and classifiers share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from fewpair.common.compute import Floats
from fewpair.evaluation.comparison import Difference

SHOWN = 20
TITLES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "accuracy": "Accuracy",
    "unseen_accuracy": "Accuracy, unseen",
    "cer": "Character errors",
}


class Page(ABC):
    """Its template reads its properties, so none is worked out unless it is shown."""

    template: ClassVar[str]

    @property
    @abstractmethod
    def differences(self) -> dict[str, Difference]:
        """From the rival, if there is one."""

    def html(self, models: Sequence[Path], test: Path) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        # Autoescaping keeps users' text from being read as markup.
        environment = Environment(
            loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        environment.filters |= {"figure": "{:.1f}".format, "change": "{:+.1f}".format, "count": "{:,}".format}
        template = environment.get_template(self.template, globals={"titles": TITLES, "shown": SHOWN})
        return template.render(page=self, names=_names(models), test=test.name)


def highest(values: Floats) -> list[int]:
    """The rows with the highest values, of those above zero."""
    return [row for row in np.argsort(-values, kind="stable")[:SHOWN].tolist() if values[row] > 0]


def _names(models: Sequence[Path]) -> list[str]:
    """A report is shared, and its maker's folders are private."""
    names = [each.resolve().name for each in models]
    return names if len(set(names)) == len(names) else [f"{name} ({n})" for n, name in enumerate(names, 1)]
