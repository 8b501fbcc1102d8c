"""Walks one use of the role in its order: when each field is evaluated, and when each step and item runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pytest_applier.applier_role import content
from pytest_applier.applier_role.content import CONTENT, listed, typed_name
from pytest_applier.applier_role.role_facts import ROLE_DEFAULTS, RoleFacts, is_true
from pytest_applier.applier_role.tags import TagFilter, keywords
from pytest_applier.checks.ledger import Check, Ledger
from pytest_applier.checks.marks import Read, marks_of
from pytest_applier.checks.overwritten import lost_members
from pytest_applier.checks.timeline import Timeline
from pytest_applier.inventory.loader import Target
from pytest_applier.run.job import Job
from pytest_applier.run.steps import Tasks, step_faults
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.playbook.interpreter import StepResult


class Effects(Protocol):
    """The part of a run that touches sources and the cluster. Planning goes without it."""

    def expect(self, items: list[Traced]) -> None: ...

    def begin(self, check: Check, item: Traced | None) -> None: ...

    def tasks_ran(self, check: Check, result: StepResult) -> None: ...

    def apply(self, check: Check, item: Traced, facts: RoleFacts, scope: Callable[[], Evaluator]) -> list[Read]:
        """Gives the readings of variables that reach the item's objects."""


class _Entry(NamedTuple):
    """An entry as evaluated at some time."""

    value: Traced
    time: int
    revision: int


class RoleRun:
    def __init__(
        self, job: Job, target: Target, ledger: Ledger, tasks: Tasks, timeline: Timeline, effects: Effects | None
    ) -> None:
        self._toolchain = job.toolchain
        self._directory = job.directory
        self._target = target
        self._ledger = ledger
        self._tasks = tasks
        self._timeline = timeline
        self._effects = effects
        self._outline = lru_cache(1)(content.outline)
        self._variables = target.variables.overlaid(Level.ROLE_DEFAULTS, ROLE_DEFAULTS)
        self._evaluator = Evaluator(job.toolchain, self._variables, tasks.surroundings(target.playbook_dir))

    def run(self) -> None:
        if self._target.tasks_before:
            check = self._open(["playbook"], self._target.location)
            in_play = self._evaluator.scoped(self._target.play_variables)
            self._finish_tasks(check, self._tasks.interpreter().run_tasks(self._target.tasks_before, in_play))
        check = self._open([CONTENT], self._target.location)
        if not self._role_is_included(check):
            return
        self._facts = RoleFacts(self._evaluator, self._toolchain)
        self._tags = TagFilter(self._evaluator, self._toolchain)
        check.add(self._tags.faults)
        entries = self._opening_entries(check)
        if self._effects:
            items = (item for entry in entries for item in listed(entry.get("content")))
            self._effects.expect([item for item in items if self._tags.keeps(item)])
        opening = [_Entry(entry, self._timeline.now, self._revision()) for entry in entries]
        for index, entry in enumerate(opening):
            self._entry(index, entry)

    def _open(self, parts: list[str], location: Location | None) -> Check:
        check = self._ledger.open("inventory", [self._target.host, *parts], location)
        self._timeline.watch(check)
        if self._effects:
            self._effects.begin(check, None)
        return check

    def _role_is_included(self, check: Check) -> bool:
        try:
            return all(self._evaluator.condition(condition).value is not False for condition in self._target.when)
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
        return typed if self._effects or self._tags.active else self._outline(typed)

    def _no_content(self) -> Finding:
        similar = nearest(CONTENT, self._variables)
        place = self._variables[similar].key_location if similar else self._target.location
        message = f"host `{self._target.host}` has no `{CONTENT}`"
        help = (
            f"rename `{similar}`"
            if similar
            else "set it in `group_vars` or `host_vars`, or choose hosts with `--applier-hosts`"
        )
        return error("bad-item", message, place or Location(self._directory), help)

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
        if keeps_steps:
            self._steps(entry.value, "pre_steps", entry, [name], None)
        entry = self._current(index, entry)
        items = [content.as_looped_over(item, self._evaluator) for item in listed(entry.value.get("content"))]
        for position, item in enumerate(items):
            at_opening = first_items[position] if eager and len(first_items) == len(items) else item
            self._item(item, at_opening, entry, [name, typed_name(item, "name", position + 1)])
        if keeps_steps and "post_steps" in entry.value.value:
            entry = self._current(index, entry)
            self._steps(entry.value, "post_steps", entry, [name], None)

    def _item(self, item: Traced, at_opening: Traced, entry: _Entry, parts: list[str]) -> None:
        check = self._ledger.open("content", [self._target.host, *parts], item.location)
        check.tags = keywords(item)
        self._timeline.watch(check)
        check.no_log = any(is_true(no_log.value) for owner in (entry.value, item) if (no_log := owner.get("no_log")))
        if self._effects:
            self._effects.begin(check, item)
        if not self._tags.keeps(item):
            check.kind = "inventory"
            check.add([*content.stoppers(at_opening, self._toolchain), *self._tags.lost_by_spelling(item)])
            return
        if not isinstance(item.value, dict):
            check.add(content.not_a_mapping(item, "an item"))
            return
        if not self._effects and not any(key in item.value for key in ("pre_steps", "post_steps", "jinja_vars")):
            return
        failures = content.failures(item)
        if at_opening is not item:
            mended = [finding for finding in content.failures(at_opening) if finding not in failures]
            self._timeline.failed_at_opening.update(mended)
            check.add(mended)
        check.add(failures)
        check.add([*content.item_faults(item, self._toolchain), *self._tags.conflict(item), *self._facts.begin(item)])
        self._steps(item, "pre_steps", entry, parts, check)
        if self._effects:
            self._effects.begin(check, None)
            reads = self._effects.apply(check, item, self._facts, lambda: self._scope(entry=entry.value, content=item))
            self._timeline.item_applied(check, reads, self._read_at(item, entry))
        self._steps(item, "post_steps", entry, parts, check)

    def _steps(self, owner: Traced, key: str, entry: _Entry, parts: list[str], item_check: Check | None) -> None:
        for position, step in enumerate(listed(owner.get(key)), 1):
            check = self._open([*parts, key, typed_name(step, "role", position)], step.location)
            check.owner, check.precedes_items = item_check, key == "pre_steps"
            check.no_log = item_check.no_log if item_check else is_true(entry.value.value.get("no_log"))
            faults = [*step_faults(step), *content.date_faults(step, self._toolchain) * (item_check is None)]
            if self._toolchain.ansible.data_tagging and item_check is None:
                faults += content.failures(step)
            (item_check or check).add(faults)
            role = step.get("role")
            if role is None or not str(role.value or "").strip():
                continue
            loop = {"entry": entry.value, "step": step} | ({"content": owner} if item_check else {})
            with self._facts.lent(step.get("vars"), "vars"):
                result = self._tasks.interpreter().run_role(role, self._scope(**loop))
                facts = self._variables.state.facts
                # An extra variable outranks a fact, and the role erases the step's own `vars`.
                lasting = {
                    name: task
                    for name, task in result.facts_set.items()
                    if self._variables.level_of(name) != Level.EXTRA and not step.at(["vars"]).get(name)
                }
                given = self._read_at(step, entry)
                if result.objects and self._effects:
                    reads = (read for document in result.objects for read in marks_of(document).reads)
                    outside = (read for read in reads if read[0] not in result.facts_set or read in given)
                    self._timeline.item_applied(check, outside, given)
                self._timeline.step_finished(role, lasting, facts, given)
            self._finish_tasks(check, result)

    def _finish_tasks(self, check: Check, result: StepResult) -> None:
        if self._effects:
            self._effects.tasks_ran(check, result)
            (check.owner if check.owner and result.readable else check).add(result.findings)
        elif not result.readable or check.owner is None:
            # Planning has no cluster. Tasks that write to one, or that judge what it holds, need a test for later.
            check.add(result.findings)
            check.is_test = check.is_test or bool(result.objects)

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
