"""`--applier-input`: one run with the inputs that exploring chose. docs/exploring.md gives their format."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pytest_applier.inventory.host_choice import hosts_for
from pytest_applier.playbook.plays import Play
from pytest_applier.playbook.targets import Target, reader_for
from pytest_applier.settings import mistake
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced, as_traced, rebuilt

if TYPE_CHECKING:
    from pytest_applier.cluster.knowledge import Knowledge
    from pytest_applier.run.job import Job

RESOURCE = "@resource"
_OF_A_RESOURCE = ("spec", "status")


def for_inputs(jobs: list[Job], inputs: Mapping[str, Any]) -> list[Job]:
    """Of an operator's jobs, only those of the resource that is named."""
    chosen = [job for job in jobs if not job.part or inputs.get(RESOURCE, job.part) == job.part]
    if jobs and not chosen:
        labels = ", ".join(dict.fromkeys(f"`{job.part}`" for job in jobs))
        raise mistake(f"`--applier-input` names the resource `{inputs[RESOURCE]}`, and the operator has {labels}")
    return [with_inputs(job, inputs) for job in chosen]


def with_inputs(job: Job, inputs: Mapping[str, Any]) -> Job:
    if job.target is None or job.kind == "inventory":
        return job
    reconciliation, toolchain = job.reconciliation, job.toolchain
    names = [name for name in inputs if name[:1] not in "@$" and not (reconciliation and name in _OF_A_RESOURCE)]
    defaults = defaults_of(job) if any(isinstance(inputs[name], dict) for name in names) else {}
    variables = {name: _patched(defaults.get(name), inputs[name], name) for name in names}
    if "@platform" in inputs:
        platform = toolchain.platform._replace(serves_openshift=inputs["@platform"] == "openshift")
        toolchain = toolchain._replace(platform=platform)
    if reconciliation:
        resource = reconciliation.resource
        declared = (reconciliation.schema.value.get("properties") if reconciliation.schema else None) or {}
        parts = {
            name: _patched(resource.get(name), inputs[name], name, declared.get(name))
            for name in _OF_A_RESOURCE
            if inputs.get(name)
        }
        reconciliation = reconciliation._replace(
            resource=rebuilt(resource, dict(resource.items()) | parts),
            finalizer=reconciliation.finalizer and _given(reconciliation.finalizer, variables),
            status=parts["status"].value if "status" in parts else None,
            is_amended=True,
        )
    return job._replace(
        target=_given(job.target, variables), toolchain=toolchain, reconciliation=reconciliation, inputs=inputs
    )


def defaults_of(job: Job) -> dict[str, Traced]:
    """The variables of roles' defaults, the inventory and plays, as the first host of each play sees them."""
    assert job.target
    site, reader = job.target.site, reader_for(job.target.site)
    variables: dict[str, Traced] = {}
    for role in reversed(job.extent().survey.roles.values()):
        variables.update(role.defaults)
    for play, named in reversed(job.target.visits):
        host = next(filter(None, map(site.hosts.find, named or _hosts_of(job.target, play))), None)
        with suppress(ApplierError):
            variables.update(site.inventory_variables(host, play.directory).variables if host else {})
            variables.update(reader.variables(play, None).variables)
    return variables


def _hosts_of(target: Target, play: Play) -> list[str]:
    with suppress(ApplierError):
        site = target.site.fork()
        terms = reader_for(site).host_terms(play)
        return hosts_for(site, terms, None, []) if terms else []
    return []


def given_environment(inputs: Mapping[str, Any]) -> dict[str, Traced]:
    given = {name: value for name, value in inputs.items() if name.startswith("$")}
    return {name[1:]: Traced(str(value), Location(f"<{name}>", 1), unsafe=True) for name, value in given.items()}


def tell_cluster(job: Job, knowledge: Knowledge) -> None:
    knowledge.groups = job.inputs.get("@serves", {})
    holds = job.inputs.get("@holds", {})
    for place in (*job.inputs.get("@finds", ()), *holds):
        file, _, line = place.rpartition(":")
        knowledge.finding_tasks[os.path.normpath(os.path.join(job.project.base, file)), line] = holds.get(place, {})


def _given(target: Target, variables: Mapping[str, Traced]) -> Target:
    if not variables:
        return target
    site = target.site.fork()
    site.extra_vars = {**site.extra_vars, **variables}
    return target._replace(site=site)


def _patched(held: Traced | None, patch: Any, name: str, schema: Any = None) -> Traced:
    """Mappings merge, and a null removes. What the schema then requires is filled in."""
    place = Location(f"<{name}>", 1)
    if not isinstance(patch, dict) or not patch:
        return as_traced(patch, place)
    schema = schema if isinstance(schema, dict) else {}
    parts = dict(held.items()) if held and isinstance(held.value, dict) else {}
    declared = schema.get("properties") or {}
    for key, member in patch.items():
        if member is None:
            parts.pop(key, None)
        else:
            parts[key] = _patched(parts.get(key), member, f"{name}.{key}", declared.get(key))
    for key in schema.get("required") or ():
        from pytest_applier.operators.samples import smallest_value

        parts.setdefault(key, as_traced(smallest_value(declared.get(key)), place))
    return Traced.mapping(parts, place)
