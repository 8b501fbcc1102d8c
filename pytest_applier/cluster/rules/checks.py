"""The small checks that rules are put together from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.quantity import amount
from pytest_applier.cluster.schema.values import copied
from pytest_applier.records import NamedTuple

Check = Callable[[At], None]
# Takes the object and the one that it replaces.
UpdateCheck = Callable[[At, At], None]


class Always(NamedTuple):
    """Marks a field's check as one that also runs where the field is absent or empty."""

    check: Check


def rule(*whole: Check, **by_field: Check | Always) -> Check:
    """Checks each named field that is set, then the whole. A trailing `_` lets a keyword be a field's name."""
    fields = [
        (name.rstrip("_"), check.check, True) if isinstance(check, Always) else (name.rstrip("_"), check, False)
        for name, check in by_field.items()
    ]

    def run(at: At) -> None:
        value = at.value or {}
        for name, check, always in fields:
            if always or (name in value and value[name] != ""):
                check(at[name])
        for check in whole:
            check(at)

    return run


def required(*checks: Check) -> Always:
    def run(at: At) -> None:
        if at.value is None or at.value == "":
            at.required()
            return
        for check in checks:
            check(at)

    return Always(run)


def even_if_empty(check: Check) -> Always:
    """For a field that may be left out, but is checked when it is given as empty text."""
    return Always(lambda at: check(at) if at.given else None)


def _not_empty(at: At) -> None:
    if at.value == "":
        at.invalid("must not be empty")


not_empty = Always(_not_empty)


def needs(*names: str) -> Check:
    return rule(**dict.fromkeys(names, required()))


def each(*checks: Check) -> Check:
    def run(at: At) -> None:
        for item in at:
            for check in checks:
                check(item)

    return run


def text(form: formats.Format) -> Check:
    def run(at: At) -> None:
        for fault in form(at.value or ""):
            at.showing(at.value or "").invalid(fault)

    return run


def one_of(*supported: Any) -> Check:
    return lambda at: None if at.value in supported else at.unsupported(supported)


def holds(test: Callable[[Any], Any], detail: str) -> Check:
    return lambda at: None if test(at.value) else at.invalid(detail)


def at_least(least: int) -> Check:
    return holds(lambda number: (number or 0) >= least, f"must be greater than or equal to {least}")


def between(least: int, most: int) -> Check:
    return holds(lambda number: least <= (number or 0) <= most, f"must be between {least} and {most}, inclusive")


def unless_zero(check: Check) -> Check:
    """For a number whose zero means that it is not set."""
    return lambda at: check(at) if at else None


def no_repeats(places: Iterable[At]) -> None:
    seen = set()
    for at in places:
        if at and at.value in seen:
            at.duplicate()
        seen.add(at.value)


def unique(field: str) -> Check:
    return lambda at: no_repeats(item[field] for item in at) if len(at.value) > 1 else None


def exactly_one(what: str, *names: str) -> Check:
    def run(at: At) -> None:
        given = [name for name in names if (at.value or {}).get(name, "") != ""]
        if not given:
            at.required(f"must specify a {what}")
        for name in given[1:]:
            at[name].forbidden(f"may not specify more than 1 {what}")

    return run


def _wanted_type(at: At) -> str:
    """Digits in text were meant as the number."""
    return "an integer" if at.value.isascii() and at.value.isdigit() else ""


def port_or_name(at: At) -> None:
    if isinstance(at.value, str):
        for fault in formats.port_name(at.value):
            at.invalid(fault, _wanted_type(at))
    else:
        port(at)


def count_or_percent(at: At) -> None:
    if isinstance(at.value, str):
        for fault in formats.percent(at.value):
            at.invalid(fault, _wanted_type(at))
    else:
        non_negative(at)


def share(at: At) -> None:
    """A count, or a percentage up to 100."""
    count_or_percent(at)
    if isinstance(at.value, str) and not formats.percent(at.value) and float(at.value[:-1]) > 100:
        at.invalid("must not be greater than 100%")


def labels(at: At) -> None:
    for key, value in (at.value or {}).items():
        for fault in formats.qualified_name(key):
            at.entry(key, named=False).showing(key).invalid(fault)
        for fault in formats.label_value(value):
            at.entry(key, named=False).invalid(fault)


def _without_zeros(value: Any) -> Any:
    """Go does not tell a zero value from an absent one."""
    if isinstance(value, dict):
        return {key: kept for key, member in value.items() if (kept := _without_zeros(member))}
    return [_without_zeros(member) for member in value] if isinstance(value, list) else value


def differs(new: At, old: At) -> bool:
    return bool(new.value != old.value and (_without_zeros(new.value) or None) != (_without_zeros(old.value) or None))


def immutable(*fields: str) -> UpdateCheck:
    """Takes dotted paths."""

    def run(new: At, old: At) -> None:
        for field in fields:
            now, before = new, old
            for step in field.split("."):
                now, before = now[step], before[step]
            if differs(now, before):
                now.invalid("field is immutable")

    return run


def frozen_except(new: At, old: At, mutable: Iterable[str], detail: str) -> None:
    """Blames the first field that changed, under the name of the whole as the server does."""
    for key in sorted({*(new.value or ()), *(old.value or ())}.difference(mutable)):
        if differs(new[key], old[key]):
            new.entry(key, named=False).forbidden(detail)
            return


non_negative = at_least(0)
positive = holds(lambda number: (number or 0) > 0, "must be greater than zero")
port = between(1, 65535)
non_negative_quantity = holds(lambda quantity: amount(quantity) >= 0, "must be greater than or equal to 0")
dns_label = text(formats.dns_label)
dns_subdomain = text(formats.dns_subdomain)
qualified_name = text(formats.qualified_name)
path_segment = text(formats.path_segment)
ip = text(formats.ip)
cidr = text(formats.cidr)


def defaults(**values: Any) -> Callable[[dict[str, Any]], None]:
    """Fills in fields that are absent or empty text."""

    def fill(struct: dict[str, Any]) -> None:
        for key, value in values.items():
            if struct.get(key, "") == "":
                struct[key] = copied(value)

    return fill
