"""Pre- and post-steps: the role's wrapper round the task interpreter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.knowledge import Knowledge
from pytest_applier.playbook.modules.table import LOOKUPS
from pytest_applier.project import Project
from pytest_applier.registry import Registry
from pytest_applier.run.job import Job
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.templating.evaluator import Surroundings
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons, unknown

if TYPE_CHECKING:
    from pytest_applier.playbook.interpreter import Interpreter
    from pytest_applier.playbook.world import Send


class Tasks:
    """Loads the interpreter only for an inventory that has tasks."""

    def __init__(
        self,
        toolchain: Toolchain,
        project: Project,
        registry: Registry,
        playbook_dir: str,
        roles_path: Sequence[str],
        backend: Callable[[], Backend],
        send: Send,
        fetcher: Fetcher,
        default_namespace: str = "default",
        settings: Settings = Settings(),  # noqa: B008
        knowledge: Knowledge | None = None,
    ) -> None:
        self._project = project
        self._registry = registry
        self._playbook_dir = playbook_dir
        self._fetcher = fetcher
        self.secret: list[Traced] = []  # what lookups have read from Secrets

        def interpreter() -> Interpreter:
            from pytest_applier.playbook.interpreter import Interpreter

            return Interpreter(
                toolchain,
                project,
                backend,
                roles_path=roles_path,
                playbook_dir=playbook_dir,
                default_namespace=default_namespace,
                stand_ins=registry._step_facts,
                send=send,
                settings=settings,
                fetcher=fetcher,
                knowledge=knowledge,
            )

        self.interpreter = cache(interpreter)

    @classmethod
    def for_job(
        cls,
        job: Job,
        backend: Callable[[], Backend],
        send: Send,
        fetcher: Fetcher,
        default_namespace: str = "default",
        knowledge: Knowledge | None = None,
    ) -> Tasks:
        directory = job.inventory.playbook_dir if job.inventory else job.directory
        return cls(
            job.toolchain,
            job.project,
            job.host.registry,
            directory,
            job.roles_path,
            backend,
            send,
            fetcher,
            default_namespace,
            job.settings,
            knowledge,
        )

    def surroundings(self, playbook_dir: str | None = None) -> Surroundings:
        lookups = {name: partial(self._cluster_lookup, name) for name in LOOKUPS} | {"url": partial(self._url_lookup)}
        search_path = (playbook_dir or self._playbook_dir,)
        return Surroundings(
            self._project,
            search_path,
            self._registry._filters,
            self._registry._lookups,
            lookups,
            allow_broken_conditionals=True,
        )

    def _cluster_lookup(
        self, name: str, terms: list[Any], options: dict[str, Any], location: Location | None
    ) -> Traced:
        interpreter = self.interpreter()
        known = len(interpreter.secret)
        found = interpreter.traced_lookups[name](terms, options, location)
        self.secret += interpreter.secret[known:]
        return found

    def _url_lookup(self, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
        try:
            texts = [self._fetcher.get(str(url), location).text for url in terms]
        except ApplierError as failure:
            if failure.finding.severity == "error":
                raise
            return Traced.sequence([unknown(failure.finding)], location)
        if options.get("split_lines", True):
            texts = [line for text in texts for line in text.splitlines()]
        return Traced(texts, location, unsafe=True)


def step_faults(step: Traced) -> list[Finding]:
    """The role passes over a step without a `role` in silence."""
    if is_unknown(step.value):
        return reasons(step)
    if not isinstance(step.value, dict):
        help = f"write `- role: {step.value}`" if isinstance(step.value, str) else ""
        return [
            error(
                "bad-item",
                "a step must be a mapping with `role`, so the role passes over this one",
                step.location,
                help,
            )
        ]
    if not str(step.value.get("role") or "").strip():
        meant = nearest("role", map(str, step.value)) or next((key for key in ("name",) if key in step.value), None)
        help = f"rename `{meant}` to `role`" if meant and meant != "role" else ""
        return [error("bad-item", "this step has no `role`, so the role passes over it", step.location, help)]
    findings = [
        warning("bad-item", f"the role ignores the key `{key}` of a step", member.key_location or member.location)
        for key, member in step.items()
        if key not in ("role", "vars", "name")
    ]
    variables = step.get("vars")
    if variables and not isinstance(variables.value, dict) and not is_unknown(variables.value):
        findings.append(
            error("bad-item", "a step's `vars` must be a mapping", variables.key_location or variables.location)
        )
    return findings
