"""A place in an object, at which a rule reads a value and records faults."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pytest_applier.cluster.backend import Cause
from pytest_applier.cluster.schema.values import compact, field_name
from pytest_applier.values.traced import Path


class At:
    """True where the value is. Stepping into what is absent gives a place whose value is None."""

    __slots__ = ("_causes", "_last_step", "path", "value")

    def __init__(self, value: Any, path: Path, causes: list[Cause], last_step: str | None = None) -> None:
        self.value = value
        self.path = path
        self._causes = causes
        # How the server spells the last step, where that is not `.name`.
        self._last_step = last_step

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str) -> At:
        value = self.value
        return At(value.get(key) if value.__class__ is dict else None, (*self.path, key), self._causes)

    def __iter__(self) -> Iterator[At]:
        for index, item in enumerate(self.value or ()):
            yield At(item, (*self.path, index), self._causes)

    @property
    def given(self) -> bool:
        """Whether it is there at all, even as zero or empty."""
        return self.value is not None

    def entry(self, key: str, named: bool = True) -> At:
        """A map's value, which the server calls `data[key]`, or just `data` if it is not `named`."""
        return At(self[key].value, (*self.path, key), self._causes, f"[{key}]" if named else "")

    def entries(self, named: bool = True) -> Iterator[tuple[str, At]]:
        return ((key, self.entry(key, named)) for key in self.value or ())

    def showing(self, value: Any) -> At:
        """The same place, for a fault that is about another value, such as its key."""
        return At(value, self.path, self._causes, self._last_step)

    def fault(self, reason: str, summary: str, detail: str = "", expected: str = "") -> None:
        last = self._last_step
        field = field_name(self.path) if last is None else field_name(self.path[:-1]) + last
        message = f"{summary}: {detail}" if detail else summary
        self._causes.append(Cause(self.path, field, f"FieldValue{reason}", message, expected))

    def invalid(self, detail: str, expected: str = "") -> None:
        self.fault("Invalid", f"Invalid value: {compact(self.value)}", detail, expected)

    def required(self, detail: str = "") -> None:
        self.fault("Required", "Required value", detail)

    def forbidden(self, detail: str) -> None:
        self.fault("Forbidden", "Forbidden", detail)

    def duplicate(self) -> None:
        self.fault("Duplicate", f"Duplicate value: {compact(self.value)}")

    def not_found(self) -> None:
        self.fault("NotFound", f"Not found: {compact(self.value)}")

    def too_long(self, limit: int) -> None:
        self.fault("TooLong", "Too long", f"may not be more than {limit} bytes")

    def unsupported(self, supported: Iterable[Any]) -> None:
        listed = ", ".join(compact(value if isinstance(value, str) else compact(value)) for value in supported)
        self.fault("NotSupported", f"Unsupported value: {compact(self.value)}", f"supported values: {listed}")
