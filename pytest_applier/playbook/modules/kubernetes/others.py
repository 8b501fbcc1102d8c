"""The modules of the Kubernetes collections that are not modelled."""

from __future__ import annotations

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import unverified
from pytest_applier.values.unknown import unknown


def unmodelled_writer(call: Call) -> Outcome:
    arguments = call.given_arguments()
    call.note_write()
    call.report(unverified(f"the `{call.task.module}` module is not modelled", call.location))
    reason = call.opaque(writes_files=False)
    names = [str(arguments[name].value) for name in ("name", "service") if name in arguments]
    call.world.cluster.may_have_changed(names, reason)
    return Outcome(unknown=unknown(reason))


def unknown_result(call: Call) -> Outcome:
    """For those that change no object: they reach into a Pod, log in, or speak to the operator's runner."""
    arguments = call.given_arguments()
    state = arguments.get("state")
    fetches_files = call.module_name == "kubernetes.core.k8s_cp" and state is not None and state.value != "to_pod"
    reason = call.opaque(writes_files=fetches_files)
    if fetches_files and "local_path" in arguments:
        Machine(call).may_change([arguments["local_path"].value], reason)
    return Outcome(unknown=unknown(reason))
