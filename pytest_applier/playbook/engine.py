"""Runs plays: chooses their hosts, and keeps those in step."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping

from pytest_applier.inventory import host_choice, magic
from pytest_applier.inventory.roster import Layer, Roster
from pytest_applier.playbook.failures import HostEnded, Stopped, TaskFailure
from pytest_applier.playbook.hosts import Batch, HostRun
from pytest_applier.playbook.keyword_values import batch_size, require_values_of_play
from pytest_applier.playbook.keywords import require_current, require_variables
from pytest_applier.playbook.losses import losses_in
from pytest_applier.playbook.plays import TASK_SECTIONS, Play, PlayReader
from pytest_applier.playbook.role_runs import run_entry
from pytest_applier.playbook.roles import RoleEntry, role_entries
from pytest_applier.playbook.runner import Runner, Walk
from pytest_applier.playbook.scopes import Position, Scope, within
from pytest_applier.playbook.static_roles import StaticRoles
from pytest_applier.playbook.syntax import listed
from pytest_applier.playbook.tags import split_tags
from pytest_applier.playbook.targets import Target
from pytest_applier.playbook.world import World
from pytest_applier.templating.evaluator import Evaluator, Surroundings
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level, Variables


class Engine:
    def __init__(
        self, world: World, roster: Roster, surroundings: Surroundings, labels: Mapping[str, str] = {}
    ) -> None:
        """`labels` stand for hosts in the ids of tests."""
        self.world = world
        self.roster = roster
        self.hosts: dict[str, HostRun] = {}
        self._labels = labels
        self._evaluator = Evaluator(world.toolchain, Variables({}), surroundings)
        self._reader = PlayReader(roster, self._evaluator)
        self._unread: tuple[Finding, ...] = ()
        self._limit: list[str] | None = None

    def run(self, target: Target) -> None:
        self._unread, self._limit = target.unread, target.limit
        for play, hosts in target.visits:
            self.world.library.playbook_dir = play.directory
            self.world.plugins.add_beside(play.directory)
            self._report_refusals(play)
            try:
                if not self._run_play(play, self._hosts_of(play) if hosts is None else hosts):
                    break
            except ApplierError as failure:
                self._report("", play, [failure.finding])
        for host in self.hosts.values():
            host.timeline.report()
            self._report_inputs(host)
        self._evaluator.forget()

    def _report_refusals(self, play: Play) -> None:
        """The play is still checked."""
        ansible = self.world.toolchain.ansible
        try:
            require_current(dict(play.body.items()), ansible)
            require_variables(play.body.get("vars"), ansible)
            require_values_of_play(play.body, ansible)
        except ApplierError as failure:
            self._report("", play, [failure.finding])

    def _hosts_of(self, play: Play) -> list[str]:
        site, terms = self.roster.site, self._reader.host_terms(play)
        if terms is None and self._limit:
            return self._limit
        if terms is None:
            terms = [host_choice.add_stand_in(site, "all")]
        hosts = host_choice.hosts_for(site, terms, play.pattern.location, []) if terms else []
        if (
            terms
            and not hosts
            and self.world.tags.select(split_tags(tag.value for tag in listed(play.body.get("tags"))))
        ):
            self._report("", play, [host_choice.idle_play(site, terms, play.pattern.location)])
        return hosts if self._limit is None else [host for host in hosts if host in self._limit]

    def _run_play(self, play: Play, names: list[str]) -> bool:
        """False if all the hosts of a batch fail, which ends the playbook."""
        order = play.body.value.get("order")
        ordered = sorted(names) if order in ("sorted", "reverse_sorted") else names
        ordered = ordered[::-1] if order in ("reverse_sorted", "reverse_inventory") else ordered
        hosts = [host for host in map(self._host, ordered) if not host.stopped]
        for members in self._batches(play, hosts):
            batch = self._new_batch(play, members)
            entries = role_entries(play.body.get("roles"))
            of_play = magic.OfPlay(
                str(play.body.value.get("name") or play.typed_pattern),
                names,
                [host.name for host in members],
                [str(entry.name.value) for entry in entries],
                {name for name in names if self.hosts[name].stopped},
            )
            _in_lockstep(batch, [self._walk(play, entries, host, batch, of_play) for host in members])
            if refusals := list(batch.handlers.refusals()):
                self._report("", play, refusals)
            if all(host.stopped for host in members) or (batch.ended and any(host.stopped for host in members)):
                return False
            if batch.ends_play:
                break
        return True

    def _host(self, name: str) -> HostRun:
        if name not in self.hosts:
            self.hosts[name] = HostRun(self.world, self.roster, name, self._labels.get(name, name))
        return self.hosts[name]

    def _batches(self, play: Play, hosts: list[HostRun]) -> Iterator[list[HostRun]]:
        serial = play.body.get("serial")
        evaluated = serial and self._reader.without_hosts(play).evaluate_partly(serial)
        sizes = [evaluated] if evaluated and evaluated.value is None else listed(evaluated)
        start = 0
        while start < len(hosts):
            size = len(hosts)
            try:
                size = batch_size(sizes.pop(0) if len(sizes) > 1 else sizes[0], size) if sizes else size
            except ApplierError as failure:
                self._report("", play, [failure.finding])  # the play is still checked
            yield hosts[start : start + size]
            start += size

    def _new_batch(self, play: Play, members: list[HostRun]) -> Batch:
        """The roles that a play names outright are loaded with it, so all its tasks see their variables."""
        batch, library = Batch(members), self.world.library
        roles = list(StaticRoles(library, play, self._reader.without_hosts(play)))
        for origin, is_public, is_imported in roles:
            self.world.plugins.add_beside(origin.role.path)
            if not is_imported:
                batch.handlers.add(origin.role.handlers, origin)
            if is_public and not self.roster.site.config.private_role_vars:
                batch.load(origin.role)
        batch.handlers.add(library.with_imports(library.section(play.body, "handlers"), None), None)
        for origin in (role.origin for role in roles if role.is_imported):
            batch.handlers.add(origin.role.handlers, origin)
        return batch

    def _walk(self, play: Play, entries: list[RoleEntry], host: HostRun, batch: Batch, of_play: magic.OfPlay) -> Walk:
        host.join(batch)
        try:
            scope = self._scope(play, host, of_play)
            if losses := losses_in(play.body, "play", ["hosts"]):
                self._report(host.label, play, list(losses))
            runner = Runner(host, scope)
            for stage, section in enumerate(TASK_SECTIONS):
                for index, entry in enumerate(entries if section == "tasks" else ()):
                    yield from run_entry(runner, entry, scope.at(stage, 0, index))
                yield from runner.run_file(self.world.library.section(play.body, section), scope.at(stage, 1))
                yield from runner.flush_handlers(scope.at(stage, 2))
            return None
        except HostEnded:
            pass
        except Stopped:
            host.stopped = True
        except (TaskFailure, ApplierError) as failure:
            host.stopped = True
            self._report(host.label, play, [failure.finding])
        except RecursionError:
            host.stopped = True
            message = "these tasks and their variables are nested too deeply to check"
            self._report(host.label, play, [error("bad-item", message, play.body.location)])
        of_play.drop(host.name)
        return None

    def _scope(self, play: Play, host: HostRun, of_play: magic.OfPlay) -> Scope:
        loaded = self._reader.variables(play, host.name)
        found = self.roster.site.hosts.find(host.name)
        unread = (
            *(self.roster.site.inventory_variables(found, play.directory).unread if found else ()),
            *loaded.unread,
        )
        for finding in unread:
            self.world.tests.report_on_target(finding)
        self.roster.blind(host.name, (*unread, *self._unread))
        host.inputs.prompted = {str(prompt.at(["name"]).value) for prompt in listed(play.body.get("vars_prompt"))}
        connection = {"ansible_connection": play.body.get("connection") or Traced("ssh")}
        layers: tuple[Layer, ...] = (
            (Level.ROLE_DEFAULTS, {**connection, "ansible_host": Traced(host.name)}),
            (Level.MAGIC, magic.of_tags(*self.world.tags)),
            (Level.PLAY, loaded.variables),
        )
        merges = self.roster.site.config.merge_mappings
        scope = Scope(self._reader.evaluator(host.name, play.directory, layers), merges_mappings=merges)
        scope = scope.seeing(Level.MAGIC, of_play)
        for level, loaded_with_play in host.batch.loaded.items():
            scope = scope.defining(level, loaded_with_play).seeing(level, host.batch.included[level])
        if "environment" in scope.evaluator.variables:
            scope = scope.defining(Level.MAGIC, magic.hiding_environment(scope.evaluator.variables["environment"]))
        if collection := self.world.library.collections.holding(f"{play.directory}/playbook"):
            scope = scope._replace(collections=(collection,))
        for entry in (*play.importers, play.body):
            scope = within(scope, {key: value for key, value in entry.items() if key != "vars"})
        return scope

    def _report(self, label: str, play: Play, findings: list[Finding]) -> None:
        name = str(play.body.value.get("name") or f"hosts: {play.typed_pattern}")
        self.world.tests.named(label, "", name, play.body.location).add(findings)

    def _report_inputs(self, host: HostRun) -> None:
        """Those that no test's verdict depends on are still worth filling in."""
        if host.inputs.wanted:
            named = {finding.variable for check in self.world.tests.ledger.checks for finding in check.findings}
            inputs = host.inputs.optional | host.inputs.wanted
            others = [finding for name, finding in inputs.items() if name not in named]
            place = others[0].location if others else Location("")
            self.world.tests.named(host.label, "", "inputs", place).add(others)


def _in_lockstep(batch: Batch, walks: list[Walk]) -> None:
    """Every host runs a task before any runs the next."""
    waiting: list[tuple[Position, int]] = [((), order) for order in range(len(walks))]
    while waiting and not batch.ended:
        _, order = heapq.heappop(waiting)
        if (position := next(walks[order], None)) is not None:
            heapq.heappush(waiting, (position, order))
