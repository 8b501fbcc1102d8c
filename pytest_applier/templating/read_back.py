"""Reads text as a Python literal, as Ansible does with a template's result before data tagging."""

from __future__ import annotations

import ast
import warnings
from typing import Any

from pytest_applier.templating.budget import PastLimit
from pytest_applier.templating.operators import ARITHMETIC

NOT_A_LITERAL = object()
# Python's parser takes several hundred bytes for each member.
_MEMBERS = 300_000
_JSON_NAMES = {"true": True, "false": False, "null": None}
_OPERATORS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div"}


def python_literal(text: str, json_names: bool, arithmetic: bool) -> Any:
    def literal(node: ast.expr | None) -> Any:
        if isinstance(node, ast.Constant) and not isinstance(node.value, complex | type(...)):
            return node.value
        if isinstance(node, ast.Name) and json_names:
            return _JSON_NAMES[node.id]
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            kind = list if isinstance(node, ast.List) else tuple if isinstance(node, ast.Tuple) else set
            return kind(map(literal, node.elts))
        if isinstance(node, ast.Dict):
            return {literal(key): literal(member) for key, member in zip(node.keys, node.values, strict=True)}
        if isinstance(node, ast.BinOp) and arithmetic:
            return ARITHMETIC[_OPERATORS[type(node.op)]][1](literal(node.left), literal(node.right))
        if isinstance(node, ast.UnaryOp):
            return ast.literal_eval(node)
        raise ValueError

    if len(text) > _MEMBERS and sum(map(text.count, ",[{(+-*\n")) > _MEMBERS:
        raise PastLimit(f"makes text that Ansible would read back as more than the limit of {_MEMBERS:,} values")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return literal(ast.parse(text, mode="eval").body)
    except (ValueError, SyntaxError, TypeError, KeyError, ArithmeticError, MemoryError, RecursionError):
        return NOT_A_LITERAL
