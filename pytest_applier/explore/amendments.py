"""Facts that are set from what they held before, such as `options: "{{ options | combine(more) }}"`."""

from __future__ import annotations

import re
from functools import lru_cache

from pytest_applier.explore.terms import Definition
from pytest_applier.explore.wants import EACH, EACH_VALUE, Path
from pytest_applier.values.traced import Traced


def amends(definition: Definition, name: str) -> bool:
    """Whether it starts from what the name held."""
    return _printed(definition).startswith((f"{{{{{name}|", f"{{{{{name}}}}}"))


def amends_elsewhere(definition: Definition, name: str, path: Path) -> bool:
    """Whether it passes on what the name held, as far as the path goes, or as far as we can follow."""
    text = _printed(definition)
    if text.startswith(f"{{{{{name}|combine({{"):
        return not path or any(key not in text for key in path[:3] if key not in (EACH, EACH_VALUE))
    return text == f"{{{{{name}}}}}"


def _printed(definition: Definition) -> str:
    raw = definition.term.expression
    return _after_statements(raw.value) if isinstance(raw, Traced) and isinstance(raw.value, str) else ""


@lru_cache(maxsize=4096)
def _after_statements(text: str) -> str:
    """Without spaces and comments."""
    return "".join(re.sub(r"\{#.*?#\}", "", text).split()).rpartition("%}")[2]
