"""What exploring sets out to reach, each with the ways that may lead there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator
from functools import cache, cached_property
from itertools import islice

from pytest_applier.explore.aims import MOST_TRIES, Approach, Goal
from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.outline import Outline
from pytest_applier.explore.printing import traits_in
from pytest_applier.explore.sites import CodeSite, Print
from pytest_applier.explore.solver import Solver
from pytest_applier.explore.terms import Guard, Names, Term, short_name
from pytest_applier.explore.wants import (
    ANY,
    DEFINED,
    EACH,
    EACH_VALUE,
    GUESSED,
    LOSSY,
    MISSING,
    TRUE,
    Input,
    Source,
    Want,
    Way,
    default_in,
)
from pytest_applier.templating.branches import Arm, Branch
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

_VALUES = (Source.SPEC, Source.STATUS, Source.VARIABLE, Source.ENVIRONMENT)
_MOST_STEPS = 4
_LINES_OF_A_MAPPING = 6


class Goals:
    def __init__(self, outline: Outline, assigner: Assigner, usual: Container[Hashable]) -> None:
        self._outline, self._assigner = outline, assigner
        self._solver = Solver(assigner, outline.definitions, outline.optional, usual)
        self._needs = cache(self._needs_of)
        # By file: the places at which values are used, with the inputs that they are made from.
        self._uses: defaultdict[str, list[tuple[Print, list[Input]]]] = defaultdict(list)
        # By file: the lines of expressions and arms.
        self._sites: defaultdict[str, list[tuple[int, CodeSite]]] = defaultdict(list)
        for mark, location, site in outline.aims:
            if isinstance(mark, Location) or (isinstance(mark, Branch) and mark.arm in (Arm.THEN, Arm.TURN)):
                self._sites[location.file].append((location.line, site))
        for printed, site in outline.prints:
            self._learn_from(printed)
            self._sites[printed.location.file].append((printed.location.line, site))
        assigner.forget()

    def to_reach(self) -> list[Goal]:
        """Tasks, conditions and branches, and then each default and loop."""
        goals: dict[Hashable, Goal] = {}
        for mark, location, site in self._outline.aims:
            goals.setdefault(mark or object(), Goal(mark, location, site.task, [])).sites.append(site)
        values = (
            Goal(None, printed.location, site.task, [site._replace(guard=Guard(site.guard, term, want))])
            for printed, site in self._prints_of_inputs()
            for term, want in self._unseen(printed)
        )
        others = (
            Goal(None, printed.location, site.task, [site.given(test, ~TRUE)])
            for printed, site in self._outline.prints
            if printed.position.is_test
            for test in _careless_tests(printed.term.expression)
        )
        return sorted((*goals.values(), *values, *others), key=lambda goal: goal.rank)

    def to_lose_text(self) -> Iterator[Goal]:
        for printed, site in self._prints_of_inputs():
            if printed.position.is_bare and self._solver.term(printed.term, LOSSY):
                yield Goal(
                    None, printed.location, site.task, [site._replace(guard=Guard(site.guard, printed.term, LOSSY))]
                )

    def ways(self, goal: Goal) -> list[Approach]:
        if goal.ways is None:
            found = sorted(
                (approach for site in goal.sites for approach in self._approaches(site, goal)),
                key=lambda one: self._assigner.cost(one.way),
            )
            is_usual = not goal.mark and found and not self._assigner.cost(found[0].way)
            goal.ways = [one for one in found if not is_usual and (self._assigner.cost(one.way) or self._has_choice)]
        return goal.ways

    def next_way(self, goal: Goal) -> Way | None:
        if not (ways := self.ways(goal)):
            return None
        if ways[0].site:
            ways[0] = ways[0]._replace(way=self._completed(ways[0].way, ways[0].site), site=None)
        return ways[0].way

    def _approaches(self, site: CodeSite, goal: Goal) -> Iterator[Approach]:
        solver, guard = self._solver, site.guard
        steps = solver.last_steps(guard) or ([GUESSED] if isinstance(goal.mark, Location) else [])
        starts = solver.reaching(guard and guard.outer)
        if not isinstance(goal.mark, Branch):
            # A task that depends on unknown content is checked all the same, and an arm is not taken.
            starts, steps = _without_content(starts), _without_content(steps)
        for step in steps[:_MOST_STEPS]:
            joined = ((tuple(dict.fromkeys(start + step)), start) for start in starts)
            possible = (Approach(way, start, step, site) for way, start in joined if self._assigner.is_possible(way))
            yield from islice(possible, MOST_TRIES[goal.rank])

    @cached_property
    def to_readers(self) -> list[Way]:
        """The ways to the facts that are made from a task's result, where a mere switch or value leads there."""
        whole = (way for site in self._outline.readers for way in self._solver.reaching(site.guard)[:1])
        ways = (
            tuple(need for need in way if need[0].source in _VALUES and not self._assigner.is_met(need, 0))
            for way in whole
        )
        plain = (
            way
            for way in ways
            if all(at.source in (Source.SPEC, Source.VARIABLE) and not want.names_a_value for at, want in way)
        )
        return list(filter(self._assigner.cost, dict.fromkeys(plain)))

    def skips_a_write(self, goal: Goal) -> bool:
        return goal.is_condition and goal.mark == (goal.location, False) and goal.task in self._outline.writing

    def defining(self, name: str) -> list[Way]:
        """The ways to a fact's being set."""
        ways = self._solver.node(Node("Name", (0, 0), name=name), Names(), DEFINED)
        return [way for way in ways if self._assigner.cost(way) and all(at.source is not Source.GUESS for at, _ in way)]

    def stops_like(self, place: Location | None) -> list[Location]:
        """With the same last condition, as in the other versions of a role."""
        conditions = {stop: guard and guard.term.expression for stop, guard in self._outline.stops.items()}
        return [
            stop for stop, condition in conditions.items() if place in conditions and condition is conditions[place]
        ]

    def avoiding(self, stop: Location | None) -> list[Way]:
        """The ways past a `fail` or an `assert`."""
        ways = self._solver.avoiding(self._outline.stops.get(stop)) if stop else []
        return [way for way in ways if all(at.source is not Source.GUESS for at, _ in way)]

    def leading_to(self, place: Location | None) -> list[Way]:
        """The ways to the last expression or arm before a place, and in a file of tasks, to the task."""
        sites = self._sites.get(place.file, ()) if place else ()
        before = [(start, site) for start, site in sites if place and start <= place.line]
        nearest = max((start for start, _ in before), default=0)
        return [way for start, site in before if start == nearest for way in self._solver.reaching(site.guard)]

    def required_for(self, place: Location | None, sample: int) -> set[Input]:
        """The settings that every way to the expressions or the task on a line has."""
        sites = self._sites.get(place.file, ()) if place else ()
        here = (site for start, site in sites if place and start == place.line)
        unmet = [
            {self._assigner.unit(need[0]) for need in way if not self._assigner.is_met(need, sample)}
            for site in here
            for way in self._solver.reaching(site.guard)
        ]
        return set.intersection(*unmet) if unmet else set()

    def used_at(self, place: Location | None, with_tests: bool = True) -> list[Input]:
        """The inputs behind the expressions that overlap a place."""
        uses = self._uses.get(place.file, ()) if place else ()
        near = (
            inputs
            for one, inputs in uses
            if (with_tests or not one.position.is_test) and place and _overlap(one.location, place)
        )
        return list(dict.fromkeys(at for inputs in near for at in inputs))

    def printed_below(self, key: Location) -> list[Input]:
        """The inputs on the next line, and those that stand on a line of their own a little further down."""
        return [
            at
            for one, inputs in self._uses.get(key.file, ())
            if 0 < one.location.line - key.line <= (_LINES_OF_A_MAPPING if one.position.trait == "block" else 1)
            for at in inputs
        ]

    @property
    def _has_choice(self) -> bool:
        return len(self._assigner.space.facts.samples) > 1

    def _prints_of_inputs(self) -> Iterator[tuple[Print, CodeSite]]:
        seen = set()
        for printed, site in self._outline.prints:
            key = printed.term.expression, printed.location
            if not printed.position.is_test and key not in seen and self._inputs(printed.term):
                seen.add(key)
                yield printed, site

    def _unseen(self, printed: Print) -> Iterator[tuple[Term, Want]]:
        """What it takes for an expression to print something of an input's, and for its choices to go both ways."""
        expression, names, _ = printed.term
        if printed.position.trait:
            yield printed.term, TRUE
        pending = [expression] if isinstance(expression, Node) else []
        while pending:
            node = pending.pop()
            pending += node.children()
            name = short_name(node) if node.kind == "Filter" and node.node else ""
            if name in ("default", "d"):
                yield Term(node.node, names), TRUE
            elif name == "ternary" or node.kind == "CondExpr":
                yield from ((Term(node.node if name else node.test, names), want) for want in (TRUE, ~TRUE))

    def _inputs(self, term: Term) -> list[Input]:
        return [at for at in self._solver.sources(term) if at.source in _VALUES]

    def _content(self, term: Term) -> list[Input]:
        return [at for at in self._solver.sources(term) if at.source is Source.CONTENT]

    def _learn_from(self, printed: Print) -> None:
        usages, (expression, names, _) = self._assigner.space.usages, printed.term
        self._uses[printed.location.file].append((printed, self._inputs(printed.term) + self._content(printed.term)))
        for node, trait in traits_in(expression) if isinstance(expression, Node) else ():
            for at in self._direct(Term(node, names)):
                usages[at].traits[trait] = None
        if printed.position.is_test:
            for node in _operands(expression) if isinstance(expression, Node) else ():
                self._direct(Term(node, names))
            return
        for at in self._direct(printed.term):
            usages[at].traits[printed.position.trait or "printed"] = None
            usages[at].keys.update(dict.fromkeys(filter(None, [printed.position.key])))
        for at in self._inputs(printed.term):
            for end in range(1, len(at.path)):
                usages[Input(at.source, at.path[:end])].members[at.path[end]] = None

    def _direct(self, term: Term) -> list[Input]:
        """The inputs whose value it is. It notes the defaults that they stand in for."""
        sources = [way[0][0] for way in self._solver.term(term, ANY) if len(way) == 1]
        inputs = [at for at in sources if at.source in (*_VALUES, Source.CONTENT)]
        defaults = [value for at in sources if (value := default_in(at)) is not MISSING]
        for at in inputs:
            usage = self._assigner.space.usages[at]
            usage.defaults += [value for value in defaults if value not in usage.defaults]
            for end in (end for end, key in enumerate(at.path) if key in (EACH, EACH_VALUE)):
                self._assigner.space.usages[Input(at.source, at.path[:end])].members[at.path[end]] = None
        return inputs

    def _completed(self, way: Way, site: CodeSite) -> Way:
        """With the members that are printed on the way, which a structure of our making would otherwise lack."""
        named = {at for at, _ in way}
        needs = (need for prints in site.prints for printed in prints for need in self._needs(printed.term))
        extra = tuple(dict.fromkeys(need for need in needs if need[0] not in named))
        return way + extra if extra and self._assigner.is_possible(way + extra) else way

    def _needs_of(self, term: Term) -> Way:
        node = term.expression
        while isinstance(node, Node) and node.kind == "Filter" and short_name(node) not in ("default", "d"):
            node = node.node
        if not isinstance(node, Node) or node.kind not in ("Getattr", "Getitem", "Name"):
            return ()
        ways = self._solver.term(term._replace(expression=node), DEFINED)
        return tuple(
            (at, want)
            for way in ways[:1]
            for at, want in way
            if want == DEFINED and at.path[1:] and at.source in _VALUES
        )


def _careless_tests(test: Node | Traced | None) -> Iterator[Node]:
    """Each `x is defined` that stands before an `or`, whose other side then runs without `x`."""
    if isinstance(test, Node) and test.kind in ("And", "Or"):
        if test.kind == "Or" and test.left.kind == "Test" and test.left.name == "defined":
            yield test.left
        yield from (*_careless_tests(test.left), *_careless_tests(test.right))


def _without_content(ways: list[Way]) -> list[Way]:
    return list(dict.fromkeys(tuple(need for need in way if need[0].source is not Source.CONTENT) for way in ways))


def _operands(test: Node) -> Iterator[Node]:
    if test.kind in ("Name", "Getattr", "Getitem", "Filter"):
        yield test
    else:
        for child in test.children():
            yield from _operands(child)


def _overlap(one: Location, other: Location) -> bool:
    def span(place: Location) -> tuple[tuple[int, int], tuple[int, int]]:
        return (place.line, place.column), (place.end_line, place.end_column) if place.end_line else (place.line + 1, 0)

    (start, end), (other_start, other_end) = span(one), span(other)
    return start <= other_end and other_start <= end
