"""Which value each of a Template's parameters gets, and what is wrong with those that were given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pytest_applier.render.generators import generate
from pytest_applier.render.template import Parameter, Template
from pytest_applier.values.findings import ApplierError, Finding, Location, Related, error, warning
from pytest_applier.values.traced import Traced


def resolve(template: Template, given: Mapping[str, Traced], seed: str, asked_at: Location | None) -> dict[str, Traced]:
    """Of two declarations of one name, a given value goes to the first, and references read the last."""
    values: dict[str, Traced] = {}
    missing = []
    for parameter in template.parameters:
        name = parameter.name
        if name in given and name not in values:
            value = given[name]
        elif parameter.default.value or not parameter.declaration.value.get("generate"):
            value = parameter.default
        else:
            value = _generated(parameter, seed)
        if parameter.required and not value.value:
            missing.append(parameter)
        values[name] = value
    if missing:
        raise ApplierError(_missing(template, missing, given, asked_at))
    return values


def refuse_undeclared(template: Template, given: Mapping[str, Traced]) -> None:
    for name, value in given.items():
        if name not in template.names:
            meant = _meant(template, name, given)
            help = _renaming(name, meant) if meant else "remove it, or set `ignore_unknown_parameters: true`"
            message = f"the Template does not declare the parameter `{name}`"
            raise ApplierError(error("bad-parameter", message, _key_place(value), help))


def silent_faults(
    template: Template, given: Mapping[str, Traced], values: Mapping[str, Traced], overriding: Mapping[str, Traced]
) -> Iterator[Finding]:
    """`overriding` are those of `given` that win over the parameter file's."""
    for name, value in given.items():
        if name in template.names:
            if values[name].value != value.value and name in template.references.used:
                yield _declared_twice(template, name)
        elif name in template.references.undeclared:
            message = f"`{name}` is given and referred to, but not declared, so the reference is left as it is written"
            help = f"add `- name: {name}` to the Template's `parameters`"
            finding = error("bad-parameter", message, template.references.undeclared[name], help)
            yield finding._replace(related=_related(_key_place(value), "given here"))
        elif meant := _meant(template, name, overriding if name in overriding else given):
            message = f"`{name}` is ignored, since the Template declares `{meant}`"
            yield warning("bad-parameter", message, _key_place(value), _renaming(name, meant))


def _generated(parameter: Parameter, seed: str) -> Traced:
    generator = parameter.declaration.child("generate")
    if generator.value != "expression":
        message = f"`{parameter.name}` names a generator that `oc process` does not have"
        raise ApplierError(error("bad-parameter", message, generator.location, "write `generate: expression`"))
    expression = parameter.declaration.get("from")
    return generate(parameter.name, expression, seed) if expression and expression.value else parameter.default


def _meant(template: Template, name: str, given: Mapping[str, Traced]) -> str | None:
    return next((declared for declared in template.near_misses.of(name) if declared not in given), None)


def _renaming(name: str, meant: str) -> str:
    if meant == f"export{name}":
        return f"write `export {meant}=`, since a parameter file drops one `export` from the start of a line"
    return f"rename `{name}` to `{meant}`"


def _missing(
    template: Template, missing: list[Parameter], given: Mapping[str, Traced], asked_at: Location | None
) -> Finding:
    first = missing[0]
    names = list(dict.fromkeys(f"`{parameter.name}`" for parameter in missing))
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    message = f"required parameter {listed} has" if len(names) == 1 else f"required parameters {listed} have"
    place, help = asked_at or first.location, f"set {listed} in `params_from_vars` or the `params` file"
    notes: tuple[str, ...] = ()
    slips = {_meant(template, name, given): name for name in given if name not in template.names}
    if first.name in given and given[first.name].value:
        return _declared_twice(template, first.name)
    if first.name in given:
        value = given[first.name]
        place, help = _key_place(value) or place, f"give `{first.name}` a value that is not empty"
        if first.default.value or first.declaration.value.get("generate"):
            help += ", or remove it to get the Template's own"
        if value.finding:
            notes, help = (value.finding.message,), value.finding.help
    elif slipped := next((parameter.name for parameter in missing if parameter.name in slips), None):
        place, help = _key_place(given[slips[slipped]]) or place, _renaming(slips[slipped], slipped)
    elif first.default.finding:
        notes = (first.default.finding.message,)
    related = tuple(row for parameter in missing[:3] for row in _related(parameter.location, "declared here"))
    return error("bad-parameter", f"{message} no value", place, help)._replace(notes=notes, related=related)


def _declared_twice(template: Template, name: str) -> Finding:
    first, *_, last = template.names[name]
    message = f"the value given for `{name}` has no effect, since the Template declares it again"
    finding = error("bad-parameter", message, last.location, "remove one of the declarations")
    return finding._replace(related=_related(first.location, "the value goes to this declaration"))


def _key_place(value: Traced) -> Location | None:
    return value.key_location or value.location


def _related(place: Location | None, note: str) -> tuple[Related, ...]:
    return (Related(place, note),) if place else ()
