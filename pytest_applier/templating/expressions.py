"""Evaluates Jinja's expressions on Traced values. Each method is named after the node that it handles."""

from __future__ import annotations

import re
from collections.abc import Callable

from pytest_applier.templating import operators
from pytest_applier.templating.budget import MEMBER_SIZE, require_size
from pytest_applier.templating.compiled import reference
from pytest_applier.templating.growth import extended, has_grown
from pytest_applier.templating.loops import Loop
from pytest_applier.templating.members import follow
from pytest_applier.templating.pieces import Printer
from pytest_applier.templating.plugins.dispatch import apply
from pytest_applier.templating.provenance import Excused, Literal, UnsetEnvironment, began_as, depending
from pytest_applier.templating.run import Access
from pytest_applier.templating.syntax import Node
from pytest_applier.templating.tables import Table, solid
from pytest_applier.templating.text import spelt
from pytest_applier.templating.values import OMIT, UNDEFINED, Function, Undefined, first_undefined
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.kinds import is_template, type_name
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.telltale import Telltale
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown

_GLOBALS = frozenset(
    {"range", "dict", "lipsum", "cycler", "joiner", "namespace", "lookup", "query", "q", "now", "undef"}
)
_LONG_LIST = 8
_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_]\w*)[^{}]{0,200}\}\}")


class Expressions(Printer):
    def value(self, node: Node) -> Traced:
        budget = self.budget
        budget.left -= 2
        if budget.left < 0:
            raise budget.exhausted()
        self.span = node.span
        handler = _HANDLERS.get(node.kind)
        result = handler(self, node) if handler else self._arithmetic(node)
        if self.copying and result.parts is not None:
            # It may be changed in place, and then its parts would no longer match.
            return Traced(result.value.copy() if hasattr(result.value, "copy") else result.value, sources=(result,))
        return result

    def arguments(self, node: Node) -> tuple[list[Traced], dict[str, Traced]]:
        arguments = [self.value(argument) for argument in node.args]
        options = {keyword.key: self.value(keyword.value) for keyword in node.kwargs}
        if node.dyn_args:
            arguments += self.each(self.value(node.dyn_args))
        if node.dyn_kwargs:
            more = self.decided(self.value(node.dyn_kwargs))
            if not isinstance(more.value, dict):
                raise self.failure(f"`**` needs a mapping, and gets {type_name(more.value)}")
            options.update(more.items())
        self.span = node.span
        return arguments, options

    def Const(self, node: Node) -> Traced:
        literal = Literal(node.value, self.place)
        if not is_template(node.value):
            return literal
        if self.renders_constants:
            return self.embedded(Traced(node.value, self.place))
        return self._never_evaluated(literal) if not self.source.file else literal

    def _never_evaluated(self, literal: Literal) -> Traced:
        """Only a second pass fills in a variable that quoted text names, as a fact gets before data tagging."""
        placeholder = _PLACEHOLDER.search(literal.value)
        tag = self.source.text[self.span[0] : self.span[1]]
        is_escape = tag.strip("{}-'\" ") == literal.value.strip("{}-'\" ")
        if placeholder is None or is_escape or self.scope.definition(placeholder[1]) is None:
            return literal
        message = (
            f"Ansible {self.ansible.release} does not evaluate `{placeholder[0]}` in this quoted text, so it ships"
        )
        help = f"join the text and the variable with `~`, as in `'text' ~ {placeholder[1]}`"
        finding = error("layer-collision", message, self.place, help).mended_by(Remedy.JOIN_VARIABLE, placeholder[1])
        return Telltale(literal.value, literal, finding, placeholder[0])

    def TemplateData(self, node: Node) -> Traced:
        return Traced(node.data, self.place)

    def Name(self, node: Node) -> Traced:
        path = reference(node)
        if path is None:
            return self._computed_member(node)
        if local := self.frame.find(path.name):
            return follow(self, local, list(path.steps)) if path.steps else local
        # In a loop, the same reading serves every turn, and so does the history of its members.
        source, found = self._references.get(node, (None, None))
        if found is None or source is not self.source:
            steps = list(path.steps)
            found = self.name(path.name, steps)
            found = follow(self, found, steps) if steps else found
            if not self.copying:
                self._references[node] = self.source, found
        return found

    def _computed_member(self, node: Node) -> Traced:
        steps: list[Access] = []
        while node.kind == "Getattr" or (node.kind == "Getitem" and node.arg.kind != "Slice"):
            dotted = node.kind == "Getattr"
            steps.append(Access(Traced(node.attr) if dotted else self.value(node.arg), dotted))
            node = node.node
        steps.reverse()
        root = self.name(node.name, steps) if node.kind == "Name" else self.value(node)
        return follow(self, root, steps) if steps else root

    Getattr = Name

    def Getitem(self, node: Node) -> Traced:
        if node.arg.kind != "Slice":
            return self.Name(node)
        whole = self.value(node.node)
        bounds = [self.value(end) if end else Traced(None) for end in (node.arg.start, node.arg.stop, node.arg.step)]
        if isinstance(whole.value, Undefined):
            return follow(self, whole, [Access(Traced(0), False)])
        if any(isinstance(given.value, str) and has_unknown(given.value) for given in (whole, *bounds)):
            return self.unknown_from(whole, *bounds)
        self.require_defined(*bounds)
        part = slice(*(end.value for end in bounds))
        if isinstance(whole.value, list):
            members = self.guarded("a slice", bounds, lambda: self.each(whole)[part])
            return depending(Traced.sequence(members, self.place), *bounds)
        return self.made(self.guarded("a slice", [whole], lambda: whole.value[part]), [whole, *bounds], "sliced", None)

    def name(self, name: str, steps: list[Access]) -> Traced:
        if local := self.frame.find(name):
            return local
        if raw := self.scope.definition(name):
            return self.read(self.scope, name, raw, steps)
        if name == "omit":
            return Traced(OMIT, self.place, note="omit")
        if name in ("hostvars", "vars"):
            table = Table(self, self.scope, name == "hostvars", evaluate=self.ansible.data_tagging)
            return Traced(table, self.place)
        if name in _GLOBALS and name not in self.ansible.lacks:
            from pytest_applier.templating.functions import global_function

            return global_function(self, name)
        return self.missing(self.scope, name)

    def List(self, node: Node) -> Traced:
        members = [solid(self.value(member)) for member in node.items]
        values = [member.value for member in members]
        return Traced(tuple(values) if node.kind == "Tuple" else values, self.place, parts=members)

    Tuple = List

    def Dict(self, node: Node) -> Traced:
        pairs = [(self.value(pair.key), solid(self.value(pair.value))) for pair in node.items]
        keys = [key for key, _ in pairs]
        parts = self.guarded("a mapping's key", keys, lambda: {key.value: member for key, member in pairs})
        mapping = Literal({key: member.value for key, member in parts.items()}, self.place, parts=parts)
        return depending(mapping, *keys)

    def CondExpr(self, node: Node) -> Traced:
        test = self.value(node.test)
        truth = self.truth(test)
        if truth is None:
            return self.unknown_from(test)
        if truth or node.expr2:
            return self.chosen_by(test, self.value(node.expr1 if truth else node.expr2))
        place = self.place
        message = "this `if` is false, and has no `else`"
        return Traced(
            Undefined(self, lambda: error("undefined-variable", message, place), True), place, sources=(test,)
        )

    def And(self, node: Node) -> Traced:
        deciding = node.kind == "Or"
        left = self.value(node.left)
        truth = False if deciding and began_as(left, UnsetEnvironment) else self.truth(left)
        if truth is deciding:
            return left
        if truth is not None:
            return depending(self.value(node.right), *(() if is_unknown(left.value) else (left,)))
        return self.unknown_from(left)

    Or = And

    def test(self, node: Node) -> Traced:
        """An expression of which only the truth counts, so `unknown and false` is false."""
        if node.kind not in ("And", "Or"):
            return self.value(node)
        deciding = node.kind == "Or"
        left = self.test(node.left)
        truth = self.truth(left)
        if truth is not None:
            return left if truth is deciding else depending(self.test(node.right), left)
        try:
            right = self.test(node.right)
            settled = self.truth(right) is deciding
            return Traced(deciding, self.place, sources=(right,)) if settled else self.unknown_from(left, right)
        except ApplierError:
            return self.unknown_from(left)  # the left side may well be there to prevent this failure

    def Not(self, node: Node) -> Traced:
        operand = self.test(node.node)
        truth = self.truth(operand)
        return self.unknown_from(operand) if truth is None else Traced(not truth, self.place, sources=(operand,))

    def Neg(self, node: Node) -> Traced:
        operand = self.value(node.node)
        self.require_defined(operand)
        if self.has_unknown(operand):
            return self.unknown_from(operand)
        value = self.guarded("a sign", [operand], lambda: -operand.value if node.kind == "Neg" else +operand.value)
        return Traced(value, self.place, sources=(operand,), note="arithmetic", cause=Change.ARITHMETIC)

    Pos = Neg

    def Concat(self, node: Node) -> Traced:
        operands = [solid(self.value(operand)) for operand in node.nodes]
        operands = [self.printed_null(given) if given.value is None else given for given in operands]
        require_size(sum(self.survey(operand.value).size for operand in operands))
        text = self.made(
            "".join(spelt(operand, self.python2) for operand in operands), operands, "joined as text", Change.JOINED
        )
        structures = [operand.value for operand in operands if isinstance(operand.value, dict | list)]
        if structures and self.survey(structures).holds & UNDEFINED:
            text.finding = first_undefined(structures).explain()
            if self.ansible.data_tagging:
                raise ApplierError(text.finding)
        return text

    def Compare(self, node: Node) -> Traced:
        operands = [self.value(node.expr)]
        for comparison in node.ops:
            operands.append(self.value(comparison.expr))
            outcome = self.compare(comparison.op, *operands[-2:])
            if outcome is None:
                return self.unknown_from(*operands)
            if not outcome:
                break
        return Traced(outcome, self.place, sources=tuple(operands), note="compared")

    def _arithmetic(self, node: Node) -> Traced:
        left, right = operands = solid(self.value(node.left)), solid(self.value(node.right))
        self.require_defined(left, right)
        symbol, function = operators.ARITHMETIC[node.kind]
        kinds = {type(operand.value) for operand in operands}
        if symbol == "+" and kinds == {list}:
            require_size(self.survey(left.value).size + self.survey(right.value).size)
            if len(left.value) < _LONG_LIST or self.copying:
                # A member leads back to its list, and an empty list has none to do so.
                empty = [operand for operand in operands if not operand.value and operand.sources]
                return depending(Traced.sequence(self.each(left) + self.each(right), self.place), *empty)
            if not has_grown(left):
                self.budget.spend(MEMBER_SIZE * len(left.value))
            return extended(left, self.each(right), self.place, self.survey)
        joins_text = symbol == "+" and kinds == {str} and not all(is_unknown(operand.value) for operand in operands)
        if not joins_text and (self.has_unknown(left) or self.has_unknown(right)):
            return self.unknown_from(left, right)
        result = self.guarded(f"`{symbol}`", operands, lambda: function(left.value, right.value))
        if joins_text:
            return self.made(result, operands, "joined as text", Change.JOINED)
        return self.made(result, operands, "arithmetic", Change.ARITHMETIC)

    def Call(self, node: Node) -> Traced:
        function = self.value(node.node)
        return self.call(function, *self.arguments(node))

    def call(self, function: Traced, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
        if is_unknown(function.value):
            return self.unknown_from(function, *arguments)
        if isinstance(function.value, Undefined) and self.ansible.data_tagging:
            return function
        self.require_defined(function)
        if not isinstance(function.value, Function | Loop):
            raise self.failure(f"{type_name(function.value)} cannot be called")
        result: Traced = function.value.call(arguments, options)
        return result

    def Filter(self, node: Node, operand: Traced | None = None) -> Traced:
        """`operand` is the text of a `{% filter %}` block, which stands where the innermost filter has no input."""
        if operand is None:
            operand = self.value(node.node)
        elif node.node:
            operand = self.Filter(node.node, operand)
        if node.name in ("defined", "undefined") and began_as(operand, Excused):
            return Traced(node.name == "defined", self.place, sources=self.reads_behind(operand))
        arguments, options = self.arguments(node)
        return apply(self, node.kind.lower(), node.name, [operand, *arguments], options)

    Test = Filter


_HANDLERS: dict[str, Callable[[Expressions, Node], Traced]] = {
    name: handler for name, handler in vars(Expressions).items() if name[0].isupper()
}
