"""Bounds on the time and memory that templates may use."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from operator import length_hint

from pytest_applier import limits
from pytest_applier.timing import Allowance, Timer

# What one member of a list or mapping counts for, in characters.
MEMBER_SIZE = 16
# A trail keeps every intermediate value alive, so their sum is bounded too.
_TOTAL_SIZE = 8 * limits.RENDERED_CHARACTERS
_STEPS = 1_000_000
_SECONDS_PER_DEFINITION = 0.002
_STEPS_PER_DEFINITION = 256
_INTEGER_BITS = 14_000  # Python prints up to 4,300 digits


class PastLimit(BaseException):
    """Its text completes "this template ...". Not an Exception, so that no filter's handler can swallow it."""


def require_size(size: float) -> None:
    if size > limits.RENDERED_CHARACTERS:
        raise PastLimit(f"makes a value larger than the limit of {limits.RENDERED_CHARACTERS // 2**20} MiB")


def require_count(members: float) -> None:
    require_size(members * MEMBER_SIZE)


def require_bits(bits: float) -> None:
    if bits > _INTEGER_BITS:
        raise PastLimit(f"makes a number larger than the limit of {_INTEGER_BITS:,} bits")


def require_widths(specification: str) -> None:
    """Refuses a format whose widths and precisions add up to too much."""
    require_size(sum(int(digits[:12]) for digits in re.findall(r"[1-9]\d*", specification)))


class Budget:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._timer = Timer(allowance)
        self._steps = 0
        self._size = 0
        self._credited: set[Hashable] = set()
        self.overrun = False

    def start_call(self) -> None:
        self._size = 0

    def start_template(self) -> None:
        self._timer = Timer(self._allowance)
        self._steps = 0
        self._credited = set()

    def credit(self, definition: Hashable) -> None:
        """Each definition that a template reads adds a little time, once, so that size alone is never refused."""
        if definition not in self._credited:
            self._credited.add(definition)
            self._timer.extend(_SECONDS_PER_DEFINITION)
            self._steps -= _STEPS_PER_DEFINITION

    def step(self) -> None:
        self._steps += 1
        if not self._steps & 63 and (self._steps > _STEPS or self._timer.seconds_left() < 0):
            raise self._out_of_time()

    def before_many(self, members: object) -> None:
        """Listing the members of a long loop takes time, which may have run out already."""
        if self._allowance.overruns and length_hint(members) > 64 and self._timer.seconds_left() < 0:
            raise self._out_of_time()

    def spend(self, size: int) -> None:
        """Accounts for a value that has just been made."""
        if size > 1024:
            require_size(size)
            self._size += size
            if self._size > _TOTAL_SIZE:
                raise PastLimit(f"makes values that add up to more than the limit of {_TOTAL_SIZE // 2**20} MiB")
            if self._timer.seconds_left() < 0:
                raise self._out_of_time()

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Stops code that takes no steps, such as a regular expression. Only the main thread on Unix can."""
        import signal
        import threading

        if not hasattr(signal, "SIGVTALRM") or threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            raise self._out_of_time()

        if (seconds := self._timer.seconds_left()) < 0:
            raise self._out_of_time()
        previous = signal.signal(signal.SIGVTALRM, interrupt)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, max(seconds, 0.01))
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
        if self._timer.seconds_left() < 0:
            raise self._out_of_time()

    def _out_of_time(self) -> PastLimit:
        self._timer.overrun()
        self.overrun = True
        return PastLimit(f"runs for longer than the limit of {limits.EVALUATION_SECONDS:g} s or {_STEPS:,} steps")
