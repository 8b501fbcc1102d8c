"""What kind of value something is, and what messages call it."""

from __future__ import annotations

from typing import Any

# `bool` comes before `int`, of which it is a subclass.
_WORDS = {bool: "boolean", int: "integer", float: "number", str: "text", list: "list", dict: "mapping"}


def type_word(value: Any) -> str:
    """Such as "integer", "text" or "null"."""
    if value is None:
        return "null"
    if type(value) in _WORDS:
        return _WORDS[type(value)]
    return next((word for kind, word in _WORDS.items() if isinstance(value, kind)), type(value).__name__.lower())


def type_name(value: Any) -> str:
    """The same for a sentence: "an integer", "text", "null"."""
    return with_article(type_word(value))


def with_article(word: str) -> str:
    return word if word in ("text", "null") else f"{'an' if word[0] in 'aeiou' else 'a'} {word}"


def is_template(value: object) -> bool:
    """Whether it is text that Ansible would hand to Jinja."""
    return isinstance(value, str) and "{" in value and ("{{" in value or "{%" in value or "{#" in value)
