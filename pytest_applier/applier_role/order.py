"""Walks one use of the role in its order: when each field is evaluated, and when each step and item runs."""

from __future__ import annotations

from functools import lru_cache

from pytest_applier.applier_role import content
from pytest_applier.applier_role.content import listed, typed_name
from pytest_applier.applier_role.item import Items
from pytest_applier.applier_role.names import CONTENT
from pytest_applier.applier_role.role_facts import ROLE_DEFAULTS, RoleFacts
from pytest_applier.applier_role.step_timeline import StepTimeline
from pytest_applier.applier_role.tags import TagFilter, keywords
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.marks import Read, marks_of
from pytest_applier.checks.overwritten import lost_members
from pytest_applier.playbook.runner import Runner
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.step_runs import run_step
from pytest_applier.playbook.steps import Step
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.booleans import is_true
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons
from pytest_applier.values.variables import Level


class _Entry(NamedTuple):
    """An entry as evaluated at some time."""

    value: Traced
    time: int
    revision: int


class RoleRun:
    def __init__(
        self, runner: Runner, scope: Scope, location: Location | None, timeline: StepTimeline, items: Items | None
    ) -> None:
        """Planning goes without `items`."""
        self._runner = runner
        self._world = runner.world
        self._toolchain = runner.world.toolchain
        self._ledger = runner.world.tests.ledger
        self._host = runner.host.label
        self._location = location
        self._timeline = timeline
        self._items = items
        self._outline = lru_cache(1)(content.outline)
        self._variables = scope.evaluator.variables.overlaid(Level.ROLE_DEFAULTS, ROLE_DEFAULTS)
        # The role's own conditions need that setting, from Ansible 2.19 on.
        surroundings = scope.evaluator.surroundings._replace(allow_broken_conditionals=True)
        self._evaluator = scope.evaluator.scoped(self._variables, surroundings)
        self._in_role = scope

    def run(self) -> None:
        check = self._open([CONTENT], self._location)
        if not self._role_is_included(check):
            return
        self._facts = RoleFacts(self._evaluator, self._toolchain)
        self._tags = TagFilter(self._evaluator, self._toolchain)
        check.add(self._tags.faults)
        entries = self._opening_entries(check)
        if self._items:
            items = (item for entry in entries for item in listed(entry.get("content")))
            self._items.expect([item for item in items if self._tags.keeps(item)])
        opening = [_Entry(entry, self._timeline.now, self._revision()) for entry in entries]
        for index, entry in enumerate(opening):
            self._entry(index, entry)

    def _open(self, parts: list[str], location: Location | None) -> Check:
        check = self._ledger.open("inventory", [self._host, *parts], location)
        self._timeline.watch(check)
        self._world.delivery.attend(check)
        return check

    def _role_is_included(self, check: Check) -> bool:
        try:
            return all(
                self._evaluator.condition(condition).value is not False for condition in self._in_role.conditions
            )
        except ApplierError as failure:
            check.add([failure.finding])
            return True

    def _opening_entries(self, check: Check) -> list[Traced]:
        if CONTENT not in self._variables:
            check.add([self._variables.state.blind_spot or self._no_content()])
            return []
        check.location = self._variables[CONTENT].key_location or self._variables[CONTENT].location
        check.add(lost_members(self._variables[CONTENT], "entries"))
        whole = self._evaluator.evaluate_partly(self._typed_content())
        if is_unknown(whole.value):
            check.add(reasons(whole))
        elif not whole.value:
            check.add([error("bad-item", f"`{CONTENT}` is empty, so there is nothing to check", check.location)])
        elif not isinstance(whole.value, list):
            help = "start each entry with `- object:`"
            check.add([error("bad-item", f"`{CONTENT}` must be a list of entries", check.location, help)])
        else:
            check.add(filter(None, [whole.finding]))
            return whole.members()
        return []

    def _typed_content(self) -> Traced:
        """Planning evaluates only an outline, unless tags may remove an item that would stop the run all the same."""
        typed = self._variables[CONTENT]
        return typed if self._items or self._tags.active else self._outline(typed)

    def _no_content(self) -> Finding:
        similar = nearest(CONTENT, self._variables)
        place = self._variables[similar].key_location if similar else self._location
        message = f"host `{self._host}` has no `{CONTENT}`"
        help = (
            f"rename `{similar}`"
            if similar
            else "set it in `group_vars` or `host_vars`, or choose hosts with `--applier-hosts`"
        )
        return error("bad-item", message, place or Location(self._runner.host.roster.site.path), help)

    def _revision(self) -> int:
        return self._timeline.now + self._facts.revision

    def _current(self, index: int, known: _Entry) -> _Entry:
        """The entry as the role would see it now."""
        if not self._toolchain.role.evaluates_per_entry or known.revision == self._revision():
            return known
        raw = self._typed_content()
        if isinstance(raw.value, list):
            value = self._evaluator.evaluate_partly(raw.at([index]))
        else:
            value = self._evaluator.evaluate_partly(raw).at([index])
        return _Entry(value, self._timeline.now, self._revision()) if isinstance(value.value, dict) else known

    def _entry(self, index: int, opening: _Entry) -> None:
        entry = self._current(index, opening)
        name = typed_name(entry.value, "object", index + 1)
        check = self._open([name], entry.value.location)
        if not isinstance(entry.value.value, dict):
            check.add(content.not_a_mapping(entry.value, "an entry"))
            return
        eager = not self._toolchain.ansible.data_tagging
        first = opening.value if eager and isinstance(opening.value.value, dict) else entry.value
        check.add(content.entry_faults(first, self._toolchain))
        if "content" not in entry.value.value:
            return
        first_items = listed(first.get("content"))
        keeps_steps = (
            self._toolchain.role.evaluates_per_entry or any(map(self._tags.keeps, first_items)) or not self._tags.active
        )
        if eager:
            # The opening checks evaluate the steps too, whether or not they will run.
            check.add(
                finding
                for key in ("pre_steps", "post_steps")
                if (steps := first.get(key))
                for finding in content.failures(steps)
            )
        before = self._steps(entry.value, "pre_steps", entry, [name], None) if keeps_steps else []
        entry = self._current(index, entry)
        items = [content.as_looped_over(item, self._evaluator) for item in listed(entry.value.get("content"))]
        tests = []
        for position, item in enumerate(items):
            at_opening = first_items[position] if eager and len(first_items) == len(items) else item
            parts = [name, typed_name(item, "name", position + 1)]
            made = self._ledger.open("content", [self._host, *parts], item.location)
            self._item(made, item, at_opening, entry, parts)
            tests += [made] if made.kind == "content" else []
        after = []
        if keeps_steps and "post_steps" in entry.value.value:
            entry = self._current(index, entry)
            after = self._steps(entry.value, "post_steps", entry, [name], None)
        # What only the real run finds in an entry's step belongs to the item that the step prepares or follows.
        for checks, answering in ((before, tests[:1]), (after, tests[-1:])):
            for step in checks:
                step.owner = next(iter(answering), None)

    def _item(self, check: Check, item: Traced, at_opening: Traced, entry: _Entry, parts: list[str]) -> None:
        check.tags = keywords(item)
        self._timeline.watch(check)
        check.no_log = any(is_true(no_log.value) for owner in (entry.value, item) if (no_log := owner.get("no_log")))
        self._world.delivery.attend(check)
        if check.no_log:
            for value in content.hidden_values(item):
                self._world.secrets.note(value)
        if not self._tags.keeps(item):
            check.kind = "inventory"
            check.add([*content.stoppers(at_opening, self._toolchain), *self._tags.lost_by_spelling(item)])
            return
        if not isinstance(item.value, dict):
            check.add(content.not_a_mapping(item, "an item"))
            return
        if not self._items and not any(key in item.value for key in ("pre_steps", "post_steps", "jinja_vars")):
            return
        failures = content.failures(item)
        if at_opening is not item:
            mended = [finding for finding in content.failures(at_opening) if finding not in failures]
            self._timeline.failed_at_opening.update(mended)
            check.add(mended)
        check.add(failures)
        check.add([*content.item_faults(item, self._toolchain), *self._tags.conflict(item), *self._facts.begin(item)])
        self._steps(item, "pre_steps", entry, parts, check)
        if self._items:
            self._world.delivery.attend(check)
            reads = self._items.apply(check, item, self._facts, lambda: self._scope(entry=entry.value, content=item))
            self._timeline.item_applied(check, reads, self._read_at(item, entry))
        self._steps(item, "post_steps", entry, parts, check)

    def _steps(self, owner: Traced, key: str, entry: _Entry, parts: list[str], item_check: Check | None) -> list[Check]:
        checks = []
        for position, step in enumerate(listed(owner.get(key)), 1):
            check = self._open([*parts, key, typed_name(step, "role", position)], step.location)
            checks.append(check)
            check.owner = item_check
            check.no_log = item_check.no_log if item_check else is_true(entry.value.value.get("no_log"))
            faults = content.step_faults(step)
            if item_check is None:
                faults += content.date_faults(step, self._toolchain)
                faults += content.failures(step) if self._toolchain.ansible.data_tagging else ()
            (item_check or check).add(faults)
            role = step.get("role")
            if role is None or not str(role.value or "").strip():
                continue
            loop = {"entry": entry.value, "step": step} | ({"content": owner} if item_check else {})
            writer = self._world.file_writer
            with self._facts.lent(step.get("vars"), "vars"):
                ran = Step(self._world, str(role.value), check)
                run_step(self._runner, ran, role, self._in_role._replace(evaluator=self._scope(**loop)))
                self._note_facts(step, role, ran, entry)
            if self._items and key == "pre_steps" and self._world.file_writer is not writer:
                self._items.blame.file_maker = self._world.file_writer
            self._finish_step(ran)
        return checks

    def _note_facts(self, step: Traced, role: Traced, ran: Step, entry: _Entry) -> None:
        # An extra variable outranks a fact, and the role erases the step's own `vars`.
        lasting = {
            name: task
            for name, task in ran.facts_set.items()
            if self._variables.level_of(name) != Level.EXTRA and not step.at(["vars"]).get(name)
        }
        given = self._read_at(step, entry)
        if ran.objects and self._items:
            reads = (read for document in ran.objects for read in marks_of(document).reads)
            outside = (read for read in reads if read[0] not in ran.facts_set or read in given)
            self._timeline.item_applied(ran.check, outside, given)
        self._timeline.step_finished(role, lasting, self._variables.state.facts, given)

    def _finish_step(self, ran: Step) -> None:
        check = ran.check
        if self._items:
            self._items.blame.step_ran(check)
            for document in ran.objects:
                self._items.templates.note_written(document)
        if check.owner and ran.readable:
            # Planning has no cluster, so what it finds is left to the real run.
            check.owner.add(check.findings if self._items else ())
            check.findings.clear()
        else:
            check.is_test = ran.writes

    def _scope(self, **loop_variables: Traced) -> Evaluator:
        # They are evaluated already.
        frozen = {
            name: Traced(node.value, node.location, parts=node.parts, sources=node.sources, unsafe=True)
            for name, node in loop_variables.items()
        }
        return self._evaluator.scoped(self._variables.overlaid(Level.PARAMETERS, frozen))

    def _read_at(self, fields: Traced, entry: _Entry) -> dict[Read, int]:
        """When the readings in these fields were made, if that is not now."""
        return {} if entry.time == self._timeline.now else dict.fromkeys(marks_of(fields).reads, entry.time)
