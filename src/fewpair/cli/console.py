"""Results go to standard output, and messages, progress bars and errors to standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from fewpair.common.files import write_lines, writing
from fewpair.common.progress import Advance, amount, log, shown_on

if TYPE_CHECKING:
    from rich.progress import Progress


def show(lines: Iterable[str]) -> None:
    with writing("-") as stream:
        write_lines(stream, lines)


def tell(message: str) -> None:
    sys.stderr.write(message + "\n")


def tell_saved(folder: object, seconds: float, summary: Iterable[tuple[str, str]]) -> None:
    tell(f"\nSaved {folder} after {amount(round(seconds), 'second')}.")
    for title, text in summary:
        tell(f"  {title:<14} {text}")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class _Bars:
    """One bar for each running task. Off a terminal, one line for each outermost task."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.depth = 0

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[Advance]:
        self.depth += 1
        try:
            if sys.stderr.isatty():
                with self._bar(description, total) as advance:
                    yield advance
            else:
                if self.depth == 1:
                    tell(f"{description}...")
                yield lambda _: None
        finally:
            self.depth -= 1

    @contextmanager
    def _bar(self, description: str, total: float | None) -> Iterator[Advance]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

        if self.progress is None:
            self.progress = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TimeElapsedColumn(),
                TimeRemainingColumn(compact=True),
                TextColumn("left"),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                speed_estimate_period=300,
            )
            self.progress.start()
        progress = self.progress
        bar = progress.add_task("  " * (self.depth - 1) + description, total=total)
        try:
            yield partial(progress.advance, bar)
        finally:
            progress.remove_task(bar)
            if not progress.tasks:
                progress.stop()
                self.progress = None


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's messages and progress."""
    handler, level = _Messages(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with shown_on(_Bars()):
            yield
    finally:
        log.propagate = True
        log.setLevel(level)
        log.removeHandler(handler)
