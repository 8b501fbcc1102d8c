"""An applier inventory as a target: which playbook applies it, and on which hosts."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pytest_applier.applier_role.discovery import variable_files_with_content
from pytest_applier.applier_role.names import APPLIER, CONTENT
from pytest_applier.applier_role.seed_hosts import default_hosts, hosts_with_content
from pytest_applier.inventory import host_choice, layout
from pytest_applier.inventory.config import read_config
from pytest_applier.inventory.site import Site
from pytest_applier.playbook.plays import Play, Playbook, Visit, play_of_role
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.targets import Request, Target, reader_for, survey_plays
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Traced


def load_inventory(request: Request, path: str, playbook: str | None) -> Target:
    """`path` is a folder or a hosts file. Raises `ApplierError` if nothing could be applied."""
    return _Loader(request._replace(native=APPLIER), os.path.abspath(path), playbook).target()


class _Loader:
    def __init__(self, request: Request, path: str, playbook: str | None) -> None:
        self._project = project = request.project
        self._named = os.path.abspath(playbook) if playbook else None
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        self._playbook_dir = os.path.dirname(self._named) if self._named else _assumed_playbook_dir(request, directory)
        config = read_config(project, directory, self._playbook_dir)
        self._site = request.site(path, self._playbook_dir, config)
        self._library = request.library(config, self._playbook_dir, [os.path.dirname(directory), directory])
        self._reader = reader_for(self._site)
        self._notes: list[str] = []
        self._chosen = host_choice.named_hosts(self._site, request.hosts, self._notes) if request.hosts else None
        self._reason = "from the playbook"

    def target(self) -> Target:
        show = self._project.show
        book, origin = self._named_playbook(self._named) if self._named else self._playbook_beside()
        visits, hosts = self._visits(book) if book else ([], [])
        if book and not hosts:
            if self._named:
                raise self._idle_playbook(book)
            origin = f"`{show(book.path)}` runs on no host of this inventory"
            book = None
        if book:
            directory, first = os.path.dirname(book.path), f"playbook: {show(book.path)} ({origin})"
        else:
            directory = self._playbook_dir
            hosts = self._chosen or self._default_hosts(directory)
            visits = [Visit(play_of_role(Traced(APPLIER.name), APPLIER.hosts, directory), hosts)]
            first = f"playbook: none ({origin}); `playbook_dir` is {show(directory)}"
        reason = "from `--applier-hosts`" if self._chosen else self._reason
        notes = [first, f"hosts: {host_choice.listing(hosts)} ({reason})", *self._notes, *self._site.host_files.notes]
        unread = tuple(book.unread) if book else ()
        findings = [*self._site.host_files.warnings, *unread]
        if not unread:
            self._require_content(visits, hosts, directory)
        return Target(
            self._site, self._library, directory, visits, notes, findings, unread, None, book.path if book else None
        )

    def _default_hosts(self, playbook_dir: str) -> list[str]:
        hosts, self._reason = default_hosts(self._site, playbook_dir, self._notes)
        return hosts

    def _survey(self, *plays: Play) -> Survey:
        return survey_plays(self._library, self._reader, plays)

    def _named_playbook(self, path: str) -> tuple[Playbook | None, str]:
        return Playbook(self._reader, self._library, path), "from `--applier-playbook`"

    def _playbook_beside(self) -> tuple[Playbook | None, str]:
        """The one playbook that uses the role, not counting those that it imports, and a word on the search."""
        books = []
        for file, names_the_role in _possible_playbooks(self._site):
            try:
                book = Playbook(self._reader, self._library, file)
                survey = self._survey(*book.plays)
                if survey.uses_native_role:
                    books.append(book)
                elif survey.problems:
                    raise ApplierError(survey.problems[0])
            except ApplierError as failure:
                if names_the_role and failure.finding.severity == "error":
                    raise
        imported = {file for book in books for file in book.files - {book.path}}
        books = [book for book in books if book.path not in imported]
        if len(books) == 1:
            return books[0], "the one beside the inventory that uses the role"
        if books:
            names = host_choice.listing([self._project.show(book.path) for book in books])
            return None, f"{names} all use the role: choose with `--applier-playbook`"
        return None, "none beside the inventory uses the role"

    def _visits(self, book: Playbook) -> tuple[list[Visit], list[str]]:
        """The plays with their hosts, and the hosts that use the role."""
        applying = {index: self._hosts_of(play) for index, play in enumerate(book.plays) if self._applies(play)}
        named = {host for hosts in applying.values() for host in hosts or ()}
        # A host that no play names goes through the plays whose `hosts` is not known, or else through the first.
        open_plays = [index for index, hosts in applying.items() if hosts is None]
        others = self._chosen or []
        if open_plays and not self._chosen:
            others = self._default_hosts(os.path.dirname(book.path))
            self._reason += ", since the playbook's `hosts` needs a variable: set it with `--applier-var`"
        hosts_of = {index: list(hosts or ()) for index, hosts in applying.items()}
        for index in open_plays or list(applying)[:1]:
            hosts_of[index] += [host for host in others if host not in named]
        if self._chosen:
            return self._visits_in_order(book.plays, hosts_of, self._chosen), self._chosen if applying else []
        # The engine says so where a play's own pattern matches no host.
        visits = [
            Visit(play, hosts_of[index] if index in open_plays or hosts_of.get(index) else None)
            for index, play in enumerate(book.plays)
        ]
        return visits, list(dict.fromkeys(host for hosts in hosts_of.values() for host in hosts))

    def _visits_in_order(self, plays: list[Play], applying: dict[int, list[str]], chosen: list[str]) -> list[Visit]:
        """Where the plays would take the chosen hosts in another order, each host gets a pass of its own."""
        rank = {host: position for position, host in enumerate(chosen)}
        ranks = [place for hosts in applying.values() for place in sorted(rank[host] for host in hosts if host in rank)]
        visits = []
        for number, members in enumerate([chosen] if ranks == sorted(ranks) else [[host] for host in chosen]):
            for index, play in enumerate(plays):
                hosts = applying[index] if index in applying else self._hosts_of(play) or []
                bystanders = (
                    [host for host in hosts if host not in rank] if index not in applying and not number else []
                )
                visits.append(Visit(play, [*filter(set(hosts).__contains__, members), *bystanders]))
        return visits

    def _applies(self, play: Play) -> bool:
        return self._survey(play).uses_native_role

    def _hosts_of(self, play: Play) -> list[str] | None:
        terms = self._reader.host_terms(play)
        return terms and host_choice.hosts_for(self._site, terms, play.pattern.location, self._notes)

    def _idle_playbook(self, book: Playbook) -> ApplierError:
        for play in filter(self._applies, book.plays):
            return host_choice.no_match(self._site, play.typed_pattern, "the playbook", play.pattern.location)
        for problem in self._survey(*book.plays).problems:
            if problem.severity == "error":
                return ApplierError(problem)
        message = f"no play of `{self._project.show(book.path)}` uses the openshift-applier role"
        help = "name the playbook that does, or check this one with `--applier-check`"
        return ApplierError(error("bad-item", message, Location(book.path, 1), help))

    def _require_content(self, visits: list[Visit], hosts: list[str], playbook_dir: str) -> None:
        site = self._site
        survey = self._survey(*(visit.play for visit in visits))
        if survey.roles or survey.tasks or not survey.complete:
            return  # any of them may set it
        for play, members in visits:
            for host in filter(None, map(site.hosts.find, members or ())):
                for variables, unread in (
                    site.inventory_variables(host, play.directory),
                    self._reader.variables(play, host.name),
                ):
                    if unread or CONTENT in variables or CONTENT in site.extra_vars:
                        return
            if CONTENT in repr(play.body.value.get("roles")):
                return
        place = host_choice.hosts_file(site)
        help = "set it in `group_vars/all.yml`, or name the playbook that sets it with `--applier-playbook`"
        if others := hosts_with_content(site, playbook_dir):
            help = f"choose a host that has it: `--applier-hosts={others[0]}`"
        elif file := next(filter(site.project.contains, variable_files_with_content(site.directory)), None):
            place = Location(file, 1)
            help = (
                f"Ansible does not take it from `{site.project.show(file)}`: set it at the top level of a file that is "
                "named after one of their groups, and that is the only file or folder of that name"
            )
        message = f"nothing sets `{CONTENT}` for {host_choice.listing(hosts)}"
        raise ApplierError(error("bad-item", message, place, help))


def _assumed_playbook_dir(request: Request, directory: str) -> str:
    if not (given := request.extra_vars.get("playbook_dir")):
        return os.path.dirname(directory)
    if not isinstance(given.value, str) or not os.path.isdir(given.value):
        message = f"`playbook_dir` is `{request.project.show(str(given.value))}`, which is not a folder"
        raise ApplierError(error("bad-item", message, given.location))
    return os.path.abspath(given.value)


def _possible_playbooks(site: Site) -> Iterator[tuple[str, bool]]:
    """Each with whether its text names the role."""
    for folder in filter(site.project.contains, (os.path.dirname(site.directory), site.directory)):
        for name in layout.names_in(folder):
            if name.endswith((".yml", ".yaml")) and not name.startswith("."):
                file = os.path.join(folder, name)
                try:
                    text = site.project.read_bytes(file).decode(errors="replace")
                except ApplierError:
                    continue
                if layout.written_as_playbook(text):
                    yield file, APPLIER.name in text
