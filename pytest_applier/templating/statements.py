"""Runs Jinja's statements, and keeps each piece of output with what wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_applier.templating import output
from pytest_applier.templating.branches import Arm, branch_at
from pytest_applier.templating.compiled import Evidence, names_in_body, quick_test
from pytest_applier.templating.decisions import Decider
from pytest_applier.templating.diagnostics import Source, not_modelled
from pytest_applier.templating.files import included_source
from pytest_applier.templating.forks import chosen_truth, value_in_arm
from pytest_applier.templating.loops import Loop
from pytest_applier.templating.pieces import literal_piece, piece
from pytest_applier.templating.provenance import depending, read_of
from pytest_applier.templating.run import Frame
from pytest_applier.templating.scope import HostScope
from pytest_applier.templating.syntax import Node, Template
from pytest_applier.templating.values import Function, Record
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

_STEPS_PER_MACRO_CALL = 12


class Renderer(Decider):
    """Each method with a capital is named after the node that it handles."""

    def __init__(self, scope: HostScope, source: Source, tolerant: bool, copying: bool) -> None:
        super().__init__(scope, source, tolerant, copying)
        self.observer = scope.surroundings.observer
        self._blocks: dict[str, list[tuple[Node, Source]]] = {}
        self._lists: dict[Traced, list[Traced]] = {}

    def load(self, source: Source, literal_backslashes: bool = False) -> Template:
        self.source = source
        template = source.parse(literal_backslashes)
        self.budget.step_once(template.text, template.steps)
        if not self.ansible.data_tagging and not template.plugins.keys() <= self.scope.shared.plugins_met:
            from pytest_applier.templating.plugins.absent import refuse_misspelt

            refuse_misspelt(self, template.plugins)
        return template

    def render(self, template: Template) -> None:
        self.preload(template.names)
        for node in template.body:
            if node.kind == "Extends":
                self._extend(template, node)
                return
        self.execute(template.body)

    def execute(self, body: list[Node]) -> None:
        for node in body:
            self.budget.step()
            self.span = node.span
            handler = _HANDLERS.get(node.kind)
            if handler is None:
                raise ApplierError(not_modelled("this Jinja statement", self.place))
            handler(self, node)

    @contextmanager
    def inside(self, frame: Frame, source: Source | None = None) -> Iterator[None]:
        # Not restored after a failure, so that its place is known.
        outer = self.frame, self.source, self.control
        self.frame, self.source = frame, source or self.source
        yield
        self.frame, self.source, self.control = outer

    def captured(self, work: Callable[[], None]) -> Traced:
        outer, self.pieces = self.pieces, []
        work()
        pieces, self.pieces = self.pieces, outer
        return output.block_value(self, pieces)

    def write(self, value: Traced, node: Node) -> None:
        self.span = node.span
        self.pieces.append(piece(self, value, node))

    def assign(self, target: Node, value: Traced) -> None:
        if target.kind == "Name":
            self.frame.names[target.name] = value
        elif target.kind == "NSRef":
            owner = self.name(target.name, []).value
            if type(owner) is not Record:
                raise self.failure(f"`set` can only assign to an attribute of a namespace, not of {type_name(owner)}")
            owner.fields[target.attr] = value
        elif self._way and self._way.enclosing and is_unknown(value.value):
            for inner in target.items:
                self.assign(inner, value)
        else:
            members = self.each(value)
            if len(members) != len(target.items):
                raise self.failure(f"{len(members)} values cannot be unpacked into {len(target.items)} names")
            for inner, member in zip(target.items, members, strict=True):
                self.assign(inner, self.touched(member))

    def Output(self, node: Node) -> None:
        for child in node.nodes:
            if child.kind == "TemplateData":
                self.span = child.span
                self.pieces.append(literal_piece(self, child))
            elif self._way and self._way.enclosing:
                self.write(value_in_arm(self, self._way, child), child)
            else:
                self.write(self.value(child), child)

    def If(self, node: Node) -> None:
        outer, assumed = self.control, self._enclosing()
        chosen, tag, arm = node.else_, node, Arm.ELSE
        for branch in (node, *node.elif_):
            self.span = branch.span
            evidence: Evidence = {}
            truth = self._decide(branch, evidence)
            # A branch that is not taken shapes the output too.
            self.decisions.update(evidence)
            if truth or chosen or node.elif_ or self.observer:
                test = Traced(truth, self.place, sources=tuple(evidence)) if self._in_loop else next(iter(evidence))
                self.control = (*self.control, test)
            if truth:
                chosen, tag, arm = branch.body, branch, Arm.THEN
                break
        if self.observer and self._is_certainly_in_a_file():
            self.observer.branch(branch_at(self.source, tag, arm), self.control[len(outer) :])
        if chosen:
            self.execute(chosen)
        self.control = outer
        self._leave_arm(assumed)

    def For(self, node: Node) -> None:
        iterable, assumed = self.value(node.iter), self._enclosing()
        if is_unknown(iterable.value):
            turns = [iterable] if chosen_truth(self, node, node.iter, iterable) else []
            iterable = depending(Traced.sequence(turns, self.place), iterable)
        self._loop(node, iterable, 0)
        self._leave_arm(assumed)

    def _loop(self, node: Node, iterable: Traced, depth: int) -> None:
        members = self._members(iterable)
        # The read counts for all that the loop writes, but one member's history does not count for the others.
        reason = read_of(iterable) if members else iterable
        self.decisions[reason] = None
        frame, control, in_loop = self.frame, self.control, self._in_loop
        self._in_loop = True
        if node.test:
            members = self._passing(node, members)
        if self.observer and self._is_certainly_in_a_file():
            self.observer.branch(branch_at(self.source, node, Arm.TURN if members else Arm.EMPTY), (iterable,))
        loop = Loop(members, depth, lambda inner: self.captured(lambda: self._loop(node, inner, depth + 1)))
        state = Traced(loop)
        self.control = (*control, reason) if members else control
        for loop.index, member in enumerate(members):
            self.budget.step()
            self.frame = Frame(frame)
            self.frame.names["loop"] = state
            self.assign(node.target, self.touched(member))
            if not loop.index:
                self.preload(names_in_body(node))
            self.execute(node.body)
        if not members:
            self.frame = Frame(frame)
            self.execute(node.else_)
        self.frame, self.control, self._in_loop = frame, control, in_loop

    def _members(self, iterable: Traced) -> list[Traced]:
        """An inner loop often goes through the same list on each turn of the outer one."""
        if not self._in_loop or not iterable.variable or self.copying:
            return self.each(iterable)
        if iterable not in self._lists:
            self._lists[iterable] = self.each(iterable)
        return self._lists[iterable]

    def _passing(self, node: Node, members: list[Traced]) -> list[Traced]:
        """The members that the loop's `if` lets through. It leaves a frame of its own in place."""
        self.frame = Frame(self.frame)
        self.span = node.span
        names, evidence, passing = self.frame.names, self.decisions, []
        name = node.target.name if node.target.kind == "Name" else None
        decide, steps = quick_test(node)
        self.budget.step(steps * len(members))
        quick = self._is_straightforward()
        for member in members:
            truth = None
            if name and quick:
                names[name] = member
                truth = decide(self, evidence)
            if truth is None:
                self.assign(node.target, self.touched(member))
                truth = self._decide(node, evidence)
            if truth:
                passing.append(member)
        return passing

    def Assign(self, node: Node) -> None:
        value = self.value(node.node)
        # A list that grows in a loop would otherwise gain a layer of history for each member on each round.
        self.assign(node.target, value if isinstance(value.value, dict | list) else depending(value, *self.control))

    def AssignBlock(self, node: Node) -> None:
        value = self._block_text(node.body)
        self.assign(node.target, self.Filter(node.filter, value) if node.filter else value)

    def FilterBlock(self, node: Node) -> None:
        self.write(self.Filter(node.filter, self._block_text(node.body)), node)

    def _block_text(self, body: list[Node]) -> Traced:
        with self.inside(Frame(self.frame)):
            return self.captured(lambda: self.execute(body))

    def With(self, node: Node) -> None:
        values = [self.value(value) for value in node.values]
        with self.inside(Frame(self.frame)):
            for target, value in zip(node.targets, values, strict=True):
                self.assign(target, value)
            self.execute(node.body)

    def Macro(self, node: Node) -> None:
        self.frame.names[node.name] = self._macro(node, node.name)

    def CallBlock(self, node: Node) -> None:
        function = self.value(node.call.node)
        arguments, options = self.arguments(node.call)
        self.write(self.call(function, arguments, {**options, "caller": self._macro(node, "caller")}), node)

    def _macro(self, node: Node, name: str) -> Traced:
        frame, source = self.frame, self.source
        parameters = [parameter.name for parameter in node.args]
        defaults = dict(zip(reversed(parameters), reversed(node.defaults), strict=False))

        def call(arguments: list[Traced], options: dict[str, Traced]) -> Traced:
            self.budget.step(_STEPS_PER_MACRO_CALL)
            given = {**dict(zip(parameters, arguments, strict=False)), **options}
            extra = {key: option for key, option in options.items() if key not in (*parameters, "caller")}
            for collector, surplus in (("varargs", arguments[len(parameters) :]), ("kwargs", extra)):
                if surplus and not _mentions(node, collector):
                    raise self.failure(f"the macro `{name}` gets an argument that it does not take")
            with self.inside(Frame(frame), source):
                names = self.frame.names
                names.update(given, varargs=Traced.sequence(arguments[len(parameters) :]), kwargs=Traced.mapping(extra))
                for key in parameters:
                    if key not in given:
                        names[key] = self.value(defaults[key]) if key in defaults else self._not_given(name, key)
                return self.captured(lambda: self.execute(node.body))

        return Traced(Function(call, f"<Macro '{name}'>"), self.place)

    def _not_given(self, macro: str, parameter: str) -> Traced:
        message = f"the macro `{macro}` is not given `{parameter}`"
        return self.undefined(lambda place: error("undefined-variable", message, place))

    def _other_file(self, node: Node, optional: bool = False) -> Source | None:
        return included_source(self, self.decided(self.value(node.template)), optional)

    def Include(self, node: Node) -> None:
        if source := self._other_file(node, node.ignore_missing):
            with self.inside(Frame(self.frame if node.with_context else None), source):
                self.render(self.load(source))

    def _module(self, node: Node) -> dict[str, Traced]:
        source = self._other_file(node)
        assert source is not None
        with self.inside(Frame(self.frame if node.with_context else None), source):
            self.captured(lambda: self.render(self.load(source)))
            return self.frame.names

    def Import(self, node: Node) -> None:
        self.frame.names[node.target] = Traced(Record(self._module(node)), self.place)

    def FromImport(self, node: Node) -> None:
        exported = self._module(node)
        for entry in node.names:
            name, alias = (entry, entry) if isinstance(entry, str) else entry
            message = f"the imported template does not define `{name}`"
            absent = self.undefined(lambda place, message=message: error("undefined-variable", message, place))  # type: ignore[misc]
            self.frame.names[alias] = exported.get(name, absent)

    def _extend(self, template: Template, extends: Node) -> None:
        """What follows `{% extends %}` writes nothing itself, and its blocks replace the parent's."""
        position = template.body.index(extends)
        self.execute(template.body[:position])
        pending = list(template.body)
        while pending:
            node = pending.pop()
            pending += node.children()
            if node.kind == "Block":
                self._blocks.setdefault(node.name, []).append((node, self.source))
        self.execute([node for node in template.body[position + 1 :] if node.kind in _DEFINITIONS])
        parent = self._other_file(extends)
        assert parent is not None
        with self.inside(self.frame, parent):
            self.render(self.load(parent))

    def Block(self, node: Node) -> None:
        self._block([*self._blocks.get(node.name, ()), (node, self.source)])

    def _block(self, versions: list[tuple[Node, Source]]) -> None:
        node, source = versions[0]
        with self.inside(Frame(self.frame), source):
            if inherited := versions[1:]:
                function = Function(lambda *_: self.captured(lambda: self._block(inherited)), "<super>")
                self.frame.names["super"] = Traced(function)
            self.execute(node.body)


def _mentions(node: Node, name: str) -> bool:
    return (node.kind == "Name" and node.name == name) or any(_mentions(child, name) for child in node.children())


_DEFINITIONS = frozenset({"Assign", "AssignBlock", "Macro", "Import", "FromImport"})
_HANDLERS: dict[str, Callable[[Renderer, Node], None]] = {
    name: handler for name, handler in vars(Renderer).items() if name[0].isupper()
}
