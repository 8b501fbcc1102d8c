"""`json_query`, through the same `jmespath` package that Ansible uses."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jmespath import compile as parse
from jmespath import exceptions, visitor

from pytest_applier.templating.budget import require_size
from pytest_applier.templating.plugins.registry import Hidden, Plugins
from pytest_applier.templating.values import Misuse
from pytest_applier.values.unknown import has_unknown, is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_LONGEST_QUERY = 10_000
# Nodes that look inside the value that they are given, and those that judge what their children give.
_LOOK_INSIDE = frozenset({"field", "index", "slice"})
_TAKE_APART = frozenset({"projection", "value_projection", "filter_projection", "flatten"})
_JUDGE = frozenset({"comparator", "function_expression", "not_expression", "and_expression", "or_expression"})


class _Interpreter(visitor.TreeInterpreter):  # type: ignore[misc]
    """Stops where the answer depends on an unknown value. One that is only passed on stays in the answer."""

    def __init__(self, step: Callable[[], None], size: Callable[[Any], int]) -> None:
        super().__init__()
        self._step, self._size = step, size
        self._parents: list[dict[str, Any]] = []

    def visit(self, node: dict[str, Any], value: Any) -> Any:
        self._step()
        if node["type"] in _LOOK_INSIDE and is_unknown(value):
            raise Hidden
        self._parents.append(node)
        try:
            result = super().visit(node, value)
        finally:
            self._parents.pop()
        if node["type"] in ("flatten", "function_expression", "multi_select_list", "multi_select_dict"):
            require_size(self._size(result))
        if self._parents and self._hides_answer(self._parents[-1], node, result):
            raise Hidden
        return result

    def _hides_answer(self, parent: dict[str, Any], node: dict[str, Any], result: Any) -> bool:
        kind, children = parent["type"], parent["children"]
        if kind == "function_expression" and parent["value"] in ("length", "keys", "values", "type"):
            return isinstance(result, str) and has_unknown(result)
        if kind in _JUDGE or (kind == "filter_projection" and node is children[2]):
            return has_unknown(result)
        if kind == "flatten" and isinstance(result, list):
            return any(map(is_unknown, result))
        return kind in _TAKE_APART and node is children[0] and is_unknown(result)


@FILTERS.add("community.general.json_query", sight="outline", takes_run=True)
def json_query(run: Operations, data: Any, expr: str) -> Any:
    if len(expr) > _LONGEST_QUERY:
        raise Misuse(f"gets a query longer than the limit of {_LONGEST_QUERY:,} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about `text` between backticks, which is common
            tree = parse(expr).parsed
        return _Interpreter(run.budget.step, lambda value: run.survey(value).size).visit(tree, data)
    except exceptions.JMESPathTypeError as failure:
        raise Misuse(f"gives `{failure.function_name}()` a value of the wrong type") from None
    except (exceptions.ArityError, exceptions.UnknownFunctionError):
        raise Misuse("calls a function that JMESPath lacks, or with the wrong number of arguments") from None
    except exceptions.JMESPathError as failure:
        position = getattr(failure, "lex_position", getattr(failure, "lexer_position", 0))
        raise Misuse(f"gets a query that is not JMESPath, at character {position + 1}") from None
