"""Explains a value of the wrong type: which line to change, and how."""

from __future__ import annotations

import json
import re
from enum import Enum
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import Change, ParameterReference, WrittenAsMember
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.kinds import type_name
from pytest_applier.values.quoting import quoting_help, quoting_of
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import Stage, describe, hops, stages

# What the role passes each of `jinja_vars` and of a step's `vars` through.
ROLES_OWN_EXPRESSION = "{{ var.value }}"
KEEP_LOOKUP_TEXT = "pass `convert_data=false` to the lookup, or it reads text that looks like JSON as a structure"
SERIALISERS = frozenset({"to_json", "to_nice_json", "tojson", "to_yaml", "to_nice_yaml"})
_CONVERSIONS = {
    "an integer": "int",
    "a number": "float",
    "a boolean": "bool",
    "a list": "from_yaml",
    "a mapping": "from_yaml",
}
_INVENTORY_VARIABLE = "make it an inventory variable, since the role turns this one into text"
_AS_ONE_EXPRESSION = "write the mapping that holds it as one expression, as in `\"{{ {'key': value | CONVERT} }}\"`"


class Advice(NamedTuple):
    location: Location | None
    help: str
    reason: Enum | None = None
    wanted: str = ""


def type_mismatch(headline: str, expected: str, leaf: Traced, key: Any = None) -> Finding:
    """`headline` says who needs what; `expected` is such as "an integer"."""
    chain = stages(leaf, key)
    deciding = _without_passing_on(chain)
    location, help, reason, wanted = _to_text(deciding) if expected == "text" else _from_text(deciding, expected)
    message = f"{headline}, and gets {describe(leaf.value)}"
    return Finding("type-mismatch", "error", message, location or leaf.location, help, trail=hops(chain)).mended_by(
        reason, wanted
    )


def _without_passing_on(chain: list[Stage]) -> list[Stage]:
    """The chain up to where the value was last made or read from a file."""
    end = len(chain)
    while end > 1 and _only_passes_on(chain[end - 1].node, chain[end - 2].node):
        end -= 1
    return chain[:end]


def _only_passes_on(node: Traced, earlier: Traced) -> bool:
    was_written = earlier.cause is Change.WRITTEN or isinstance(earlier.cause, WrittenAsMember)
    is_same = node.value is earlier.value and node.location == earlier.location
    return is_same and node.cause is None and not was_written


def _to_text(chain: list[Stage]) -> Advice:
    first, last = chain[0], chain[-1].node
    if isinstance(last.cause, ParameterReference) and last.cause.typed:
        return Advice(
            last.location,
            f"write `${{{last.cause.name}}}`, which always gives text",
            Remedy.TEXT_PARAMETER,
            last.cause.name,
        )
    if _source_with(last, Change.WRITTEN_BY_CHART):
        return Advice(last.location, "end the expression with `| quote`", Remedy.END_WITH, "quote")
    if isinstance(last.value, dict | list):
        return _structure_to_text(chain)
    if written := _source_with(last, Change.WRITTEN):
        if str(written.value).strip().lower() != (last.spelling or str(last.value)).lower():
            return Advice(last.location, "put the whole value in quotes", Remedy.QUOTE_RENDERED)
        if "to_json" in _filters(chain):
            return Advice(last.location, "put `| string` before `| to_json`", Remedy.CONVERT_FIRST, "string")
        return Advice(
            last.location, "put the expression in quotes, or write it with `| string | to_json`", Remedy.QUOTE_RENDERED
        )
    if read := _last_with(chain, Change.READ_BACK):
        return _ending(read.location, _template_at(chain, read), "string")
    if read := _last_with(chain, Change.READ_AS_BOOLEAN):
        return Advice(read.location, "make it an ordinary variable, since `set_fact` reads this text as a boolean")
    expressions = _expressions(chain)
    if expressions and not _is_as_typed(chain):
        return _ending(expressions[-1].location, expressions[-1].template, "string")
    return Advice(first.node.location, quoting_help(first.node), quoting_of(first.node))


def _structure_to_text(chain: list[Stage]) -> Advice:
    last = chain[-1].node
    if converted := _last_with(chain, Change.CONVERTED_BY_LOOKUP):
        return Advice(converted.location, KEEP_LOOKUP_TEXT, Remedy.KEEP_LOOKUP_TEXT)
    if read := _last_with(chain, Change.READ_BACK):
        if _is_one_expression(_template_at(chain, read)):
            return Advice(
                read.location,
                "end the expression with `| string`, which Ansible does not read back",
                Remedy.END_WITH,
                "string",
            )
        return Advice(read.location, "write it as one expression, as in `\"{{ {'key': value} | to_json }}\"`")
    written = (source for _, leaf in last.leaves() for source in leaf.sources if _begins_with(last, source))
    for source in written:
        if source.cause is Change.WRITTEN:
            return Advice(
                last.location,
                "end the expression with `| to_json`, which puts text in quotes",
                Remedy.END_WITH,
                "to_json",
            )
        if isinstance(source.cause, WrittenAsMember):
            if "yaml" in source.cause.filter:
                return Advice(last.location, "put `|` after the key, so that YAML takes these lines as text")
            ending = "a second `| to_json`" if source.cause.filter else "`| to_json | to_json`"
            help = f"end the expression with {ending}: YAML reads JSON as a structure"
            return Advice(
                last.location, help, Remedy.END_WITH, "to_json" if source.cause.filter else "to_json | to_json"
            )
    if expressions := _expressions(chain):
        return _ending(expressions[-1].location, expressions[-1].template, "to_json")
    return Advice(last.location, "write it as text, in quotes or after `|`")


def _from_text(chain: list[Stage], expected: str) -> Advice:
    first, last = chain[0], chain[-1]
    if isinstance(last.node.cause, ParameterReference):
        return _parameter_advice(chain, expected, last.node.cause)
    spells_it = _spells(last.value, expected)
    if _source_with(last.node, Change.WRITTEN_BY_CHART) and spells_it:
        return Advice(last.node.location, "write the expression without quotes and without `| quote`")
    if not spells_it or expected not in _CONVERSIONS:
        return Advice(first.node.location, _instead(chain, expected))
    if _source_with(last.node, Change.WRITTEN):
        return _written_as_text(chain, expected)
    return _lost_type_advice(chain, expected)


def _instead(chain: list[Stage], expected: str) -> str:
    first = chain[0]
    if first.node.sources or first.node.template or type_name(first.value) == expected:
        return f"make the expression give {expected}"
    return f"write {expected} here"


def _written_as_text(chain: list[Stage], expected: str) -> Advice:
    """A template file wrote it between quotes, its own or a filter's."""
    last = chain[-1].node
    quoting = next((name for name in reversed(_filters(chain)) if name in (*SERIALISERS, "quote")), None)
    if quoting is None:
        return Advice(last.location, "remove the quotes round the expression", Remedy.UNQUOTE)
    if expected in ("a list", "a mapping") or quoting == "quote":
        return Advice(last.location, f"remove `| {quoting}`, which puts text in quotes", Remedy.DROP_FILTER, quoting)
    expressions = _expressions(chain)
    if not expressions and _is_as_typed(chain):
        return _unquoting(chain, expected)
    help = f"put `| {_CONVERSIONS[expected]}` before `| {quoting}`"
    if any(node.template == ROLES_OWN_EXPRESSION for node in expressions):
        help += f", or {_INVENTORY_VARIABLE}"
    return Advice(last.location, help, Remedy.CONVERT_FIRST, _CONVERSIONS[expected])


def _lost_type_advice(chain: list[Stage], expected: str) -> Advice:
    """The value is text that spells what is needed, and no quotes of a template file made it so."""
    conversion = _CONVERSIONS[expected]
    expressions = _expressions(chain)
    typed_as_text = _is_as_typed(chain) and isinstance(chain[0].value, str)
    is_number = conversion in ("int", "float")
    loses_numbers = is_number and _last_with(chain, Change.RESULT_LOSES_TYPE) is not None
    only_named = len(expressions) == 1 and re.fullmatch(r"\{\{\s*\w+\s*\}\}", expressions[0].template or "")
    if not expressions or (typed_as_text and conversion != "from_yaml" and (only_named or not loses_numbers)):
        return _unquoting(chain, expected)
    if not loses_numbers:
        return _ending(expressions[-1].location, expressions[-1].template, conversion)
    culprit = _last_with(chain, Change.RENDERED_AS_TEXT) or expressions[-1]
    in_file = next((source for source in chain[-1].node.sources if isinstance(source.cause, WrittenAsMember)), None)
    if any(node.template == ROLES_OWN_EXPRESSION for node in expressions):
        help = _INVENTORY_VARIABLE
    elif _is_as_typed(chain) and len(expressions) == 1 and not typed_as_text:
        help = "keep it in a variable of its own and write only `{{ name }}` here"
    else:
        culprit, help = expressions[-1], _AS_ONE_EXPRESSION.replace("CONVERT", conversion)
    # `jinja2_native` is no fix in a file: since ansible-core, the `template` module turns it off.
    if in_file and in_file.location:
        return Advice(culprit.location, f"convert it in `{in_file.location.file}`, or {help}")
    return Advice(culprit.location, f"set `jinja2_native = true` in `ansible.cfg`, or {help}")


def _unquoting(chain: list[Stage], expected: str) -> Advice:
    first, place = chain[0], chain[0].node.location
    if first.node.sources or not isinstance(first.value, str):
        return Advice(place, _instead(chain, expected))
    if place and not place.line:
        return Advice(place, 'pass it as JSON, as in `{"name": 1}`: `name=1` always gives text')
    if expected in ("a list", "a mapping"):
        return Advice(place, f"write it as {expected}, without the quotes or the `|`")
    return Advice(place, "remove the quotes", Remedy.UNQUOTE)


def _parameter_advice(chain: list[Stage], expected: str, reference: ParameterReference) -> Advice:
    first, last, name = chain[0], chain[-1], reference.name
    retype = f"write `${{{{{name}}}}}` as the whole value, which keeps the type"
    if _reads_as(last.value, expected):
        return Advice(last.node.location, retype, Remedy.TYPED_PARAMETER, name)
    reason, wanted = None, ""
    if expected == "a boolean" and str(last.value).lower() in ("true", "false"):
        word = str(last.value).lower()
        computed = next((stage.node for stage in chain[::-1] if stage.node.template), None)
        location = (computed or first.node).location
        help = "end the expression with `| lower`" if computed else f'write it in quotes and lower case: `"{word}"`'
        reason, wanted = (Remedy.END_WITH, "lower") if computed else (Remedy.QUOTE_LOWER_CASE, "")
    elif structure := next((stage.node for stage in chain[::-1] if isinstance(stage.value, dict | list)), None):
        location, help = structure.location, f'pass `{name}` as JSON: `"{{{{ value | to_json }}}}"`'
    else:
        location, help = first.node.location, f"give `{name}` {expected}"
    return Advice(location, help if reference.typed else f"{help}, and in the Template {retype}", reason, wanted)


def _expressions(chain: list[Stage]) -> list[Traced]:
    """The templated values that it went through, each once, in order."""
    return list({(node.template, node.location): node for _, node in chain if _is_result(node)}.values())


def _is_result(node: Traced) -> bool:
    """Of a templated value. A View of it elsewhere has the same `template`, and not the cause."""
    return node.template is not None and node.cause in (Change.RESULT_KEEPS_TYPE, Change.RESULT_LOSES_TYPE)


def _template_at(chain: list[Stage], stage: Traced) -> str | None:
    return next((node.template for node in _expressions(chain) if node.location == stage.location), None)


def _is_one_expression(template: str | None) -> bool:
    text = (template or "").strip()
    return text.startswith("{{") and text.endswith("}}") and "{{" not in text[2:] and "{%" not in text


def _ending(place: Location | None, template: str | None, filter: str) -> Advice:
    if template and not _is_one_expression(template):
        return Advice(place, f"write it as one expression that ends with `| {filter}`")
    # A filter binds more tightly than an operator.
    bare = re.sub(r"""'[^']*'|"[^"]*"|\([^()]*\)""", "", template or "")
    if re.search(r"[-+*/%~<>=]|\s(if|or|and|in|not)\s", bare.strip(" \n{}-")):
        return Advice(
            place, f"put the expression in parentheses, and end it with `| {filter}`", Remedy.END_WITH, filter
        )
    return Advice(place, f"end the expression with `| {filter}`", Remedy.END_WITH, filter)


def _is_as_typed(chain: list[Stage]) -> bool:
    """Whether it was typed as a value of its own, and at most printed or passed on since."""
    first = chain[0]
    in_expression = any(node.location == first.node.location for node in _expressions(chain))
    serialised = [node.value for _, node in chain if node.filter in SERIALISERS]
    values = (value for value, _ in chain if value not in serialised and not isinstance(value, dict | list))
    same = all(str(value) == str(first.value) for value in values)
    retyped = type(first.value) is not type(chain[-1].value) and isinstance(first.value, str)
    return same and not (first.node.sources or in_expression or retyped)


def _begins_with(structure: Traced, source: Traced) -> bool:
    return bool(structure.location and source.location and structure.location[:3] == source.location[:3])


def _filters(chain: list[Stage]) -> list[str]:
    return [stage.node.filter for stage in chain if stage.node.filter]


def _last_with(chain: list[Stage], change: Change) -> Traced | None:
    return next((stage.node for stage in reversed(chain) if stage.node.cause is change), None)


def _source_with(node: Traced, change: Change) -> Traced | None:
    return next((source for source in node.sources if source.cause is change), None)


def _spells(value: Any, expected: str) -> bool:
    """Whether it is text that YAML would read as what is needed."""
    if not isinstance(value, str):
        return False
    if expected == "a boolean":
        return value.lower() in ("true", "false", "yes", "no")
    if expected == "a list":
        return value.lstrip().startswith(("[", "- "))
    if expected == "a mapping":
        return re.match(r"\s*(\{|[^\s:]+:\s)", value) is not None
    return _reads_as(value, expected)


def _reads_as(value: Any, expected: str) -> bool:
    try:
        name = type_name(json.loads(value))
    except (TypeError, ValueError, RecursionError):
        return False
    return name == expected or (name, expected) == ("an integer", "a number")
