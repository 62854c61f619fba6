"""fastText's lines: `__label__sport The match was close.`"""

import json
import re

from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?= ))?")  # fastText's own scripts leave a comma after it.


def read(source: Source) -> list[Grid]:
    rows = []
    for line in source.lines:
        labels = list(dict.fromkeys(_LABEL.findall(line)))
        cell = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
        rows.append([_LABEL.sub("", line), cell])
    lines = list(range(1, len(rows) + 1))
    return [Grid(source.name, rows, lines, source.described("fastText"), names=["text", "label"])]
