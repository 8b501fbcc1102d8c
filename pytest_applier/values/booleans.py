"""Ansible's two ways of reading a value as a boolean."""

from __future__ import annotations

from typing import Any

_TRUE = ("y", "yes", "on", "1", "true", "t", 1)
_FALSE = ("n", "no", "off", "0", "false", "f", 0)


def as_switch(value: Any) -> bool | None:
    """As a module's argument, a plugin's option or a setting. None for what is neither on nor off."""
    word = value.strip().lower() if isinstance(value, str) else value
    if word in _TRUE:
        return True
    return False if word in _FALSE else None


def is_on(value: Any) -> bool:
    return as_switch(value) is True


def is_true(value: Any) -> bool:
    """As the `bool` filter, which takes fewer words."""
    return (value.lower() if isinstance(value, str) else value) in ("yes", "on", "1", "true", 1)
