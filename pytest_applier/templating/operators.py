"""Arithmetic and comparison on plain values, refused beforehand where the result would be past the limits."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from pytest_applier.templating.budget import MEMBER_SIZE, require_bits, require_size, require_widths
from pytest_applier.templating.values import NotModelled, Surveyor


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        require_bits(left.bit_length() + right.bit_length())
    for sequence, times in ((left, right), (right, left)):
        if isinstance(sequence, str | bytes | list | tuple) and isinstance(times, int):
            require_size(len(sequence) * times * (1 if isinstance(sequence, str | bytes) else MEMBER_SIZE))
    return left * right


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        require_bits((base.bit_length() - 1) * exponent)
    return base**exponent


def remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str | bytes):
        fields = re.findall(r"%(?:\([^)]{0,200}\))?([-#+ \d.*]*)", str(left))
        widths = " ".join(fields)
        if "*" in widths and isinstance(right, tuple):
            widths += " ".join(f" {abs(number)}" for number in right if isinstance(number, int))
        require_widths(widths)
        if isinstance(right, dict):
            require_size(len(fields) * max((Surveyor()(member).size for member in right.values()), default=0))
    return left % right


def python2_order(left: Any, right: Any) -> list[Any]:
    """Stand-ins that Python 3 orders as Python 2 does the values: None, then numbers, then the rest."""
    ranks = [0 if value is None else 1 if isinstance(value, int | float) else 2 for value in (left, right)]
    if ranks[0] != ranks[1] or not ranks[0]:
        return ranks
    try:
        operator.lt(left, right)
    except TypeError:
        raise NotModelled("Python 2's order of unlike values") from None
    return [left, right]


ARITHMETIC: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Add": ("+", operator.add),
    "Sub": ("-", operator.sub),
    "Mul": ("*", multiply),
    "Div": ("/", operator.truediv),
    "FloorDiv": ("//", operator.floordiv),
    "Mod": ("%", remainder),
    "Pow": ("**", power),
}
COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "eq": ("==", operator.eq),
    "ne": ("!=", operator.ne),
    "lt": ("<", operator.lt),
    "lteq": ("<=", operator.le),
    "gt": (">", operator.gt),
    "gteq": (">=", operator.ge),
    "in": ("in", lambda member, collection: member in collection),
    "notin": ("not in", lambda member, collection: member not in collection),
}
ORDERINGS = frozenset({"lt", "lteq", "gt", "gteq"})
