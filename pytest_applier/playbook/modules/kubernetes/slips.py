"""What a `k8s` task accepts, though its author hardly meant it."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_applier.cluster.refusals import related_to
from pytest_applier.cluster.schema.values import dig
from pytest_applier.playbook.call import Call
from pytest_applier.render.placeholders import jinja_placeholders
from pytest_applier.values.findings import warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown
from pytest_applier.values.variables import Level

_FIELDS = {"kind": ("kind",), "name": ("metadata", "name"), "namespace": ("metadata", "namespace")}


def warn_of_idle_arguments(call: Call, document: Traced, arguments: Mapping[str, Traced]) -> None:
    """For a task with one object. Among several, an argument is a default, and so is one from `module_defaults`."""
    if str(dig(document.value, "kind")).endswith("List"):
        return
    for name, path in _FIELDS.items():
        own, given = dig(document.value, *path), arguments.get(name)
        if not (own and given and given.value and name in call.task.arguments) or has_unknown([own, given.value]):
            continue
        if str(own).lower() != given.value.lower():
            message = f"`{name}: {given.value}` does nothing, since the definition says `{own}`"
            place = call.task.arguments[name].location
            finding = warning("bad-item", message, place, "remove one of the two, or make them agree")
            call.report(related_to(finding, document.at(path), "this wins"))


def warn_of_idle_deletion(call: Call, document: Traced, lacking: str) -> None:
    """One that is given and empty may be the author's way to leave the object alone."""
    if lacking not in document.value["metadata"]:
        message = f"this task deletes no {document.value['kind']}, since it has no `{lacking}`"
        call.report(warning("bad-item", message, call.location, f"add `{lacking}` to the task"))


def warn_of_placeholders(call: Call, documents: list[Traced], what: str = "a `src`", help: str = "") -> None:
    variables = call.scope.evaluator.variables
    if not help:
        help = "write `template` in place of `src`" if call.is_from_collection else "use `lookup('template', ...)`"
    for name, place in (found for document in documents for found in jinja_placeholders(document)):
        if variables.level_of(name) not in (None, Level.MAGIC):
            message = f"`{{{{ {name} }}}}` ships as written, since {what} is not rendered"
            call.report(warning("layer-collision", message, place, help))
