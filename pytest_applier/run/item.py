"""Applies one item: its Template, file, chart and kustomization, in the role's order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pytest_applier.cluster.client import Client
from pytest_applier.cluster.writer import Command
from pytest_applier.findings import ApplierError, Finding, error, unverified
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.template import Template, load_template
from pytest_applier.run.changes import changes_in
from pytest_applier.run.command import CommandLine, read_command
from pytest_applier.run.delivery import Delivery, parts_used
from pytest_applier.run.job import Job
from pytest_applier.run.ledger import Check
from pytest_applier.run.marks import Read, marks_of
from pytest_applier.run.placeholders import jinja_placeholders, unprocessed, unrendered
from pytest_applier.run.role_facts import RoleFacts
from pytest_applier.run.secrets import Secrets
from pytest_applier.run.templates import FILES_KEPT, Templates, once_per_file
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.sources.resolver import Sources
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.toolchain import ROLES
from pytest_applier.traced import Traced
from pytest_applier.unknown import has_unknown, is_unknown, reasons

if TYPE_CHECKING:
    from pytest_applier.tasks.interpreter import StepResult
    from pytest_applier.templating.evaluator import Rendered

_WRITES_FILES = {
    "assemble",
    "blockinfile",
    "copy",
    "fetch",
    "file",
    "get_url",
    "git",
    "lineinfile",
    "template",
    "unarchive",
}
_RUNS_PROGRAMS = {"command", "raw", "script", "shell"}
_RENAME = "rename the file to end in `.j2`, so that the role renders it"
_SEPARATE = "give the Template an item of its own: with both keys, the role renders only `file`"


class _Work(NamedTuple):
    """One item on its way."""

    check: Check
    item: Traced
    facts: RoleFacts
    scope: Callable[[], Evaluator]
    line: CommandLine
    reads: dict[Read, None]


class Items:
    def __init__(self, job: Job, client: Client, fetcher: Fetcher, secrets: Secrets, keep_traces: bool) -> None:
        assert job.inventory
        self._job = job
        self._toolchain = job.toolchain
        self._workdir = job.inventory.playbook_dir
        self._client = client
        self._fetcher = fetcher
        self._secrets = secrets
        self._delivery = Delivery(job, client, secrets, keep_traces)
        self._sources = Sources(job.project, fetcher, job.toolchain, self._workdir)
        self.templates = Templates(self._sources, client.backend, job.toolchain, secrets)
        self._manifests = once_per_file(read_manifests)
        self._placeholders = lru_cache(FILES_KEPT * 8)(jinja_placeholders)
        # A task that was not interpreted and may have made the file that an item lacks.
        self._file_maker: Finding | None = None
        self._check: Check | None = None
        self._step_errors: dict[Finding, Check] = {}

    def expect(self, items: list[Traced]) -> None:
        mappings = (item.value for item in items if isinstance(item.value, dict))
        self._fetcher.prefetch(
            text
            for item in mappings
            for key in ("template", "file", "params")
            if isinstance(text := item.get(key), str)
        )

    def begin(self, check: Check, item: Traced | None) -> None:
        self._check = check
        self._client.namespaces.user = check
        self._secrets.owner = check
        if item and check.no_log:
            self._secrets.note_hidden_item(item)

    def send_for_task(self, action: str, document: Traced, namespace: str) -> list[Finding]:
        assert self._check
        command = Command(action, Traced(namespace, document.location) if namespace else None)
        return self._delivery.send(self._check.owner or self._check, command, [document])

    def tasks_ran(self, check: Check, result: StepResult) -> None:
        self._step_errors.update((one, check.owner or check) for one in result.findings if one.severity == "error")
        for value in result.secret:
            self._secrets.note(value)
        for module, place in result.opaque:
            if module in _WRITES_FILES or (module in _RUNS_PROGRAMS and check.precedes_items):
                self._file_maker = unverified(f"a `{module}` task, which is not run here, may make it", place)

    def apply(self, check: Check, item: Traced, facts: RoleFacts, scope: Callable[[], Evaluator]) -> list[Read]:
        work = _Work(check, item, facts, scope, read_command(facts, self._toolchain), {})
        check.add(work.line.findings)
        check.deletes = work.line.command.verb == "delete"
        where = {key: facts.read(key) for key in ("template", "file", "helm", "kustomize")}
        given = {key: node for key, node in where.items() if _is_given(key, node)}
        check.add(node.finding for node in where.values() if node.finding and not is_unknown(node.value))
        # With both keys, the role renders `file`, whichever of the two ends in `.j2`.
        is_jinja = any(str(where[key].value).endswith(".j2") for key in ("template", "file"))
        rendered_key = ("file" if "file" in given else "template") if is_jinja else None
        handlers = {"template": self._template, "file": self._file, "helm": self._helm, "kustomize": self._kustomize}
        for key, node in given.items():
            work.reads.update(marks_of(node).reads)
            with self._reporting(check):
                handlers[key](work, node, self._render(work, node) if key == rendered_key else None)
        for key in ("action", "flags", "params"):
            if key in item.value:
                work.reads.update(marks_of(item.child(key)).reads)
        if namespace := work.line.command.namespace or item.get("namespace"):
            self._follow(work, namespace, "the item's namespace")
        if not check.objects and check.failed:
            # No object shows which of these mattered.
            for key in (*given, "params", "params_from_vars"):
                self._follow(work, facts.read(key), f"`{key}`", only_altered=True)
        if check.findings:
            self._excuse(check)
            _drop_refusals_of_untyped_values(check)
        return list(work.reads)

    def _follow(self, work: _Work, field: Traced, name: str, only_altered: bool = False) -> None:
        """A field that is not part of an object. `only_altered` leaves out what YAML or Python merely respelt."""
        marks = marks_of(field)
        work.reads.update(marks.reads)
        if only_altered:
            work.check.add(node.finding for node in marks.suspects.values() if node.finding)
        else:
            work.check.add(changes_in(field, name, self._toolchain, self._job.project.texts))

    def _excuse(self, check: Check) -> None:
        """An item that only reads what a failed step would have set is not blamed for the failure."""
        for finding in [one for one in check.findings if self._step_errors.get(one, check) is not check]:
            del check.findings[finding]
            check.add([unverified("this item reads a fact of a step that failed", finding.location)])

    @contextmanager
    def _reporting(self, check: Check) -> Iterator[None]:
        try:
            yield
        except ApplierError as failure:
            finding = failure.finding
            if self._file_maker and finding.code == "bad-source" and finding.message.startswith("no such"):
                message = f"{finding.message}, but {self._file_maker.message}"
                finding = unverified(message, finding.location, "make the file before the check, or ignore this item")
            check.add([finding])

    def _render(self, work: _Work, where: Traced) -> tuple[Rendered, str] | None:
        role = self._toolchain.role
        if not role.renders_jinja:
            first = next(other.release for other in ROLES.values() if other.renders_jinja)
            message = f"role {role.release} does not render `.j2` files"
            raise ApplierError(error("bad-item", message, where.location, f"use role {first} or later"))
        variables = work.item.get("jinja_vars") if "jinja_vars" in role.item_keys else None
        if variables and is_unknown(variables.value):
            raise ApplierError(reasons(variables)[0])
        with work.facts.lent(variables, "jinja_vars"):
            document = self._sources.read(self._sources.jinja(where))[0]
            if work.check.no_log:
                self._secrets.files.add(document.name)
            rendered = work.scope().render_file(document.text, document.name, as_copy=role.remote_jinja)
        # What is unknown there may have decided what the file holds.
        work.check.add(reasons(rendered.traced) if has_unknown(rendered.text) else ())
        work.reads.update(marks_of(rendered.traced).reads)
        return rendered, document.name

    def _template(self, work: _Work, where: Traced, jinja: tuple[Rendered, str] | None) -> None:
        check, command = work.check, work.line.command
        params = work.facts.read("params")
        template: Template | None = None
        # The Template and its parameters are separate faults, so each is looked for whatever became of the other.
        with self._reporting(check):
            namespace = str(command.namespace.value) if command.namespace else self._client.default_namespace
            template = (
                load_template(jinja[0].text, jinja[1], jinja[0].origin)
                if jinja
                else self.templates.find(where, namespace)
            )
        typed = work.facts.read("params_from_vars")
        from_vars = self.templates.parameters(typed, template, check.no_log)
        if not from_vars:  # an empty placeholder for all of them leaves no trace in the objects
            work.reads.update(marks_of(typed).reads)
        from_files = self.templates.parameter_files(params, template, check.no_log)
        check.add(self._command_faults(work, where, params))
        # Parameters of the wrong shape have been reported, and would only be missed here.
        malformed = isinstance(params.value, dict | list) or not isinstance(typed.value, dict)
        if template is None or malformed:
            return
        check.add(self.templates.platform_faults(template, command.namespace is not None))
        if not jinja and not template.stored:
            unseen = str(where.value).endswith(".j2")
            self._check_unrendered(work, template.document, _SEPARATE if unseen else _RENAME)
        ignores = "ignore_unknown_parameters" not in self._toolchain.role.item_keys or bool(
            work.facts.read("oc_ignore_unknown_parameters").value
        )
        for number, from_file in enumerate(from_files):
            for name, value in from_file.items():
                if "{{" in value.value and name not in from_vars:
                    self._check_unrendered(work, value, f"move `{name}` to `params_from_vars`")
            with self._reporting(check):
                objects, findings = self.templates.process(
                    template, from_file, from_vars, where, ignores, f"{check.row}/{number}"
                )
                check.add(findings)
                self._send_all(
                    work, command._replace(verb="apply") if command.verb == "patch" else command, objects, where
                )

    def _command_faults(self, work: _Work, where: Traced, params: Traced) -> Iterator[Finding]:
        role = self._toolchain.role
        if work.line.command.verb == "patch":
            yield error("bad-item", "`action: patch` works only with `file`", where.key_location or where.location)
        if role.needs_parameter_file and not params.value:
            message = f"role {role.release} fails on a Template that has no `params` file"
            yield error("bad-item", message, where.location, "use the next release of the role")

    def _file(self, work: _Work, where: Traced, jinja: tuple[Rendered, str] | None) -> None:
        if jinja:
            objects = read_manifests(jinja[0].text, jinja[1], jinja[0].origin)
        else:
            objects = []
            for document in self._sources.read(self._sources.file(where), work.line.recursive):
                if work.check.no_log:
                    self._secrets.files.add(document.name)
                with self._reporting(work.check):
                    objects += self._manifests(document.text, document.name)
        supplied = self._ignored_parameters(work)
        for one in objects:
            work.check.add(unprocessed(one, supplied))
            if not jinja:
                self._check_unrendered(work, one)
        self._send_all(work, self._file_command(work), objects, where)

    def _ignored_parameters(self, work: _Work) -> list[str]:
        """The names that an item gives in vain, since it has no Template."""
        fields = work.item.value
        if fields.get("template"):
            return []
        names = list(fields["params_from_vars"]) if isinstance(fields.get("params_from_vars"), dict) else []
        if fields.get("params") and fields.get("action") != "patch":
            with suppress(ApplierError):  # the role never opens it
                files = self.templates.parameter_files(work.item.child("params"), None, work.check.no_log)
                names += [name for parameters in files for name in parameters]
        return names

    def _file_command(self, work: _Work) -> Command:
        command = work.line.command
        if command.verb != "patch":
            return command._replace(
                refuses_unknown_fields=command.refuses_unknown_fields or work.line.kubectl_validates
            )
        from pytest_applier.run.patching import read_patch

        params = work.facts.read("params")
        if not params.value:
            raise ApplierError(
                error(
                    "bad-item",
                    "`action: patch` needs `params`, the patch's file or URL",
                    work.item.at(["action"]).location,
                )
            )
        patch = read_patch(self._sources.patch(params), self._toolchain)
        self._follow(work, patch, "the patch")
        self._check_unrendered(work, patch, "write the value itself, or apply the whole object from a `.j2` file")
        return command._replace(patch=patch)

    def _helm(self, work: _Work, helm: Traced, _: object) -> None:
        from pytest_applier.render.helm import installed_namespace, render_helm

        if is_unknown(helm.value):
            raise ApplierError(reasons(helm)[0])
        for key in ("name", "chart"):
            if not str(helm.value.get(key) or "").strip():
                raise ApplierError(
                    error(
                        "bad-item",
                        f"`helm` has no `{key}`, so the role passes over it",
                        helm.key_location or helm.location,
                    )
                )
        action = helm.get("action")
        if action and action.value != "template" and not self._toolchain.role.helm_actions:
            first = next(role.release for role in ROLES.values() if role.helm_actions)
            raise ApplierError(
                error(
                    "bad-item",
                    f"role {self._toolchain.role.release} ignores `helm.action`",
                    action.location,
                    f"use role {first} or later",
                )
            )
        objects = render_helm(helm, self._job.project, self._workdir, self._offline())
        namespace = installed_namespace(helm)
        if namespace is None:
            self._send_all(work, work.line.command, objects, helm)
        elif objects:
            # Helm talks to the cluster itself, and takes each object's own namespace first.
            installed_in = Traced(namespace, helm.at(["namespace"]).location) if namespace else None
            self._send_all(work, Command("merge", installed_in), objects, helm)
        else:
            place = helm.at(["action"]).location
            work.check.add([unverified("this Helm action depends on the releases that the cluster holds", place)])

    def _kustomize(self, work: _Work, where: Traced, _: object) -> None:
        from pytest_applier.render.kustomize import render_kustomize

        objects = render_kustomize(where, self._job.project, self._workdir, self._offline())
        self._send_all(work, self._file_command(work), objects, where)

    def _offline(self) -> bool:
        return self._job.settings.offline or self._job.settings.replay is not None

    def _check_unrendered(self, work: _Work, document: Traced, help: str = _RENAME) -> None:
        if placeholders := self._placeholders(document):
            work.check.add(unrendered(placeholders, work.scope().variables, help))

    def _send_all(self, work: _Work, command: Command, objects: list[Traced], where: Traced) -> None:
        if not objects and command.verb != "delete" and not work.check.findings:
            message = f"this gives no objects, and `{command.verb}` refuses that"
            work.check.add([error("bad-template", message, where.location)])
        for document in objects:
            for used in parts_used(command, document):
                work.reads.update(marks_of(used).reads)
            self.templates.note_written(document)
        work.check.add(self._delivery.send(work.check, command, objects))


def _drop_refusals_of_untyped_values(check: Check) -> None:
    """What an undefined or erased variable leaves behind is not blamed again for being refused."""
    causes = [one for one in check.findings if one.code in ("undefined-variable", "value-changed")]
    places = {one.location for one in causes if one.code == "undefined-variable"}
    places.update(lost.location for one in causes for lost in one.related)
    for finding in [one for one in check.findings if one.code == "rejected" and one.location in places]:
        del check.findings[finding]


def _is_given(key: str, node: Traced) -> bool:
    if key == "helm":
        return is_unknown(node.value) or (isinstance(node.value, dict) and bool(node.value))
    return isinstance(node.value, str | int | float) and bool(str(node.value).strip())
