"""Draws the curve of BLEU against pairs from its table in docs/benchmarks/translation.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
HEADING = "### Beside other tools"


def table() -> tuple[list[int], dict[str, list[float | None]]]:
    section = (
        (DOCS / "benchmarks/translation.md").read_text(encoding="utf-8").split(HEADING)[1].split("\n#")[0]
    )
    header, _, *rows = (line.strip("|").split("|") for line in section.splitlines() if line.startswith("|"))
    sizes = [int(re.sub(r"\D", "", cell)) for cell in header[1:]]
    scores = {
        name.strip(): [float(cell) if cell.strip() else None for cell in cells] for name, *cells in rows
    }
    return sizes, scores


if __name__ == "__main__":
    sizes, scores = table()
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, values in scores.items():
        points = [(size, value) for size, value in zip(sizes, values, strict=True) if value is not None]
        axes.plot(*zip(*points, strict=True), "o-" if name.startswith("fewpair") else "s--", label=name)
    axes.set(xscale="log", xlabel="German-English pairs", ylabel="BLEU", ylim=(0, None))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(DOCS / "curve.png", dpi=110)
