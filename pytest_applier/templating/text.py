"""How Ansible prints a value."""

from __future__ import annotations

from typing import Any

from pytest_applier.templating.provenance import Literal, began_as
from pytest_applier.templating.values import Undefined
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.traced import Traced


def python_text(value: Any, toolchain: Toolchain) -> str:
    """As "x{{ value }}" prints it."""
    if value is None:
        return "None" if toolchain.native and not toolchain.ansible.data_tagging else ""
    return spelt(Traced(value), toolchain.python2)


def spelt(traced: Traced, python2: bool) -> str:
    """Python's `str` of the value."""
    value = traced.value
    if not python2 or isinstance(value, str | Undefined):
        return str(value)
    if isinstance(value, range):
        return f"xrange({value.stop})" if (value.start, value.step) == (0, 1) else f"x{value}"
    if isinstance(value, float):
        short = f"{value:.12g}"
        return short + ".0" if short.lstrip("-").isdigit() else short
    return _python2_repr(value, traced) if isinstance(value, dict | list | tuple | set) else str(value)


def _python2_repr(value: Any, traced: Traced | None) -> str:
    # Only a structure written in the template can hold text without a `u`, and such a one has sources.
    def member(key: Any) -> str:
        return _python2_repr(value[key], traced.child(key) if traced and (traced.parts or traced.sources) else None)

    if isinstance(value, str):
        return ascii(value) if traced and value.isascii() and began_as(traced, Literal) else "u" + ascii(value)
    if isinstance(value, dict):
        written = traced is not None and began_as(traced, Literal)
        keys = [ascii(key) if written else _python2_repr(key, None) for key in value]
        return "{" + ", ".join(f"{shown}: {member(key)}" for shown, key in zip(keys, value, strict=True)) + "}"
    if isinstance(value, set):
        return f"set({_python2_repr(list(value), None)})"
    if isinstance(value, list | tuple):
        inner = ", ".join(map(member, range(len(value))))
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' if len(value) == 1 else ''})"
    return repr(value)
