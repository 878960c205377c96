"""Ctrl-C and SIGTERM end a command at once, with the shell's usual exit codes.

Left alone, Lightning exits with 0 on SIGTERM. Every file is written atomically, so there is
nothing to finish first.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []


def was_stopped() -> bool:
    return bool(_received)


def exit_if_stopped() -> None:
    """Exit again, since a library may have swallowed the first exit or made an error of it."""
    if _received:
        sys.exit(128 + _received[0])


@contextmanager
def stop_on_signals() -> Iterator[None]:
    owner = os.getpid()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one skips the tidying up
        if os.getpid() != owner:  # as does a forked worker
            signal.raise_signal(number)
        _received.append(number)
        exit_if_stopped()

    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    taken = {number: old for number, old in usual.items() if signal.getsignal(number) == old}
    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        exit_if_stopped()
        for number, old in taken.items():
            signal.signal(number, old)
