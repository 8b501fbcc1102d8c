"""The outcomes of `applier.variables` and `applier.resolve`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pytest_applier.checks.results import Publisher
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons


def is_users_mistake(raised: Any) -> bool:
    """As `__tracebackhide__`, it has pytest show our frames only for a fault of our own."""
    return raised is not None and isinstance(raised.value, ApplierError)


__tracebackhide__ = is_users_mistake


class PublishedErrors:
    """Gives an error the form that it has in a report, without the frames that it came through."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, failure: BaseException | None, frames: object) -> None:
        if isinstance(failure, ApplierError):
            cause = failure.__cause__ and failure.__cause__.with_traceback(None)
            raise ApplierError(self._publisher.finding(failure.finding)) from cause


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
        with PublishedErrors(self._publisher):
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
