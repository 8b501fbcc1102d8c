"""What the engine is given to run: a playbook or a role, with its inventory."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pytest_applier.inventory import host_choice, layout
from pytest_applier.inventory.config import Config, read_config
from pytest_applier.inventory.recognising import has_hosts, is_hosts_file
from pytest_applier.inventory.roster import Roster
from pytest_applier.inventory.site import Site
from pytest_applier.playbook.native import NativeRole
from pytest_applier.playbook.plays import Play, Playbook, PlayReader, Visit, play_of_role
from pytest_applier.playbook.roles import Library
from pytest_applier.playbook.survey import Survey
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator, Surroundings
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Variables

_INVENTORY_FOLDERS = ("inventory", "inventories", "hosts")
_ENVIRONMENTS = ("production", "prod", "staging", "stage", "development", "dev", "testing", "test", "qa")


class Target(NamedTuple):
    site: Site
    library: Library
    playbook_dir: str
    visits: list[Visit]
    # For the header.
    notes: list[str]
    # What is wrong with its files, and does not keep it from running.
    findings: list[Finding]
    # The reasons why plays may be missing.
    unread: tuple[Finding, ...] = ()
    # The only hosts that take part, if they were named.
    limit: list[str] | None = None
    playbook: str | None = None

    def survey(self, guesses: bool) -> Survey:
        return survey_plays(self.library, reader_for(self.site), [visit.play for visit in self.visits], guesses)


class Request(NamedTuple):
    """What the options say about any target."""

    project: Project
    extra_vars: Mapping[str, Traced] = {}
    inventory: str | None = None
    hosts: str | None = None
    roles_path: Sequence[str] = ()
    native: NativeRole | None = None

    def library(self, config: Config, playbook_dir: str, beside: Sequence[str] = ()) -> Library:
        """For the default release of Ansible. Which plays and hosts there are is alike in all."""
        usual = (os.path.join(folder, name) for folder in (*beside, playbook_dir) for name in ("roles", "galaxy"))
        roles_path = (*self.roles_path, *config.roles_path, *usual)
        ansible = parse_toolchain("").ansible
        return Library(
            self.project,
            ansible,
            roles_path,
            playbook_dir,
            config.collections_path,
            self.native,
            config.overlooks_stray_keywords,
        )

    def site(self, path: str | None, playbook_dir: str, config: Config) -> Site:
        group = self.native.group if self.native else ""
        if path is None:
            return Site(self.project, "", playbook_dir, config, self.extra_vars, group)
        if not os.path.exists(path):
            message = f"the inventory `{self.project.show(path)}` does not exist"
            raise ApplierError(error("bad-item", message, Location(path)))
        self.project.require_inside(path, None)
        return Site(
            self.project, path, path if os.path.isdir(path) else os.path.dirname(path), config, self.extra_vars, group
        )


def reader_for(site: Site) -> PlayReader:
    """For what is told before a run."""
    toolchain = parse_toolchain("")
    return PlayReader(Roster(site, toolchain), Evaluator(toolchain, Variables({}), Surroundings(site.project)))


def survey_plays(library: Library, reader: PlayReader, plays: Sequence[Play], guesses: bool = False) -> Survey:
    survey = Survey(library, guesses)
    for play in plays:
        # A play whose variables cannot be read is reported when its turn comes.
        with suppress(ApplierError):
            survey.add_play(play, reader.without_hosts(play))
    return survey


def load_playbook(request: Request, path: str) -> Target:
    project, directory = request.project, os.path.dirname(path)
    config = read_config(project, directory, directory)
    inventory, origin = _inventory_for(request, directory, config)
    site = request.site(inventory, directory, config)
    site.is_undecided = not inventory and bool(_inventories_beside(project, directory))
    # Ansible is started where `ansible.cfg` is, and playbooks in a folder of their own often find roles from there.
    library = request.library(
        config, directory, [os.path.dirname(directory)] if project.contains(directory + "/..") else []
    )
    book = Playbook(reader_for(site), library, path)
    shown = (
        f"{project.show(inventory)} ({origin})" if inventory else f"none ({origin}), so each play gets a stand-in host"
    )
    notes = [f"inventory: {shown}", *site.host_files.notes]
    limit = host_choice.named_hosts(site, request.hosts, notes) if request.hosts else None
    findings = [*site.host_files.warnings, *book.unread]
    return Target(
        site, library, directory, list(map(Visit, book.plays)), notes, findings, tuple(book.unread), limit, path
    )


def load_role(request: Request, path: str) -> Target:
    """As a playbook beside its `roles` folder would run it, on the machine that runs Ansible."""
    project, parent = request.project, os.path.dirname(path)
    # Roles may be sorted into folders below `roles`.
    above, roles_folder, _ = f"{parent}{os.sep}".rpartition(f"{os.sep}roles{os.sep}")
    directory = next(filter(project.contains, [above, parent] if roles_folder else [parent]), path)
    config = read_config(project, path, directory)
    site = request.site(request.inventory, directory, config)
    notes = [f"inventory: {project.show(request.inventory)}"] if request.inventory else []
    hosts = host_choice.named_hosts(site, request.hosts, notes) if request.hosts else ["localhost"]
    play = play_of_role(Traced(path, Location(path)), "localhost", directory)
    library = request._replace(roles_path=(*request.roles_path, parent)).library(config, directory)
    return Target(site, library, directory, [Visit(play, hosts)], notes, list(site.host_files.warnings))


def _inventory_for(request: Request, directory: str, config: Config) -> tuple[str | None, str]:
    project = request.project
    if request.inventory:
        return request.inventory, "from `--applier-inventory`"
    if config.inventory and project.contains(config.inventory) and os.path.exists(config.inventory):
        return config.inventory, "from `ansible.cfg`"
    found = _inventories_beside(project, directory)
    if len(found) == 1:
        return found[0], "the only one beside the playbook"
    if found:
        return None, f"choose among {host_choice.listing(list(map(project.show, found)))} with `--applier-inventory`"
    return None, "none is beside the playbook"


def _inventories_beside(project: Project, directory: str) -> list[str]:
    found = (inventory for name in layout.names_in(directory) for inventory in _inventories_at(directory, name))
    return list(filter(project.contains, found))


def _inventories_at(directory: str, name: str) -> list[str]:
    path = os.path.join(directory, name)
    if not os.path.isdir(path):
        is_named_so = layout.named_as_hosts(path) or os.path.splitext(name)[0] in _ENVIRONMENTS
        return [path] if is_named_so and is_hosts_file(path) else []
    if name not in _INVENTORY_FOLDERS:
        return []
    members = [os.path.join(path, inner) for inner in layout.names_in(path)]
    if files := list(filter(is_hosts_file, members)):
        # `inventory/staging` and `inventory/production` are two, where Ansible would read the folder as one.
        return [path] if len(files) == 1 or any(map(layout.named_as_hosts, files)) else files
    return list(filter(has_hosts, members))
