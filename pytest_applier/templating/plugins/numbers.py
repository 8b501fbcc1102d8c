"""Ansible's filters on numbers and sizes."""

from __future__ import annotations

import math
import re
from typing import Any

from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import Misuse

FILTERS = Plugins()
_PREFIXES = "BKMGTPEZY"

FILTERS.add("pow")(math.pow)
FILTERS.add("log")(lambda value, base=math.e: math.log10(value) if base == 10 else math.log(value, base))
FILTERS.add("root")(lambda value, base=2: math.sqrt(value) if base == 2 else math.pow(value, 1 / float(base)))


@FILTERS.add("human_readable")
def human_readable(size: Any, isbits: bool = False, unit: str | None = None) -> str:
    fitting = [
        power
        for power in range(len(_PREFIXES))
        if (_PREFIXES[power] == unit[0].upper() if unit else size >= 1024**power)
    ]
    power = max(fitting, default=0)
    suffix = _PREFIXES[power] + ("b" if isbits else "B") if power else "bits" if isbits else "Bytes"
    return f"{size / 1024**power:.2f} {suffix}"


@FILTERS.add("human_to_bytes")
def human_to_bytes(size: Any, default_unit: str | None = None, isbits: bool = False) -> int:
    match = re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?|\.[0-9]+)\s*([A-Za-z]+)?", str(size).rstrip())
    unit = (match and match[2]) or default_unit or "B"
    word, letter = ("bit", "b") if isbits else ("byte", "B")
    if (
        not match
        or unit[0].upper() not in _PREFIXES
        or (len(unit) > 1 and unit[1] != letter and word not in unit.lower())
    ):
        raise Misuse("needs a size such as `10 MB` or `2G`")
    return round(float(match[1]) * float(1024 ** _PREFIXES.index(unit[0].upper())))
