"""The values that Ansible refuses for a keyword that it knows."""

from __future__ import annotations

from typing import Any

from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.keywords import malformed
from pytest_applier.releases.ansible import Ansible
from pytest_applier.templating.values import OMIT
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.kinds import is_template
from pytest_applier.values.near_misses import slip_of
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import describe
from pytest_applier.values.unknown import has_unknown

# A play converts these as it starts. It leaves the others to each task that inherits them.
_OF_PLAY = {"force_handlers": "bool", "gather_facts": "bool", "max_fail_percentage": "float"}
_TYPES = {
    **_OF_PLAY,
    **dict.fromkeys(
        ("any_errors_fatal", "become", "check_mode", "delegate_facts", "diff", "no_log", "run_once"), "bool"
    ),
    # Any number will do, since releases differ in which they round.
    **dict.fromkeys(("async", "delay", "poll", "port", "retries", "throttle", "timeout"), "float"),
}
_STRATEGIES = ("debug", "free", "host_pinned", "linear")


def needs_conversion(keyword: str, typed: Traced) -> bool:
    return keyword in _TYPES and not isinstance(typed.value, int | float | None)


def require_convertible(keyword: str, value: Any, location: Location | None, ansible: Ansible) -> None:
    is_boolean = _TYPES[keyword] == "bool"
    if value == OMIT or (is_boolean and not ansible.strict_boolean_keywords):
        return
    is_percentage = keyword == "max_fail_percentage" and isinstance(value, str)
    try:
        cast(value.replace("%", "") if is_percentage else value, _TYPES[keyword])
    except ApplierError:
        raise _mismatch(keyword, "a boolean" if is_boolean else "a number", value, location) from None


def require_values_of_play(play: Traced, ansible: Ansible) -> None:
    for keyword, typed in play.items():
        if keyword in _OF_PLAY and needs_conversion(keyword, typed) and not is_template(typed.value):
            require_convertible(keyword, typed.value, typed.location, ansible)
        # A name that is no slip of a built-in one may be that of a plugin.
        if keyword == "strategy" and isinstance(typed.value, str) and (meant := slip_of(typed.value, _STRATEGIES)):
            raise malformed(f"there is no strategy `{typed.value}`", typed.location, f"change it to `{meant}`")


def batch_size(serial: Traced, hosts: int) -> int:
    """For one member of `serial`."""
    value = serial.value
    if has_unknown(value) or value == OMIT:
        return hosts
    is_percentage = isinstance(value, str) and value.endswith("%")
    try:
        number = int(value.replace("%", "") if is_percentage else value)
    except (TypeError, ValueError, OverflowError):
        raise _mismatch("serial", "a whole number or percentage", value, serial.location) from None
    size = (hosts * number // 100 or 1) if is_percentage else number
    return size if size > 0 else hosts


def _mismatch(keyword: str, wanted: str, value: Any, location: Location | None) -> ApplierError:
    return ApplierError(error("type-mismatch", f"`{keyword}` needs {wanted}, and gets {describe(value)}", location))
