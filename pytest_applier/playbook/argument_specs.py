"""A role's `argument_specs`. Ansible checks the variables against them, and neither converts nor fills in any."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pytest_applier.playbook.aftermath import fail
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.syntax import Task
from pytest_applier.values.findings import ApplierError, Finding, Related, error, nearest
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown

_TYPES = ("str", "list", "dict", "bool", "int", "float", "path", "raw", "jsonarg", "json", "bytes", "bits")


def validate_arguments(call: Call, spec: Traced, parameters: Mapping[str, Traced]) -> None:
    try:
        scope = call.assuming(call.scope.conditions)
    except ApplierError:
        return  # the role's first task has the same conditions, and reports it
    if scope is None:
        return
    call = call.with_scope(scope)
    call.begin()
    options = dict((spec.get("options") or Traced(None)).items())
    variables, given = scope.evaluator.variables, {}
    faults = []
    for name in dict.fromkeys((*options, *parameters)):
        try:
            if name in variables:
                given[name] = call.evaluate(variables[name])
        except ApplierError as failure:
            faults.append(failure.finding)
            del options[name]
    for finding in (*faults, *_faults(call, options, given, "")):
        if not (call.host.inputs.takes_any and finding.variable in call.host.inputs.wanted):
            excuse = call.excuse(finding)
            call.report(excuse) if excuse else fail(call, finding)


def _faults(call: Call, options: Mapping[str, Traced], given: Mapping[str, Traced], prefix: str) -> Iterator[Finding]:
    aliases = {alias.value: name for name, option in options.items() for alias in _members(option.get("aliases"))}
    for name, value in given.items():
        option = options.get(aliases.get(name, name))
        if option is None:
            guess = nearest(str(name), map(str, options))
            help = f"change it to `{guess}`" if guess else "remove it, or add it to the role's `argument_specs`"
            yield error("bad-item", f"the role has no argument `{prefix}{name}`", value.key_location, help)
        elif isinstance(option.value, dict) and value.value is not None and not is_unknown(value.value):
            yield from _value_faults(call, f"{prefix}{name}", option, value)
    for name, option in options.items():
        required = option.get("required")
        if required and required.value is True and name not in {aliases.get(key, key) for key in given}:
            if not prefix and call.host.inputs.takes_any:
                call.host.inputs.ask_for(name, option.key_location)
            elif not call.host.state.blind_spot or prefix:
                yield _fault(f"the role needs the argument `{prefix}{name}`", call.task, option, f"set `{name}`")


def _value_faults(call: Call, name: str, option: Traced, value: Traced) -> Iterator[Finding]:
    wanted, elements = option.value.get("type") or "str", option.value.get("elements")
    converted = _converted(call, value, wanted)
    members = converted.members() if converted and wanted == "list" else [converted or value]
    if converted is None or (elements and not all(_converted(call, member, elements) for member in members)):
        typed = f"`{wanted}`" + (f" of `{elements}`" if converted else "")
        message = f"the role's argument `{name}` must be of type {typed}, and is {type_name(value.value)}"
        yield _fault(message, value, option, "")
        return
    choices = [choice.value for choice in _members(option.get("choices"))]
    for member in members:
        if choices and not has_unknown(member.value) and not _is_among(member.value, choices):
            listing = ", ".join(f"`{choice}`" for choice in choices)
            finding = _fault(f"the role's argument `{name}` must be one of {listing}", value, option, "")
            yield _excused_if_blank(call, finding, name, member)
        if (inner := option.get("options")) and isinstance(member.value, dict):
            yield from _faults(call, dict(inner.items()), dict(member.items()), f"{name}.")


def _excused_if_blank(call: Call, finding: Finding, name: str, value: Traced) -> Finding:
    reading = Traced(value.value, value.location, variable=name)
    is_input = "." not in name and call.host.inputs.left_blank([reading], call.scope.evaluator)
    return finding._replace(variable=name) if is_input else finding


def _converted(call: Call, value: Traced, wanted: object) -> Traced | None:
    if wanted not in _TYPES or has_unknown(value.value):
        return value
    try:
        result = cast(value.value, str(wanted), call.world.toolchain)
    except ApplierError:
        return None
    return value if type(result) is type(value.value) else value.becomes(result)


def _is_among(value: object, choices: list[object]) -> bool:
    """A boolean that was turned into text still matches the one choice that spells it."""
    spellings = {
        "True": ("yes", "on", "true", "y", "t", "1", True),
        "False": ("no", "off", "false", "n", "f", "0", False),
    }
    return value in choices or sum(word in choices for word in spellings.get(str(value), ())) == 1


def _members(node: Traced | None) -> list[Traced]:
    return node.members() if node else []


def _fault(message: str, at: Traced | Task, option: Traced, help: str) -> Finding:
    declared = option.key_location or option.location
    return error("bad-item", message, at.location, help)._replace(
        related=(Related(declared, "the argument"),) if declared else ()
    )
