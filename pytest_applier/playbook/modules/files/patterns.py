"""A user's regular expression, run through the evaluator, which bounds the time that it may take."""

from __future__ import annotations

from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER
from pytest_applier.values.variables import Level

# The evaluator would give up on a text with an unknown part, so each is hidden from it for a moment.
_HIDDEN = "\ue000"


def matching(call: Call, pattern: str, texts: list[str], test: str = "search") -> set[str]:
    """The texts that pass."""
    hidden = {_hide(text): text for text in texts}
    found = _evaluate(call, f"texts | select('{test}', pattern) | list", pattern=pattern, texts=list(hidden))
    return {hidden[text] for text in found}


def replaced(call: Call, pattern: str, replacement: str, text: str) -> str:
    operands = {"pattern": pattern, "replacement": _hide(replacement), "text": _hide(text)}
    return str(_evaluate(call, "text | regex_replace(pattern, replacement, multiline=true)", **operands)).replace(
        _HIDDEN, ""
    )


def _hide(text: str) -> str:
    return MARKER.sub(lambda marker: f"u{_HIDDEN}{marker[0][1:]}", text)


def _evaluate(call: Call, expression: str, **operands: Any) -> Any:
    """In a list, so that a text is not read back as something else."""
    names = {name: Traced(value, unsafe=True) for name, value in operands.items()}
    evaluator = call.scope.defining(Level.MAGIC, names).evaluator
    return evaluator.evaluate(Traced(f"{{{{ [{expression}] }}}}", call.location)).value[0]
