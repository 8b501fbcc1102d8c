"""The `applier` fixture."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from pytest_applier.api.run import Run
from pytest_applier.api.values import EvaluatedVariables, PublishedErrors, Resolved, is_users_mistake, known_value
from pytest_applier.applier_role.discovery import find_inventories
from pytest_applier.applier_role.locations.resolver import Sources
from pytest_applier.applier_role.names import CONTENT
from pytest_applier.applier_role.templates import Templates
from pytest_applier.checks.coverage import united
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Publisher
from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.handle import Cluster
from pytest_applier.options import OPTIONS
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.render.template import load_template
from pytest_applier.run.execute import execute, open_fetcher
from pytest_applier.run.job import (
    Invoker,
    Job,
    as_definitions,
    bare_job,
    open_project,
    prepare_jobs,
    request_for,
)
from pytest_applier.run.plan import Plan, make_plan
from pytest_applier.run.publishing import Execution
from pytest_applier.run.search import Found, find_targets
from pytest_applier.run.stage import Stage, Venue
from pytest_applier.run.uses import uses_of_role
from pytest_applier.settings import Settings, mistake
from pytest_applier.templating.evaluator import Evaluator, Surroundings
from pytest_applier.toolchain import Toolchain, parse_toolchain
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced, as_traced
from pytest_applier.values.variables import Level, Variables

if TYPE_CHECKING:
    from pytest_applier.api.ansible_playbook import PlaybookResult

__tracebackhide__ = is_users_mistake

PathLike = str | os.PathLike[str]
# These describe the checks of the command line, not a test's own.
_NOT_INHERITED = (
    "check",
    "resource",
    "inventory",
    "playbook",
    "hosts",
    "report",
    "render",
    "record",
    "fail_under",
    "baseline",
    "update_baseline",
    "diff",
    "fix",
    "export",
    "profile",
    "seed",
    "toolchain",
)


class _Bench(NamedTuple):
    """What a call without an inventory works with."""

    toolchain: Toolchain
    project: Project
    sources: Sources
    templates: Templates
    surroundings: Surroundings
    publisher: Publisher

    def evaluator(self, variables: Variables) -> Evaluator:
        return Evaluator(self.toolchain, variables, self.surroundings)


class Applier:
    """Relative paths start at the current directory. `toolchain` defaults to the `applier_toolchain` fixture."""

    def __init__(
        self,
        invoker: Invoker,
        settings: Callable[[str], Settings],
        cluster: Cluster,
        toolchain: str,
        scratch: Callable[[], str],
    ) -> None:
        self._invoker = invoker
        self._settings_of = settings
        self._cluster = cluster
        self._toolchain = toolchain
        self._scratch = scratch

    def run(self, inventory: PathLike | None = None, *, files: Mapping[str, str] | None = None, **options: Any) -> Run:
        """Applies an inventory to `applier_cluster`. Each flag is a keyword; `--applier-var` is `vars`."""
        _require_options("run", options)
        invoker = self._invoker_now() if files is None else self._write(files)
        try:
            settings = self._run_settings(inventory, options, invoker.cwd)
            directories = [found for path in settings.inventory for found in find_inventories(path)]
            if not directories:
                raise mistake(f"no inventory is in `{inventory or '.'}`", f"set `{CONTENT}` in its `group_vars`")
        except ApplierError as failure:
            return Run([_failed_to_start(failure, invoker)])
        return self._execute([Found("inventory", path) for path in directories], settings, invoker)

    def check(self, path: PathLike | None = None, *, files: Mapping[str, str] | None = None, **options: Any) -> Run:
        """As `--applier-check`, on `applier_cluster`. `inventory` is the Ansible inventory of a playbook or role."""
        _require_options("check", options)
        invoker = self._invoker_now() if files is None else self._write(files)
        try:
            settings = self._own_settings({**options, "check": path}, invoker.cwd)
            paths = settings.check or (invoker.cwd,)
            found = [one for each in paths for one in find_targets(request_for(each, settings, invoker), each)]
            if not found:
                raise mistake(f"no playbook, role, operator or inventory in `{path or '.'}` writes to a cluster")
        except ApplierError as failure:
            return Run([_failed_to_start(failure, invoker)])
        return self._execute(found, settings, invoker)

    def _execute(self, targets: list[Found], settings: Settings, invoker: Invoker) -> Run:
        def prepared() -> list[Job]:
            return [job for kind, path in targets for job in prepare_jobs(path, settings, invoker, kind=kind)]

        mending = None
        if settings.fix or settings.reports_fixes:
            from pytest_applier.fixes.mending import Mending

            mending = Mending(prepared(), invoker.root)
            if settings.fix:
                mending.save()
            if mending.failure:
                return Run([_failed_to_start(mistake(mending.failure), invoker)])
        jobs = prepared()
        # Nothing is collected, so a playbook needs no rehearsal.
        plans = [
            Plan(job, []) if job.target and job.kind != "inventory" and not settings.explore else make_plan(job)
            for job in jobs
        ]
        if settings.explore:
            from pytest_applier.run.exploring import explored

            # They run again, on the test's own cluster.
            plans = [plan._replace(rehearsal=None) for plan in explored(plans, keep_traces=True)]
        baseline = None
        if settings.baseline:
            from pytest_applier.checks.baseline import read_baseline

            baseline = read_baseline(settings.baseline, os.path.relpath(settings.baseline, invoker.root))
        executions = execute(plans, lambda job: nullcontext(self._cluster), keep_traces=True, baseline=baseline)
        run = Run(executions)
        for path in settings.report:
            from pytest_applier.report.content import Report
            from pytest_applier.report.files import write_report

            results = [result for one in executions for result in one.results]
            report = Report(results, invoker.root, coverage=united(one.coverage for one in executions))
            write_report(path, mending.add_to(report) if mending else report)
        return run

    def evaluate(self, template: Any, vars: Mapping[str, Any] | None = None, *, toolchain: str | None = None) -> Any:
        """The plain value of a template, or of a structure that holds some, as Ansible gives it."""
        bench = self._bench(toolchain)
        with PublishedErrors(bench.publisher):
            evaluator = bench.evaluator(Variables({Level.INVENTORY: as_definitions(vars or {})}))
            return known_value(evaluator.evaluate(as_traced(template, Location("<template>"))))

    def variables(
        self, source: Mapping[str, Any] | PathLike, *, hosts: str | None = None, toolchain: str | None = None
    ) -> Mapping[str, Any]:
        """A read-only mapping of evaluated variables: of those given, or of an inventory's first host."""
        if isinstance(source, Mapping):
            bench = self._bench(toolchain)
            return EvaluatedVariables(
                bench.evaluator(Variables({Level.INVENTORY: as_definitions(source)})), bench.publisher
            )
        invoker = self._invoker_now()
        settings = self._run_settings(source, {"hosts": hosts, "toolchain": toolchain}, invoker.cwd)
        job = prepare_jobs(settings.inventory[0], settings, invoker)[0]
        secrets = Secrets()
        publisher = Publisher(job.project, secrets)
        with PublishedErrors(publisher):
            uses = uses_of_role(job) if job.target else []
            if not uses:
                raise ApplierError(job.faults[0]) if job.faults else mistake("the inventory has no host to check")
        evaluator = Evaluator(job.toolchain, uses[0][1].evaluator.variables, self._surroundings(job, secrets))
        return EvaluatedVariables(evaluator, publisher)

    def cast(self, value: Any, type: str, *, toolchain: str | None = None) -> Any:
        """What a module argument of that declared type receives."""
        from pytest_applier.playbook.casting import cast

        with PublishedErrors(Publisher(Project([], self._invoker.root), Secrets())):
            return cast(value, type, self._parsed(toolchain))

    def resolve(self, location: PathLike, *, toolchain: str | None = None) -> Resolved:
        """What the role takes a `template` for: a `file`, `directory`, `url` or `cluster` Template."""
        bench = self._bench(toolchain)
        with PublishedErrors(bench.publisher):
            source = bench.sources.template(Traced(os.fspath(location)))

        def read() -> object:
            with PublishedErrors(bench.publisher):
                if source.kind == "cluster":
                    return bench.templates.on_cluster(source, self._cluster.default_namespace)
                return bench.sources.read(source)

        return Resolved(source.kind, source.location, read)

    def process(
        self,
        location: PathLike,
        params: Mapping[str, Any] | PathLike | None = None,
        *,
        vars: Mapping[str, Any] | None = None,
        toolchain: str | None = None,
    ) -> list[dict[str, Any]]:
        """The objects of a Template. `params` is as `params_from_vars`, or names a file. `vars` are for `.j2`."""
        bench, where = self._bench(toolchain), Traced(os.fspath(location))
        templates = bench.templates
        with PublishedErrors(bench.publisher):
            if where.value.endswith(".j2"):
                document = bench.sources.read(bench.sources.jinja(where))[0]
                evaluator = bench.evaluator(Variables({Level.INVENTORY: as_definitions(vars or {})}))
                rendered = evaluator.render_file(document.text, document.name)
                known_value(rendered.traced)
                template = load_template(rendered.text, document.name, rendered.origin)
            else:
                template = templates.find(where, self._cluster.default_namespace)
            for fault in templates.platform_faults(template, namespace_given=False):
                if fault.severity == "error":
                    raise ApplierError(fault)
            given = as_traced(params or {}, Location("<params>"))
            from_vars = templates.parameters(given, template)
            runs = (
                templates.process(template, one, from_vars, where, True, where.value)
                for one in templates.parameter_files(given, template)
            )
            return [known_value(one) for objects, _ in runs for one in objects]

    def playbook(
        self,
        path: PathLike,
        *,
        vars: Mapping[str, Any] | None = None,
        inventory: PathLike | None = None,
        arguments: Sequence[str] = (),
        timeout: float | None = None,
    ) -> PlaybookResult:
        """Runs the real `ansible-playbook` against `applier_cluster`."""
        from pytest_applier.api.ansible_playbook import run_playbook

        with PublishedErrors(self._bench(None).publisher):
            return run_playbook(path, self._cluster, vars, inventory=inventory, arguments=arguments, timeout=timeout)

    def _invoker_now(self) -> Invoker:
        return self._invoker._replace(cwd=os.getcwd())

    def _write(self, files: Mapping[str, str]) -> Invoker:
        directory = self._scratch()
        for name, text in files.items():
            path = os.path.normpath(os.path.join(directory, name))
            if os.path.commonpath([directory, path]) != directory:
                raise ValueError(f"{name!r} is not a path inside the inventory's project")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8", newline="") as file:
                file.write(text)
        return self._invoker._replace(root=directory, cwd=directory)

    def _run_settings(self, inventory: PathLike | None, options: Mapping[str, Any], directory: str) -> Settings:
        settings = self._own_settings({**options, "inventory": inventory}, directory)
        return settings if settings.inventory else settings.updated({"inventory": "."}, directory)

    def _own_settings(self, options: Mapping[str, Any], directory: str) -> Settings:
        profile = options.get("profile") or ""
        inherited = self._settings_of(profile)
        if not profile:
            inherited = inherited._replace(**{name: Settings._field_defaults[name] for name in _NOT_INHERITED})
        given = {name: value for name, value in options.items() if value is not None}
        if not inherited.toolchain:
            given.setdefault("toolchain", self._toolchain)
        return inherited._replace(report=()).updated(given, directory)

    def _parsed(self, toolchain: str | None) -> Toolchain:
        return parse_toolchain(self._toolchain if toolchain is None else toolchain)

    def _bench(self, toolchain: str | None) -> _Bench:
        invoker, settings, parsed = self._invoker_now(), self._settings_of(""), self._parsed(toolchain)
        # The test itself names these paths, and a test may read what it likes.
        project = open_project(invoker.cwd, settings._replace(allow_read=(os.path.abspath(os.sep),)), invoker)
        sources = Sources(project, open_fetcher(project, settings, invoker), parsed, invoker.cwd)
        secrets = Secrets()
        templates = Templates(sources, self._cluster.backend, parsed, secrets)
        surroundings = self._surroundings(bare_job(project, settings, invoker, parsed), secrets)
        return _Bench(parsed, project, sources, templates, surroundings, Publisher(project, secrets))

    def _surroundings(self, job: Job, secrets: Secrets) -> Surroundings:
        fetcher = open_fetcher(job.project, job.settings, job.invoker)
        return Stage(job, Venue(self._cluster.backend, self._cluster.default_namespace, fetcher, secrets)).surroundings


def _require_options(method: str, options: Mapping[str, Any]) -> None:
    if unknown := set(options).difference(name for name, *_ in OPTIONS).difference(["vars"]):
        raise TypeError(f"{method}() got an unexpected keyword argument {min(unknown)!r}")
    if unknown := {"cluster", "allow_writes", "keep_cluster"}.intersection(options):
        raise TypeError(f"{method}() applies to `applier_cluster`, so {min(unknown)!r} is chosen on the command line")


def _failed_to_start(failure: ApplierError, invoker: Invoker) -> Execution:
    check = Check("inventory", "inventory", "inventory", None)
    check.add([failure.finding])
    publisher = Publisher(Project([], invoker.root), Secrets())
    return Execution([publisher.result(check, Settings())], [check], [], publisher)
