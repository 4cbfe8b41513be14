"""Being asked to stop."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
_TIDYING = ("__enter__", "__exit__", "__del__")
_holds: list[None] = []  # one for each `uninterrupted` that is open


@contextmanager
def stopping_gently(earlier: Sequence[int] = ()) -> Iterator[Callable[[], None]]:
    """Each raises KeyboardInterrupt: Blender keeps Ctrl-C to itself, and the others would skip all clean-up.

    One that comes while a `with` block is entered or left waits for the next call, so that no draft stays behind.
    Gives a function to call once it is too late to stop.
    """
    is_heeded, is_stopped, print_dropped = True, False, sys.unraisablehook

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal is_stopped
        if is_heeded:
            is_stopped = True
            if _may_stop(frame):
                raise KeyboardInterrupt
            sys.setprofile(_stop_when_safe)

    def see_it_through() -> None:
        nonlocal is_heeded
        is_heeded = False
        if is_stopped:  # a library may have swallowed the exception
            raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        """Python would print one that is raised in a callback, such as those of the import system."""
        if dropped.exc_type is KeyboardInterrupt:
            sys.setprofile(_stop_when_safe)
        else:
            print_dropped(dropped)

    with ExitStack() as undo:
        undo.callback(lambda: sys.setprofile(None) if is_stopped else None)
        undo.callback(setattr, sys, "unraisablehook", print_dropped)
        sys.unraisablehook = on_dropped
        for number in _STOPS:
            if (handler := signal.getsignal(number)) is not signal.SIG_IGN:
                with suppress(ValueError):  # not the main thread
                    signal.signal(number, interrupt)
                    undo.callback(signal.signal, number, signal.SIG_DFL if handler is None else handler)
        if earlier:
            raise KeyboardInterrupt
        try:
            yield see_it_through
        except Exception:
            if is_stopped:  # NumPy, while it loads, turns the interrupt into an ImportError
                raise KeyboardInterrupt from None
            raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For a few quick steps that must be taken all or not at all."""
    _holds.append(None)
    try:
        yield
    finally:
        _holds.pop()


def _stop_when_safe(frame: FrameType, event: str, _: object) -> None:
    if event == "call" and _may_stop(frame):
        raise KeyboardInterrupt  # which also unsets this function


def _may_stop(frame: FrameType | None) -> bool:
    """Not while tidying up, be it after an earlier stop."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    while frame and frame.f_code.co_name not in _TIDYING:
        frame = frame.f_back
    return not (_holds or error or frame)
