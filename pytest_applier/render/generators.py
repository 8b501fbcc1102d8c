"""The `expression` generator of Template parameters, seeded."""

from __future__ import annotations

import random
import re
import string

from pytest_applier import limits
from pytest_applier.values.findings import ApplierError, Finding, error
from pytest_applier.values.stand_ins import Origin, StandIn
from pytest_applier.values.traced import Traced

_SYMBOLS = "~!@#$%^&*()-_+={}[]\\|<,>.?/\"';:`"
_ALPHANUMERIC = string.ascii_letters + string.digits
_ORDER = _ALPHANUMERIC + _SYMBOLS
_CLASSES = {"\\w": _ALPHANUMERIC + "_", "\\d": string.digits, "\\a": _ALPHANUMERIC, "\\A": _SYMBOLS}
_COUNTED_SET = r"\[([a-zA-Z0-9\\-]+)\]\{([0-9]+)\}"
_RANGE = r"\\?[a-zA-Z0-9]-?[a-zA-Z0-9]?"
# What is left of a regular expression that oc did not recognise.
_PATTERN_SYNTAX = r"\[[^\[\]]+\]|\\[wdaA]|\{[0-9]+(,[0-9]*)?\}"
_FORM = "ranges or `\\w`, `\\d`, `\\a`, `\\A` in brackets, then one count, such as `[a-zA-Z0-9]{16}`"


def generate(name: str, expression: Traced, seed: str) -> Traced:
    """A value for the parameter `name`: always the same one for the same seed."""
    chooser = random.Random(f"{seed}\0{name}".encode(errors="replace"))
    pieces = re.split(_COUNTED_SET, expression.value)
    literals = pieces[::3]
    if len(literals) * 255 > limits.RENDERED_CHARACTERS:
        raise _refuse(name, expression, "would be longer than the limit on rendered text")
    value = [literals[0]]
    for members, count, literal in zip(pieces[1::3], pieces[2::3], literals[1:], strict=True):
        length = int(count.lstrip("0")[:4] or 0)
        if not 0 < length < 256:
            raise _refuse(name, expression, "has a count outside 1 to 255")
        value += [*chooser.choices(_alphabet(name, expression, members), k=length), literal]
    note = f"`{name}` is generated"
    if re.search(_PATTERN_SYNTAX, "\0".join(literals)):
        return expression.becomes("".join(value), note, finding=_shipped_literally(name, expression))
    if len(literals) == 1:
        return expression.becomes(expression.value, note)
    generated = StandIn("".join(value), expression.location, Origin.GENERATED, note)
    generated.sources, generated.unsafe = (expression,), expression.unsafe
    return generated


def _alphabet(name: str, expression: Traced, members: str) -> str:
    if members[:2] not in _CLASSES and not re.fullmatch("[a-zA-Z0-9]-[a-zA-Z0-9]", members[-3:]):
        raise _refuse(name, expression, "has a set that neither starts with a class nor ends with a range")
    alphabet: set[str] = set()
    for first, last in dict.fromkeys((member[0], member[-1]) for member in re.findall(_RANGE, members)):
        if first + last not in _CLASSES and _ORDER.index(first) > _ORDER.index(last):
            raise _refuse(name, expression, "has a range that runs backwards: the order is `a-z`, `A-Z`, `0-9`")
        # The upper end of a range is never produced.
        alphabet.update(_CLASSES.get(first + last) or _ORDER[_ORDER.index(first) : _ORDER.index(last)])
    if not alphabet:
        raise _refuse(name, expression, "has an empty range, on which `oc process` crashes")
    return "".join(sorted(alphabet))


def _refuse(name: str, expression: Traced, problem: str) -> ApplierError:
    message = f"the generator of `{name}` {problem}"
    return ApplierError(error("bad-parameter", message, expression.location, f"write {_FORM}"))


def _shipped_literally(name: str, expression: Traced) -> Finding:
    message = f"`oc process` does not know this pattern, so it becomes the value of `{name}` as it is written"
    return error("value-changed", message, expression.location, f"write {_FORM}")
