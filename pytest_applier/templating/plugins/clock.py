"""What reads the time: `now()`, `strftime`, and `date` in a `pipe`. The real run's zone is taken for UTC."""

from __future__ import annotations

import re
import shlex
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_widths
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import Misuse
from pytest_applier.values.stand_ins import Origin, StandIn, epoch_seconds

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_ISO_8601 = {"": "%F", "date": "%F", "hours": "%FT%H%:z", "minutes": "%FT%H:%M%:z", "seconds": "%FT%T%:z"}
_NAMED_FORMATS = {
    **{f"-I{precision}": form for precision, form in _ISO_8601.items()},
    **{f"--iso-8601={precision}".rstrip("="): form for precision, form in _ISO_8601.items()},
    **dict.fromkeys(("-R", "--rfc-email"), "%a, %d %b %Y %T %z"),
    "--rfc-3339=date": "%F",
    "--rfc-3339=seconds": "%F %T%:z",
}
_OFFSET = r"(?:now *)?([+-]? *\d{1,5}) *(second|minute|hour|day|week)s?( ago)?"


def _formatted(moment: datetime, form: str, nanoseconds: bool = False) -> str:
    """The directives that would read this machine's zone are filled in first."""
    require_widths(form)
    fixed = {"s": str(epoch_seconds(moment)), "Z": "UTC", "z": "+0000", "f": "%%f"}
    if nanoseconds:
        digits = f"{moment.microsecond:06}417"
        fixed.update({"N": digits, ":z": "+00:00", **{f"{count}N": digits[:count] for count in range(1, 10)}})
    return moment.strftime(re.sub(r"%(:z|\dN|.)", lambda directive: fixed.get(directive[1], directive[0]), form))


def now(run: Operations, utc: Any = False, fmt: str | None = None) -> StandIn:
    moment = run.scope.stand_ins().now()
    if not fmt:
        return StandIn(moment, run.place, Origin.CLOCK, "now()")
    require_widths(fmt)
    return StandIn(moment.strftime(fmt), run.place, Origin.CLOCK, "now()")


@FILTERS.add("strftime", takes_run=True)
def strftime(run: Operations, string_format: str, second: Any = None, utc: bool = False) -> Any:
    if second is None:
        return StandIn(_formatted(run.scope.stand_ins().now(), string_format), run.place, Origin.CLOCK, "strftime")
    try:
        text = _formatted(datetime(1970, 1, 1) + timedelta(seconds=float(second)), string_format)
    except ValueError:
        raise Misuse("needs a number of seconds") from None
    return text if utc else StandIn(text, run.place, Origin.CLOCK, "strftime", stable=True)


def date_output(run: Operations, command: str) -> StandIn | None:
    """What the command prints, if it is nothing but a call of `date` that is understood."""
    if re.search(r"[|;&<>`$\n]", command):
        return None
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    if not words or words.pop(0) not in ("date", "/bin/date", "/usr/bin/date"):
        return None
    form, offset = "%a %b %e %T %Z %Y", timedelta()
    while words:
        word = words.pop(0)
        if word.startswith("+") or word in _NAMED_FORMATS:
            form = _NAMED_FORMATS.get(word, word[1:])
        elif word.startswith("--date=") or (word in ("-d", "--date") and words):
            match = re.fullmatch(_OFFSET, word.partition("=")[2] or (words.pop(0) if words else ""))
            if match is None:
                return None
            offset = timedelta(**{f"{match[2]}s": int(match[1].replace(" ", "")) * (-1 if match[3] else 1)})
        elif word not in ("-u", "--utc", "--universal"):
            return None
    text = _formatted(run.scope.stand_ins().now() + offset, form, nanoseconds=True)
    return StandIn(text.rstrip(), run.place, Origin.CLOCK, "date")
