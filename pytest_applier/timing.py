"""The time that an inventory's templates and steps share, so that many slow ones are refused as quickly as one.

It is processor time, so a busy machine or a slow URL raises no false alarm.
"""

from __future__ import annotations

import time

from pytest_applier import limits

_SECONDS_AFTER_OVERRUN = 0.02
# After so many, whatever looks at the clock is refused at once.
_MOST_OVERRUNS = 10


class Allowance:
    def __init__(self) -> None:
        self.seconds = limits.EVALUATION_SECONDS
        self.overruns = 0
        # A template inside a step is paid for once.
        self.paid_until = 0.0

    def renew(self) -> None:
        """For another pass over the same inventory. One that has run out would only run out again."""
        if not self.overruns:
            self.seconds = limits.EVALUATION_SECONDS


class Timer:
    """Times one template or step. Its first moments are free, so that their number alone is never refused."""

    __slots__ = ("_allowance", "_free", "_started")

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        overruns = allowance.overruns
        self._free = _SECONDS_AFTER_OVERRUN / overruns if overruns else limits.EVALUATION_SECONDS * limits.FREE_SHARE
        self._started: float | None = None

    def extend(self, seconds: float) -> None:
        if self._started is not None:
            self._free = max(self._free, self._allowance.paid_until - self._started)
        self._free += seconds

    def seconds_left(self) -> float:
        """The clock starts at the first look: reading it is a system call, and most templates finish before then."""
        if self._allowance.overruns > _MOST_OVERRUNS:
            return -1
        now, allowance = time.process_time(), self._allowance
        self._started = now if self._started is None else self._started
        still_free = self._started + self._free - now
        if still_free >= 0:
            return still_free + max(allowance.seconds, 0)
        allowance.seconds -= min(-still_free, now - allowance.paid_until)
        allowance.paid_until = now
        return allowance.seconds

    def overrun(self) -> None:
        self._allowance.overruns += 1
        self._allowance.seconds = 0
