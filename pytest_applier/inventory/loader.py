"""Loads an inventory with its playbook, and gives each use of the applier role its host and variables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_applier.inventory import host_choice, layout
from pytest_applier.inventory.config import read_config
from pytest_applier.inventory.discovery import variable_files_with_content
from pytest_applier.inventory.playbook import Playbook, listed, stock_play
from pytest_applier.inventory.schedule import Schedule
from pytest_applier.inventory.site import Run, Site
from pytest_applier.project import Project
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Variables


class Target(NamedTuple):
    """One use of the role on one host."""

    host: str
    variables: Variables
    # The tasks that run on this host since its previous target, and the variables that they see.
    tasks_before: list[Traced]
    play_variables: Variables
    when: list[Traced]
    location: Location | None
    # Differs from the inventory's in a play that was imported from another folder.
    playbook_dir: str


class Inventory:
    def __init__(
        self, site: Site, playbook: Playbook | None, playbook_dir: str, schedule: Schedule, notes: list[str]
    ) -> None:
        self.directory = site.directory
        self.playbook = playbook.path if playbook else None
        self.playbook_dir = playbook_dir
        self.config = site.config
        self.notes = [*notes, *site.host_files.notes]
        self._site, self._schedule = site, schedule
        self._unread_plays = tuple(playbook.unread) if playbook else ()
        self.findings = list(dict.fromkeys([*site.host_files.warnings, *self._unread()]))

    def _unread(self) -> Iterator[Finding]:
        yield from self._unread_plays
        for use in self._schedule.uses:
            if host := self._site.hosts.find(use.host):
                yield from self._site.inventory_variables(host, use.playbook_dir).unread
            yield from use.unread

    def targets(self, toolchain: Toolchain) -> list[Target]:
        """In the order of the run. Each call starts afresh, with no facts set."""
        run = Run(self._site, toolchain)
        for host, reason in self._schedule.bystanders.items():
            run.blind(host, (reason,))
        targets = []
        for use in self._schedule.uses:
            in_play = run.variables(use.host, use.playbook_dir, use.play_layers)
            in_role = run.variables(use.host, use.playbook_dir, (*use.play_layers, *use.role_layers))
            run.blind(use.host, (*use.unread, *self._unread_plays))
            targets.append(
                Target(use.host, in_role, use.tasks_before, in_play, use.when, use.location, use.playbook_dir)
            )
        return targets


def load_inventory(
    project: Project, path: str, *, playbook: str | None, hosts: str | None, extra_vars: Mapping[str, Traced]
) -> Inventory:
    """`path` is a folder or a hosts file. Raises `ApplierError` if nothing could be applied."""
    path = os.path.abspath(path)
    if not os.path.exists(path):
        raise ApplierError(error("bad-item", f"the inventory `{project.show(path)}` does not exist", Location(path)))
    project.require_inside(path, None)
    directory = path if os.path.isdir(path) else os.path.dirname(path)
    playbook = os.path.abspath(playbook) if playbook else None
    playbook_dir = os.path.dirname(playbook) if playbook else _assumed_playbook_dir(project, directory, extra_vars)
    site = Site(project, path, directory, read_config(project, directory, playbook_dir), extra_vars)
    run = Run(site)
    notes: list[str] = []
    chosen = host_choice.named_hosts(site, hosts, notes) if hosts else None
    if playbook:
        book: Playbook | None = Playbook(run, playbook)
        origin = "from `--applier-playbook`"
    else:
        book, origin = _playbook_beside(run)
    planned = book and _schedule(run, book, chosen, notes)
    if book and not planned:
        if playbook:
            raise _idle_playbook(run, book)
        origin = f"`{project.show(book.path)}` runs on no host of this inventory"
        book = None
    if book and planned:
        playbook_dir, (schedule, reason) = os.path.dirname(book.path), planned
        notes.insert(0, f"playbook: {project.show(book.path)} ({origin})")
    else:
        names, reason = (chosen, "") if chosen else host_choice.default_hosts(site, playbook_dir, notes)
        schedule = Schedule(run)
        schedule.add(stock_play(playbook_dir), names)
        notes.insert(0, f"playbook: none ({origin}); `playbook_dir` is {project.show(playbook_dir)}")
    names = list(dict.fromkeys(use.host for use in schedule.uses))
    notes.insert(1, f"hosts: {host_choice.listing(names)} ({'from `--applier-hosts`' if chosen else reason})")
    inventory = Inventory(site, book, playbook_dir, schedule, notes)
    _require_content(run, schedule, inventory, names)
    return inventory


def _assumed_playbook_dir(project: Project, directory: str, extra_vars: Mapping[str, Traced]) -> str:
    if not (given := extra_vars.get("playbook_dir")):
        return os.path.dirname(directory)
    if not isinstance(given.value, str) or not os.path.isdir(given.value):
        message = f"`playbook_dir` is `{project.show(str(given.value))}`, which is not a folder"
        raise ApplierError(error("bad-item", message, given.location))
    return os.path.abspath(given.value)


def _playbook_beside(run: Run) -> tuple[Playbook | None, str]:
    """The one playbook that uses the role, not counting those that it imports, and a word on the search."""
    project, books = run.site.project, []
    for file in _possible_playbooks(run.site):
        try:
            book = Playbook(run, file)
            if any(map(Schedule(run).uses_role, book.plays)):
                books.append(book)
        except ApplierError:
            if "openshift-applier" in project.texts.get(file, ""):
                raise
    imported = {file for book in books for file in book.files - {book.path}}
    books = [book for book in books if book.path not in imported]
    if len(books) == 1:
        return books[0], "the one beside the inventory that uses the role"
    if books:
        names = host_choice.listing([project.show(book.path) for book in books])
        return None, f"{names} all use the role: choose with `--applier-playbook`"
    return None, "none beside the inventory uses the role"


def _possible_playbooks(site: Site) -> Iterator[str]:
    for folder in filter(site.project.contains, (os.path.dirname(site.directory), site.directory)):
        for name in layout.names_in(folder):
            if name.endswith((".yml", ".yaml")) and not name.startswith("."):
                file = os.path.join(folder, name)
                try:
                    text = site.project.read_bytes(file).decode(errors="replace")
                except ApplierError:
                    continue
                if layout.written_as_playbook(text):
                    yield file


def _schedule(run: Run, book: Playbook, chosen: list[str] | None, notes: list[str]) -> tuple[Schedule, str] | None:
    """None if no host uses the role. The text says where the hosts came from."""
    schedule, reason = Schedule(run), "from the playbook"
    own_hosts = [schedule.hosts_of(play, notes) for play in book.plays]
    applying = [index for index, play in enumerate(book.plays) if schedule.uses_role(play)]
    # A chosen host that no play names goes through the first that uses the role.
    named = {host for index in applying for host in own_hosts[index] or ()}
    takes_others = [index for index in applying if own_hosts[index] is None] or applying[:1]
    others = [host for host in chosen or () if host not in named]
    if chosen is None and any(own_hosts[index] is None for index in applying):
        others, reason = host_choice.default_hosts(run.site, os.path.dirname(book.path), notes)
        others = [host for host in others if host not in named]
        reason += ", since the playbook's `hosts` needs a variable: set it with `--applier-var`"
    rank = {host: position for position, host in enumerate(chosen or ())}
    for index, play in enumerate(book.plays):
        hosts = [*(own_hosts[index] or ()), *(others if index in takes_others else ())]
        if chosen and index in applying:
            hosts = sorted((host for host in hosts if host in rank), key=rank.__getitem__)
        schedule.add(play, hosts)
    if chosen:
        schedule.uses = sorted((use for use in schedule.uses if use.host in rank), key=lambda use: rank[use.host])
    schedule.finish()
    return (schedule, reason) if schedule.uses else None


def _idle_playbook(run: Run, book: Playbook) -> ApplierError:
    for play in filter(Schedule(run).uses_role, book.plays):
        pattern = play.body.child("hosts")
        text = ",".join(str(term.value) for term in listed(pattern))
        return host_choice.no_match(run.site, text, "the playbook", pattern.location)
    message = f"no play of `{run.site.project.show(book.path)}` uses the openshift-applier role"
    help = "name the playbook that does, or leave out `--applier-playbook`"
    return ApplierError(error("bad-item", message, Location(book.path, 1), help))


def _require_content(run: Run, schedule: Schedule, inventory: Inventory, names: list[str]) -> None:
    if any(finding.severity == "unverified" for finding in inventory.findings):
        return
    for use in schedule.uses:
        layers = (*use.play_layers, *use.role_layers)
        if use.tasks_before or layout.CONTENT in run.variables(use.host, use.playbook_dir, layers):
            return
    site, place = run.site, host_choice.hosts_file(run.site)
    help = "set it in `group_vars/all.yml`, or name the playbook that sets it with `--applier-playbook`"
    if others := host_choice.hosts_with_content(site, inventory.playbook_dir):
        help = f"choose a host that has it: `--applier-hosts={others[0]}`"
    elif file := next(filter(site.project.contains, variable_files_with_content(site.directory)), None):
        place = Location(file, 1)
        help = (
            f"Ansible does not take it from `{site.project.show(file)}`: set it at the top level of a file that is "
            "named after one of their groups, and that is the only file or folder of that name"
        )
    message = f"nothing sets `{layout.CONTENT}` for {host_choice.listing(names)}"
    raise ApplierError(error("bad-item", message, place, help))
