"""Bounds on the work and memory that templates may use."""

from __future__ import annotations

import re
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pytest_applier import limits
from pytest_applier.work import Work

# What one member of a list or mapping counts for, in characters.
MEMBER_SIZE = 16
# A trail keeps every intermediate value alive, so their sum is bounded too.
_TOTAL_SIZE = 8 * limits.RENDERED_CHARACTERS
_LARGE_VALUE = 2**20
# Of text that is only copied, searched or compared.
CHARACTERS_PER_STEP = 256
_STEPS_PER_PATTERN = 8
# What one template's regular expressions may take without drawing on the run's seconds.
_FREE_SECONDS = 0.05
# Of each match, what is put down to calling it, which a tracer makes several times slower.
_SECONDS_PER_CALL = 0.0001
_MOST_RESTARTS = 20
_STEPS_PER_DEFINITION = 256
_INTEGER_BITS = 14_000  # Python prints up to 4,300 digits


class PastLimit(BaseException):
    """Its text completes "this template ...". Not an Exception, so that no filter's handler can swallow it."""

    def __init__(self, excess: str, help: str = "") -> None:
        super().__init__(excess)
        self.help = help


def require_size(size: float) -> None:
    if size > limits.RENDERED_CHARACTERS:
        raise PastLimit(f"makes a value larger than the limit of {limits.RENDERED_CHARACTERS // 2**20} MiB")


def require_count(members: float) -> None:
    require_size(members * MEMBER_SIZE)


def listed_within_limit(members: Iterable[Any]) -> list[Any]:
    listed = list(islice(members, limits.RENDERED_CHARACTERS // MEMBER_SIZE + 1))
    require_count(len(listed))
    return listed


def require_bits(bits: float) -> None:
    if bits > _INTEGER_BITS:
        raise PastLimit(f"makes a number larger than the limit of {_INTEGER_BITS:,} bits")


def require_widths(specification: str) -> None:
    """Refuses a format whose widths and precisions add up to too much."""
    require_size(sum(int(digits[:12]) for digits in re.findall(r"[1-9]\d*", specification)))


class Budget:
    """The work of the outermost template that is running, with all that it reads."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.left = self._granted = 0
        self._size = 0
        self._seconds = 0.0
        self._counted: set[Hashable] = set()
        self._credited: set[Hashable] = set()

    def start_call(self) -> None:
        self._size = 0

    def start_template(self) -> None:
        self.left = self._granted = self.work.limit(limits.TEMPLATE_STEPS)
        self._seconds = 0.0
        self._credited.clear()

    def end_template(self) -> None:
        self.work.steps_done += max(self._granted - self.left, 0)

    def credit(self, definition: Hashable) -> None:
        """Each definition that a template reads adds a few steps, once, so that size alone is never refused."""
        if definition not in self._credited:
            self._credited.add(definition)
            self.left += _STEPS_PER_DEFINITION

    def step(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise self.exhausted()

    def step_once(self, task: Hashable, steps: int) -> None:
        """For work whose result is kept. It counts in each run, even if an earlier run of this process did it."""
        if task not in self._counted:
            self._counted.add(task)
            self.step(steps)

    def spend(self, size: int) -> None:
        """Accounts for a value that has just been made."""
        if size > 1024:
            require_size(size)
            self._size += size
            if self._size > _TOTAL_SIZE:
                raise PastLimit(f"makes values that add up to more than the limit of {_TOTAL_SIZE // 2**20} MiB")
            self.step(size // CHARACTERS_PER_STEP)
        if size > _LARGE_VALUE:
            self.work.spare_characters -= size
            if self.work.spare_characters < 0:
                most = self.work.factor * limits.SHARED_CHARACTERS / 2**20
                raise self._refused(f"takes the large values of this run past the limit of {most:g} MiB")

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Stops a regular expression, whose work cannot be counted. Only the main thread on Unix can."""
        import signal
        import threading

        self.step(_STEPS_PER_PATTERN)
        if not hasattr(signal, "SIGVTALRM") or threading.current_thread() is not threading.main_thread():
            yield
            return
        work = self.work
        free = min(_FREE_SECONDS * work.factor, limits.PATTERN_SECONDS * work.share())
        seconds = max(free - self._seconds, 0) + max(work.spare_seconds, 0)

        def interrupt(*_: object) -> None:
            most = limits.PATTERN_SECONDS * work.share()
            raise self._refused(f"has a regular expression that runs for longer than the limit of {most:g} s")

        if seconds <= 0 or work.refusals > _MOST_RESTARTS:
            interrupt()
        previous = signal.signal(signal.SIGVTALRM, interrupt)
        started = time.thread_time()
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
            taken = max(time.thread_time() - started - _SECONDS_PER_CALL, 0)
            self._seconds += taken
            work.spare_seconds -= min(max(self._seconds - free, 0), taken)

    def exhausted(self) -> PastLimit:
        most = self.work.limit(limits.TEMPLATE_STEPS)
        return self._refused(f"takes more steps than the limit of {most:,}")

    def _refused(self, excess: str) -> PastLimit:
        """The other members of a definition are still evaluated after this one, on a smaller budget."""
        self.end_template()
        refusal = PastLimit(self.work.refuse(excess), limits.RAISE_THEM)
        self.start_template()
        if self.work.refusals > _MOST_RESTARTS:
            self.left = self._granted = 0
        return refusal
