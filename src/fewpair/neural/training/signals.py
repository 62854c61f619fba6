"""Lets a step finish, and a checkpoint be written, before Ctrl-C or SIGTERM takes effect."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yield a list that collects a signal. When the block ends, the signal goes to its usual handler."""
    received: list[int] = []
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    # Python handles signals on the main thread only, and cannot put back a handler that it did not install.
    if threading.current_thread() is not threading.main_thread() or None in usual.values():
        yield received
        return

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def defer(number: int, _: object) -> None:
        received.append(number)
        restore()  # A second signal does not wait.

    for number, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, defer)
    try:
        yield received
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])
