"""Applies one item: its Template, file, chart and kustomization, in the role's order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from pytest_applier.applier_role.command import CommandLine, read_command
from pytest_applier.applier_role.locations.misjudged import prefixed_on_remote_host
from pytest_applier.applier_role.locations.resolver import Sources
from pytest_applier.applier_role.placeholders import only_stored, unprocessed, unrendered
from pytest_applier.applier_role.role_facts import RoleFacts
from pytest_applier.applier_role.templates import FILES_KEPT, Templates, once_per_file
from pytest_applier.checks.blame import Blame
from pytest_applier.checks.changes import changes_in
from pytest_applier.checks.definitions import defined_too_late
from pytest_applier.checks.delivery import parts_used
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.marks import Read, marks_of
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.world import World
from pytest_applier.records import NamedTuple
from pytest_applier.releases.role import first_role
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.placeholders import jinja_placeholders
from pytest_applier.render.template import Template, load_template
from pytest_applier.sources.fetch import is_url
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError, Finding, error
from pytest_applier.values.repeats import Repeat
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons

if TYPE_CHECKING:
    from pytest_applier.templating.rendered import Rendered

_RENAME = "rename the file to end in `.j2`, and name that very file in the item, so that the role renders it"
_SEPARATE = "give the Template an item of its own: with both keys, the role renders only `file`"


class _ItemRun(NamedTuple):
    """One item on its way."""

    check: Check
    item: Traced
    facts: RoleFacts
    scope: Callable[[], Evaluator]
    line: CommandLine
    reads: list[Read]


class Items:
    def __init__(self, world: World, workdir: str) -> None:
        self._world = world
        self._toolchain = world.toolchain
        self._workdir = workdir
        self._client = world.delivery.client
        self._fetcher = world.fetcher
        self._secrets = world.secrets
        self.delivery = world.delivery
        self._sources = Sources(world.project, world.fetcher, world.toolchain, workdir)
        self.templates = Templates(self._sources, self._client.backend, world.toolchain, world.secrets)
        self._manifests = once_per_file(read_manifests)
        self._placeholders = lru_cache(FILES_KEPT * 8)(jinja_placeholders)
        self.blame = Blame()

    def expect(self, items: list[Traced]) -> None:
        mappings = (item.value for item in items if isinstance(item.value, dict))
        self._fetcher.prefetch(
            text
            for item in mappings
            for key in ("template", "file", "params")
            if isinstance(text := item.get(key), str)
        )

    def apply(self, check: Check, item: Traced, facts: RoleFacts, scope: Callable[[], Evaluator]) -> list[Read]:
        """Gives the readings of variables that reach the item's objects."""
        run = _ItemRun(check, item, facts, scope, read_command(facts, self._toolchain), [])
        check.add(run.line.findings)
        check.deletes = run.line.command.verb == "delete"
        where = {key: facts.read(key) for key in ("template", "file", "helm", "kustomize")}
        given = {key: node for key, node in where.items() if _is_given(key, node)}
        check.add(node.finding for node in where.values() if node.finding and not is_unknown(node.value))
        # With both keys, the role renders `file`, whichever of the two ends in `.j2`.
        is_jinja = any(str(where[key].value).endswith(".j2") for key in ("template", "file"))
        rendered_key = ("file" if "file" in given else "template") if is_jinja else None
        handlers = {"template": self._template, "file": self._file, "helm": self._helm, "kustomize": self._kustomize}
        for key, node in given.items():
            run.reads.extend(marks_of(node).reads)
            with self._reporting(check):
                self._require_reachable(run, key, node)
                handlers[key](run, node, self._render(run, node) if key == rendered_key else None)
        for key in ("action", "flags", "params"):
            if key in item.value:
                run.reads.extend(marks_of(item.child(key)).reads)
        if namespace := run.line.command.namespace or item.get("namespace"):
            self._follow(run, namespace, "the item's namespace")
        if not check.objects and check.failed:
            # No object shows which of these mattered.
            for key in (*given, "params", "params_from_vars"):
                self._follow(run, facts.read(key), f"`{key}`", only_altered=True)
        if check.findings:
            self.blame.keep_causes_only(check)
        return run.reads

    def _require_reachable(self, run: _ItemRun, key: str, where: Traced) -> None:
        text = str(where.value)
        if not self._toolchain.role.prefixes_every_location or has_unknown(text):
            return
        if is_url(text) or (key == "template" and self._sources.template(where).kind == "cluster"):
            evaluator = run.scope()
            connection = evaluator.variables.get("ansible_connection")
            named = evaluator.evaluate_partly(connection).value if connection else "local"
            if named != "local" and not has_unknown(named):
                raise ApplierError(prefixed_on_remote_host(text, self._toolchain, where.location))

    def _follow(self, run: _ItemRun, field: Traced, name: str, only_altered: bool = False) -> None:
        """A field that is not part of an object. `only_altered` leaves out what YAML or Python merely respelt."""
        marks = marks_of(field)
        run.reads.extend(marks.reads)
        if only_altered:
            run.check.add(
                node.finding for node in marks.suspects.values() if node.finding and not isinstance(node, Repeat)
            )
        else:
            run.check.add(changes_in(field, name, self._toolchain, self._world.project.texts))

    @contextmanager
    def _reporting(self, check: Check) -> Iterator[None]:
        try:
            yield
        except ApplierError as failure:
            check.add([self.blame.unless_a_task_makes_it(failure.finding)])

    def _render(self, run: _ItemRun, where: Traced) -> tuple[Rendered, str] | None:
        role = self._toolchain.role
        if not role.renders_jinja:
            first = first_role(lambda other: other.renders_jinja)
            message = f"role {role.release} does not render `.j2` files"
            raise ApplierError(error("bad-item", message, where.location, f"use role {first} or later"))
        variables = run.item.get("jinja_vars") if "jinja_vars" in role.item_keys else None
        if variables and is_unknown(variables.value):
            raise ApplierError(reasons(variables)[0])
        with run.facts.lent(variables, "jinja_vars"):
            document = self._sources.read(self._sources.jinja(where))[0]
            if run.check.no_log:
                self._secrets.files.add(document.name)
            rendered = run.scope().render_file(document.text, document.name, as_copy=role.remote_jinja)
        # What is unknown there may have decided what the file holds.
        run.check.add(reasons(rendered.traced) if has_unknown(rendered.text) else ())
        run.reads.extend(marks_of(rendered.traced).reads)
        return rendered, document.name

    def _template(self, run: _ItemRun, where: Traced, jinja: tuple[Rendered, str] | None) -> None:
        check, command = run.check, run.line.command
        params = run.facts.read("params")
        template: Template | None = None
        # The Template and its parameters are separate faults, so each is looked for whatever became of the other.
        with self._reporting(check):
            namespace = str(command.namespace.value) if command.namespace else self._client.default_namespace
            template = (
                load_template(jinja[0].text, jinja[1], jinja[0].origin)
                if jinja
                else self.templates.find(where, namespace)
            )
        typed = run.facts.read("params_from_vars")
        from_vars = self.templates.parameters(typed, template, check.no_log)
        if not from_vars:  # an empty placeholder for all of them leaves no trace in the objects
            run.reads.extend(marks_of(typed).reads)
        from_files = self.templates.parameter_files(params, template, check.no_log)
        check.add(self._command_faults(run, where, params))
        # Parameters of the wrong shape have been reported, and would only be missed here.
        malformed = isinstance(params.value, dict | list) or not isinstance(typed.value, dict)
        if template is None or malformed:
            return
        check.add(self.templates.platform_faults(template, command.namespace is not None))
        if not jinja and not template.stored:
            unseen = str(where.value).endswith(".j2")
            self._check_unrendered(run, template.document, _SEPARATE if unseen else _RENAME)
        ignores = "ignore_unknown_parameters" not in self._toolchain.role.item_keys or bool(
            run.facts.read("oc_ignore_unknown_parameters").value
        )
        for number, from_file in enumerate(from_files):
            for name, value in from_file.items():
                if "{{" in value.value and name not in from_vars:
                    self._check_unrendered(run, value, f"move `{name}` to `params_from_vars`")
            with self._reporting(check):
                objects, findings = self.templates.process(
                    template, from_file, from_vars, where, ignores, f"{check.row}/{number}{self._world.rerun_mark}"
                )
                check.add(findings)
                verb = "apply" if command.verb == "patch" else command.verb
                self._send_all(run, command._replace(verb=verb, listed=True), objects, where)

    def _command_faults(self, run: _ItemRun, where: Traced, params: Traced) -> Iterator[Finding]:
        role = self._toolchain.role
        if run.line.command.verb == "patch":
            help = "name a `file` that holds the object's kind and name, and give the patch as `params`"
            yield error(
                "bad-item", "`action: patch` works only with `file`", where.key_location or where.location, help
            )
        if role.needs_parameter_file and not params.value:
            message = f"role {role.release} fails on a Template that has no `params` file"
            yield error("bad-item", message, where.location, "use the next release of the role")

    def _file(self, run: _ItemRun, where: Traced, jinja: tuple[Rendered, str] | None) -> None:
        if jinja:
            objects = read_manifests(jinja[0].text, jinja[1], jinja[0].origin)
        else:
            objects = []
            for document in self._sources.read(self._sources.file(where), run.line.recursive):
                if run.check.no_log:
                    self._secrets.files.add(document.name)
                with self._reporting(run.check):
                    text, name, origin = document.text, document.name, self._world.project.origin(document.name)
                    objects += read_manifests(text, name, origin) if origin else self._manifests(text, name)
        supplied = self._ignored_parameters(run)
        for one in objects:
            run.check.add([*unprocessed(one, supplied), *only_stored(one, supplied, run.item)])
            if not jinja:
                self._check_unrendered(run, one)
        self._send_all(run, self._file_command(run), objects, where)

    def _ignored_parameters(self, run: _ItemRun) -> list[str]:
        """The names that an item gives in vain, since it has no Template."""
        fields = run.item.value
        if fields.get("template"):
            return []
        names = list(fields["params_from_vars"]) if isinstance(fields.get("params_from_vars"), dict) else []
        if fields.get("params") and fields.get("action") != "patch":
            with suppress(ApplierError):  # the role never opens it
                files = self.templates.parameter_files(run.item.child("params"), None, run.check.no_log)
                names += [name for parameters in files for name in parameters]
        return names

    def _file_command(self, run: _ItemRun) -> Command:
        command = run.line.command
        if command.verb != "patch":
            return command._replace(refuses_unknown_fields=command.refuses_unknown_fields or run.line.kubectl_validates)
        from pytest_applier.applier_role.patching import read_patch

        params = run.facts.read("params")
        if not params.value:
            message = "`action: patch` needs `params`, the patch's file or URL"
            raise ApplierError(error("bad-item", message, run.item.at(["action"]).location, "add `params` to the item"))
        patch = read_patch(self._sources.patch(params), self._toolchain)
        self._follow(run, patch, "the patch")
        self._check_unrendered(run, patch, "write the value itself, or apply the whole object from a `.j2` file")
        return command._replace(patch=patch)

    def _helm(self, run: _ItemRun, helm: Traced, _: object) -> None:
        from pytest_applier.applier_role.charts import render_chart

        objects, installing, doubts = render_chart(
            helm, self._world, self._client.backend, self._workdir, self._offline()
        )
        run.check.add(doubts)
        self._send_all(run, installing or run.line.command, objects, helm, by_helm=installing is not None)

    def _kustomize(self, run: _ItemRun, where: Traced, _: object) -> None:
        from pytest_applier.applier_role.kustomize import render_kustomize

        objects = render_kustomize(where, self._world.project, self._workdir, self._offline())
        self._send_all(run, self._file_command(run), objects, where)

    def _offline(self) -> bool:
        self._world.project.wanted_network = True  # a chart or a base may be remote
        return self._world.settings.offline or self._world.settings.replay is not None

    def _check_unrendered(self, run: _ItemRun, document: Traced, help: str = _RENAME) -> None:
        if placeholders := self._placeholders(document):
            run.check.add(unrendered(placeholders, run.scope().variables, help))

    def _send_all(
        self, run: _ItemRun, command: Command, objects: list[Traced], where: Traced, by_helm: bool = False
    ) -> None:
        if not objects and command.verb != "delete" and not run.check.findings:
            message = f"this gives no objects, and `{command.verb}` refuses that"
            help = "leave the item out, with a tag, whenever it has nothing to make"
            run.check.add([error("bad-template", message, where.location, help)])
        for document in objects:
            for used in parts_used(command, document):
                run.reads.extend(marks_of(used).reads)
            self.templates.note_written(document)
        if not by_helm:
            run.check.add(defined_too_late(objects, command.verb, self._client.backend))
        run.check.add(self.delivery.send(run.check, command, objects))


def _is_given(key: str, node: Traced) -> bool:
    if key == "helm":
        return is_unknown(node.value) or (isinstance(node.value, dict) and bool(node.value))
    return isinstance(node.value, str | int | float) and bool(str(node.value).strip())
