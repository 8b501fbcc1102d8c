"""Executing a Go template, plain or with InfraKit's `var`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier import limits
from pytest_applier.render.go_syntax import Field, Literal, Pipeline, Var, parse
from pytest_applier.render.go_values import value_text
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.kinds import type_name

# A field that is not there. Unlike nil, it has fields in turn, none of them there either.
_ABSENT = object()


class GoTemplate:
    """One pass over one text. Without `variables` it is plain Go, which has no `var`."""

    def __init__(self, context: Any, variables: Mapping[str, Any] | None = None, multipass: bool = False) -> None:
        self.context = _ABSENT if context is None else context
        self.variables = None if variables is None else dict(variables)
        self.multipass = multipass

    def render(self, text: str, file: str) -> str:
        output = []
        size = 0
        for piece in parse(text, file):
            if isinstance(piece, str):
                output.append(piece)
                continue
            value = self.pipeline(piece)
            output.append("<no value>" if value is _ABSENT else value_text(value))
            size += len(output[-1])
            if size > limits.RENDERED_CHARACTERS:
                raise _failure(f"it renders more than the limit of {limits.RENDERED_CHARACTERS // 2**20} MiB", piece)
        return "".join(output)

    def pipeline(self, pipeline: Pipeline) -> Any:
        piped: list[Any] = []
        for first, *rest in pipeline.commands:
            arguments = [*(self.operand(operand, pipeline) for operand in rest), *piped]
            if isinstance(first, Var):
                value = self.var(arguments, pipeline)
            elif isinstance(first, Literal) and first.value is None:
                raise _failure("`nil` is not a command", pipeline)
            elif arguments:
                raise _failure("only a function takes arguments", pipeline)
            else:
                value = self.operand(first, pipeline)
            piped = [_ABSENT if value is None else value]
        return piped[0]

    def operand(self, operand: Literal | Field | Var | Pipeline, within: Pipeline) -> Any:
        if isinstance(operand, Literal):
            return operand.value
        if isinstance(operand, Pipeline):
            return self.pipeline(operand)
        if isinstance(operand, Var):
            return self.var([], within)
        value = self.context if operand.owner is None else self.pipeline(operand.owner)
        for name in operand.names:
            if isinstance(value, Mapping):
                value = value.get(name, _ABSENT)
            elif value is not _ABSENT:
                raise _failure(f"{type_name(value)} has no field `{name}`", within)
        return value

    def var(self, arguments: list[Any], within: Pipeline) -> Any:
        if self.variables is None:
            message = "`var` is InfraKit's function, and a plain Go template fails on it"
            help = 'print it for the next layer: ``{{ `{{ var "name" }}` }}``'
            raise ApplierError(error("layer-collision", message, within.location, help))
        if not arguments or not isinstance(arguments[0], str):
            raise _failure("`var` takes a name, as text", within)
        name, *values = arguments
        if values:
            self.variables[name] = None if values[0] is _ABSENT else values[0]
            return ""
        if self.variables.get(name) is None and self.multipass:
            return f"{{{{ var `{name}` }}}}"
        return self.variables.get(name)


def _failure(problem: str, pipeline: Pipeline) -> ApplierError:
    return ApplierError(error("bad-template", f"the Go template fails: {problem}", pipeline.location))
