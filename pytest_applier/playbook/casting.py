"""What a module receives for an argument of a declared type."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any

from pytest_applier.toolchain import Toolchain, parse_toolchain
from pytest_applier.values.booleans import as_switch
from pytest_applier.values.findings import ApplierError, error, nearest
from pytest_applier.values.kinds import type_word
from pytest_applier.values.unknown import has_unknown

_SIZE_PREFIXES = "BKMGTPEZY"
_SIZE_NAMES = ("", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta")
_LONGEST_INTEGER = 4300


def cast(value: Any, type_name: str, toolchain: Toolchain | None = None) -> Any:
    """`value` as a module argument of that type. None stands for an argument that was not given, and stays None."""
    if type_name not in _CASTS:
        guess = nearest(str(type_name), _CASTS)
        help = f"use `{guess}`" if guess else "use one of " + ", ".join(f"`{name}`" for name in _CASTS)
        raise ApplierError(error("bad-item", f"`{type_name}` is not a type of module argument", help=help))
    if value is None or (isinstance(value, str) and has_unknown(value)):
        return value
    try:
        return _CASTS[type_name](value, toolchain or parse_toolchain())
    except (TypeError, ValueError, ArithmeticError, SyntaxError, RecursionError, MemoryError):
        message = f"an argument of type `{type_name}` cannot be made from this {type_word(value)}"
        raise ApplierError(error("type-mismatch", message)) from None


def _text(value: Any, toolchain: Toolchain) -> str:
    return str(value)


def _path(value: Any, toolchain: Toolchain) -> str:
    return os.path.expanduser(os.path.expandvars(str(value)))


def _boolean(value: Any, toolchain: Toolchain) -> bool:
    if (truth := as_switch(value)) is None:
        raise ValueError
    return truth


def _integer(value: Any, toolchain: Toolchain) -> int:
    if isinstance(value, int):
        return value
    if not toolchain.ansible.strict_number_arguments:
        if not isinstance(value, str) or (toolchain.python2 and "_" in value):
            raise TypeError
        return int(value)
    from decimal import Decimal

    if not isinstance(value, str | float):
        raise TypeError
    number = Decimal(value)
    if number.adjusted() > _LONGEST_INTEGER or number != int(number):
        raise ValueError
    return int(number)


def _number(value: Any, toolchain: Toolchain) -> float:
    if toolchain.python2 and isinstance(value, str) and "_" in value:
        raise ValueError
    return float(value)


def _list(value: Any, toolchain: Toolchain) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, str | int | float):
        return str(value).split(",")
    raise TypeError


def _mapping(value: Any, toolchain: Toolchain) -> dict[Any, Any]:
    if isinstance(value, str) and value.startswith("{"):
        import ast

        try:
            value = json.loads(value)
        except ValueError:
            value = ast.literal_eval(value)
    elif isinstance(value, str) and "=" in value:
        fields = re.findall(r"""(?:\\.|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?|[^ ,'"\\])+""", value.strip(), re.DOTALL)
        value = dict(_unquoted(field).split("=", 1) for field in fields if _unquoted(field))
    if not isinstance(value, dict):
        raise TypeError
    return value


def _unquoted(field: str) -> str:
    def content(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"\\(.)", r"\1", match[2] or match[3] or "", flags=re.DOTALL)

    return re.sub(r"""\\(.)|'((?:\\.|[^'\\])*)'?|"((?:\\.|[^"\\])*)"?""", content, field, flags=re.DOTALL)


def _json(value: Any, toolchain: Toolchain) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value)
    raise TypeError


def _size(value: Any, toolchain: Toolchain, unit: str) -> int:
    strict = toolchain.ansible.strict_number_arguments
    if strict:
        match = re.fullmatch(r"([0-9]*\.[0-9]+|[0-9]+)(?:\s*([A-Za-z]+))?\s*", str(value))
    else:
        match = re.match(r"\s*(\d*\.?\d*)\s*([A-Za-z]+)?", str(value))
    if not match:
        raise ValueError
    suffix = match[2] or "B"
    power = _SIZE_PREFIXES.index(suffix[0].upper())
    letter = "b" if unit == "bit" else "B"
    if strict:
        fits = suffix.lower() == _SIZE_NAMES[power] + unit or (power > 0 and suffix == _SIZE_PREFIXES[power] + letter)
    else:
        fits = unit in suffix.lower() or suffix[1:2] == letter
    if len(suffix) > 1 and not fits:
        raise ValueError
    return round(float(match[1]) * (1 << 10 * power))


_CASTS: dict[str, Callable[[Any, Toolchain], Any]] = {
    "str": _text,
    "int": _integer,
    "float": _number,
    "bool": _boolean,
    "list": _list,
    "dict": _mapping,
    "path": _path,
    "raw": lambda value, toolchain: value,
    "json": _json,
    "jsonarg": _json,
    "bytes": lambda value, toolchain: _size(value, toolchain, "byte"),
    "bits": lambda value, toolchain: _size(value, toolchain, "bit"),
}
