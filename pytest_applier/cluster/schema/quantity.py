"""Kubernetes quantities such as `500m` and `1Gi`, held exactly as billionths."""

from __future__ import annotations

import re
from functools import lru_cache

from pytest_applier.records import NamedTuple

UNIT = 10**9
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIXES = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_LARGEST_BINARY = (2**63 - 1) * UNIT
# Far past any real quantity, and keeps the arithmetic small.
_MOST_DIGITS = 1000
_BAD_FORMAT = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"


class Quantity(NamedTuple):
    billionths: int
    notation: str  # "decimal", "binary" or "exponent"

    def __str__(self) -> str:
        """The canonical spelling, which is what a server stores."""
        if not self.billionths:
            return "0"
        if self.notation == "binary" and abs(self.billionths) >= 1024 * UNIT and self.billionths % UNIT == 0:
            number, power = self.billionths // UNIT, 0
            while number % 1024 == 0:
                number, power = number // 1024, power + 1
            return f"{number}{_BINARY[power]}"
        number, exponent = self.billionths, -9
        while number % 1000 == 0:
            number, exponent = number // 1000, exponent + 3
        if self.notation == "exponent":
            return f"{number}e{exponent}" if exponent else str(number)
        return f"{number}{_DECIMAL_SUFFIXES.get(exponent, '')}"


@lru_cache(maxsize=1024)
def parse_quantity(text: str) -> Quantity:
    """Raises ValueError with the server's message."""
    match = re.fullmatch(r"([+-]?)([0-9]*)(?:\.([0-9]*))?([eEinumkKMGTP]*[-+]?[0-9]*)", text[: _MOST_DIGITS + 1])
    if not match or not 0 < len(text) <= _MOST_DIGITS:
        raise ValueError(_BAD_FORMAT)
    sign, whole, fraction, suffix = match.groups("")
    number, exponent = int(whole + fraction or "0"), 9 - len(fraction)
    if suffix in _DECIMAL:
        notation, exponent = "decimal", exponent + _DECIMAL[suffix]
    elif suffix in _BINARY:
        notation, number = "binary", number * 1024 ** _BINARY.index(suffix)
    elif re.fullmatch("[eE][-+]?[0-9]{1,18}", suffix):
        notation, exponent = "exponent", exponent + max(-_MOST_DIGITS, min(int(suffix[1:]), _MOST_DIGITS))
    else:
        raise ValueError("unable to parse quantity's suffix")
    size = number * 10**exponent if exponent >= 0 else -(-number // 10**-exponent)
    if notation == "binary":
        size = min(size, _LARGEST_BINARY)
    return Quantity(-size if sign == "-" else size, notation)


def amount(text: str) -> int:
    """In billionths."""
    return parse_quantity(text).billionths
