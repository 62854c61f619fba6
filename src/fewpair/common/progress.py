"""How the library tells of its work without printing: messages go to a logger, progress to a display."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

log = logging.getLogger("fewpair")

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a piece of work. Call the yielded function with each amount of `total` that is done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _: None)


def amount(count: int, noun: str) -> str:
    """For messages: "1 pair", or "1,200 pairs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """For messages: the first few."""
    return "; ".join(name[:60] for name in names[:5]) + (
        f"; and {len(names) - 5:,} more" if names[5:] else ""
    )


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
