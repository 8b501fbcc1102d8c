"""Values that differ on every real run, such as a generated password or the time.

Unlike an unknown value, a stand-in is one that the real run could have had, so everything made from it is checked.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING, Any

from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Finding, Location, unverified
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from datetime import datetime
    from random import Random

# 2025-11-18 14:25:36 UTC. No part has a leading zero, which YAML would read as octal.
_FIRST_SECOND = 1_763_475_936
# Later on the same day, with another hour, minute and second.
_SECONDS_BETWEEN_RUNS = 3_667
_USER = "ansible"
# Their results are the same whichever value of that shape was drawn.
_FILTERS_OF_SHAPE = frozenset({"length", "count", "type_debug"})


class Origin(Enum):
    PASSWORD = "a generated password"
    GENERATED = "a generated value"
    RANDOM = "a random value"
    HASH = "a salted hash"
    CLOCK = "the time"
    USER = "the user who runs Ansible"


class StandIn(Traced):
    """Its `location` is that of the expression which made it, and its `note` names the plugin."""

    __slots__ = ("origin", "stable")

    def __init__(self, value: Any, location: Location | None, origin: Origin, note: str, stable: bool = False) -> None:
        super().__init__(value, location, note=note)
        self.origin = origin
        # The real value is the same on every read and in every run, as with a password that is kept in a file.
        self.stable = stable

    def child(self, key: Any) -> Traced:
        member = StandIn(self.value[key], self.location, self.origin, self.note, self.stable)
        member.sources = (super().child(key),)
        return member


class StandIns:
    """Hands out the stand-ins of one run. Runs with the same number get the same values."""

    def __init__(self, run_number: int = 1) -> None:
        self.run_number = run_number
        # The variables whose definitions have drawn, and so draw again on each read.
        self.drawing_variables: set[str] = set()
        self._draws: Counter[str] = Counter()
        self._seconds = self._clock_reads = 0
        self._read_this_second = False

    def next_run(self) -> StandIns:
        return StandIns(self.run_number + 1)

    def chance(self, place: Location | None) -> Random:
        """A generator for one draw, which differs from each earlier draw and between runs."""
        return seeded(self._draw(place), self.run_number)

    def index(self, place: Location | None, count: int) -> int:
        """One of `count` positions. However few there are, the next run takes another."""
        return (seeded(self._draw(place)).randrange(count) + self.run_number) % count

    def _draw(self, place: Location | None) -> str:
        # Without its folder, so that the values do not depend on where the project is checked out.
        where = f"{os.path.basename(place.file)}:{place.line}:{place.column}" if place else ""
        self._draws[where] += 1
        return f"{where}#{self._draws[where]}"

    def now(self) -> datetime:
        """The time in UTC, without a zone. Reads fall in the same second until `let_time_pass`."""
        from datetime import datetime, timedelta

        self._read_this_second = True
        self._clock_reads += 1
        seconds = _FIRST_SECOND + (self.run_number - 1) * _SECONDS_BETWEEN_RUNS + self._seconds
        microseconds = 100_000 + (self.run_number * 104_729 + self._clock_reads * 137) % 900_000
        return datetime(1970, 1, 1) + timedelta(seconds=seconds, microseconds=microseconds)

    def let_time_pass(self) -> None:
        if self._read_this_second:
            self._seconds += 1
            self._read_this_second = False

    def facts(self, place: Location | None) -> dict[str, Traced]:
        """The gathered facts about the clock and the user, named as in `ansible_facts`."""
        user = {"id": _USER, "uid": 1000, "gid": 1000, "gecos": _USER, "dir": f"/home/{_USER}", "shell": "/bin/bash"}
        about_user: dict[str, Any] = {f"user_{name}": value for name, value in user.items()}
        about_user.update({f"{kind}_{owner}_id": 1000 for kind in ("real", "effective") for owner in ("user", "group")})
        return {
            "date_time": StandIn(_date_time(self.now()), place, Origin.CLOCK, "ansible_date_time"),
            **{name: StandIn(value, place, Origin.USER, f"ansible_{name}", True) for name, value in about_user.items()},
        }


def seeded(*parts: object) -> Random:
    from random import Random

    return Random(repr(parts))


def epoch_seconds(moment: datetime) -> int:
    from calendar import timegm

    return timegm(moment.timetuple())


def _date_time(moment: datetime) -> dict[str, str]:
    epoch = str(epoch_seconds(moment))
    formats = {
        "year": "%Y",
        "month": "%m",
        "weekday": "%A",
        "weekday_number": "%w",
        "weeknumber": "%W",
        "day": "%d",
        "hour": "%H",
        "minute": "%M",
        "second": "%S",
        "epoch": epoch,
        "epoch_int": epoch,
        "date": "%Y-%m-%d",
        "time": "%H:%M:%S",
        "iso8601_micro": "%Y-%m-%dT%H:%M:%S.%fZ",
        "iso8601": "%Y-%m-%dT%H:%M:%SZ",
        "iso8601_basic": "%Y%m%dT%H%M%S%f",
        "iso8601_basic_short": "%Y%m%dT%H%M%S",
        "tz": "UTC",
        "tz_dst": "UTC",
        "tz_offset": "+0000",
    }
    return {name: moment.strftime(form) for name, form in formats.items()}


def stand_ins_behind(traced: Traced) -> list[StandIn]:
    """The stand-ins that the value was made from, the nearest first."""
    return [node for node in traced.history() if isinstance(node, StandIn)]


def left_to_chance(verdict: Traced) -> Finding | None:
    """Why a condition may go the other way in a real run: it looks at a stand-in's content, not only at its shape."""
    stand_in = next(_looked_into(verdict), None)
    if stand_in is None:
        return None
    message = f"this depends on {stand_in.origin.value}, for which `{stand_in.note}` gives only a stand-in"
    return unverified(message, stand_in.location, "give the variable that holds it a value with `--applier-var`")


def _looked_into(verdict: Traced) -> Iterator[StandIn]:
    seen = {id(verdict)}
    pending = [verdict]
    while pending:
        node = pending.pop()
        if isinstance(node, StandIn):
            yield node
        elif node.cause is not Change.TYPE_TEST and node.filter not in _FILTERS_OF_SHAPE:
            earlier = [other for other in (*node.sources, *node.direct_parts()) if id(other) not in seen]
            seen.update(map(id, earlier))
            pending += earlier
