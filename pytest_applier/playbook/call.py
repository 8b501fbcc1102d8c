"""One execution of one task: its arguments, evaluated and cast, and its conditions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from pytest_applier.checks.delivery import parts_used
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.marks import marks_of
from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.connections import may_be_local, remote_host
from pytest_applier.playbook.excuses import excuse
from pytest_applier.playbook.hosts import HostRun
from pytest_applier.playbook.losses import lost_condition
from pytest_applier.playbook.modules.table import defaults_for, is_only_routed, module_of, qualified_name
from pytest_applier.playbook.outcome import Outcome, placed
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.syntax import Task
from pytest_applier.templating.evaluator import OMIT
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.values.findings import ApplierError, Code, Finding, Reason, Related, error, nearest, unverified
from pytest_applier.values.kinds import type_word
from pytest_applier.values.stand_ins import StandIns
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, is_unknown, reasons, unknown


class _Doings:
    """What the views of one execution share."""

    def __init__(self) -> None:
        self.check: Check | None = None
        self.writes = False
        self.is_trial = False
        self.handled: list[Traced] = []


class Call:
    def __init__(self, host: HostRun, task: Task, scope: Scope) -> None:
        self.host = host
        self.world = host.world
        self.ansible = host.world.toolchain.ansible
        self.task = task
        self.scope = scope
        self.location = task.location
        self.module = module_of(task.action, scope.collections)
        self._doings = _Doings()

    def with_scope(self, scope: Scope) -> Call:
        """The same execution, seen from another scope."""
        other = object.__new__(Call)
        vars(other).update(vars(self), scope=scope)
        return other

    def trial(self) -> Call:
        """Another execution, whose writes are dry runs, and whose findings go to no test."""
        other = self.with_scope(self.scope)
        other._doings = doings = _Doings()
        doings.check = Check(self.check.id, self.check.row, self.check.kind, self.location)
        doings.check.no_log = self.flag("no_log")
        doings.writes = doings.is_trial = True
        return other

    def under(self, doubt: Traced | None) -> Call:
        """The same execution, where it also depends on that unknown."""
        return self.with_scope(self.doubting(self.scope, doubt))

    def doubting(self, scope: Scope, doubt: Traced | None) -> Scope:
        return self.host.doubting(scope, doubt, f"{self.location} {doubt.value}") if doubt else scope

    @property
    def check(self) -> Check:
        """The test that this task reports to."""
        if self._doings.check is None:
            step, tests = self.scope.step, self.world.tests
            self._doings.check = step.check if step else tests.of_task(self.host.label, self.scope.role_name, self.task)
        return self._doings.check

    @property
    def writes(self) -> bool:
        return self._doings.writes

    @property
    def handled(self) -> list[Traced]:
        """The arguments that the task has evaluated, and the objects that it has sent."""
        return self._doings.handled

    @property
    def doubt(self) -> Finding | None:
        """For `Command.doubt`: why a write of this task may not happen."""
        if self.scope.doubt is None:
            return None
        help = next((cause.help for cause in reasons(self.scope.doubt)), "")
        return unverified("a task under an unknown condition may change it", self.location, help)

    def begin(self) -> None:
        if (knowledge := self.world.cluster.knowledge).finding_tasks:
            knowledge.finds = knowledge.finding_tasks.get((self.location.file, str(self.location.line)))
        self.host.inputs.evaluator = self.scope.evaluator
        self.host.inputs.conditions = self.scope.conditions
        if not self.scope.step:
            self.world.delivery.attend(self.check)
            self.host.timeline.watch(self.check)

    @property
    def module_name(self) -> str:
        """The qualified name of the module."""
        return qualified_name(self.task.action, self.scope.collections)

    @property
    def reaches_action_plugin(self) -> bool:
        """A short name that is only routed to a collection gets its module, and not its action plugin."""
        return not is_only_routed(self.task.action, self.scope.collections)

    @property
    def is_from_collection(self) -> bool:
        """Ansible 2.9 has `k8s` modules of its own, and takes a collection's where the task or its role names one."""
        return self.ansible.kubernetes_core or self.reaches_action_plugin

    def report(self, finding: Finding) -> None:
        """For what does not stop the task. A failure is raised, or given in the `Outcome`."""
        self.check.add([placed(finding, self.location)])

    def report_unverified(self, what: str, cause: Traced) -> None:
        """Says that the task depends on an unknown. In a step, not if that only stands for the step's own failure."""
        causes = [finding for finding in reasons(cause) if finding.severity != "error"]
        if causes:
            first = causes[0]
            related = (Related(first.location, "unknown from here"),) if first.location else ()
            finding = unverified(f"{what}: {first.message}", self.location, first.help)
            self.report(finding._replace(related=related, reason=first.reason, variable=first.variable))
        elif self.writes and not self.scope.step:
            self.report(reasons(cause)[0] if reasons(cause) else unverified(what, self.location))

    def lose_sight(self, reason: Finding) -> None:
        """Names may have been set that we do not know of."""
        self.host.lose_sight(reason)

    def note_write(self) -> None:
        """This task changes the cluster, so it is a test. `send` implies it."""
        if self._doings.writes:
            return
        self._doings.writes = True
        if self.scope.step:
            self.scope.step.writes = True
        else:
            self.world.tests.note_write(self.host.label, self.check, self.task)
        if self.check.kind == "task":
            self.check.tags = tuple(self.scope.tags)
            self.check.no_log = self.flag("no_log")

    def send(self, command: Command, document: Traced) -> Sent:
        """Hands one object to the writer. The caller decides what becomes of the findings."""
        self.note_write()
        check, delivery = self.check, self.world.delivery
        if self.flag("no_log") and not check.no_log:
            self.world.secrets.add(document)
        used = [*parts_used(command, document), *filter(None, [command.patch])]
        self.handled.extend(used)
        if self._doings.is_trial:
            return delivery.try_out(check, command, document)
        check.add(lost_condition(self.task.keywords.get("when")))
        for part in used:
            check.add(delivery.redrawn.check(part, self.scope.evaluator.surroundings.stand_ins))
        if not self.scope.step:
            self.host.timeline.item_applied(check, [read for part in used for read in marks_of(part).reads], {})
        elif command.verb != "delete":
            self.scope.step.objects.append(document)
        was_tentative = delivery.shipment.writes_are_tentative
        delivery.shipment.writes_are_tentative = was_tentative or self.scope.doubt is not None
        try:
            return delivery.send_one(check.owner or check, command, document, self.scope.doubt is not None)
        finally:
            delivery.shipment.writes_are_tentative = was_tentative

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
            return self.excused(failure)

    def excuse(self, finding: Finding, evidence: Traced | None = None) -> Finding | None:
        """The reason why a failure here says nothing about the real run, if there is one."""
        return excuse(self, finding, evidence)

    def excused(self, failure: ApplierError) -> Traced:
        """An unknown in place of what failed. Raises the failure again if it has no excuse."""
        if reason := self.excuse(failure.finding, failure.evidence):
            return unknown(reason)
        raise failure

    def assuming(self, conditions: Iterable[Traced]) -> Scope | None:
        """The scope in which they all hold, or are taken to. None if one is false."""
        scope = self.scope
        for condition in conditions:
            verdict = self.with_scope(scope)._verdict_of(condition)
            if has_unknown(verdict.value):
                scope = self.host.doubting(scope, verdict, str(condition.value).strip())
                if self.module.may_write(self.task):
                    # The real run may well stop here.
                    for absent in (one for one in reasons(verdict) if one.reason is Reason.ABSENT_PLUGIN):
                        self.report(absent)
            elif verdict.value:
                scope = scope._replace(grounds=(*scope.grounds, verdict))
            else:
                self.host.inputs.skipped.update(dict.fromkeys(self.task.names_set, verdict))
                if self.task.included or self.module.may_write(self.task):
                    self.host.inputs.note_optional(verdict, scope.evaluator)
                return None
        return scope

    def verdict(self, conditions: Iterable[Traced]) -> Traced:
        """Whether all are true, with the readings that decide it; or else the unknown on which that depends."""
        call, verdicts = self, []
        for condition in conditions:
            verdicts.append(verdict := call._verdict_of(condition))
            if has_unknown(verdict.value):
                # Ansible may never get to the next one.
                call = call.under(verdict)
            elif not verdict.value:
                return verdict
        return next((one for one in verdicts if has_unknown(one.value)), None) or Traced(True, sources=tuple(verdicts))

    def holds(self, conditions: Iterable[Traced]) -> bool | Traced:
        verdict = self.verdict(conditions)
        return verdict if has_unknown(verdict.value) else bool(verdict.value)

    def _verdict_of(self, condition: Traced) -> Traced:
        try:
            verdict = self.scope.evaluator.condition(condition)
        except ApplierError as failure:
            return self.excused(failure)
        if verdict.finding and verdict.finding.severity == "warning":
            self.report(verdict.finding)
        return verdict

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
        for arguments in defaults_for(self.module_name, self.scope.module_defaults, self.scope.collections):
            given.update(self.evaluate(arguments).items())
        for expression in self.task.argument_expressions:
            given.update(self._spread(self.evaluate(expression)))
        given.update((name, self.evaluate(raw)) for name, raw in self.task.arguments.items())
        self.handled.extend(given.values())
        return {name: value for name, value in given.items() if value.value != OMIT}

    def free_form(self) -> Traced | None:
        """Evaluated, if the task has one."""
        if not self.task.free_form:
            return None
        self.handled.append(text := self.evaluate(self.task.free_form))
        return text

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

    def draw_seed(self) -> str:
        """For a Template's generated parameters, which differ on each use and in each run."""
        return str((self.scope.evaluator.surroundings.stand_ins or StandIns()).chance(self.location).random())

    def fault(self, message: str, help: str = "", code: Code = "bad-item") -> ApplierError:
        return ApplierError(error(code, message, self.location, help))

    def remedy(self) -> str:
        if not self.scope.step and self.task.register:
            return f"give `{self.task.register}` a stand-in value with `--applier-var`"
        if not self.scope.step:
            return "give what depends on it a value with `--applier-var`"
        facts = f"{{{self.task.register!r}: ...}}" if self.task.register else "{...}"
        return f"give a stand-in fact in `conftest.py`: `registry.add_step_facts({self.scope.step.name!r}, {facts})`"

    def opaque(self, what: str = "", writes_files: bool = True) -> Finding:
        """Notes that this task is not interpreted, and gives the reason why its result is unknown."""
        what = what or f"the `{self.task.module}` module"
        reason = unverified(f"{what} is not run here, so its result is unknown", self.location, self.remedy())
        host = remote_host(self.scope) if writes_files else None
        if host and not may_be_local(host):
            self.world.project.seen_from(host).files.may_hold_anything = True
        elif writes_files:
            self.world.file_writer = reason
        return reason

    def unverifiable(self, what: str, cause: Traced) -> Outcome:
        """The outcome of a check that depends on an unknown. A step's test answers for it, if it could stop the run."""
        if self.scope.step and not self.scope.guarded and not self.flag("ignore_errors"):
            self.report_unverified(what, cause)
        return Outcome(unknown=first_unknown(cause))

    def _spread(self, arguments: Traced) -> dict[str, Traced]:
        if is_unknown(arguments.value):
            return {"": arguments}
        if isinstance(arguments.value, dict):
            return dict(arguments.items())
        if isinstance(arguments.value, str):
            with suppress(ValueError):
                pairs, rest = read_free_form(arguments.value)
                if not rest.strip():
                    return {name: arguments.becomes(text) for name, text in pairs.items()}
        raise self.fault(f"the arguments of `{self.task.module}` must be a mapping, not {type_word(arguments.value)}")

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
