"""One target on one toolchain, with everything that is fixed before it runs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pytest_applier.applier_role.header_notes import checkout_notes
from pytest_applier.applier_role.names import APPLIER
from pytest_applier.applier_role.requirements import pinned_role
from pytest_applier.applier_role.schedule import load_inventory
from pytest_applier.checks.ledger import Ledger
from pytest_applier.inventory.config import Config, read_config
from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.playbook.plays import Visit
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.targets import Request, Target, load_playbook, load_role
from pytest_applier.project import Overlay, Project, git_work_tree
from pytest_applier.records import NamedTuple
from pytest_applier.registry import Registry
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.inputs import for_inputs
from pytest_applier.settings import Settings
from pytest_applier.toolchain import Choice, Toolchain, choose_toolchain
from pytest_applier.values.booleans import is_on
from pytest_applier.values.findings import ApplierError, Finding, Location
from pytest_applier.values.plain import id_part
from pytest_applier.values.traced import Traced, as_traced

if TYPE_CHECKING:
    from pytest_applier.operators.reconciliation import Reconciliation
    from pytest_applier.run.coverage import Extent


class Invoker(NamedTuple):
    """The program that asks for a check."""

    root: str  # ids and messages are relative to it
    cwd: str
    registry: Registry
    cache_dir: str | None = None
    # An error of ours becomes a finding of its target. Otherwise it is raised.
    survives_crashes: bool = False
    overlay: Overlay | None = None


Kind = Literal["inventory", "playbook", "role", "operator"]


class Job(NamedTuple):
    name: str  # the first part of each id
    directory: str  # the target's path, which may be a file
    profile: str
    variant: str  # the toolchain as given, in a matrix
    settings: Settings
    invoker: Invoker
    project: Project
    toolchain: Toolchain
    # None where it cannot be read; `faults` then says why.
    target: Target | None
    faults: tuple[Finding, ...]
    header: tuple[str, ...]
    kind: Kind = "inventory"
    # For the summary.
    remarks: tuple[str, ...] = ()
    reconciliation: Reconciliation | None = None
    # Filled in on first use, and shared by the jobs of one target: for an operator, by the watch.
    extents: dict[Location | None, Extent] | None = None
    # As `--applier-input` takes them.
    inputs: Mapping[str, Any] = {}

    @property
    def part(self) -> str:
        """What tells apart the jobs of one operator."""
        return self.reconciliation.label if self.reconciliation else ""

    def title(self, with_variant: bool = True) -> str:
        return "::".join(filter(None, (self.name, self.part))) + self.id_suffix(with_variant)

    def new_ledger(self) -> Ledger:
        return Ledger(self.name, self.id_suffix(), self.id_suffix(with_variant=False))

    def extent(self) -> Extent:
        known = {} if self.extents is None else self.extents
        key = self.reconciliation.watch.location if self.reconciliation else None
        if key not in known:
            from pytest_applier.run.coverage import Extent

            known[key] = Extent(self.survey())
        return known[key]

    def visits(self) -> list[Visit]:
        assert self.target
        finalizer = self.reconciliation.finalizer if self.reconciliation else None
        return [*self.target.visits, *(finalizer.visits if finalizer else ())]

    def survey(self) -> Survey:
        """Of all that the job may reach."""
        assert self.target
        return self.target._replace(visits=self.visits()).survey(guesses=True)

    def id_suffix(self, with_variant: bool = True) -> str:
        labels = [label for label in (self.profile, self.variant if with_variant else "") if label]
        return f"[{id_part('-'.join(labels))}]" if labels else ""


def prepare_jobs(
    path: str, settings: Settings, invoker: Invoker, profile: str = "", kind: Kind = "inventory"
) -> list[Job]:
    """One job for each toolchain. A fault in the target's files becomes a finding, never an exception."""
    # An applier inventory is the target itself, and takes no other.
    request = request_for(path, settings._replace(inventory=()) if kind == "inventory" else settings, invoker)
    project = request.project
    parts: Sequence[tuple[Target | None, Reconciliation | None]] = [(None, None)]
    faults: list[Finding] = []
    implied: dict[str, Choice] = {}
    try:
        loaded = _load(
            request._replace(extra_vars=read_extra_vars(settings, project, invoker.cwd)), path, kind, settings
        )
        implied = _implied_toolchain(*loaded[0])
        parts = loaded
    except ApplierError as failure:
        faults = [failure.finding]
    except Exception as crash:
        if not invoker.survives_crashes:
            raise
        faults = [crash_finding(crash, path)]
    # An id starts a line of output, where `::` would start a workflow command.
    name = id_part(os.path.relpath(path, invoker.root).replace(os.sep, "/")).replace("::", "\\:\\:")
    title = f"{kind}: {name}" + (f" (profile {profile})" if profile else "")
    notes = [note for target, _ in parts if target for note in target.notes]
    notes += checkout_notes(path, project) if kind == "inventory" else ()
    variants = list(dict.fromkeys(settings.toolchain)) or [""]
    jobs = []
    for text in variants:
        toolchain, chosen = choose_toolchain(text, implied, shows_role=kind == "inventory")
        variant = text if len(variants) > 1 else ""
        job = Job(
            name,
            path,
            profile,
            variant,
            settings,
            invoker,
            project,
            toolchain,
            None,
            (),
            (title, *notes, *chosen),
            kind,
        )._replace(extents={})
        library = first.library.for_release(toolchain.ansible) if (first := parts[0][0]) else None
        for target, reconciliation in parts:
            own = target._replace(library=library) if target and library else None
            jobs.append(
                job._replace(target=own, faults=tuple(own.findings if own else faults), reconciliation=reconciliation)
            )
    return for_inputs(jobs, json.loads(settings.input)) if settings.input else jobs


def bare_job(project: Project, settings: Settings, invoker: Invoker, toolchain: Toolchain) -> Job:
    """One with no hosts and no plays, for evaluating what a test gives."""
    request = Request(project, roles_path=settings.roles_path)
    library = request.library(Config(), invoker.cwd).for_release(toolchain.ansible)
    target = Target(request.site(None, invoker.cwd, Config()), library, invoker.cwd, [], [], [])
    return Job("", invoker.cwd, "", "", settings, invoker, project, toolchain, target, (), ())


def request_for(path: str, settings: Settings, invoker: Invoker) -> Request:
    inventory = next(iter(settings.inventory), None)
    named = (inventory if os.path.isdir(inventory) else os.path.dirname(inventory),) if inventory else ()
    project = open_project(path, settings._replace(allow_read=(*settings.allow_read, *named)), invoker)
    return Request(project, {}, inventory, settings.hosts, settings.roles_path, APPLIER)


def _load(
    request: Request, path: str, kind: Kind, settings: Settings
) -> Sequence[tuple[Target, Reconciliation | None]]:
    if kind == "operator":
        from pytest_applier.operators.reconciliation import load_operator

        return load_operator(request, path, settings.resource)
    if kind == "inventory":
        return [(load_inventory(request, path, settings.playbook), None)]
    return [(load_role(request, path) if kind == "role" else load_playbook(request, path), None)]


def _implied_toolchain(target: Target, reconciliation: Reconciliation | None) -> dict[str, Choice]:
    project, implied = target.site.project, {}
    config = read_config(project, target.site.directory, target.playbook_dir)
    if config.native is not None and config.file:
        implied["native"] = Choice(str(config.native).lower(), project.show(config.file))
    if reconciliation and reconciliation.image.ansible:
        implied["ansible"] = reconciliation.image.ansible
    environment = reconciliation.environment if reconciliation else None
    if (native := (environment or {}).get("ANSIBLE_JINJA2_NATIVE")) and native.location:
        implied["native"] = Choice(str(is_on(native.value)).lower(), project.show(native.location.file))
    if (pin := pinned_role(project, target.site.directory, target.playbook_dir)) and pin.location:
        implied["role"] = Choice(pin.spelling or str(pin.value), project.show(pin.location.file))
    return implied


def open_project(directory: str, settings: Settings, invoker: Invoker) -> Project:
    roots = own_roots(directory, invoker)
    return Project([*roots, *settings.named_folders()], invoker.root, settings.limits, invoker.overlay)


def own_roots(directory: str, invoker: Invoker) -> list[str]:
    """The project of a target, without the folders that options allow it to read."""
    work_tree = git_work_tree(directory)
    return [work_tree] if work_tree else [invoker.root, invoker.cwd, os.path.dirname(directory)]


def read_extra_vars(settings: Settings, project: Project, cwd: str) -> dict[str, Traced]:
    variables: dict[str, Traced] = {}
    for given in settings.var:
        variables |= parse_extra_vars([given], project, cwd) if isinstance(given, str) else as_definitions(given)
    return variables


def as_definitions(values: Mapping[str, Any]) -> dict[str, Traced]:
    return {name: as_traced(value, Location(f"<{name}>")) for name, value in values.items()}
