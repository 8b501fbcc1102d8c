"""The common part of CEL, in which definitions write their `x-kubernetes-validations`.

It has literals, fields, `has`, `size`, logic, comparisons, `in`, `?:`, tests of text, `all` and `exists`.
A rule that uses anything else, `oldSelf` included, has no verdict.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from pytest_applier.cluster.schema.patterns import matches
from pytest_applier.records import NamedTuple

_MOST_TOKENS = 400
_MOST_DEPTH = 40
_TOKEN = re.compile(r"""r'[^']*'|r"[^"]*"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\d[\w.]*|\w+|&&|\|\||[=!<>]=|\S""")
_CONSTANTS = {"true": True, "false": False}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TEXT_TESTS = {"startsWith": str.startswith, "endsWith": str.endswith, "contains": str.__contains__}
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}


class _NoVerdictError(Exception):
    pass


class _NoSuchKeyError(Exception):
    pass


class _Scope(NamedTuple):
    names: dict[str, Any]
    spend: Callable[[int], None]


_Expression = Callable[[_Scope], Any]


def holds(rule: str, value: Any, spend: Callable[[int], None]) -> bool | None:
    """`spend` is told of the work done. A rule that reads an absent field does not hold."""
    if (compiled := _compiled(rule)) is None:
        return None
    try:
        spend(len(rule))
        return bool(_of_type(compiled(_Scope({"self": value}, spend)), bool))
    except _NoSuchKeyError:
        return False
    except _NoVerdictError:
        return None


@lru_cache(maxsize=1024)
def _compiled(rule: str) -> _Expression | None:
    tokens = _TOKEN.findall(rule[:10_000])
    if len(rule) > 10_000 or len(tokens) > _MOST_TOKENS or "oldSelf" in tokens:
        return None
    parser = _Parser(tokens)
    try:
        expression = parser.conditional()
    except _NoVerdictError:
        return None
    return None if parser.tokens else expression


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]
        self._size = len(tokens)
        self._depth = 0

    def conditional(self) -> _Expression:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise _NoVerdictError
        result = test = self._joined("||", partial(self._joined, "&&", self._relation))
        if self._accept("?"):
            then = self.conditional()
            self._expect(":")
            result = partial(_choose, test, then, self.conditional())
        self._depth -= 1
        return result

    def _joined(self, sign: str, operand: Callable[[], _Expression]) -> _Expression:
        parts = [operand()]
        while self._accept(sign):
            parts.append(operand())
        if len(parts) == 1:
            return parts[0]
        return lambda scope: _decide(sign == "||", (partial(part, scope) for part in parts))

    def _relation(self) -> _Expression:
        left = self._negation()
        if sign := self._accept("==", "!=", "in", *_ORDERINGS):
            right = self._negation()
            return lambda scope: _compare(sign, left(scope), right(scope), scope)
        return left

    def _negation(self) -> _Expression:
        if self._accept("!"):
            operand = self._member()
            return lambda scope: not _of_type(operand(scope), bool)
        return self._member()

    def _member(self) -> _Expression:
        result = self._primary()
        while self._accept("."):
            name = self._name()
            result = self._method(result, name) if self._accept("(") else _Field(result, name)
        return result

    def _method(self, subject: _Expression, name: str) -> _Expression:
        if name in ("all", "exists"):
            variable = self._name()
            self._expect(",")
            return partial(_quantify, name == "exists", subject, variable, self._only_argument(), self._size)
        if name == "size":
            self._expect(")")
            return partial(_size, subject)
        if name == "matches" or name in _TEXT_TESTS:
            return partial(_test_text, name, subject, self._only_argument())
        raise _NoVerdictError

    def _primary(self) -> _Expression:
        if self._accept("("):
            return self._only_argument()
        if self._accept("["):
            members = [self.conditional()]
            while self._accept(","):
                members.append(self.conditional())
            self._expect("]")
            return lambda scope: [member(scope) for member in members]
        token = self._next()
        if token == "size" and self._accept("("):
            return partial(_size, self._only_argument())
        if token == "has" and self._accept("(") and isinstance(field := self._only_argument(), _Field):
            return field.is_set
        if token.isidentifier() and token not in (*_CONSTANTS, "null"):
            return partial(_variable, token)
        value = _literal(token)
        return lambda _: value

    def _only_argument(self) -> _Expression:
        argument = self.conditional()
        self._expect(")")
        return argument

    def _accept(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else ""

    def _expect(self, wanted: str) -> None:
        if not self._accept(wanted):
            raise _NoVerdictError

    def _next(self) -> str:
        if not self.tokens:
            raise _NoVerdictError
        return self.tokens.pop()

    def _name(self) -> str:
        if not (name := self._next()).isidentifier():
            raise _NoVerdictError
        return name


class _Field:
    def __init__(self, owner: _Expression, name: str) -> None:
        self._owner = owner
        # Kubernetes spells `a-b` as `a__dash__b`, and a reserved word as `__namespace__`.
        self._key = re.sub(r"__([a-z]+)__", lambda found: _ESCAPES.get(found[1], found[1]), name)

    def __call__(self, scope: _Scope) -> Any:
        if (value := self._value(scope)) is None:
            raise _NoSuchKeyError
        return value

    def is_set(self, scope: _Scope) -> bool:
        return self._value(scope) is not None

    def _value(self, scope: _Scope) -> Any:
        return _of_type(self._owner(scope), dict).get(self._key)


def _literal(token: str) -> Any:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if re.fullmatch("[0-9]{1,18}", token):
        return int(token)
    if re.fullmatch(r"""r?(['"]).*\1""", token, re.DOTALL):
        if token[0] == "r":
            return token[2:-1]
        if "\\" not in re.sub(r"""\\[\\'"]""", "", token):
            return re.sub(r"\\(.)", r"\1", token[1:-1])
    raise _NoVerdictError


def _of_type(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise _NoVerdictError
    return value


def _variable(name: str, scope: _Scope) -> Any:
    if name not in scope.names:
        raise _NoVerdictError
    return scope.names[name]


def _choose(test: _Expression, then: _Expression, otherwise: _Expression, scope: _Scope) -> Any:
    return then(scope) if _of_type(test(scope), bool) else otherwise(scope)


def _decide(decisive: bool, operands: Iterable[Callable[[], Any]]) -> bool:
    """In CEL, one decisive operand outweighs an error in any other, whichever comes first."""
    failure: Exception | None = None
    for operand in operands:
        try:
            if _of_type(operand(), bool) == decisive:
                return decisive
        except _NoVerdictError as unsure:
            failure = unsure
        except _NoSuchKeyError as absent:
            failure = failure or absent
    if failure:
        raise failure
    return not decisive


def _quantify(decisive: bool, subject: _Expression, name: str, test: _Expression, cost: int, scope: _Scope) -> bool:
    def passes(member: Any) -> Any:
        scope.spend(cost)
        return test(scope._replace(names={**scope.names, name: member}))

    return _decide(decisive, (partial(passes, member) for member in _of_type(subject(scope), list, dict)))


def _size(subject: _Expression, scope: _Scope) -> int:
    return len(_of_type(subject(scope), str, list, dict))


def _compare(sign: str, left: Any, right: Any, scope: _Scope) -> bool:
    if sign in _ORDERINGS:  # text may be a time or a duration, which is ordered otherwise
        return bool(_ORDERINGS[sign](_of_type(left, int, float), _of_type(right, int, float)))
    _of_type(left, str, int, float, bool)
    if sign == "in":
        scope.spend(len(_of_type(right, list, dict)))
        return left in right
    return bool(left == _of_type(right, str, int, float, bool)) == (sign == "==")


def _test_text(name: str, subject: _Expression, argument: _Expression, scope: _Scope) -> bool:
    text, other = _of_type(subject(scope), str), _of_type(argument(scope), str)
    scope.spend(len(text) // 100)
    found = matches(other, text, scope.spend) if name == "matches" else _TEXT_TESTS[name](text, other)
    return bool(_of_type(found, bool))
