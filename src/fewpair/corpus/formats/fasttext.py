"""fastText's lines: `__label__sport The match was close.`"""

import re

from fewpair.common.errors import InputError
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?")  # fastText's own scripts leave a comma after it.


def read(source: Source) -> list[Grid]:
    rows = []
    for number, line in enumerate(source.lines, 1):
        labels = set(_LABEL.findall(line))
        if len(labels) > 1:
            raise InputError(
                f"{source.name}, line {number}: a text can have only one label. Keep the main one."
            )
        rows.append([_LABEL.sub("", line), "".join(labels)])
    lines = list(range(1, len(rows) + 1))
    return [Grid(source.name, rows, lines, source.described("fastText"), names=["text", "label"])]
