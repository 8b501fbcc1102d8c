"""`file` and `tempfile`."""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.results import ATTRIBUTES, of_the_machine, ownership
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

_TIMES = "modification_time modification_time_format access_time access_time_format"
_FILE = Specification(
    {"str": f"path|dest|name src state {_TIMES}", "bool": "recurse force follow", "raw": ATTRIBUTES},
    ["path"],
    {"state": ["absent", "directory", "file", "hard", "link", "touch"]},
)
_TEMPFILE = Specification({"str": "state path prefix suffix"}, choices={"state": ["file", "directory"]})


def file(call: Call) -> Outcome:
    arguments = _FILE.read(call)
    machine, options = Machine(call), plain(arguments)
    path = machine.path(options["path"])
    before = machine.kind(path)
    state = options.get("state") or ("directory" if before == "folder" or options.get("recurse") else "file")
    if has_unknown(state):
        machine.files.remove(path, first_unknown(arguments["state"]))
        machine.files.may_be_filled(path, unverified("a `file` task's `state` is unknown", call.location))
        return Outcome(unknown=first_unknown(arguments["state"]))
    if state == "file" and before == "absent":
        raise ApplierError(machine.missing(path, call.location)._replace(help="create it with `state: touch`"))
    # Two paths that rest on one unknown, as a file's and its `dirname`, are spelt alike here.
    if (state, before) in (("file", "folder"), ("directory", "file")) and not has_unknown(os.path.basename(path)):
        raise call.fault(f"`{machine.show(path)}` is a {before}, which `state: {state}` refuses", code="bad-source")
    if not call.flag("check_mode"):
        _change(machine, path, state, arguments)
    if state == "touch" or (before == "absent" and state != "absent"):
        changed: bool | Traced = True
    elif before == "unknown":
        changed = unknown(machine.why_unknown(path, arguments["path"]))
    elif state == "absent":
        changed = before != "absent"
    else:
        changed = ownership(call)["mode"] if options.keys() & {"mode", "owner", "group", "src"} else False
    key = "dest" if state in ("touch", "link", "hard") else "path"
    others = {} if state == "absent" else {**ownership(call), **of_the_machine(call, "size")}
    return Outcome({"changed": changed, key: arguments["path"], "state": state.replace("touch", "file"), **others})


def _change(machine: Machine, path: str, state: str, arguments: Mapping[str, Traced]) -> None:
    files, call = machine.files, machine.call
    if state == "absent":
        files.remove(path, call.scope.doubt)
    elif state == "directory":
        files.make_folder(path, call.scope.doubt)
    elif state == "touch" and machine.kind(path) in ("absent", "unknown"):
        # One that the run does not know of is taken to be new, as on a first install.
        machine.write(path, Content(Traced("", call.location)))
    elif state in ("link", "hard") and "src" in arguments:
        reason = unverified("it is a link that a task makes, and those are not followed", call.location)
        files.remove(path)
        files.may_be_filled(path, reason)
        machine.lose(path, reason)


def tempfile(call: Call) -> Outcome:
    options = plain(_TEMPFILE.read(call))
    state = options.get("state", "file")
    affixes = options.get("prefix", "ansible."), options.get("suffix", "")
    path = make_temporary(Machine(call), options.get("path", "/tmp"), *affixes, is_folder=state == "directory")
    return Outcome({"changed": True, "path": path, "state": state, **ownership(call), **of_the_machine(call, "size")})


def make_temporary(machine: Machine, folder: str, prefix: str, suffix: str, is_folder: bool) -> str:
    """The name is new each time, and the same in every check."""
    letters = f"{zlib.crc32(f'{machine.call.location.line} {machine.files.revision}'.encode()):08x}"
    path = machine.path(os.path.join(folder, f"{prefix}{letters}{suffix}"))
    machine.files.remove(path)
    if is_folder:
        machine.files.make_folder(path)
    else:
        machine.files.write(path, Content(Traced("", machine.call.location)))
    return path
