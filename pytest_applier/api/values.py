"""The outcomes of `applier.variables` and `applier.resolve`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pytest_applier.findings import ApplierError
from pytest_applier.run.results import Publisher
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.traced import Traced
from pytest_applier.unknown import has_unknown, reasons


@contextmanager
def published_errors(publisher: Publisher) -> Iterator[None]:
    """Gives an error the form that it has in a report, and hides our own frames."""
    try:
        yield
    except ApplierError as failure:
        raise ApplierError(publisher.finding(failure.finding)) from failure.__cause__


def known_value(traced: Traced) -> Any:
    if has_unknown(traced.value):
        raise ApplierError(reasons(traced)[0])
    return plain_copy(traced.value)


def plain_copy(value: Any) -> Any:
    """Values are shared inside, and a test may change what it is given."""
    if isinstance(value, dict):
        return {key: plain_copy(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(plain_copy, value))
    return str(value) if isinstance(value, str) else value


class EvaluatedVariables(Mapping[str, Any]):
    """Each is evaluated when it is read, so one that fails does not spoil the others."""

    def __init__(self, evaluator: Evaluator, publisher: Publisher) -> None:
        self._evaluator = evaluator
        self._publisher = publisher

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        with published_errors(self._publisher):
            return known_value(self._evaluator.variable(name))

    def __contains__(self, name: object) -> bool:
        return name in self._evaluator.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluator.variables)

    def __len__(self) -> int:
        return len(self._evaluator.variables)

    def __repr__(self) -> str:
        return f"<variables: {len(self)}>"


class Resolved:
    def __init__(self, kind: str, location: str, read: Callable[[], object]) -> None:
        self.kind = kind
        self.location = location
        self._read = read

    def __repr__(self) -> str:
        return f"<{self.kind}: {self.location}>"
