"""The schedule of a CronJob."""

from __future__ import annotations

import re

_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_DURATION = r"[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)"


def schedule(text: str) -> list[str]:
    if "TZ" in text:
        return ["cannot use TZ or CRON_TZ in schedule, use timeZone field instead"]
    if text.startswith("@every "):
        return [] if re.fullmatch(_DURATION, text.removeprefix("@every ")) else [f"failed to parse duration {text}"]
    if text.startswith("@"):
        return [] if text in _DESCRIPTORS else [f"unrecognized descriptor: {text}"]
    fields = text.split()
    if len(fields) != len(_FIELDS):
        return [f"expected exactly 5 fields, found {len(fields)}: [{' '.join(fields)}]"]
    try:
        for field, (least, most, names) in zip(fields, _FIELDS, strict=True):
            for term in filter(None, field.split(",")):
                _check_term(term, least, most, names)
    except ValueError as error:
        return [str(error)]
    return []


def _number(text: str, least: int = 0, names: tuple[str, ...] = ()) -> int:
    if text.lower() in names:
        return least + names.index(text.lower())
    if not re.fullmatch(r"\+?[0-9]{1,18}", text):
        raise ValueError(f"failed to parse int from {text}")
    return int(text)


def _check_term(term: str, least: int, most: int, names: tuple[str, ...]) -> None:
    span, *steps = term.split("/")
    ends = span.split("-")
    if ends[0] in ("*", "?"):
        first, last = least, most
    elif len(ends) > 2:
        raise ValueError(f"too many hyphens: {term}")
    else:
        first, last = _number(ends[0], least, names), _number(ends[-1], least, names)
    if len(steps) > 1:
        raise ValueError(f"too many slashes: {term}")
    if steps and len(ends) == 1:
        last = most
    if first < least:
        raise ValueError(f"beginning of range ({first}) below minimum ({least}): {term}")
    if last > most:
        raise ValueError(f"end of range ({last}) above maximum ({most}): {term}")
    if first > last:
        raise ValueError(f"beginning of range ({first}) beyond end of range ({last}): {term}")
    if steps and _number(steps[0]) == 0:
        raise ValueError(f"step of range should be a positive number: {term}")
