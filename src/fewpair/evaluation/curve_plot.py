"""Draws a curve."""

from pathlib import Path

from fewpair.common.errors import InputError, require_extra
from fewpair.common.files import replacing
from fewpair.evaluation.curve import Curve

FORMATS = ("png", "svg", "pdf")


def check_plot(path: Path) -> None:
    """Before the training, so that its time is not wasted."""
    require_extra("plots", "matplotlib", "--plot")
    if path.suffix[1:].lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}. Give it one of the suffixes {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def plot(curve: Curve, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    sizes = [point.size for point in curve.points]
    for field, title in (("with_text", "with unpaired text"), ("alone", f"{curve.unit} alone")):
        means, deviations = (
            [getattr(each, name) for each in curve.points] for name in (field, f"{field}_deviation")
        )
        if means[0] is not None:
            axes.errorbar(sizes, means, deviations, marker="o", capsize=3, label=title)
    axes.set(xscale="log", xlabel=curve.unit, ylabel=curve.metric)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
