"""Tasks and plays that are lost to a repeated key, as by a missing dash. Ansible only warns, and goes on."""

from __future__ import annotations

from collections.abc import Collection

from pytest_applier.checks.overwritten import lost_members, lost_whole
from pytest_applier.values.findings import Finding
from pytest_applier.values.repeats import Repeat
from pytest_applier.values.traced import Traced

_LISTS = {
    **dict.fromkeys(("pre_tasks", "tasks", "post_tasks", "block", "rescue", "always"), "tasks"),
    "handlers": "handlers",
    "roles": "roles",
}


def repeats_in(typed: Traced) -> list[Repeat]:
    return [one for member in typed.direct_parts() for one in member.sources if isinstance(one, Repeat)]


def losses_in(typed: Traced, what: str, essential: Collection[str]) -> tuple[Finding, ...]:
    """For a task, block or play as it was typed. Each has only one of the `essential` keys."""
    if not repeats_in(typed):
        return ()
    lists = ((typed.get(key), members) for key, members in _LISTS.items())
    return tuple(
        lost_whole(typed, what, essential)
        or (finding for value, members in lists if value for finding in lost_members(value, members))
    )


def lost_condition(when: Traced | None) -> list[Finding]:
    """A task's first `when` decides nothing, which matters once the task sends an object."""
    repeats = (
        (one for one in when.sources if isinstance(one, Repeat) and one.location == when.key_location) if when else ()
    )
    help = "give one `when` a list of both conditions"
    return [one.finding._replace(help=help) for one in repeats if one.finding and not one.is_claimed]
