"""`include_vars`: one file, or the files of a folder. Their values stay as typed until they are read."""

from __future__ import annotations

import os
from collections.abc import Mapping

from pytest_applier.inventory.variable_files import merged
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.patterns import matching
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, reasons

_TYPES = {
    "file": "str",
    "dir": "str",
    "name": "str",
    "depth": "int",
    "extensions": "list",
    "files_matching": "str",
    "ignore_files": "raw",
    "ignore_unknown_extensions": "bool",
    "hash_behaviour": "str",
}


def include_vars(call: Call) -> Outcome:
    arguments = call.arguments(_TYPES)
    if call.task.free_form:
        arguments["file"] = call.evaluate(call.task.free_form.becomes(call.task.free_form.value.strip()))
    for value in arguments.values():
        if has_unknown(value.value):
            cause = first_unknown(value)
            if "name" in arguments and not has_unknown(arguments["name"].value):
                return Outcome(facts={arguments["name"].value: cause}, unknown=cause)
            reason = reasons(cause)[0]
            message = f"cannot tell which variables this task includes: {reason.message}"
            call.lose_sight(unverified(message, call.location, reason.help))
            call.report_unverified("cannot tell which variables this task includes", cause)
            return Outcome(unknown=cause)
    if ("file" in arguments) == ("dir" in arguments):
        raise call.fault("`include_vars` needs either `file` or `dir`")
    library = call.world.library
    folders = library.search_path(call.scope.role, call.location.file)
    found = library.find(arguments.get("file") or arguments["dir"], "vars", folders, call.location)
    paths = [found] if "file" in arguments else _folder_files(call, found, arguments)
    merges = "hash_behaviour" in arguments and arguments["hash_behaviour"].value == "merge"
    variables: dict[str, Traced] = {}
    for path in paths:
        loaded = library.variable_file(path, call.location)
        variables.update(_merged(variables, loaded) if merges else loaded)
    if "name" in arguments:
        variables = {arguments["name"].value: Traced.mapping(variables, call.location)}
    if merges:
        variables = _merged(call.scope.evaluator.variables, variables)
    return Outcome({"ansible_facts": variables, "ansible_included_var_files": paths}, facts=variables)


def _merged(earlier: Mapping[str, Traced], later: Mapping[str, Traced]) -> dict[str, Traced]:
    return {name: merged(earlier.get(name), value) for name, value in later.items()}


def _folder_files(call: Call, top: str, arguments: Mapping[str, Traced]) -> list[str]:
    options = {name: value.value for name, value in arguments.items()}
    if not call.world.project.files.is_folder(top):
        raise call.fault(f"`{call.world.project.show(top)}` is not a folder", code="bad-source")
    ignored = options.get("ignore_files", [])
    ignored = ignored if isinstance(ignored, list) else str(ignored).split()
    extensions = options.get("extensions", ["yaml", "yml", "json"])
    paths = []
    for depth, (folder, _, names) in enumerate(sorted(call.world.project.files.walk(top)), 1):
        if 0 < options.get("depth", 0) < depth:
            break
        for name in sorted(names):
            if not _matches(call, options.get("files_matching", ""), name):
                continue
            if any(_matches(call, f"{pattern}$", name) for pattern in ignored):
                continue
            if os.path.splitext(name)[1][1:] in extensions:
                paths.append(os.path.join(folder, name))
            elif not options.get("ignore_unknown_extensions"):
                message = (
                    f"`include_vars` refuses the extension of `{call.world.project.show(os.path.join(folder, name))}`"
                )
                raise call.fault(message, "remove the file, or set `ignore_unknown_extensions: true`", "bad-source")
    return paths


def _matches(call: Call, pattern: str, name: str) -> bool:
    return not pattern or bool(matching(call, pattern, [name]))
