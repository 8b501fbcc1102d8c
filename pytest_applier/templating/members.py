"""Attributes, items and methods. Only what is listed here can be reached, which is what makes the sandbox."""

from __future__ import annotations

from pytest_applier.templating import diagnostics
from pytest_applier.templating.operations import Operations
from pytest_applier.templating.provenance import depending, member_of, read_of, unwrapped
from pytest_applier.templating.run import Access, holds
from pytest_applier.templating.tables import Table
from pytest_applier.templating.values import ADDRESS, Function, Record, Undefined
from pytest_applier.values.findings import Finding, Location, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import KnownInPart, has_unknown, is_unknown, unknown

# Their public attributes give only plain values.
_OPEN_TYPES = frozenset({"str", "bytes", "int", "bool", "float", "list", "tuple", "dict", "set", "date", "datetime"})
_OPEN_TYPES |= {"timedelta", "_GroupTuple"}
_CLOSED_METHODS = frozenset({"now", "today", "utcnow", "astimezone", "fromtimestamp"})


def follow(run: Operations, value: Traced, steps: list[Access]) -> Traced:
    while steps:
        step = steps.pop(0)
        key = step.key.value
        # `type`, since `isinstance` is slow for a subclass of Mapping.
        if type(value.value) is Table and _is_name(step):
            value = depending(value.value.take(key, steps), step.key)
        else:
            value = _member(run, value, step)
    return value


def _is_name(step: Access) -> bool:
    key = step.key.value
    return isinstance(key, str) and not has_unknown(key) and not (step.dotted and hasattr({}, key))


def _member(run: Operations, owner: Traced, step: Access) -> Traced:
    value, key = owner.value, step.key.value
    if isinstance(value, Undefined):
        return owner if run.ansible.chains_undefined and not value.prints_empty else value.fail()
    if isinstance(key, Undefined):
        return step.key if run.ansible.data_tagging else key.fail()
    if has_unknown(key) or (isinstance(value, str) and has_unknown(value)):
        whole, *_ = unwrapped(owner)
        if isinstance(whole, KnownInPart) and isinstance(key, str) and key in whole.known:
            return depending(whole.known[key], step.key)
        return run.unknown_from(owner, step.key)
    if holds(value, step):
        return run.touched(depending(member_of(owner, key), step.key))
    if isinstance(value, str | range | bytes) and isinstance(key, int) and -len(value) <= key < len(value):
        return Traced(value[key], run.place, sources=(owner, step.key), note="indexed")
    if isinstance(key, str) and (attribute := _attribute(run, owner, key)):
        return attribute
    if isinstance(value, dict) and any(map(has_unknown, value)):
        return run.unknown_from(owner)
    return run.undefined(lambda place: _no_member(run, owner, step, place), *_reads_of(owner), step.key)


def _reads_of(owner: Traced) -> tuple[Traced, ...]:
    """What led to a structure, without the history of the members that were not taken."""
    if owner.variable and isinstance(owner.value, dict | list) and owner.value:
        return (read_of(owner),)
    return (owner,)


def _attribute(run: Operations, owner: Traced, name: str) -> Traced | None:
    value = owner.value
    if isinstance(value, Record):
        field: Traced | None = value.field(name)
        return field
    kind = "dict" if isinstance(value, Table) else type(value).__name__
    if kind not in _OPEN_TYPES:
        return None
    if run.python2 and kind == "dict" and name in ("iteritems", "iterkeys", "itervalues"):
        name = name.removeprefix("iter")
    if not hasattr(value, name) and not (run.python2 and (kind, name) in (("dict", "has_key"), ("str", "decode"))):
        return None
    private = name.startswith("_") and (run.ansible.data_tagging or name != "__setitem__")
    if private or name in _CLOSED_METHODS or (isinstance(value, Table) and not hasattr({}, name)):
        return unknown(diagnostics.not_modelled(f"the attribute `{name}`", run.place), owner)
    if hasattr(value, name) and not callable(attribute := getattr(value, name)):
        return Traced(attribute, run.place, sources=(owner,), note=name)
    place = run.place

    def call(arguments: list[Traced], options: dict[str, Traced]) -> Traced:
        if name in ("get", "has_key") and arguments:
            return _get(run, owner, name, arguments)
        from pytest_applier.templating.methods import call_method

        return call_method(run, owner, name, arguments, options)

    def printed() -> Finding:
        help = f"write `['{name}']` for the key, or `.{name}()` to call the method"
        return error("value-changed", f"`.{name}` gives the method of {type_name(value)}, not a member", place, help)

    shown = f"<built-in method {name} of {kind} object at {ADDRESS}>"
    return Traced(Function(call, shown, printed), place, sources=_reads_of(owner))


def _no_member(run: Operations, owner: Traced, step: Access, place: Location | None) -> Finding:
    value, key = owner.value, step.key.value
    subject = f"`{owner.note}`" if owner.variable else "this value"
    written = step.dotted or not step.key.sources
    wanted = f"`{key}`" if written else f"named by `{step.key.note}`" if step.key.variable else "of that name"
    variable = next((node.variable for node in owner.history() if node.variable), "")
    if not isinstance(value, dict):
        message = f"{subject} is {type_name(value)}, and has no member {wanted}"
        return diagnostics.undefined_member(message, place, variable=variable)
    similar = run.scope.shared.suggest(subject, key, value) if isinstance(key, str) and not is_unknown(key) else None
    help = f"did you mean `{similar}`?" if similar else "add the key, or give a fallback with `| default(...)`"
    return diagnostics.undefined_member(f"{subject} has no key {wanted}", place, help, variable)


def _get(run: Operations, owner: Traced, name: str, arguments: list[Traced]) -> Traced:
    key = arguments[0]
    if run.has_unknown(key):
        return run.unknown_from(key)
    found = run.guarded(f"the method `{name}`", [owner, key], lambda: key.value in owner.value)
    if not found and isinstance(owner.value, Table):
        absent = follow(run, owner, [Access(key, False)])
        if not isinstance(absent.value, Undefined | None) and run.has_unknown(absent):
            return absent
        key = absent
    if name == "has_key":
        return Traced(found, run.place, sources=(owner, key))
    if found:
        return follow(run, owner, [Access(key, False)])
    read = read_of(owner)
    return depending(arguments[1] if len(arguments) > 1 else Traced(None, run.place), key, read)
