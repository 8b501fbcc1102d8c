"""What expressions, filters and statements all do with values: test, compare, loop over and fail on them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from operator import length_hint
from typing import Any

from pytest_applier.templating import diagnostics, operators
from pytest_applier.templating.budget import require_size
from pytest_applier.templating.provenance import View, depending, each_member, unwrapped
from pytest_applier.templating.run import NeedsCopies, TemplateRun, Undecidable
from pytest_applier.templating.tables import Table
from pytest_applier.templating.text import spelt
from pytest_applier.templating.values import Generator, Misuse, NotModelled, Undefined, first_undefined
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Hop, Severity, error, warning
from pytest_applier.values.kinds import type_name
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.telltale import Telltale
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, KnownInPart, has_unknown, is_unknown

_COMPARED_PER_STEP = 1024
_STEPS_TO_TRACE_A_MEMBER = 6
_SPELT_LIST = re.compile(r"""(?s)\s*\[\s*['"{].*\]\s*|\[\d+,[\d, ]*\]\s*""")


def _are_unlike(left: Any, right: Any) -> bool:
    """Whether one is a structure and the other another kind of value, so that no member matters."""
    plain = all(
        isinstance(value, dict | list | str | int | float | None) and not is_unknown(value) for value in (left, right)
    )
    return plain and type(left) is not type(right) and (isinstance(left, dict | list) or isinstance(right, dict | list))


class Operations(TemplateRun):
    # The tests and loops that enclose what is being evaluated.
    control: tuple[Traced, ...] = ()

    def made(self, value: Any, inputs: Sequence[Traced], note: str, cause: Change | None = Change.FILTER) -> Traced:
        # First, since surveying a long text is slow.
        if isinstance(value, (str, list, dict)):
            self.budget.spend(len(value) if isinstance(value, str) else 8 * len(value))
        require_size(self.survey(value).size)
        return Traced(value, self.place, sources=tuple(inputs), note=note, cause=cause)

    def truth(self, traced: Traced) -> bool | None:
        """None if it is unknown."""
        value = traced.value
        if isinstance(value, str) and has_unknown(value) and not MARKER.sub("", value):
            return None
        return bool(value)

    def chosen_by(self, test: Traced, choice: Traced) -> Traced:
        """The choice, with a warning if the text `false` made it, which counts as true."""
        is_false_text = test.variable and isinstance(test.value, str) and test.value.lower() == "false"
        if not is_false_text or (isinstance(choice.value, str) and "false" in choice.value.lower()):
            return depending(choice, test)
        message = f"`{test.note}` is the text `false`, which counts as true here"
        finding = warning("bad-item", message, self.place, "put `| bool` after it")
        return depending(choice, test.becomes(test.value, finding=finding))

    def decided(self, traced: Traced) -> Traced:
        """The value, which the template cannot go on without."""
        if isinstance(traced.value, str) and has_unknown(traced.value):
            raise Undecidable(self.unknown_from(traced))
        return traced

    def each(self, traced: Traced) -> list[Traced]:
        """The members of something to loop over."""
        require_size(self.survey(self.decided(traced).value).size)
        if isinstance(traced.value, str):
            traced = self.as_sequence(traced)
            require_size(len(traced.value) * 16)
        count = len(traced.value.members) if isinstance(traced.value, Generator) else length_hint(traced.value)
        is_computed = isinstance(traced.value, list) and unwrapped(traced)[0].parts is None
        self.budget.step(count * _STEPS_TO_TRACE_A_MEMBER if is_computed else count)
        members: list[Traced] = self.guarded("a loop", [traced], lambda: list(each_member(traced)))
        return members

    def as_sequence(self, text: Traced) -> Traced:
        """For a value that is about to be taken apart. It carries a finding if it is text that spells a list."""
        if not isinstance(text.value, str) or not _SPELT_LIST.fullmatch(text.value):
            return text
        subject = f"`{text.note}`" if text.variable else "this"
        message = f"{subject} is text that only looks like a list, so it is taken apart letter by letter"
        flagged = View(text, self.place)
        report = warning if self.source.file else error
        finding = report("value-changed", message, self.place, "put `| from_yaml` after it")
        flagged.finding = finding.mended_by(Remedy.PARSE_VARIABLE, text.note) if text.variable else finding
        return flagged

    def printed_with_undefined(self, structure: Traced, severity: Severity) -> Traced:
        """Before data tagging, Python prints the name of the class that stands for an undefined member, and goes on."""
        finding = first_undefined(structure.value).explain()._replace(severity=severity)
        text = spelt(structure, self.python2)
        return structure.becomes(
            text, "printed with an undefined member", self.place, finding, Change.PRINTED_UNDEFINED
        )

    def printed_null(self, null: Traced) -> Traced:
        subject = f"`{null.note}`" if null.variable else "this value"
        help = "give it a value, or a fallback with `| default('', true)`: plain `default` keeps null"
        finding = error("value-changed", f"{subject} is null, and is printed as `None`", self.place, help)
        return Telltale("None", null, finding, "None", "printed as Python does")

    def guarded(self, what: str, inputs: Sequence[Traced], work: Callable[[], Any]) -> Any:
        """Turns Python's complaints into findings. Their own text is left out, as it may quote a secret."""
        try:
            return work()
        except (ApplierError, Undecidable, NeedsCopies, RecursionError):
            raise
        except NotModelled as gap:
            raise ApplierError(diagnostics.not_modelled(str(gap), self.place)) from None
        except Misuse as misuse:
            raise self.failure(f"{what} {misuse}") from None
        except ZeroDivisionError:
            raise self.failure(f"{what} divides by zero") from None
        except Exception as problem:
            if isinstance(problem, TypeError):
                self._blame_lost_type(what, inputs)
            types = " and ".join(type_name(given.value) for given in inputs[:3]) or "no argument"
            lists = any(type(given.value).__name__ == "Generator" for given in inputs)
            help = "put `| list` after the filter that gives the generator" if lists else ""
            raise self.failure(f"{what} fails on {types} ({type(problem).__name__})", help) from None

    def _blame_lost_type(self, what: str, inputs: Sequence[Traced]) -> None:
        for given in inputs:
            node = given
            while isinstance(node, View):
                node = node.sources[0]
            if node.cause is Change.RENDERED_AS_TEXT and isinstance(number := node.sources[0].value, int | float):
                subject = f"`{given.note}`" if given.variable else "its operand"
                message = f"{what} needs a number, and {subject} has become text"
                cast = "float" if isinstance(number, float) else "int"
                help = f"convert it here with `| {cast}`"
                trail = (Hop("", "text", node.location, node.note, node.cause),)
                raise ApplierError(error("type-mismatch", message, self.place, help)._replace(trail=trail))

    def compare(self, name: str, left: Traced, right: Traced) -> bool | None:
        symbol, function = operators.COMPARISONS[name]
        first, second = left.value, right.value
        kind = type(first)
        if kind is type(second) and (
            (kind is int and name not in ("in", "notin"))
            or (kind is str and len(second) < _COMPARED_PER_STEP and not has_unknown(first) and not has_unknown(second))
        ):
            return bool(function(first, second))
        by_key = name in ("in", "notin") and isinstance(right.value, dict)
        if name in ("eq", "ne") and _are_unlike(left.value, right.value):
            return name == "ne"
        if name in ("in", "notin") and isinstance(first, str) and is_unknown(second):
            whole, *_ = unwrapped(right)
            if isinstance(whole, KnownInPart) and first in whole.known:
                return name == "in"
        if self.has_unknown(left) or (any(map(has_unknown, right.value)) if by_key else self.has_unknown(right)):
            return None
        if name in ("in", "notin") and isinstance(right.value, Table) and left.value not in right.value:
            absent = right.value.take(str(left.value), [])
            if self.has_unknown(absent):
                raise Undecidable(absent)
        values = [first, second]
        self.budget.step(0 if by_key else self.survey(right.value).size // _COMPARED_PER_STEP)
        for value in values:
            if isinstance(value, Undefined) and not (name in ("in", "notin") and value is left.value):
                str(value)
        if self.python2 and name in operators.ORDERINGS:
            values = self.guarded(
                f"`{symbol}`", [left, right], lambda: operators.python2_order(left.value, right.value)
            )
        return bool(self.guarded(f"`{symbol}`", [left, right], lambda: function(*values)))

    def require_defined(self, *operands: Traced) -> None:
        for operand in operands:
            if isinstance(operand.value, Undefined):
                operand.value.fail()
