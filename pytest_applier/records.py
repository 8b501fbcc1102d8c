"""A `NamedTuple` that is quick to declare, since a run declares over a hundred before it checks anything.

`typing` compiles each annotation, and a constructor for each class. This compiles one constructor for each number of
fields. It reads the fields' names from annotations that are left as text, by `from __future__ import annotations`.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


class _Record(tuple[Any, ...]):
    """The methods of a named tuple."""

    __slots__ = ()
    _fields: tuple[str, ...]
    _positions: dict[str, int]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> _Record:
        return cls(*values)

    def _replace(self, /, **changes: Any) -> _Record:
        values = list(self)
        try:
            for name, value in changes.items():
                values[self._positions[name]] = value
        except KeyError as name:
            raise ValueError(f"{type(self).__name__} has no field {name}") from None
        return tuple.__new__(type(self), values)

    __replace__ = _replace

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


@cache
def _model(size: int) -> Any:
    """A standard named tuple, which lends its constructor and its readers of fields."""
    return namedtuple("Model", [f"field{position}" for position in range(size)])


class _Declaring(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = tuple(body.get("__annotations__", ()))
        defaults = {field: body[field] for field in fields if field in body}
        if tuple(defaults) != fields[len(fields) - len(defaults) :]:
            raise TypeError(f"in {name}, a field without a default follows one that has one")
        model = _model(len(fields))
        code = model.__new__.__code__.replace(co_varnames=("_cls", *fields))
        constructor = FunctionType(code, model.__new__.__globals__, "__new__", tuple(defaults.values()))
        constructor.__qualname__ = f"{name}.__new__"
        body.update({field: vars(model)[lent] for field, lent in zip(fields, model._fields, strict=True)})
        body.update(__new__=constructor, __slots__=(), __match_args__=fields, _fields=fields, _field_defaults=defaults)
        body["_positions"] = {field: position for position, field in enumerate(fields)}
        return type(name, (_Record,), body)


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _Declaring("NamedTuple", (), {})
