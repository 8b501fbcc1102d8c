"""One execution of one task: its arguments, evaluated and cast, and its conditions."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping

from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.modules.table import qualified_name
from pytest_applier.playbook.outcome import Outcome, placed
from pytest_applier.playbook.step import Scope, Step
from pytest_applier.playbook.syntax import Task, short_name
from pytest_applier.templating.evaluator import OMIT
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.values.findings import ApplierError, Code, Finding, Related, error, nearest, unverified
from pytest_applier.values.kinds import type_word
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown


class Call:
    def __init__(self, step: Step, task: Task, scope: Scope) -> None:
        self.step = step
        self.world = step.world
        self.ansible = step.world.toolchain.ansible
        self.task = task
        self.scope = scope
        self.location = task.location

    @property
    def module_name(self) -> str:
        """The qualified name of the module."""
        return qualified_name(self.task.action, self.scope.collections)

    @property
    def reaches_action_plugin(self) -> bool:
        """A short name that is only routed to a collection gets its module, and not its action plugin."""
        return self.task.qualified or bool(self.scope.collections) or self.scope.role is None

    def under(self, doubt: Traced) -> Call:
        """The same task, for a part of it that may not run."""
        other = copy.copy(self)
        other.scope = self.scope._replace(doubt=self.scope.doubt or doubt)
        return other

    def report(self, finding: Finding) -> None:
        """For what does not stop the task. A failure is raised, or given in the `Outcome`."""
        self.step.report(placed(finding, self.location))

    def report_unverified(self, what: str, cause: Traced) -> None:
        self.step.report_unverified(what, self.location, cause)

    def lose_sight(self, reason: Finding) -> None:
        """Names may have been set that we do not know of."""
        self.step.lose_sight(reason)

    def note_write(self) -> None:
        """This task changes the cluster, so it is a test. `send` implies it."""
        self.step.result.writes = True

    def send(self, command: Command, document: Traced) -> Sent:
        """Hands one object to the writer. The caller decides what becomes of the findings."""
        self.note_write()
        if self.flag("no_log"):
            self.world.secrets.add(document)
        if command.verb != "delete":
            self.step.result.objects.append(document)
        return self.step.send(command, document)

    def environment(self) -> dict[str, Traced]:
        """What the `environment` keywords set, evaluated. If some names cannot be told, the unknown is under ""."""
        variables: dict[str, Traced] = {}
        for raw in self.scope.environment:
            given = self.evaluate(raw)
            variables.update({"": given} if is_unknown(given.value) else given.items())
        return variables

    def evaluate(self, raw: Traced) -> Traced:
        """Raises only where the real run would fail. What cannot be checked is unknown."""
        try:
            return self.scope.evaluator.evaluate(raw)
        except ApplierError as failure:
            excuse = self.excuse(failure.finding)
            if excuse is None and self.scope.doubt is None:
                raise
            return unknown(excuse) if excuse else self.doubted()

    def excuse(self, finding: Finding) -> Finding | None:
        """The reason why a failure here says nothing about the real run, if there is one."""
        if finding.severity == "unverified":
            return finding
        writer = self.world.file_writer
        if finding.code == "bad-source" and writer and writer.location:
            message = f"{finding.message}; an earlier task that is not run here may write it"
            related = (Related(writer.location, "not run"),)
            return unverified(message, finding.location or self.location, self.remedy())._replace(related=related)
        return None

    def doubted(self) -> Traced:
        assert self.scope.doubt is not None
        return self.scope.doubt

    def holds(self, conditions: Iterable[Traced]) -> bool | Traced:
        """Whether all are true, or else the unknown on which that depends."""
        doubt: Traced | None = None
        for condition in conditions:
            try:
                verdict = self.scope.evaluator.condition(condition)
            except ApplierError as failure:
                excuse = self.excuse(failure.finding)
                # After an unknown condition, Ansible may never get to this one.
                stand_in = unknown(excuse) if excuse else doubt or self.scope.doubt
                if stand_in is None:
                    raise
                verdict = stand_in
            if has_unknown(verdict.value):
                doubt = doubt or verdict
            elif not verdict.value:
                return False
        return doubt or True

    def flag(self, keyword: str) -> bool:
        """A boolean keyword of the task or of what is round it. One that cannot be told counts as set."""
        raw = self.scope.inherited.get(keyword)
        if raw is None or isinstance(raw.value, bool | None):
            return raw is not None and raw.value is True
        try:
            return bool(cast(self.evaluate(raw).value, "bool"))
        except ApplierError:
            return True

    def given_arguments(self) -> dict[str, Traced]:
        """Evaluated, without those that are `omit`. If some names cannot be told, the unknown is under the name ""."""
        given: dict[str, Traced] = {}
        for defaults in self.scope.module_defaults:
            for name, arguments in defaults.items():
                group = str(name).startswith("group/") and str(name).endswith(("k8s", "okd"))
                if short_name(str(name)) == self.task.module or (group and self.task.module.startswith("k8s")):
                    given.update(self.evaluate(arguments).items())
        for expression in self.task.argument_expressions:
            given.update(self._spread(self.evaluate(expression)))
        given.update((name, self.evaluate(raw)) for name, raw in self.task.arguments.items())
        return {name: value for name, value in given.items() if value.value != OMIT}

    def arguments(self, types: Mapping[str, str], aliases: Mapping[str, str] = {}) -> dict[str, Traced]:
        """The arguments that are not null, under their main names and cast to their types."""
        arguments = {}
        for typed, value in self.given_arguments().items():
            name = aliases.get(typed, typed)
            if name == "" and is_unknown(value.value):
                arguments[name] = value
            elif name not in types:
                guess = nearest(str(name), types)
                raw = self.task.arguments.get(typed)
                message = f"`{self.task.module}` has no argument `{name}` on Ansible {self.ansible.release}"
                help = f"change it to `{guess}`" if guess else "remove it"
                raise ApplierError(error("bad-item", message, (raw and raw.key_location) or self.location, help))
            elif value.value is not None:
                arguments[name] = self._cast(typed, value, types[name])
        return arguments

    def fault(self, message: str, help: str = "", code: Code = "bad-item") -> ApplierError:
        return ApplierError(error(code, message, self.location, help))

    def remedy(self) -> str:
        if not self.scope.step_name:
            return "give what depends on it a value with `--applier-var`"
        facts = f"{{{self.task.register!r}: ...}}" if self.task.register else "{...}"
        return f"give a stand-in fact in `conftest.py`: `registry.add_step_facts({self.scope.step_name!r}, {facts})`"

    def opaque(self, what: str = "", writes_files: bool = True) -> Finding:
        """Notes that this task is not interpreted, and gives the reason why its result is unknown."""
        what = what or f"the `{self.task.module}` module"
        reason = unverified(f"{what} is not run here, so its result is unknown", self.location, self.remedy())
        self.step.result.opaque.append((self.task.module, self.location))
        if writes_files:
            self.world.file_writer = reason
        return reason

    def unverifiable(self, what: str, cause: Traced) -> Outcome:
        """The outcome of a check that depends on an unknown. It matters only if its failure would stop the run."""
        if not self.scope.guarded and not self.flag("ignore_errors"):
            self.step.report_unverified(what, self.location, cause)
        return Outcome(unknown=first_unknown(cause))

    def _spread(self, arguments: Traced) -> dict[str, Traced]:
        if is_unknown(arguments.value):
            return {"": arguments}
        if isinstance(arguments.value, dict):
            return dict(arguments.items())
        try:
            pairs, rest = read_free_form(arguments.value) if isinstance(arguments.value, str) else ({}, "?")
        except ValueError:
            pairs, rest = {}, "?"
        if rest.strip():
            raise self.fault(
                f"the arguments of `{self.task.module}` must be a mapping, not {type_word(arguments.value)}"
            )
        return {name: arguments.becomes(text) for name, text in pairs.items()}

    def _cast(self, name: str, value: Traced, type_name: str) -> Traced:
        try:
            result = cast(value.value, type_name, self.world.toolchain)
        except ApplierError:
            raw = self.task.arguments.get(name)
            message = (
                f"`{self.task.module}` needs a value of type `{type_name}` for `{name}`, "
                f"and cannot make one from this {type_word(value.value)}"
            )
            raise ApplierError(error("type-mismatch", message, raw.location if raw else self.location)) from None
        if type(result) is type(value.value) and result == value.value:
            return value
        return value.becomes(result, f"`{name}` is an argument of type `{type_name}`")


def first_unknown(value: Traced) -> Traced:
    """A wholly unknown value that stands for one which is unknown in some part."""
    if is_unknown(value.value):
        return value
    found = (node for node in value.history() if node.finding and is_unknown(node.value))
    return next(found, None) or unknown(unverified("a value is unknown", value.location), value)
