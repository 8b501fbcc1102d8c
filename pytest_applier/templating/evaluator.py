"""Evaluates variables, conditions, loops and files as one toolchain would. The way into this package."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pytest_applier import limits
from pytest_applier.templating import attempts, conditions
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import Source, file_source, is_undefined
from pytest_applier.templating.omit import without_omitted
from pytest_applier.templating.output import finished
from pytest_applier.templating.provenance import View
from pytest_applier.templating.scope import HostScope, Shared, failed, too_large
from pytest_applier.templating.statements import Renderer
from pytest_applier.templating.surroundings import Surroundings
from pytest_applier.templating.tables import solid
from pytest_applier.templating.values import OMIT, OMITTED, TEMPLATE
from pytest_applier.templating.ways import Way
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Variables

if TYPE_CHECKING:
    from pytest_applier.templating.rendered import Rendered

__all__ = ["OMIT", "Evaluator", "Surroundings"]


class Evaluator:
    """Members that evaluate to `omit` are dropped from every result. A whole result that does is `OMIT`."""

    def __init__(self, toolchain: Toolchain, variables: Variables, surroundings: Surroundings) -> None:
        self.toolchain = toolchain
        self.variables = variables
        self.surroundings = surroundings
        self._shared = Shared(toolchain, surroundings.project.work, attempts.evaluate_text)

    def scoped(self, variables: Variables, surroundings: Surroundings | None = None) -> Evaluator:
        """An evaluator for other variables, which shares this one's caches."""
        other = object.__new__(Evaluator)
        other.__dict__.update(self.__dict__, variables=variables, surroundings=surroundings or self.surroundings)
        return other

    def forget(self) -> None:
        """Frees the evaluated definitions now. They lie in a cycle, which a run seldom stops to collect."""
        self._shared.forget()

    @contextmanager
    def going(self, way: Way) -> Iterator[None]:
        """Meanwhile, `way` decides each `if` and `for` that depends on an unknown."""
        outer, self._shared.way = self._shared.way, way
        try:
            yield
        finally:
            self._shared.way = outer

    def evaluate(self, raw: Traced) -> Traced:
        entry = self._entry(raw)
        if entry.failure:
            raise ApplierError(entry.failure, entry.traced)
        return self._public(entry)

    def evaluate_partly(self, raw: Traced) -> Traced:
        """Never raises: a leaf that fails is unknown. A failure that leaves no such leaf is the result's finding."""
        entry = self._entry(raw)
        result = self._public(entry)
        if entry.failure and entry.failure is not result.finding and entry.failure not in entry.holes.values():
            result = View(result, result.location)
            result.finding = entry.failure
        return result

    def reevaluate(self, result: Traced) -> Traced:
        """What a later pass does to a value that has been evaluated already."""
        if self.toolchain.ansible.data_tagging or self._shared.survey.is_known_to_lack(
            result.value, TEMPLATE | OMITTED
        ):
            return result
        return self.evaluate_partly(result)

    def variable(self, name: str, location: Location | None = None) -> Traced:
        def read(run: Renderer) -> Traced:
            value = solid(run.name(name, []))
            run.require_defined(value)
            return value

        return self._public(self._attempt(Source("", location), read))

    def condition(self, raw: Traced) -> Traced:
        """A `when`, or a list of them. The value is a boolean, or unknown."""
        return self._attempt(Source("", raw.location), lambda run: conditions.verdict(run, raw)).traced

    def lookup(self, name: str, terms: Traced) -> Traced:
        """The items of a `with_<name>` loop, from its terms as typed or evaluated. A list, or unknown."""
        from pytest_applier.templating.plugins.lookups import loop_items

        evaluated = self._defined_terms(terms) if name.endswith("first_found") else self.evaluate(terms)
        entry = self._attempt(Source("", terms.location), lambda run: finished(run, loop_items(run, name, evaluated)))
        return entry.traced

    def _defined_terms(self, raw: Traced) -> Traced:
        """`with_first_found` passes over the names that read an undefined variable."""
        if isinstance(raw.value, dict):
            return Traced.mapping({key: self._defined_terms(member) for key, member in raw.items()}, raw.location)
        if isinstance(raw.value, list):
            return Traced.sequence([self._defined_terms(member) for member in raw.members()], raw.location)
        try:
            return self.evaluate(raw)
        except ApplierError as failure:
            if not is_undefined(failure.finding):
                raise
            return Traced([], raw.location)

    def render_file(self, text: str, file: str, as_copy: bool = False, settings: Mapping[str, object] = {}) -> Rendered:
        """As the `template` module does. `as_copy`: it is given a copy of the file, alone in a folder."""
        from pytest_applier.templating import rendered

        results: list[Rendered] = []

        def render(run: Renderer) -> Traced:
            run.is_copy = as_copy
            results.append(rendered.render(run))
            return results[-1].traced

        # From ansible-core on, the module turns `jinja2_native` off, also for the variables that the file reads.
        native = self.toolchain.native and not self.toolchain.ansible.marks_text
        traced = self._attempt(file_source(text, file, settings), render, native).traced
        if results and results[-1].traced is traced:
            return results[-1]
        return rendered.Rendered(traced.value, lambda start, end: (Location(file), (traced,)), traced)

    def _entry(self, raw: Traced) -> Entry:
        if not isinstance(raw.value, (dict, list)) and not is_template(raw.value):
            return Entry(raw)
        entry = self._excusing(lambda scope: scope.evaluated(raw), self.toolchain.native)
        return entry if entry.public else too_large(entry, self._shared.survey, raw.location)

    def _attempt(self, source: Source, work: Callable[[Renderer], Traced], native: bool | None = None) -> Entry:
        def attempt(scope: HostScope) -> Entry:
            entry = Entry(Traced(None))
            attempts.attempt(scope, entry, source, work)
            return entry

        entry = self._excusing(attempt, self.toolchain.native if native is None else native)
        if entry.failure:
            raise ApplierError(entry.failure, entry.traced)
        return entry

    def _excusing(self, evaluate: Callable[[HostScope], Entry], native: bool) -> Entry:
        """Evaluates again while it fails on undefined names that the host explains, with those unknown.

        Only here is it plain that no `default` further out makes up for the name.
        """
        shared, outer = self._shared, self._shared.excused
        shared.budget.start_call()
        work = shared.budget.work
        last_try = work.steps_done + work.limit(limits.TEMPLATE_STEPS)
        try:
            while True:
                scope = shared.scope(self.variables, self.surroundings, native)
                scope.stand_ins().let_time_pass()
                scope.refresh()
                entry = evaluate(scope)
                excuses = self._excuses(entry) if entry.failure else None
                if not excuses:
                    return entry
                if work.steps_done > last_try:
                    message = work.refuse("this reads more undefined names than the limit on its steps allows")
                    return failed(Entry(entry.raw), limits.refusal(message, entry.traced.location, limits.RAISE_THEM))
                shared.excused = {**shared.excused, **excuses}
        finally:
            shared.excused = outer

    def _excuses(self, entry: Entry) -> dict[str, Finding]:
        explain = self.variables.state.explain_undefined
        places: dict[str, Location | None] = {}
        for failure in (entry.failure, *entry.holes.values()):
            if failure and failure.reason is Reason.UNDEFINED_NAME and failure.variable not in self._shared.excused:
                places.setdefault(failure.variable, failure.location)
        return {name: excuse for name, place in places.items() if explain and (excuse := explain(name, place))}

    def _public(self, entry: Entry) -> Traced:
        if entry.public is None:
            entry.public = without_omitted(entry.traced, self.toolchain, self._shared.survey)
        return entry.public
