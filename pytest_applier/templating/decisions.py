"""Decides the tests of `if` and `for`: quickly inside loops, and by the way being tried where they are unknown."""

from __future__ import annotations

from pytest_applier.templating.budget import CHARACTERS_PER_STEP
from pytest_applier.templating.compiled import Evidence, quick_test
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.expressions import Expressions
from pytest_applier.templating.forks import chosen_truth
from pytest_applier.templating.plugins.dispatch import match_of_texts
from pytest_applier.templating.scope import HostScope
from pytest_applier.templating.syntax import Node
from pytest_applier.templating.values import FOREIGN
from pytest_applier.templating.ways import Choices
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Decider(Expressions):
    def __init__(self, scope: HostScope, source: Source, tolerant: bool, copying: bool) -> None:
        super().__init__(scope, source, tolerant, copying)
        self._in_loop = False
        self._way = scope.shared.way
        self.operands: dict[tuple[Node, Traced | None], Traced] = {}

    def _decide(self, statement: Node, evidence: Evidence) -> bool:
        """The truth of the statement's test."""
        if self._in_loop and self._is_straightforward():
            decide, steps = quick_test(statement)
            self.budget.step(steps)
            if (truth := decide(self, evidence)) is not None:
                return truth
        test = self.test(statement.test)
        evidence[test] = None
        truth = self.truth(test)
        return chosen_truth(self, statement, statement.test, test) if truth is None else truth

    def _is_straightforward(self) -> bool:
        """Whether a member can be taken as it is: no value is changed in place, and none holds a failure."""
        return not self.copying and not self.holes

    def is_constant(self, traced: Traced) -> bool:
        """A namespace and `loop` are not: they change while they stay the same object."""
        return not self.survey(traced.value).holds & FOREIGN

    def plain_test(self, node: Node, inputs: list[Traced]) -> bool | None:
        """The truth of a test of two short known texts, with no history. None: it must be evaluated in full."""
        text, argument = inputs[0].value, inputs[1].value
        if type(text) is not str or type(argument) is not str or has_unknown(text + argument):
            return None
        if len(text) + len(argument) > CHARACTERS_PER_STEP:
            return None
        if node.kind == "Call":
            return text.startswith(argument) if node.node.attr == "startswith" else text.endswith(argument)
        self.span = node.span
        return match_of_texts(self, node.name, inputs)

    def _is_certainly_in_a_file(self) -> bool:
        """An arm that is only tried has not run, and exploring still looks for an input that takes it."""
        return bool(self.source.file) and not self._enclosing()

    def _enclosing(self) -> Choices:
        return self._way.enclosing if self._way else {}

    def _leave_arm(self, enclosing: Choices) -> None:
        if self._way:
            self._way.enclosing = enclosing
