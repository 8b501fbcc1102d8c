"""`template`, `copy` and `fetch`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.rendering import read_template, render_template
from pytest_applier.playbook.modules.files.results import ATTRIBUTES, measures, of_the_machine, ownership
from pytest_applier.playbook.modules.files.texts import as_content
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.booleans import is_on
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

Arguments = Mapping[str, Traced]

_DELIMITERS = [f"{tag}_{end}_string" for tag in ("block", "variable", "comment") for end in ("start", "end")]
_JINJA_SETTINGS = (*_DELIMITERS, "trim_blocks", "lstrip_blocks", "newline_sequence")
_COPY_NAMES = {
    "str": "src dest validate checksum",
    "bool": "backup force|thirsty remote_src local_follow follow decrypt",
    "raw": f"content directory_mode {ATTRIBUTES}",
}
_COPY = Specification(_COPY_NAMES, ["dest"])
_TEMPLATE = Specification(
    {
        **_COPY_NAMES,
        "str": f"{_COPY_NAMES['str']} newline_sequence output_encoding {' '.join(_DELIMITERS)}",
        "bool": f"{_COPY_NAMES['bool']} trim_blocks lstrip_blocks",
    },
    ["src", "dest"],
    {"newline_sequence": ["\n", "\r", "\r\n", "\\n", "\\r", "\\r\\n"]},
)


def template(call: Call) -> Outcome:
    arguments = _TEMPLATE.read(call)
    return _place(call, arguments, lambda: _rendered(call, arguments))


def copy(call: Call) -> Outcome:
    arguments = _COPY.read(call)
    options = plain(arguments)
    if "" in arguments and not options.keys() & {"src", "content"}:
        arguments["content"] = arguments[""]
    if bool(options.get("src")) == ("content" in arguments):
        raise call.fault("`copy` needs either `src` or `content`")
    if "content" in arguments:
        return _place(call, arguments, lambda: as_content(_as_text(arguments["content"]), call))
    source = Machine(call, controller=not options.get("remote_src"))
    try:
        path = source.path(options["src"]) if options.get("remote_src") else _find(call, arguments["src"], "files")
    except ApplierError as failure:
        return _without_source(call, arguments, failure)
    if source.files.kind(path) != "folder":
        return _place(call, arguments, lambda: source.read(path, arguments["src"]))
    machine = Machine(call)
    name = "" if options["src"].endswith("/") else os.path.basename(path)
    if not call.flag("check_mode"):
        machine.copy_from(source, path, machine.path(os.path.join(options["dest"], name)))
    return Outcome({"dest": os.path.join(options["dest"], ""), "src": path, **of_the_machine(call, "changed")})


def fetch(call: Call) -> Outcome:
    arguments = call.given_arguments()
    if "src" not in arguments or "dest" not in arguments:
        return Outcome(unknown=unknown(call.opaque()))
    source, controller = Machine(call), Machine(call, controller=True)
    name, destination = str(arguments["src"].value), str(arguments["dest"].value)
    if not is_on(plain(arguments).get("flat")):
        host = call.evaluate(Traced("{{ inventory_hostname | default('localhost') }}", call.location)).value
        destination = f"{destination}/{host}/{name}"
    elif destination.endswith("/"):
        destination += os.path.basename(name)
    reason = call.opaque(writes_files=False)
    known = source.files.kind(source.path(name)) == "file"
    content = source.read_or_unknown(source.path(name)) if known else Content(unknown(reason))
    controller.write(controller.path(destination), content)
    return Outcome({"dest": controller.path(destination), **measures(content), **of_the_machine(call, "changed")})


def synchronize(call: Call) -> Outcome:
    arguments = call.given_arguments()
    options = {name: str(value) for name, value in plain(arguments).items()}
    if "src" not in options or "dest" not in options:
        return Outcome(unknown=unknown(call.opaque()))
    controller, machine = Machine(call, controller=True), Machine(call)
    reason = call.opaque(writes_files=False)
    pulls = options.get("mode") == "pull"
    destination = controller if pulls else machine
    target = destination.path(options["dest"])
    try:
        path = (
            None if pulls or "rsync_opts" in options else _find(call, arguments["src"].becomes(options["src"]), "files")
        )
    except ApplierError:
        path = None
    if path is None or "delegate_to" in call.scope.inherited:
        destination.files.may_be_filled(target, reason)
    else:
        is_folder = controller.files.is_folder(path) or machine.files.is_folder(target) or options["dest"].endswith("/")
        name = os.path.basename(options["src"]) if is_folder else ""
        machine.copy_from(controller, path, os.path.normpath(os.path.join(target, name)))
    return Outcome(unknown=unknown(reason))


def _find(call: Call, name: Traced, subfolder: str) -> str:
    library, controller = call.world.library, Machine(call, controller=True)
    if has_unknown(name.value):
        path = controller.path(name.value)
        if controller.files.kind(path) == "unknown":
            raise ApplierError(controller.why_unknown(path, name))
        return path
    folders = library.search_path(call.scope.role, call.location.file)
    return library.find(name.becomes(os.path.expanduser(name.value)), subfolder, folders, call.location)


def _rendered(call: Call, arguments: Arguments) -> Content:
    path = _find(call, arguments["src"], "templates")
    text = read_template(call, path)
    settings = {name: arguments[name].value for name in _JINJA_SETTINGS if name in arguments}
    if has_unknown(settings):
        return Content(first_unknown(Traced.mapping(arguments)))
    rendered = render_template(call, text, path, settings)
    sources = (rendered.traced, *call.world.project.history(path))
    return Content(Traced(rendered.text, rendered.traced.location, sources=sources, unsafe=True), rendered.origin)


def _as_text(content: Traced) -> Traced:
    if isinstance(content.value, str):
        return content
    if isinstance(content.value, dict | list):
        return content.becomes(json.dumps(content.value, default=str, skipkeys=True), "to_json")
    return content.becomes(str(content.value), "written as text")


def _destination(machine: Machine, arguments: Arguments) -> str:
    """A folder stands for the file of the source's name in it."""
    path = machine.path(arguments["dest"].value)
    name = os.path.basename(arguments["src"].value) if "src" in arguments else ""
    # Two paths that rest on one unknown are spelt alike here, and need not be the same.
    is_seen_as_folder = machine.files.kind(path) == "folder" and not has_unknown(os.path.basename(path))
    is_folder = is_seen_as_folder or arguments["dest"].value.endswith("/") or path == "/tmp"
    if is_folder and "src" not in arguments:
        raise machine.call.fault("`content` needs a file as `dest`, and this is a folder", "add the file's name")
    return os.path.join(path, name) if is_folder else path


def _without_source(call: Call, arguments: Arguments, failure: ApplierError) -> Outcome:
    """Whatever reads the file later is not blamed for this task's failure."""
    machine, excuse = Machine(call), call.excuse(failure.finding)
    reason = excuse or unverified("the task that writes it fails", call.location)
    folder = machine.path(arguments["dest"].value)
    if call.task.module == "copy" and "." not in os.path.basename(folder):
        machine.files.may_be_filled(folder, reason)
    else:
        machine.lose(_destination(machine, arguments), reason)
    if excuse is None:
        raise failure
    return Outcome({"dest": arguments["dest"], **dict.fromkeys(("changed", "checksum", "size"), unknown(excuse))})


def _place(call: Call, arguments: Arguments, produce: Callable[[], Content]) -> Outcome:
    machine = Machine(call)
    path = _destination(machine, arguments)
    try:
        content = produce()
    except ApplierError as failure:
        return _without_source(call, arguments, failure)
    if machine.kind(os.path.dirname(path)) == "absent" and not arguments["dest"].value.endswith("/"):
        machine.write(path, content)
        message = f"the folder of `{machine.show(path)}` does not exist"
        finding = error("bad-source", message, arguments["dest"].location, "make it first, with the `file` module")
        raise ApplierError(finding._replace(reason=Reason.MISSING_FILE))
    keeps_existing = "force" in arguments and not arguments["force"].value
    if keeps_existing and machine.kind(path) == "file":
        return Outcome({"changed": False, "dest": path, **of_the_machine(call, "src")})
    changed = _would_change(machine, path, content)
    if not call.flag("check_mode"):
        machine.write(path, content)
    others = {**ownership(call), **of_the_machine(call, "src md5sum backup_file")}
    return Outcome({"changed": changed, "dest": path, "state": "file", **measures(content), **others})


def _would_change(machine: Machine, path: str, content: Content) -> bool | Traced:
    if machine.kind(path) == "absent":
        return True
    earlier = machine.read_or_unknown(path).text
    for text in (earlier, content.text):
        if has_unknown(text.value):
            return first_unknown(text)
    return bool(earlier.value != content.text.value)
