"""Long work as generators, so that an interface can show progress and stop between steps with no thread."""

from __future__ import annotations

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")

Steps = Generator[float, None, T]  # yields the share done, returns the result


def finish(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value


def part(steps: Steps[T], start: float, stop: float) -> Steps[T]:
    """Run `steps` as the stretch from `start` to `stop` of a longer job."""
    while True:
        try:
            share = next(steps)
        except StopIteration as done:
            return done.value
        yield start + share * (stop - start)
