"""One job on one cluster: everything that its plays work with, and what they leave behind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pytest_applier.applier_role.native import ApplierRole
from pytest_applier.checks.coverage import Coverage, Listener
from pytest_applier.checks.delivery import Delivery
from pytest_applier.checks.ledger import Check, Ledger
from pytest_applier.checks.secrets import Secrets
from pytest_applier.checks.timeline import Timeline
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.client import Client
from pytest_applier.inventory.hosts import of_the_machine
from pytest_applier.inventory.roster import Roster
from pytest_applier.playbook.cluster_view import ClusterView
from pytest_applier.playbook.created_kinds import CreatedKinds
from pytest_applier.playbook.engine import Engine
from pytest_applier.playbook.identity import TaskTests
from pytest_applier.playbook.likely_inputs import LikelyInputs, words_in_readme
from pytest_applier.playbook.lookups import surroundings_of
from pytest_applier.playbook.tags import Tags
from pytest_applier.playbook.targets import Target
from pytest_applier.playbook.world import World
from pytest_applier.records import NamedTuple
from pytest_applier.run.frames import with_room_for_frames
from pytest_applier.run.inputs import given_environment, tell_cluster
from pytest_applier.run.job import Job
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.templating.evaluator import Surroundings
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.values.findings import Location, Related, unverified, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import KnownInPart

if TYPE_CHECKING:
    from pytest_applier.checks.second_run import SecondWrite
    from pytest_applier.operators.reconciler import Reconciler


class Venue(NamedTuple):
    """Where a job runs."""

    backend: Backend
    default_namespace: str
    fetcher: Fetcher
    secrets: Secrets
    seeds: Sequence[Traced] = ()
    keep_traces: bool = False


class Performance(NamedTuple):
    """What a run left, before it is matched with a plan."""

    ledger: Ledger
    secrets: Secrets
    assumed_namespaces: dict[Check, list[str]]
    timelines: list[Timeline]
    coverage: Coverage
    conditions: set[tuple[Location | None, bool | None]]


class Stage:
    def __init__(
        self, job: Job, venue: Venue, native_uses: Mapping[str, int] | None = None, applies_items: bool = True
    ) -> None:
        assert job.target
        job.project.work.renew()
        job.project.forget_writes()
        self.job, self.target = job, job.target
        self.ledger = job.new_ledger()
        self.client = Client(venue.backend, job.toolchain, venue.default_namespace)
        self.applier = ApplierRole(self.target.playbook_dir, venue.seeds, applies_items)
        self.engines: list[Engine] = []
        settings, config = job.settings, self.target.site.config
        # An applier inventory's tests were promised before any task ran.
        is_applier = job.kind == "inventory"
        self.extent = None if is_applier else job.extent()
        self.survey = self.extent.survey if self.extent else None
        self.listener = Listener()
        knowledge = self.client.knowledge
        knowledge.empty = settings.empty_cluster
        tell_cluster(job, knowledge)
        if self.survey:
            knowledge.first_install, knowledge.may_create = True, CreatedKinds(self.survey).__contains__
        records_writes = bool(job.variant or settings.fix or settings.diff or settings.export or settings.render)
        lacks_inputs = job.kind == "playbook" and not (settings.var or settings.inventory)
        self.world = World(
            job.toolchain,
            job.project,
            settings,
            venue.fetcher,
            self.target.library,
            ClusterView(lambda: venue.backend, venue.default_namespace, knowledge, venue.secrets),
            Delivery(job.toolchain, job.project, self.client, venue.secrets, venue.keep_traces, records_writes),
            venue.secrets,
            TaskTests(self.ledger, native_uses, job.part),
            ProjectPlugins(
                job.project, settings.load_plugins, config.plugin_folders, self.target.library.collections.folder
            ),
            job.invoker.registry._step_facts,
            Tags.given(settings.tags or config.run_tags, (*settings.skip_tags, *config.skip_tags)),
            native=self.applier,
            lone_role=job.kind == "role",
            lacks_spec=job.reconciliation is not None and job.reconciliation.may_lack_any_field,
            documented=words_in_readme(job.project, job.directory) if job.kind == "role" else (),
            registered=frozenset(found.task.register for found in self.survey.tasks) if self.survey else frozenset(),
            set_by_tasks=self.survey.names if self.survey else (),
            likely_inputs=LikelyInputs(self.survey, job.directory) if self.survey and lacks_inputs else (),
            stops_hosts=not is_applier,
            tries_arms=not is_applier,
        )
        self.surroundings = surroundings_of(self.world, job.invoker.registry, reads_urls=is_applier)._replace(
            allow_broken_conditionals=is_applier or config.allow_broken_conditionals,
            environment=job.reconciliation.environment if job.reconciliation else None,
            observer=None if is_applier else self.listener,
            given_environment=given_environment(job.inputs),
        )
        self._native_uses = native_uses
        self._reconciler: Reconciler | None = None
        if job.reconciliation:
            from pytest_applier.operators.reconciler import Reconciler

            self._reconciler = Reconciler(self.world, job.reconciliation)
        self.repeats = applies_items and (settings.twice or job.kind == "operator")

    def perform(self) -> Performance:
        for fault in self.job.faults:
            self.world.tests.report_on_target(fault)
        reconciler = self._reconciler
        if reconciler and not reconciler.create():
            return self.finish()
        self.play()
        self.world.delivery.shipment.finish()
        if self.repeats:
            self._play_again()
        if reconciler and self.job.reconciliation and (finalizer := self.job.reconciliation.finalizer):
            # What the operator leaves is what it keeps up, not what remains once the resource is deleted.
            self.world.delivery.records_writes = False
            self.world.delivery.shipment.writes_are_tentative = True
            self.engines.append(self._run(self.world, self.surroundings, finalizer, reconciler.variables(True)))
        return self.finish()

    def play(self) -> None:
        """One pass through the target's plays, with no facts set."""
        variables = self._reconciler.variables() if self._reconciler else {}
        self.engines.append(self._run(self.world, self.surroundings, self.target, variables))
        self.applier.finish()

    def _run(self, world: World, surroundings: Surroundings, target: Target, variables: Mapping[str, Traced]) -> Engine:
        assert surroundings.stand_ins
        site = target.site.fork()
        site.extra_vars = {**variables, **site.extra_vars}
        facts = surroundings.stand_ins.facts(Location("<facts>"))
        environment = surroundings.environment or {"HOME": facts["user_dir"], "USER": facts["user_id"]}
        facts["env"] = KnownInPart(of_the_machine("ansible_env"), environment)
        roster = Roster(site, self.job.toolchain, facts if self._may_have_facts(target) else None)
        labels = dict.fromkeys(site.hosts.hosts, self.job.part) if self.job.part else {}
        engine = Engine(world, roster, surroundings, labels)
        with_room_for_frames(lambda: engine.run(target))
        return engine

    def _may_have_facts(self, target: Target) -> bool:
        if self.job.kind != "playbook" or self.survey is None or target.unread or target.site.config.caches_facts:
            return True
        if any(visit.play.body.value.get("gather_facts") not in (False, "no", "false") for visit in target.visits):
            return True
        modules = {found.task.module for found in self.survey.tasks}
        return bool(self.survey.problems or self.survey.uses_native_role or modules & {"setup", "gather_facts"})

    def _play_again(self) -> None:
        """Its own tests are thrown away. What they show goes to those of the first run that have their ids."""
        from pytest_applier.checks import second_run

        assert self.surroundings.stand_ins
        job, delivery, secrets = self.job, self.world.delivery, self.world.secrets
        job.project.work.renew()
        has_moved_on = self._reconciler is not None and bool(self._reconciler.status())
        tests = TaskTests(job.new_ledger(), self._native_uses, job.part)
        world = replace(self.world, tests=tests, native=self.applier.anew(), rerun_mark="/again")
        surroundings = self.surroundings._replace(stand_ins=self.surroundings.stand_ins.next_run())
        delivery.repeats, delivery.shipment.writes_are_tentative = [], True
        self._run(world, surroundings, self.target, self._reconciler.variables() if self._reconciler else {})
        self.world.tests.reached |= tests.reached
        repeats, delivery.repeats = delivery.repeats, None
        failures = list(second_run.failures(self.ledger.checks, tests.ledger.checks))
        if has_moved_on:
            repeats = self._adopt_next_stage(tests, repeats)
        for again, finding in (*failures, *second_run.changes(repeats)):
            check = self.ledger.counterpart(again)
            check.add([finding])
            secrets.by_owner[check] |= secrets.by_owner[again]

    def _adopt_next_stage(self, again: TaskTests, repeats: list[SecondWrite]) -> list[SecondWrite]:
        """An operator that keeps its progress in `status` goes on from there. Gives the writes that do repeat."""
        from pytest_applier.checks import second_run

        failed_at_first = any(check.failed for check in self.ledger.checks)
        second_run.passing_on_retry(self.ledger.checks, again.ledger.checks)
        done = {check.id for check in self.ledger.checks if check.kind == "task"}
        later = [check for check in again.ledger.checks if check.kind == "task" and check.id not in done]
        self.ledger.adopt([check for check in later if not check.failed or failed_at_first])
        return [repeat for repeat in repeats if repeat.check.id in done]

    def finish(self) -> Performance:
        for user, name, used_at, created_at in self.client.namespaces.created_late:
            if self._reconciler and name == self._reconciler.namespace:
                continue
            what = "task" if user.kind == "task" else "item"
            message = f"namespace `{name}` is used before a later {what} creates it"
            finding = warning("rejected", message, used_at, f"move that {what} up, or a first run fails")
            user.add([finding._replace(related=(Related(created_at, "created here"),) if created_at else ())])
        for fault in list(self.extent.unreadable_files(self.ledger)) if self.extent else ():
            name = self.job.project.show(fault.file or "")
            self.ledger.open("inventory", filter(None, (self.job.part, name)), fault.location).add([fault])
        if self.survey and not self.ledger.tests():
            message = "the run reaches no task that writes to the cluster, so nothing is verified"
            help = "give the variables or tags that lead to one, or try `--applier-explore`"
            place = Location(self.job.directory)
            self.ledger.open("inventory", filter(None, (self.job.part, "run")), place).add(
                [unverified(message, place, help)]
            )
        assumed: dict[Check, list[str]] = {}
        for name, (user, _) in self.client.namespaces.assumed.items():
            assumed.setdefault(user, []).append(name)
        of_tasks = [host.timeline for engine in self.engines for host in engine.hosts.values() if host.timeline.uses]
        coverage = self.extent.coverage(self.world.tests.reached, self.listener.branches) if self.extent else Coverage()
        timelines = [*self.applier.timelines.values(), *of_tasks]
        return Performance(self.ledger, self.world.secrets, assumed, timelines, coverage, self.listener.conditions)
