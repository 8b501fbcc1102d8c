"""Kubespray's `kube` module, which only builds a command line for `kubectl`."""

from __future__ import annotations

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.commands import programs
from pytest_applier.playbook.modules.commands.invocation import Invocation
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.texts import NOTHING
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

_KUBE = Specification(
    {
        "str": "name namespace resource label server kubeconfig kubectl state",
        "list": "filename|files|file|filenames",
        "bool": "force wait all recursive",
        "int": "log_level",
    },
    choices={"state": ["present", "absent", "latest", "reloaded", "stopped", "exists"]},
)
_VERBS = dict.fromkeys(("present", "latest", "reloaded"), "apply --force") | {"absent": "delete --ignore-not-found"}


def kube(call: Call) -> Outcome:
    arguments = _KUBE.read(call)
    options = plain(arguments)
    state = options.get("state", "present")
    if has_unknown(state) and "filename" in arguments:  # as in `changed | ternary('latest', 'present')`
        call, state = call.under(arguments["state"]), "present"
    if state not in _VERBS:
        return Outcome(unknown=unknown(call.opaque(writes_files=False)))
    words = [Traced(word, call.location) for word in _VERBS[state].split()]
    words += [Traced(f"--{name}", call.location) for name in ("recursive", "all") if options.get(name) is True]
    if files := arguments.get("filename"):
        words += [name.becomes(f"--filename={str(name.value).strip()}") for name in files.members() or [files]]
    else:
        words += [arguments[name] for name in ("resource", "name") if name in arguments]
    for name, flag in (("namespace", "namespace"), ("label", "selector")):
        if name in arguments and not (files and name == "label"):
            words.append(arguments[name].becomes(f"--{flag}={options[name]}"))
    machine = Machine(call)
    result = programs.run(Invocation(machine, "kubectl", words, NOTHING, machine.workdir, {}))
    if isinstance(result.status, Traced):
        return Outcome(unknown=result.status)
    failure, *others = result.failures or (None,)
    message = unknown(call.opaque(writes_files=False))
    return Outcome({"changed": False, "msg": message}, failure, other_failures=tuple(others))
