"""One inventory on one toolchain, with everything that is fixed before it runs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from pytest_applier.inventory.config import read_config
from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.inventory.loader import Inventory, load_inventory
from pytest_applier.inventory.requirements import pinned_role
from pytest_applier.project import Project, git_work_tree
from pytest_applier.registry import Registry
from pytest_applier.run.crashes import crash_finding
from pytest_applier.settings import Settings
from pytest_applier.toolchain import Choice, Toolchain, choose_toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location
from pytest_applier.values.plain import id_part
from pytest_applier.values.traced import Traced


class Host(NamedTuple):
    """The program that asks for a check."""

    root: str  # ids and messages are relative to it
    cwd: str
    registry: Registry
    cache_dir: str | None = None
    # An error of ours becomes a finding of its target. Otherwise it is raised.
    survives_crashes: bool = False


class Job(NamedTuple):
    name: str  # the first part of each id
    directory: str
    profile: str
    variant: str  # the toolchain as given, in a matrix
    settings: Settings
    host: Host
    project: Project
    toolchain: Toolchain
    # None where it cannot be read; `faults` then says why.
    inventory: Inventory | None
    faults: tuple[Finding, ...]
    roles_path: tuple[str, ...]
    header: tuple[str, ...]

    def id_suffix(self, with_variant: bool = True) -> str:
        labels = [label for label in (self.profile, self.variant if with_variant else "") if label]
        return f"[{id_part('-'.join(labels))}]" if labels else ""


def prepare_jobs(directory: str, settings: Settings, host: Host, profile: str = "") -> list[Job]:
    """One job for each toolchain. A fault in the inventory's files becomes a finding, never an exception."""
    project = open_project(directory, settings, host)
    faults: list[Finding] = []
    implied: dict[str, Choice] = {}
    configured_roles: tuple[str, ...] = ()
    inventory: Inventory | None
    try:
        extra_vars = read_extra_vars(settings, project, host.cwd)
        inventory = load_inventory(
            project, directory, playbook=settings.playbook, hosts=settings.hosts, extra_vars=extra_vars
        )
        faults += inventory.findings
        config = read_config(project, inventory.directory, inventory.playbook_dir)
        configured_roles = config.roles_path
        if config.native is not None and config.file:
            implied["native"] = Choice(str(config.native).lower(), project.show(config.file))
        if (pin := pinned_role(project, inventory.directory, inventory.playbook_dir)) and pin.location:
            implied["role"] = Choice(pin.spelling or str(pin.value), project.show(pin.location.file))
    except ApplierError as failure:
        inventory = None
        faults.append(failure.finding)
    except Exception as crash:
        if not host.survives_crashes:
            raise
        inventory = None
        faults.append(crash_finding(crash, directory))
    # An id starts a line of output, where `::` would start a workflow command.
    name = id_part(os.path.relpath(directory, host.root).replace(os.sep, "/")).replace("::", "\\:\\:")
    beside = dict.fromkeys([os.path.dirname(directory), directory, inventory.playbook_dir if inventory else directory])
    usual_roles = [os.path.join(folder, roles) for folder in beside for roles in ("roles", "galaxy")]
    roles_path = (*settings.roles_path, *usual_roles, *configured_roles)
    title = f"inventory: {name}" + (f" (profile {profile})" if profile else "")
    notes = [*(inventory.notes if inventory else ()), *_checkout_notes(directory, project)]
    variants = list(dict.fromkeys(settings.toolchain)) or [""]
    jobs = []
    for text in variants:
        toolchain, chosen = choose_toolchain(text, implied)
        variant = text if len(variants) > 1 else ""
        header = (title, *notes, *chosen)
        jobs.append(
            Job(
                name,
                directory,
                profile,
                variant,
                settings,
                host,
                project,
                toolchain,
                inventory,
                tuple(faults),
                roles_path,
                header,
            )
        )
    return jobs


def open_project(directory: str, settings: Settings, host: Host) -> Project:
    work_tree = git_work_tree(directory)
    roots = [work_tree] if work_tree else [host.root, host.cwd, os.path.dirname(directory)]
    return Project([*roots, *settings.named_folders()], host.root, settings.limits)


def read_extra_vars(settings: Settings, project: Project, cwd: str) -> dict[str, Traced]:
    variables: dict[str, Traced] = {}
    for given in settings.var:
        variables |= parse_extra_vars([given], project, cwd) if isinstance(given, str) else as_definitions(given)
    return variables


def as_definitions(values: Mapping[str, Any]) -> dict[str, Traced]:
    return {name: as_traced(value, Location(f"<{name}>")) for name, value in values.items()}


def as_traced(value: Any, location: Location) -> Traced:
    """A value that a test gives in Python."""
    if isinstance(value, Mapping):
        return Traced.mapping({key: as_traced(member, location) for key, member in value.items()}, location)
    if isinstance(value, list | tuple):
        return Traced.sequence([as_traced(member, location) for member in value], location)
    return Traced(os.fspath(value) if isinstance(value, os.PathLike) else value, location)


def _checkout_notes(directory: str, project: Project) -> list[str]:
    if any(" " in root for root in project.roots if directory.startswith(root)):
        return ["note: the role does not quote paths, so it would fail in this checkout, whose path holds a space"]
    return []
