"""Modules that are not run here, of which it is known where they write."""

from __future__ import annotations

import os

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.unknown import unknown


def changes_file(call: Call) -> Outcome:
    arguments, machine = call.given_arguments(), Machine(call)
    reason = call.opaque(writes_files="" in arguments)
    for name in {"path", "dest", "destfile", "name"} & arguments.keys():
        path = machine.path(str(arguments[name].value))
        if machine.files.kind(path) == "folder" or str(arguments[name].value).endswith(os.sep):
            machine.files.may_be_filled(path, reason)
        else:
            machine.lose(path, reason)
    return Outcome(unknown=unknown(reason))


def fills_folder(call: Call, argument: str = "dest") -> Outcome:
    arguments, machine = call.given_arguments(), Machine(call)
    reason = call.opaque(writes_files=argument not in arguments)
    if argument in arguments:
        machine.files.may_be_filled(machine.path(str(arguments[argument].value)), reason)
    return Outcome(unknown=unknown(reason))
