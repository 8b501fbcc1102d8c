"""How Go prints values."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any


def float_text(scientific: str) -> str:
    """Go's `%g` for a number given with its shortest digits, as "1.5e+00": an exponent from a million up."""
    return repr(float(scientific)).removesuffix(".0") if -4 <= int(scientific.partition("e")[2]) < 6 else scientific


def value_text(value: Any) -> str:
    """Go's `%v`."""
    if value is None:
        return "<nil>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return float_text(next(text for digits in range(17) if float(text := f"{value:.{digits}e}") == value))
    if isinstance(value, Mapping):
        return "map[" + " ".join(f"{value_text(key)}:{value_text(value[key])}" for key in sorted(value, key=str)) + "]"
    if isinstance(value, list | tuple):
        return "[" + " ".join(map(value_text, value)) + "]"
    return str(value)
