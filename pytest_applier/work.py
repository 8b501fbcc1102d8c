"""Counts the work that templates and tasks do, so that no limit depends on the clock.

The unit is a step, about what one node of an expression costs. docs/limits.md states the limits.
"""

from __future__ import annotations

from pytest_applier import limits

_FEW_REFUSALS = 10
_CUT_AFTER_A_REFUSAL, _CUT_AFTER_MANY = 40, 2000
# What a loop must have taken, after its first turn, before its whole cost is forecast.
_STEPS_TO_FORECAST_FROM = 1_500_000


class Work:
    """What one run shares. Work within its own limits costs the rest nothing; a refusal lowers all later limits.

    So many hostile items are refused as quickly as one, and the number of sound ones is never a reason.
    """

    def __init__(self, factor: float = 1) -> None:
        self.factor = factor
        self.refusals = self._runs_refused = 0
        self.steps_done = 0
        # Hosts take turns, so the steps since the last task began belong to whoever began it.
        self.running: StepBudget | None = None
        self.steps_assigned = 0
        self.renew()

    def renew(self) -> None:
        """Begins another run. After two runs with a refusal the limits stay low: all later ones would meet it too."""
        if self.refusals:
            self._runs_refused += 1
        if self._runs_refused < 2:
            self.refusals = 0
        self.spare_characters = self.limit(limits.SHARED_CHARACTERS)
        self.spare_seconds = self.share() * limits.PATTERN_SECONDS

    def share(self) -> float:
        """How much of each limit applies now."""
        if not self.refusals:
            return self.factor
        return self.factor / (_CUT_AFTER_A_REFUSAL if self.refusals <= _FEW_REFUSALS else _CUT_AFTER_MANY)

    def limit(self, stated: int) -> int:
        return int(stated * self.share())

    def refuse(self, excess: str) -> str:
        """Counts a refusal, and completes its message."""
        self.refusals += 1
        self.spare_seconds = 0
        return excess if self.refusals == 1 else f"{excess}, which an earlier refusal has lowered"


class StepBudget:
    """The limits of one step, or of one host's part in a play."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._tasks = 0
        self._longest_loop = 0
        self._steps = 0

    def count(self, tasks: int = 1) -> str | None:
        """Call it for each task, with the length of each loop, and with 0 for each turn. Gives a refusal's message."""
        work = self._work
        if work.running:
            # One task may be the applier role, whose items have their own limits however many they are.
            work.running._steps += min(work.steps_done - work.steps_assigned, work.limit(limits.STEPS_PER_STEP) // 4)
        work.running, work.steps_assigned = self, work.steps_done
        self._tasks += tasks
        self._longest_loop = max(self._longest_loop, tasks if tasks > 1 else 0)
        if self._longest_loop > (most := work.limit(limits.LOOP_TURNS)):
            return work.refuse(f"this loop has more items than the limit of {most:,}")
        uncounted = max(self._longest_loop - work.limit(limits.TURNS_COUNTED), 0)
        if self._tasks - uncounted > (most := work.limit(limits.TASKS_PER_STEP)):
            return work.refuse(f"this runs more than the limit of {most:,} tasks and loop items")
        if self._steps > (most := work.limit(limits.STEPS_PER_STEP)):
            return work.refuse(f"the templates of these tasks take more steps than the limit of {most:,}")
        return None


class LoopForecast:
    """Refuses a heavy loop early, once its turns so far show that it would end past the limit."""

    def __init__(self, work: Work, turns: int) -> None:
        self._work = work
        self._turns = turns
        self._done = 0
        self._steps_after_first = 0

    def count_turn(self) -> str | None:
        """Call it after each turn. The first is left out, since it also evaluates what the others find ready."""
        work = self._work
        self._done += 1
        if self._done == 1:
            self._steps_after_first = work.steps_done
        taken = work.steps_done - self._steps_after_first
        most = work.limit(limits.STEPS_PER_STEP)
        if taken > work.limit(_STEPS_TO_FORECAST_FROM) and taken * self._turns > most * (self._done - 1):
            return work.refuse(f"at this rate the loop takes more steps than the limit of {most:,}")
        return None
