"""The objects that a `k8s` task is about, from its `definition`, `src` or `template` and its other arguments."""

from __future__ import annotations

import datetime
import json
import os
from collections.abc import Mapping
from typing import Any

from pytest_applier.inventory import ansible_yaml
from pytest_applier.playbook.call import Call, first_unknown
from pytest_applier.playbook.syntax import listed
from pytest_applier.values.findings import ApplierError, Location, error, unverified
from pytest_applier.values.kinds import type_word
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, is_unknown
from pytest_applier.yaml_reader import Origin, read_documents

_SOURCES = ("resource_definition", "src", "template")
_METADATA = {"name": "name", "namespace": "namespace", "generate_name": "generateName"}


def definitions(call: Call, arguments: Mapping[str, Traced]) -> list[Traced]:
    """Each is unknown, or a mapping with `apiVersion`, `kind` and `metadata`."""
    given = [name for name in _SOURCES if name in arguments and arguments[name].value]
    if len(given) > 1:
        raise call.fault(f"`k8s` takes `{given[0]}` or `{given[1]}`, not both")
    if not given:
        documents = [Traced.mapping({}, call.location)]
    elif given == ["src"]:
        documents = _from_file(call, arguments["src"])
    else:
        read = _from_template if given == ["template"] else _from_value
        documents = [each for member in listed(arguments[given[0]]) for each in read(call, member) if each.value]
    return [each for document in documents for each in _completed(call, _as_json(document), arguments)]


def _from_value(call: Call, definition: Traced) -> list[Traced]:
    if not isinstance(definition.value, str) or is_unknown(definition.value):
        return [definition]
    place = definition.location or call.location
    return _read(definition.value, place.file, lambda start, end: (place, (definition,)))


def _searches_the_role(call: Call) -> bool:
    """Files are found and rendered by the collection's action plugin, which the bare name `k8s` does not reach."""
    return call.ansible.kubernetes_core and call.reaches_action_plugin


def _from_file(call: Call, source: Traced) -> list[Traced]:
    if source.value.startswith(("http://", "https://", "ftp://")):
        help = "keep a copy in the role's `files` folder"
        raise ApplierError(unverified("a `k8s` task does not fetch its `src` here", call.location, help))
    library = call.world.library
    if _searches_the_role(call):
        path = library.find(source, "files", library.search_path(call.scope.role, call.location.file), call.location)
    else:
        try:
            path = library.find(source, "", [library.playbook_dir], call.location)
        except ApplierError as failure:
            help = (
                failure.finding.help
                or "a relative `src` starts at the playbook: begin it with `{{ role_path }}/files/`"
            )
            raise ApplierError(failure.finding._replace(help=help)) from None
    project = call.world.project
    return [each for each in _read(project.read_text(path, call.location), path, project.origin(path)) if each.value]


def _from_template(call: Call, template: Traced) -> list[Traced]:
    if not _searches_the_role(call):
        raise call.fault("under its short name, `k8s` does not render a `template`", "write `kubernetes.core.k8s`")
    if has_unknown(template.value):
        return [first_unknown(template)]
    if isinstance(template.value, dict):
        option = next((key for key in template.value if key != "path"), None)
        if option:
            raise ApplierError(unverified(f"the template option `{option}` is not modelled", call.location))
        template = template.at(("path",))
    library = call.world.library
    path = library.find(template, "templates", library.search_path(call.scope.role, call.location.file), call.location)
    evaluator = call.scope.evaluator
    surroundings = evaluator.surroundings._replace(
        search_path=(*evaluator.surroundings.search_path, os.path.dirname(path))
    )
    text = call.world.project.read_text(path, call.location)
    rendered = evaluator.scoped(evaluator.variables, surroundings).render_file(text, path)
    if is_unknown(rendered.text.strip()):
        return [first_unknown(rendered.traced)]
    try:
        return _read(rendered.text, path, rendered.origin)
    except ApplierError:
        if has_unknown(rendered.text):
            return [first_unknown(rendered.traced)]
        raise


def _read(text: str, file: str, origin: Origin | None = None) -> list[Traced]:
    return read_documents(text, file, ansible_yaml.DIALECT._replace(code="bad-template"), origin)


def _is_json(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(member) for key, member in value.items())
    if isinstance(value, list):
        return all(map(_is_json, value))
    return isinstance(value, str | int | float | None)


def _as_json(node: Traced) -> Traced:
    """Keys become text on the way to the server, and so do dates."""
    value = node.value
    if _is_json(value):
        return node
    if isinstance(value, dict):
        keys = {key: json.dumps(key) if isinstance(key, int | float | None) else str(key) for key in value}
        return rebuilt(node, {keys[key]: _as_json(member) for key, member in node.items()})
    if isinstance(value, list):
        return rebuilt(node, [_as_json(member) for member in node.members()])
    if isinstance(value, tuple):
        return _as_json(node.becomes(list(value)))
    return node.becomes(value.isoformat() if isinstance(value, datetime.date) else str(value), "sent as JSON")


def _completed(call: Call, document: Traced, arguments: Mapping[str, Traced]) -> list[Traced]:
    """What the definition says wins over the task's arguments. A list kind stands for its items."""
    if is_unknown(document.value):
        return [document]
    place = document.location or call.location
    if not isinstance(document.value, dict):
        raise _malformed(f"a definition must be a mapping, not {type_word(document.value)}", place)
    parts = {"apiVersion": arguments.get("api_version") or Traced("v1", call.location), **dict(document.items())}
    if "kind" in arguments:
        parts.setdefault("kind", arguments["kind"])
    if "kind" not in parts or not parts["kind"].value:
        raise _malformed("this definition has no `kind`", place)
    kind = parts["kind"]
    if str(kind.value).endswith("List") and "items" in parts:
        inherited = {**arguments, "api_version": parts["apiVersion"], "kind": kind.becomes(kind.value[:-4])}
        return [each for item in listed(parts["items"]) for each in _completed(call, item, inherited)]
    metadata = parts.get("metadata") or Traced.mapping({}, place)
    if isinstance(metadata.value, dict):
        named = {key: arguments[name] for name, key in _METADATA.items() if name in arguments and arguments[name].value}
        parts["metadata"] = rebuilt(metadata, {**named, **dict(metadata.items())})
    elif not is_unknown(metadata.value):
        raise _malformed("`metadata` must be a mapping", metadata.location or place)
    return [rebuilt(document, parts)]


def _malformed(message: str, place: Location) -> ApplierError:
    return ApplierError(error("bad-template", message, place))
