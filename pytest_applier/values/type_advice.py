"""Explains a value of the wrong type: which line to change, and how."""

from __future__ import annotations

import json
import re
from typing import Any

from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import Stage, describe, hops, stages

WRITTEN_BY_CHART = "an expression of the chart writes it"
# What the role passes each of `jinja_vars` and of a step's `vars` through.
ROLES_OWN_EXPRESSION = "{{ var.value }}"


def type_mismatch(headline: str, expected: str, leaf: Traced, key: Any = None) -> Finding:
    """`headline` says who needs what; `expected` is such as "an integer"."""
    chain = stages(leaf, key)
    location, help = _advice(chain, expected)
    message = f"{headline}, and gets {describe(leaf.value)}"
    return Finding("type-mismatch", "error", message, location or leaf.location, help, trail=hops(chain))


def _advice(chain: list[Stage], expected: str) -> tuple[Location | None, str]:
    first, last = chain[0], chain[-1]
    reference = re.match(r"`\$\{(\{?)(\w+)\}", last.node.note)
    if expected == "text":
        if reference and reference[1]:
            return last.node.location, f"write `${{{reference[2]}}}`, which always gives text"
        if isinstance(last.value, dict | list):
            return last.node.location, "write it as text, in quotes or after `|`"
        if _written_by_chart(last.node):
            return last.node.location, "end the expression with `| quote`"
        if _written_by_jinja_file(last.node) and len(chain) > 1 and last.node.location != first.node.location:
            return last.node.location, "put the expression in quotes, or write it with `| string | to_json`"
        return first.node.location, f'put it in quotes: `"{first.node.spelling or first.value}"`'
    if reference:
        return _parameter_advice(chain, expected, reference[2], typed=bool(reference[1]))
    if _written_by_chart(last.node) and _reads_as(last.value, expected):
        return last.node.location, "write the expression without quotes and without `| quote`"
    if not _reads_as(last.value, expected):
        return first.node.location, f"write {expected} here"
    return _lost_type_advice(chain, expected)


def _parameter_advice(chain: list[Stage], expected: str, name: str, typed: bool) -> tuple[Location | None, str]:
    first, last = chain[0], chain[-1]
    retype = f"write `${{{{{name}}}}}` as the whole value, which keeps the type"
    if _reads_as(last.value, expected):
        return last.node.location, retype
    if expected == "a boolean" and str(last.value).lower() in ("true", "false"):
        word = str(last.value).lower()
        computed = next((stage.node for stage in chain[::-1] if stage.node.template), None)
        location = (computed or first.node).location
        help = "end the expression with `| lower`" if computed else f'write it in quotes and lower case: `"{word}"`'
    elif structure := next((stage.node for stage in chain[::-1] if isinstance(stage.value, dict | list)), None):
        location, help = structure.location, f'pass `{name}` as JSON: `"{{{{ value | to_json }}}}"`'
    else:
        location, help = first.node.location, f"give `{name}` {expected}"
    return location, help if typed else f"{help}, and in the Template {retype}"


def _lost_type_advice(chain: list[Stage], expected: str) -> tuple[Location | None, str]:
    """The value is text that spells what is needed. Blames the stage from which it was text."""
    position = len(chain) - 1
    while position and isinstance(chain[position - 1].value, str):
        position -= 1
    culprit, last = chain[position].node, chain[-1].node
    computed = any(stage.node.template and _same_line(stage.node, culprit) for stage in chain[position:])
    if not computed or (_same_line(culprit, last) and _written_by_jinja_file(last)):
        return culprit.location, "remove the quotes"
    bare = "keep it in a variable of its own and write only `{{ name }}` here"
    if any(stage.node.template == ROLES_OWN_EXPRESSION for stage in chain[position:]):
        bare = "make it an inventory variable, since the role turns this one into text"
    # `jinja2_native` is no fix there: since ansible-core, the `template` module turns it off.
    if _written_by_jinja_file(last) and last.location:
        return culprit.location, f"convert it in `{last.location.file}`, or {bare}"
    return culprit.location, "set `jinja2_native = true` in `ansible.cfg`"


def _same_line(one: Traced, other: Traced) -> bool:
    return bool(one.location and other.location and one.location[:2] == other.location[:2])


def _written_by_jinja_file(node: Traced) -> bool:
    return bool(node.location and node.location.file.endswith(".j2"))


def _written_by_chart(node: Traced) -> bool:
    return any(source.note == WRITTEN_BY_CHART for source in node.sources)


def _reads_as(value: Any, expected: str) -> bool:
    try:
        name = type_name(json.loads(value))
    except (TypeError, ValueError, RecursionError):
        return False
    return name == expected or (name, expected) == ("an integer", "a number")
