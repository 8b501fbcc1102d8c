"""The objects that a `k8s` task is about, from its `definition`, `src` or `template` and its other arguments."""

from __future__ import annotations

import datetime
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from pytest_applier.inventory import ansible_yaml
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.rendering import read_template, render_template
from pytest_applier.playbook.modules.kubernetes.slips import warn_of_idle_arguments, warn_of_placeholders
from pytest_applier.playbook.syntax import listed
from pytest_applier.playbook.world import World
from pytest_applier.templating.origins import origin_of
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest, warning
from pytest_applier.values.kinds import type_word
from pytest_applier.values.respelt_keys import sent_as
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import first_unknown, has_unknown, is_unknown
from pytest_applier.yaml_reader import Origin, read_documents

_METADATA = {"name": "name", "namespace": "namespace", "generate_name": "generateName"}
_URL_SCHEMES = ("http://", "https://", "ftp://")
_FILE_LOOKUP = re.compile(
    r"\{\{\s*lookup\(\s*['\"](ansible\.builtin\.)?file['\"][^|]*(\|\s*(from_\w+|list)\s*)*\}\}\s*"
)
_DELIMITERS = tuple(f"{tag}_{end}_string" for tag in ("block", "variable") for end in ("start", "end"))


def definitions(call: Call, arguments: Mapping[str, Traced], finds_files: bool = True) -> list[Traced]:
    """Each is unknown, or a mapping with `apiVersion`, `kind` and `metadata`."""
    # Files are found and rendered by the collection's action plugin, which the bare name `k8s` does not reach.
    finds_files = finds_files and call.reaches_action_plugin
    definition, source, template = (
        arguments[name] if name in arguments and arguments[name].value else None
        for name in ("resource_definition", "src", "template")
    )
    if definition and template:
        raise call.fault(f"`{call.task.module}` takes `definition` or `template`, not both", "remove one of them")
    if definition:
        documents = [each for member in listed(definition) for each in _from_value(call, member)]
    elif source:
        documents = _from_file(call, source, finds_files)
    elif template:
        if not finds_files:
            raise call.fault("under its short name, `k8s` does not render a `template`", "write `kubernetes.core.k8s`")
        documents = _from_templates(call, template, "kind" in arguments)
    else:
        return completed(call, Traced.mapping({}, call.location), arguments)
    # Ansible turns a date into text, but not one that the module itself reads from text.
    is_read_by_module = any(isinstance(member.value, str) for member in listed(definition or source))
    if is_read_by_module and "apply" in arguments and arguments["apply"].value:
        _refuse_dates(documents)
    documents = [as_json(document) for document in documents if document.value]
    if source and not definition:
        warn_of_placeholders(call, documents)
    elif _is_a_plain_file(call):
        warn_of_placeholders(call, documents, "what the `file` lookup gives", "use the `template` lookup")
    if len(documents) == 1:
        warn_of_idle_arguments(call, documents[0], arguments)
    return [each for document in documents for each in completed(call, document, arguments)]


def _is_a_plain_file(call: Call) -> bool:
    """Whether the whole definition is what the `file` lookup gives. A file among its data may well be a template."""
    typed = call.task.arguments.get("definition") or call.task.arguments.get("resource_definition")
    return bool(typed and isinstance(typed.value, str) and _FILE_LOOKUP.fullmatch(typed.value))


def named_object(call: Call, arguments: Mapping[str, Traced]) -> Traced:
    """For a module that takes no definition."""
    documents = completed(call, Traced.mapping({}, call.location), arguments)
    if not documents:
        raise call.fault(f"`{call.task.module}` needs the kind of one object, not of a list")
    return documents[0]


def _from_value(call: Call, definition: Traced) -> list[Traced]:
    if not isinstance(definition.value, str):
        return [definition]
    place = definition.location or call.location
    return _read(definition, place.file, origin_of(definition) or (lambda start, end: (place, (definition,))))


def _from_file(call: Call, source: Traced, finds_files: bool) -> list[Traced]:
    if source.value.startswith(_URL_SCHEMES):
        return read_source(call.world, source, call.location)
    library, machine = call.world.library, Machine(call)
    if machine.host or has_unknown(source.value) or os.path.isabs(source.value) or source.value.startswith("~"):
        path = machine.path(source.value)
    elif finds_files:
        path = library.find(source, "files", library.search_path(call.scope.role, call.location.file), call.location)
    else:
        try:
            path = library.find(source, "", [library.playbook_dir], call.location)
        except ApplierError as failure:
            help = "a relative `src` starts at the playbook: begin it with `{{ role_path }}/files/`"
            raise ApplierError(failure.finding._replace(help=failure.finding.help or help)) from None
    if machine.files.written(path) or machine.files.kind(path) != "file":
        content = machine.read(path, source)
        return _read(content.text, path, content.origin)
    return _read(Traced(call.world.project.read_text(path, call.location)), path)


def read_source(world: World, source: Traced, asked_at: Location | None) -> list[Traced]:
    """The documents at a URL, or in a file that is named from the playbook's folder."""
    if source.value.startswith(_URL_SCHEMES):
        name, text = world.fetcher.get(source.value, source.location or asked_at)
    else:
        name = world.library.find(source, "", [world.library.playbook_dir], asked_at or Location(""))
        text = world.project.read_text(name, asked_at)
    return [each for each in _read(Traced(text), name, world.project.origin(name)) if each.value]


def _from_templates(call: Call, templates: Traced, names_a_kind: bool) -> list[Traced]:
    if has_unknown(templates.value):
        return [first_unknown(templates)]
    documents = [each for template in listed(templates) for each in _from_template(call, template)]
    # kubernetes.core 6.6, which comes with Ansible 2.21, passes over it. The applier's steps are held to 5.4.
    passes_over = call.ansible.data_tagging and call.world.cluster.knowledge.first_install
    if documents or passes_over:
        return documents
    if names_a_kind:
        return [Traced.mapping({"metadata": Traced.mapping({}, call.location)}, call.location)]
    message = "this template gives no object, and before kubernetes.core 6.6 that fails the task"
    help = "move the template's condition to the task's `when`"
    raise ApplierError(error("bad-template", message, templates.location or call.location, help))


def _from_template(call: Call, template: Traced) -> list[Traced]:
    settings = {}
    if isinstance(template.value, dict):
        if not template.value.get("path"):
            raise call.fault("a `template` that is a mapping needs `path`")
        settings, template = _jinja_settings(template.value), template.child("path")
    library = call.world.library
    path = library.find(template, "templates", library.search_path(call.scope.role, call.location.file), call.location)
    rendered = render_template(call, read_template(call, path), path, settings)
    text = rendered.traced if rendered.traced.value == rendered.text else rendered.traced.becomes(rendered.text)
    call.handled.append(text)
    return _read(text, path, rendered.origin)


def _jinja_settings(given: Mapping[str, Any]) -> dict[str, object]:
    settings: dict[str, object] = {name: str(given[name]) for name in _DELIMITERS if given.get(name)}
    for name in given.keys() & {"trim_blocks", "lstrip_blocks"}:
        try:
            settings[name] = bool(cast(given[name], "bool"))
        except ApplierError:
            settings[name] = False
    if given.get("newline_sequence"):
        settings["newline_sequence"] = str(given["newline_sequence"])
    return settings


def _read(text: Traced, file: str, origin: Origin | None = None) -> list[Traced]:
    """Text that is unknown in part may fail to load only because of what stands for that part."""
    if is_unknown(text.value.strip()):
        return [first_unknown(text)]
    try:
        return read_documents(text.value, file, ansible_yaml.DIALECT._replace(code="bad-template"), origin)
    except ApplierError as failure:
        if has_unknown(text.value) and _may_be_of_unknown(failure.finding, text.value):
            return [first_unknown(text)]
        raise


def _may_be_of_unknown(fault: Finding, text: str) -> bool:
    """One that is a scalar, or a part of one, upsets no line but those next to it."""
    stands_alone = any(is_unknown(line.strip()) for line in text.splitlines())
    return stands_alone or not fault.rendered or any(has_unknown(line.text) for line in fault.rendered)


def _refuse_dates(documents: list[Traced]) -> None:
    leaves = (leaf for document in documents if not _is_json(document.value) for _, leaf in document.leaves())
    if date := next((leaf for leaf in leaves if isinstance(leaf.value, datetime.date)), None):
        message = "YAML reads this as a date, which the module cannot send with `apply: true`"
        raise ApplierError(error("type-mismatch", message, date.location, "put it in quotes"))


def _is_json(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and (type(member) is str or _is_json(member)) for key, member in value.items())
    if isinstance(value, list):
        return all(map(_is_json, value))
    return value is None or isinstance(value, (str, int, float))


def as_json(node: Traced) -> Traced:
    """Keys become text on the way to the server, and so do dates."""
    value = node.value
    if _is_json(value):
        return node
    if isinstance(value, dict):
        keys = {key: json.dumps(key) if isinstance(key, int | float | None) else str(key) for key in value}
        mapping = rebuilt(node, {keys[key]: as_json(member) for key, member in node.items()})
        mapping.sources += tuple(one for key, member in node.items() for one in sent_as(keys[key], key, member))
        return mapping
    if isinstance(value, list):
        return rebuilt(node, [as_json(member) for member in node.members()])
    if isinstance(value, tuple):
        return as_json(node.becomes(list(value)))
    return node.becomes(value.isoformat() if isinstance(value, datetime.date) else str(value), "sent as JSON")


def completed(call: Call, document: Traced, arguments: Mapping[str, Traced]) -> list[Traced]:
    """What the definition says wins over the task's arguments. A list kind stands for its items."""
    if is_unknown(document.value):
        return [document]
    place = document.location or call.location
    if not isinstance(document.value, dict):
        if has_unknown(document.value):
            return [first_unknown(document)]
        raise _malformed(f"a definition must be a mapping, not {type_word(document.value)}", place)
    parts = {"apiVersion": arguments.get("api_version") or Traced("v1", call.location), **dict(document.items())}
    if "kind" in arguments:
        parts.setdefault("kind", arguments["kind"])
    if "kind" not in parts or not parts["kind"].value:
        raise _malformed("this definition has no `kind`", place)
    kind = parts["kind"]
    if str(kind.value).endswith("List"):
        if "spec" in parts:
            message = f"the module takes `{kind.value}` for a list, since it ends in `List`, and sends nothing"
            call.report(warning("rejected", message, kind.location, "apply it with `kubectl`"))
        else:
            _require_items(call, document, parts.get("items"))
        inherited = {**arguments, "api_version": parts["apiVersion"], "kind": kind.becomes(kind.value[:-4])}
        return [each for item in listed(parts.get("items")) for each in completed(call, item, inherited)]
    metadata = parts.get("metadata") or Traced.mapping({}, place)
    if isinstance(metadata.value, dict):
        named = {key: arguments[name] for name, key in _METADATA.items() if name in arguments}
        # The module leaves out what is empty. An empty name or namespace means the same, and shows its origin.
        named = {key: value for key, value in named.items() if value.value or key != "generateName"}
        parts["metadata"] = rebuilt(metadata, {**named, **dict(metadata.items())})
    elif not is_unknown(metadata.value):
        raise _malformed("`metadata` must be a mapping", metadata.location or place)
    return [rebuilt(document, parts)]


def _require_items(call: Call, document: Traced, items: Traced | None) -> None:
    if items and items.value is None:
        help = "write `items: []`, or skip the task with `when`"
        raise ApplierError(error("bad-template", "the module fails on `items` that is null", items.location, help))
    strays = {str(key): member for key, member in document.items() if key not in ("apiVersion", "kind", "metadata")}
    if items or not strays or has_unknown(list(strays)):
        return
    key = nearest("items", strays) or next(iter(strays))
    message = f"this list has `{key}` and no `items`, so the module sends nothing"
    place = strays[key].key_location or document.location
    call.report(error("bad-template", message, place, f"put its objects under `items`, not `{key}`"))


def _malformed(message: str, place: Location) -> ApplierError:
    return ApplierError(error("bad-template", message, place))
