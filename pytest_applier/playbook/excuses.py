"""When a failure here says nothing about the real run, and is only not verified."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.playbook.inputs import assumed_absence, readings_in
from pytest_applier.playbook.tags import Tags
from pytest_applier.values.findings import Finding, Location, Reason, Related, unverified
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.stand_ins import left_to_chance
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.playbook.call import Call

# Whether these hold depends on what the unknown condition stands for.
_CIRCUMSTANTIAL = (Reason.CLUSTER_STATE, Reason.ASSUMED_ABSENT, Reason.MISSING_FILE, Reason.DELIBERATE_STOP)
_CERTAIN = (Reason.UNREADABLE_FILE, Reason.BROKEN_CONDITION, Reason.LIMIT)
_OF_THE_INVENTORY = ("groups", "hostvars", "ansible_inventory_sources")
_OF_THE_HOST = ("inventory_hostname", "inventory_hostname_short", "ansible_host", "group_names")
_OF_A_LISTED_HOST = ("inventory_dir", "inventory_file")
_NO_INVENTORY = unverified("there is no inventory here", None, "name one with `--applier-inventory=PATH`")
_FOLDED_LINES = 5


def excuse(call: Call, finding: Finding, evidence: Traced | None) -> Finding | None:
    """`evidence` holds what was read up to a failure of evaluation."""
    if finding.severity == "unverified":
        return finding
    if finding.reason is Reason.DELIBERATE_STOP:
        cause = _cause_of_stop(call, [*filter(None, [evidence]), *reversed(call.scope.grounds)])
    else:
        cause = _cause_of_fault(call, finding, [evidence] if evidence else call.handled)
    if cause and cause.reason is Reason.INPUT:
        return cause
    if cause:
        related = (Related(cause.location, "from here"),) if cause.location else ()
        message = f"{finding.message}, but {cause.message}"
        return unverified(message, finding.location or call.location, cause.help)._replace(related=related)
    writer = call.world.file_writer
    if finding.code == "bad-source" and writer and writer.location:
        message = f"{finding.message}; an earlier task that is not run here may write it"
        related = (Related(writer.location, "not run"),)
        return unverified(message, finding.location or call.location, call.remedy())._replace(related=related)
    if call.scope.doubt and _may_depend_on_doubt(call, finding, evidence):
        return if_reached(finding)
    return None


def if_reached(fault: Finding) -> Finding:
    finding = unverified(f"{fault.message}, which stops the run if it gets here", fault.location, fault.help)
    return finding._replace(reason=Reason.IF_REACHED)


def _cause_of_stop(call: Call, verdicts: list[Traced]) -> Finding | None:
    """`verdicts` are those that lead to it, the nearest first."""
    inputs = call.host.inputs
    for verdict in verdicts:
        readings = readings_in([verdict])
        skipped = filter(None, (inputs.skipped_for_absence(reading.variable) for reading in readings))
        cause = assumed_absence([verdict]) or next(skipped, None) or left_to_chance(verdict)
        cause = cause or _unchosen_option(call, readings) or _unset_in_environment(call, readings)
        cause = cause or _missing_inventory(call, readings) or inputs.left_unanswered(readings, call.scope.evaluator)
        if cause := cause or inputs.left_blank(readings, call.scope.evaluator):
            return cause
    return None


def _cause_of_fault(call: Call, finding: Finding, values: list[Traced]) -> Finding | None:
    if (
        finding.reason is Reason.UNDEFINED_NAME
        and finding.variable in _OF_A_LISTED_HOST
        and not call.host.roster.site.path
    ):
        return _NO_INVENTORY
    if finding.reason in _CERTAIN or finding.reason is Reason.UNDEFINED_NAME:
        return None
    if finding.reason is Reason.REQUIRED_NAME and finding.location:
        return call.host.inputs.required_at(finding.location, call.scope.evaluator)
    if _was_skipped_among_stand_ins(call, finding.variable):
        return _NO_INVENTORY
    places = [place for place in (finding.location, *(hop.location for hop in finding.trail)) if place]
    implicated = [
        reading
        for reading in readings_in(values)
        if reading.variable == finding.variable or call.location in places or _is_near(reading.location, places)
    ]
    of_hosts = [Traced(None, variable=finding.variable), *(one for one in implicated if one.variable in _OF_THE_HOST)]
    if cause := _missing_inventory(call, of_hosts) or _unset_in_environment(call, implicated):
        return cause
    implicated = [reading for reading in implicated if reading.variable in call.scope.evaluator.variables]
    inputs = call.host.inputs
    # A failure inside a variable's own definition brings no evidence of what that read.
    lacking = filter(None, [call.scope.evaluator.variables.get(finding.variable)])
    cause = inputs.skipped_for_absence(finding.variable) or assumed_absence([*implicated, *lacking])
    return cause or inputs.left_blank(readings_in(implicated), call.scope.evaluator)


def _missing_inventory(call: Call, readings: list[Traced]) -> Finding | None:
    site = call.host.roster.site
    names = {
        *(() if site.path else _OF_THE_INVENTORY),
        *(_OF_THE_HOST if call.host.name in site.stand_in_hosts else ()),
    }
    if any(reading.variable in names for reading in readings):
        return _NO_INVENTORY
    return None


def _was_skipped_among_stand_ins(call: Call, registered: str) -> bool:
    """Which of them share a group, and which comes first, is our own making."""
    stand_ins, result = call.host.roster.site.stand_in_hosts, call.host.state.facts.get(registered)
    return len(stand_ins) > 1 and call.host.name in stand_ins and bool(result and result.get("skipped"))


def _unset_in_environment(call: Call, readings: list[Traced]) -> Finding | None:
    unset = next((reading for reading in readings if reading.variable.startswith("$")), None)
    if unset is None:
        return None
    name = unset.variable[1:]
    if call.scope.evaluator.surroundings.environment is None:
        finding = unverified(
            f"the environment variable `{name}` is not set here", unset.location, "set it for this run"
        )
        return finding._replace(reason=Reason.INPUT, variable=unset.variable)
    message = f"`{name}` is empty only since the operator's Deployment here does not set it"
    return unverified(message, unset.location, "add it to that Deployment, if a release does not")


def _is_near(reading: Location | None, places: list[Location]) -> bool:
    """Whether it is part of the same expression. Outside template files, those are often folded over lines."""
    if reading is None:
        return False
    reach = 0 if reading.file.endswith(".j2") else _FOLDED_LINES
    return any(place.file == reading.file and abs(place.line - reading.line) <= reach for place in places)


def _unchosen_option(call: Call, readings: list[Traced]) -> Finding | None:
    """A guard on the release or the tags, where those are our defaults and not the user's choice."""
    names = {reading.variable for reading in readings}
    if "ansible_version" in names and not any("ansible=" in text for text in call.world.settings.toolchain):
        message = f"Ansible {call.ansible.release} is only the default here"
        return unverified(message, None, "name your release, as in `--applier-toolchain=ansible=2.21`")
    if "ansible_run_tags" in names and call.world.tags == Tags():
        call.host.inputs.passed_a_guard()
        return unverified("no tags are given here", None, "name them with `--applier-tags=TAG,...`")
    return None


def _may_depend_on_doubt(call: Call, finding: Finding, evidence: Traced | None) -> bool:
    if finding.reason in _CERTAIN:
        return False
    if finding.reason is Reason.UNDEFINED_NAME:
        return bool(call.scope.step) or not near_miss(finding.variable, call.scope.evaluator.variables)
    # An expression may fail on just those values that the condition rules out.
    return evidence is not None or finding.reason in _CIRCUMSTANTIAL or finding.code == "bad-source"
