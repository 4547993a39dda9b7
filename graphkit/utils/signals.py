"""Running cleanup code when the process is asked to terminate.

By default SIGTERM and SIGHUP end Python at once, without running `finally` blocks, which would
leave temporary files behind.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_TERMINATION_SIGNALS = [member for member in signal.Signals if member.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def interrupt_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into KeyboardInterrupt within the block.

    When the block exits, a received signal is raised again with its default action, which ends the
    process. A signal that is ignored, as under `nohup`, or that has a handler is left as it is.
    Only the main thread can set handlers, so on any other this does nothing.
    """
    received_signals: list[int] = []

    def raise_interrupt(signal_number: int, _frame: object) -> None:
        received_signals.append(signal_number)
        if len(received_signals) == 1:  # `timeout` and closing terminals send the signal twice.
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    handled_signals = [
        signal_number
        for signal_number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(signal_number) is signal.SIG_DFL
    ]
    try:
        for signal_number in handled_signals:
            signal.signal(signal_number, raise_interrupt)
        yield
    finally:
        for signal_number in handled_signals:
            signal.signal(signal_number, signal.SIG_DFL)
        if received_signals:
            signal.raise_signal(received_signals[0])
