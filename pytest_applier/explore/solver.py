"""Works back from what is wanted of an expression to what is wanted of the inputs.

It only proposes: a run shows whether a way leads where it should.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from itertools import count
from typing import Any

from pytest_applier.explore import cluster_reads, conditions, filters
from pytest_applier.explore.amendments import amends, amends_elsewhere
from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.spelling import is_for_a_text, spelt
from pytest_applier.explore.statements import through_typed
from pytest_applier.explore.terms import Definition, Guard, Names, Term, literal, lookup_of
from pytest_applier.explore.wants import (
    ALWAYS,
    ANY,
    COMPUTED,
    DEFINED,
    EACH,
    EACH_VALUE,
    GUESSED,
    MISSING,
    TRUE,
    UNTOUCHED,
    Input,
    Path,
    Source,
    Want,
    Way,
    about,
    constant_of,
    satisfies,
)
from pytest_applier.playbook.computed_names import parts_of
from pytest_applier.templating.syntax import Node
from pytest_applier.values.traced import Traced

Ways = list[Way]
_MOST_WAYS = 6
_DEEPEST = 45
_LONGEST_PATH = 10
_MOST_READS = 12
_MOST_AVOIDED = 3


class Solver:
    def __init__(
        self,
        assigner: Assigner,
        definitions: Mapping[str, list[Definition]],
        optional: set[str],
        usual: Container[Hashable],
    ) -> None:
        """`optional` are the names that the code tests for, or gives a default. `usual` is what a plain run reports."""
        self.assigner = assigner
        self.space = assigner.space
        self._definitions = definitions
        self._optional = optional
        self._usual = usual
        self._known: dict[object, Ways] = {}
        self._depth = 0
        self._guesses = count()

    def reaching(self, guard: Guard | None) -> Ways:
        if guard is None:
            return ALWAYS
        return self._once(guard, lambda: self._reaching(guard), [GUESSED])

    def _reaching(self, guard: Guard) -> Ways:
        starts, steps = self.reaching(guard.outer), self._meeting(guard)
        if (ways := self.both(starts, steps)) or not starts:
            return ways
        # Only the cheapest ways this far were kept, and one of the others may go with this condition.
        outer = guard.outer
        while outer and steps:
            steps, outer = self.both(self._meeting(outer), steps), outer.outer
        return steps

    def last_steps(self, guard: Guard | None) -> Ways:
        """The ways to meet the innermost condition alone. There are none where it seems impossible."""
        if guard is None:
            return ALWAYS
        return self._meeting(guard) if guard.avoids or self.term(guard.term, guard.want) else []

    def avoiding(self, guard: Guard | None) -> Ways:
        """The innermost conditions come first."""
        ways: Ways = []
        while guard:
            ways += [] if guard.avoids else self.term(guard.term, ~guard.want)
            guard = guard.outer
        return self.best(ways)

    def sources(self, term: Term) -> list[Input]:
        """The inputs that a value may be made from, and the defaults that they replace."""
        return [at for way in self.term(term, ANY) for at, _ in way if at.source is not Source.GUESS]

    def term(self, term: Term, want: Want, path: Path = ()) -> Ways:
        expression, path = term.expression, term.path + path
        if expression is None or len(path) > _LONGEST_PATH:
            return [] if want.test == "lossy" else [GUESSED]
        if isinstance(expression, Node):
            return self.node(expression, term.names, want, path)
        return through_typed(self, expression, term.names, want, path)

    def node(self, node: Node, names: Names, want: Want, path: Path = ()) -> Ways:
        if self._depth > _DEEPEST:
            return [GUESSED]
        self._depth += 1
        try:
            ways = self._node(node, names, want, path)
            return ways if want.test != "lossy" else list(filter(_is_lossy, ways))
        finally:
            self._depth -= 1

    def _node(self, node: Node, names: Names, want: Want, path: Path) -> Ways:
        kind = node.kind
        if (value := literal(node)) is not MISSING:
            return self.value(value, want, path)
        if kind == "Name":
            return self._name(node.name, names, want, path)
        if kind in ("Getattr", "Getitem"):
            key = node.attr if kind == "Getattr" else self.constant(node.arg, names)
            key = EACH if isinstance(key, int) else key if isinstance(key, str) else EACH_VALUE
            return self.node(node.node, names, want, (key, *path))
        if kind == "CondExpr":
            return self.choice(node.test, node.expr1, node.expr2, names, want, path)
        if kind == "Dict" and path:
            pairs = [pair for pair in node.items if path[0] in (EACH_VALUE, literal(pair.key))]
            return (
                self.either(self.node(pair.value, names, want, path[1:]) for pair in pairs)
                if pairs
                else self.value({}, want, path)
            )
        if kind in ("List", "Tuple") and path[:1] == (EACH,):
            return self.either(self.node(member, names, want, path[1:]) for member in node.items)
        ways = None
        if kind == "Filter":
            ways = filters.through_filter(self, node, names, want, path)
        elif kind == "Call":
            solve = cluster_reads.through_lookup if lookup_of(node) else filters.through_method
            ways = solve(self, node, names, want, path)
        elif kind in ("And", "Or", "Not", "Compare", "Test") and want != ANY:
            ways = conditions.through_condition(self, node, names, want, path)
        elif kind in ("Add", "Concat") and is_for_a_text(want, path):
            ways = spelt(self, parts_of([node]), names, constant_of(want))
        elif kind == "Add" and path[:1] == (EACH,):
            ways = self.either(self.node(side, names, want, path) for side in (node.left, node.right))
        return self.guess(node.children(), names, want) if ways is None else ways

    def guess(self, nodes: Iterable[Node], names: Names, want: Want) -> Ways:
        """For what cannot be worked back: it may hold as things are, or once what it reads has something in it."""
        ways = self.either(self.node(node, names, ANY) for node in nodes)
        read = list(
            dict.fromkeys(
                at for way in ways for at, _ in way if at.source not in (Source.DEFAULT, Source.GUESS, Source.CONTENT)
            )
        )
        if want == ANY:
            return [((at, ANY), *GUESSED) for at in read[:_MOST_READS]]
        if want.test in ("defined", "lossy"):
            return ALWAYS if want == DEFINED else []
        objects = tuple((at, TRUE) for at in read if at.source is Source.OBJECT)
        return self.best([GUESSED, (*GUESSED, *objects), *((*GUESSED, (at, TRUE)) for at in read[:2])])

    def choice(self, test: Node, then: Node, other: Node | None, names: Names, want: Want, path: Path) -> Ways:
        arms = (
            (TRUE, self.node(then, names, want, path)),
            (~TRUE, self.node(other, names, want, path) if other else self.value("", want, path)),
        )
        return self.either(
            self.given(lambda wanted=wanted: self.node(test, names, wanted), ways, want) for wanted, ways in arms
        )

    def given(self, condition: Callable[..., Ways], ways: Ways, want: Want) -> Ways:
        """Conditions are left out where only the sources of a value are asked for."""
        return ways if want == ANY or not ways else self.both(condition(), ways)

    def value(self, value: Any, want: Want, path: Path) -> Ways:
        for place, key in enumerate(path):
            if key in (EACH, EACH_VALUE) and isinstance(value, list | dict):
                members = value.values() if isinstance(value, dict) else value
                return self.either(self.value(member, want, path[place + 1 :]) for member in members)
            value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
        if want == ANY:
            return [] if value is MISSING else [((Input(Source.DEFAULT, (about("", value).operand,)), ANY),)]
        return ALWAYS if want.test != "lossy" and satisfies(value, want) else []

    def constant(self, node: Node, names: Names) -> Any:
        """Its value when nothing is varied, or MISSING."""
        if (value := literal(node)) is not MISSING or node.kind != "Name":
            return value
        term = names.bound.get(node.name)
        raw = (
            term.expression
            if term
            else self.space.facts.fixed.get(node.name) or self.space.facts.defaults.get(node.name)
        )
        if term is None and len(definitions := self._defined(node.name, names)) == 1:
            raw = definitions[0].term.expression
        is_plain = isinstance(raw, Traced) and not (term and term.path) and "{{" not in repr(raw.value)
        return raw.value if is_plain and isinstance(raw, Traced) else MISSING

    def both(self, first: Ways, second: Ways) -> Ways:
        if first == ALWAYS or second == ALWAYS:
            return second if first == ALWAYS else first
        return self.best(tuple(dict.fromkeys(one + other)) for one in first for other in second)

    def either(self, choices: Iterable[Ways]) -> Ways:
        ways = list(dict.fromkeys(way for ways in choices for way in ways))
        return (
            ways
            if any(want == ANY and at.source is not Source.GUESS for way in ways[:3] for at, want in way)
            else self.best(ways)
        )

    def best(self, ways: Iterable[Way]) -> Ways:
        """The cheapest that are possible."""
        found = []
        for way in sorted(dict.fromkeys(ways), key=self.assigner.cost):
            if self.assigner.is_possible(way):
                found.append(way)
                if len(found) == _MOST_WAYS or not way:
                    break
        return found

    def _meeting(self, guard: Guard) -> Ways:
        """What seems impossible may only be beyond us, so it is left to chance."""
        if guard.avoids:
            return [*self.avoiding(guard.avoids), GUESSED + GUESSED]
        ways = self.term(guard.term, guard.want)
        if guard.mark not in self._usual:
            # A guess about one condition does not make those about the next free.
            own = Input(Source.GUESS, (str(next(self._guesses)),)), ANY
            return [tuple(own if need in GUESSED else need for need in way) for way in ways] or [(own, *GUESSED)]
        # It holds as things are, so a guess that it does is right, and nothing need be made to exist for it.
        sure = (
            tuple(need for need in way if need[0].source not in (Source.GUESS, Source.OBJECT, Source.CONTENT))
            for way in ways
        )
        return self.best(sure) or ALWAYS

    def _once(self, key: object, solve: Callable[[], Ways], meanwhile: Ways) -> Ways:
        if key not in self._known:
            self._known[key] = meanwhile
            self._known[key] = solve()
        return self._known[key]

    def _name(self, name: str, names: Names, want: Want, path: Path) -> Ways:
        if term := names.bound.get(name):
            return self._once((term, want, path), lambda: self.term(term, want, path), [])
        return self._once((name, names.role, want, path), lambda: self._variable(name, names, want, path), [])

    def _defined(self, name: str, names: Names) -> list[Definition]:
        """Several versions of one role use the same names."""
        definitions = self._definitions.get(name, [])
        return [one for one in definitions if one.term.names.role == names.role] or definitions

    def _variable(self, name: str, names: Names, want: Want, path: Path) -> Ways:
        facts, outer = self.space.facts, Names({}, names.role)
        if name in facts.fixed:
            return self.term(Term(facts.fixed[name], outer), want, path)
        if (ways := cluster_reads.through_own_resource(self, name, want, path)) is not None:
            return ways
        definitions = self._defined(name, names)
        is_derived = any(not amends(one, name) for one in definitions)
        at = self.space.of_variable(name, path, name in self._optional, is_derived)
        default = (None if at else facts.by_role.get(names.role, {}).get(name)) or facts.defaults.get(name)
        if at:
            initial = self.of_input(at, want)
            if default and (want == ANY or self.space.held(self.assigner.unit(at), 0) is COMPUTED):
                untouched: Ways = [((self.assigner.unit(at), UNTOUCHED),)]
                initial = self.either(
                    [initial, self.given(lambda: untouched, self.term(Term(default, outer), want, path), want)]
                )
        elif default:
            initial = self.term(Term(default, outer), want, path)
        else:
            is_foreign = not definitions and (name.startswith("ansible_") or name not in self._optional)
            initial = [GUESSED] if is_foreign else self.value(MISSING, want, ())
        if want == ~DEFINED and not path:
            for definition in definitions:
                initial = self.both(initial, self.avoiding(definition.guard) or [GUESSED])
            return initial
        definitions = [one for one in definitions if not amends_elsewhere(one, name, path)]
        if definitions and not at and want != ANY:
            # A task may replace it, and a role's `vars` do.
            is_replaced = any(one.guard is None and not amends(one, name) for one in definitions)
            initial = [] if is_replaced else self.both(initial, self._unreplaced(definitions))
        return self.either([initial, *(self._definition(one, want, path) for one in definitions)])

    def _unreplaced(self, definitions: list[Definition]) -> Ways:
        ways = ALWAYS
        for definition in definitions[:_MOST_AVOIDED]:
            ways = self.both(ways, [*self.avoiding(definition.guard), GUESSED + GUESSED])
        return ways

    def _definition(self, definition: Definition, want: Want, path: Path) -> Ways:
        if definition.task:
            return cluster_reads.through_result(self, definition, want, path)
        return self.given(lambda: self.reaching(definition.guard), self.term(definition.term, want, path), want)

    def of_input(self, at: Input | None, want: Want) -> Ways:
        if at is None:
            return self.value(MISSING, want, ())
        return [((at, want),)] if want == ANY else self.best([((at, want),)])


def _is_lossy(way: Way) -> bool:
    return any(want.test == "lossy" for _, want in way)
