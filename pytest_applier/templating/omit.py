"""Drops the members whose value is `omit`, as Ansible does with a task's arguments."""

from __future__ import annotations

from pytest_applier.templating.provenance import member_of
from pytest_applier.templating.values import OMIT, OMITTED, Surveyor
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.causes import Omitted
from pytest_applier.values.contents import mentions
from pytest_applier.values.findings import Finding, Location, error, warning
from pytest_applier.values.traced import Traced

OMIT_HELP = "write `''` in place of `omit`; to leave the field out, put its line inside `{% if … is defined %}`"


def omitted(result: Traced) -> dict[str, Traced]:
    """The members that have been dropped from this mapping, by key."""
    return {source.cause.key: source for source in result.sources if isinstance(source.cause, Omitted)}


def without_omitted(traced: Traced, toolchain: Toolchain, survey: Surveyor | None = None) -> Traced:
    survey, from_lists = survey or Surveyor(), toolchain.ansible.data_tagging
    value = traced.value
    if not isinstance(value, dict | list) or not survey(value).holds & OMITTED:
        return traced
    if isinstance(value, list) and not toolchain.ansible.omits_inside_lists:
        return traced
    members = {key: member_of(traced, key) for key, _ in traced.items()}
    dropped = [
        key for key, member in members.items() if member.value == OMIT and (from_lists or isinstance(value, dict))
    ]
    reasons = tuple(members.pop(key).becomes(OMIT, cause=Omitted(str(key))) for key in dropped)
    kept = {key: without_omitted(member, toolchain, survey) for key, member in members.items()}
    result = Traced.mapping(kept) if isinstance(value, dict) else Traced.sequence(list(kept.values()))
    result.location, result.key_location, result.finding = traced.location, traced.key_location, traced.finding
    result.sources = reasons
    return result


def printed_as_nothing(omit: Traced, place: Location | None) -> Traced:
    """With data tagging."""
    return omit.becomes(
        "", "", place, warning("value-changed", "`omit` is printed as nothing, and the field stays", place, OMIT_HELP)
    )


def printed_omits(document: Traced, subject: str) -> list[Finding]:
    """Before data tagging, `omit` is a word that Ansible looks for among a task's arguments, and nowhere else."""
    if not mentions(document.value, OMIT):
        return []
    findings = []
    for path, leaf in document.leaves():
        if isinstance(leaf.value, str) and OMIT in leaf.value:
            place = next((node.location for node in leaf.history() if node.value is OMIT), None) or leaf.location
            message = f"`omit` is printed into `{path[-1]}` of {subject}, as `{OMIT.rstrip('0')}` and 40 random digits"
            findings.append(error("value-changed", message, place, OMIT_HELP))
    return findings
