"""`set_fact`, `debug`, `assert` and `fail`, and every module that is not modelled."""

from __future__ import annotations

import os
import re

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.inputs import readings_in
from pytest_applier.playbook.keywords import is_variable_name
from pytest_applier.playbook.modules.commands.writing import COMMAND_ARGUMENTS
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.module import load
from pytest_applier.playbook.modules.table import probably_meant, unresolved
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.syntax import listed
from pytest_applier.playbook.values import read_as_boolean, restated, set_fact_converts
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, unverified, warning
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, reasons, unknown

# None that a later task could read as a manifest or a template, at least.
_WRITES_NO_FILES = frozenset(
    """apt apt_key apt_repository dnf firewalld gather_facts getent group hostname iptables meta modprobe package pause
    ping pip reboot rpm_key selinux service setup sysctl systemd systemd_service timezone ufw wait_for
    wait_for_connection yum yum_repository""".split()  # noqa: SIM905
)
# What these set is under `ansible_facts`, which is unknown anyway.
_GATHER_FACTS = ("gather_facts", "package_facts", "service_facts", "mount_facts")
_SHOWN_CHARACTERS = 300


def set_fact(call: Call) -> Outcome:
    given = call.given_arguments()
    given.pop("cacheable", None)
    if call.task.free_form:  # even an expression that gives a mapping
        given["_raw_params"] = call.evaluate(call.task.free_form)
    if not given and call.ansible.set_fact_needs_facts:
        raise call.fault("`set_fact` is given nothing to set")
    facts = {}
    for typed, value in given.items():
        raw = call.task.arguments.get(typed)
        place = (raw and raw.key_location) or call.location
        name = call.evaluate(Traced(typed, place)) if is_template(typed) else Traced(typed) if typed != "" else value
        if has_unknown(name.value):
            call.lose_sight(_unknown_names(call, name))
        elif not is_variable_name(name.value, call.ansible):
            help = "use letters, digits and underscores, and do not start with a digit"
            raise ApplierError(error("bad-item", f"`{typed}` does not give a valid name for a fact", place, help))
        elif set_fact_converts(value.value, call.world.toolchain):
            facts[name.value] = read_as_boolean(value, place)
        else:
            facts[name.value] = restated(value, place, "set_fact", unsafe=call.ansible.data_tagging)
    return Outcome({"ansible_facts": facts}, facts=facts)


def debug(call: Call) -> Outcome:
    arguments = call.arguments({"msg": "raw", "var": "raw", "verbosity": "int"})
    if "msg" in arguments and "var" in arguments:
        raise call.fault("`debug` takes `msg` or `var`, not both")
    if "verbosity" in arguments and arguments["verbosity"].value:
        return Outcome({"skipped": True, "skipped_reason": "Verbosity threshold not met."})
    if "var" not in arguments:
        return Outcome({"msg": arguments.get("msg", "Hello world!")})
    expression = arguments["var"]
    if not call.task.register or not isinstance(expression.value, str):
        return Outcome()
    try:
        return Outcome({expression.value: call.evaluate(Traced(f"{{{{ {expression.value} }}}}", expression.location))})
    except ApplierError:
        return Outcome({expression.value: "VARIABLE IS NOT DEFINED!"})


def fail(call: Call) -> Outcome:
    if call.scope.doubt:
        call.host.inputs.left_blank(readings_in(call.scope.grounds[-1:]), call.scope.evaluator)
        return call.unverifiable("cannot tell whether this `fail` task stops the run", call.scope.doubt)
    message = call.arguments({"msg": "raw"}).get("msg")
    failure = _stopped(call, "a `fail` task stops the run", message)
    return Outcome({"msg": message or "Failed as requested from task"}, failure)


def assert_(call: Call) -> Outcome:
    # The conditions are evaluated one by one, so they are kept from the evaluation of the other arguments.
    others = {name: raw for name, raw in call.task.arguments.items() if name != "that"}
    types = {"that": "raw", "fail_msg": "raw", "success_msg": "raw", "quiet": "bool"}
    arguments = Call(call.host, call.task._replace(arguments=others), call.scope).arguments(types, {"msg": "fail_msg"})
    that = call.task.arguments.get("that") or arguments.get("that") or arguments.get("")
    if that is None:
        raise call.fault("`assert` needs `that`")
    if (
        is_template(that.value)
        and that.value.startswith("{{")
        and isinstance((whole := call.evaluate(that)).value, list)
    ):
        that = whole
    doubt = None
    for condition in listed(that):
        verdict = call.under(doubt).verdict([condition])
        if has_unknown(verdict.value):
            doubt = doubt or verdict
        elif not verdict.value and call.host.inputs.left_blank(readings_in([verdict]), call.scope.evaluator):
            doubt = doubt or call.under(doubt).verdict([condition])
        elif not verdict.value and call.scope.doubt:
            doubt = call.scope.doubt
        elif not verdict.value:
            message = arguments.get("fail_msg")
            failure = _stopped(call, "an assertion is false", message)._replace(location=condition.location)
            fields = {"assertion": condition, "evaluated_to": False, "msg": message or "Assertion failed"}
            return Outcome(fields, failure, evidence=verdict)
    if doubt and has_unknown(doubt.value):
        return call.unverifiable("cannot tell whether this assertion holds", doubt)
    return Outcome({"msg": arguments.get("success_msg", "All assertions passed")})


def not_modelled(call: Call) -> Outcome:
    """Its arguments are still evaluated, since an undefined name there stops the run whatever the module is."""
    meant = unresolved(call.task.action, call.scope.collections)
    if meant and call.ansible.kubernetes_core and not (_is_own_module(call) or is_template(call.task.action)):
        raise call.fault(f"Ansible finds no module `{call.task.action}`", f"did you mean `{meant}`?")
    arguments = call.given_arguments()
    call.free_form()
    module = call.task.module.rpartition(".")[2]
    if lines := [str(arguments[name].value) for name in COMMAND_ARGUMENTS if name in arguments]:
        report_writes = load("commands.programs:report_writes")
        report_writes(call, "\n".join(lines), f"the `{call.task.module}` module is not modelled")
    writes_files = module not in _WRITES_NO_FILES and not module.endswith(("_info", "_facts"))
    reason = call.opaque(writes_files=writes_files)
    if writes_files:
        Machine(call).may_change((value.value for value in arguments.values() if isinstance(value.value, str)), reason)
    if module.startswith(("k8s", "helm", "oc", "openshift")) and not module.endswith(("_info", "_facts", "_log")):
        names = [str(arguments["name"].value)] if "name" in arguments else []
        call.world.cluster.may_have_changed(names, reason)
    sets_names = module.endswith("_facts") and module not in _GATHER_FACTS
    if sets_names or module == "getent" or is_template(call.task.module) or _is_own_module(call):
        message = f"the `{call.task.module}` module is not run here, and may set facts"
        call.lose_sight(reason._replace(message=message))
    if (meant := probably_meant(call.task.action)) and not _is_own_module(call):
        message = f"`{call.task.action}` is no module that is known here, and Ansible stops if it finds none"
        call.report(warning("bad-item", message, call.location, f"did you mean `{meant}`?"))
    return Outcome(unknown=unknown(reason))


def _is_own_module(call: Call) -> bool:
    folders = call.world.library.search_path(call.scope.role, "")
    paths = (os.path.join(folder, "library", call.task.module) for folder in folders)
    return any(os.path.exists(path) or os.path.exists(f"{path}.py") for path in paths)


def _unknown_names(call: Call, name: Traced) -> Finding:
    cause = reasons(first_unknown(name))[0]
    return unverified(f"a task sets facts whose names are unknown: {cause.message}", call.location, cause.help)


def _stopped(call: Call, headline: str, message: Traced | None) -> Finding:
    if message and not call.flag("no_log") and not has_unknown(message.value) and not call.world.secrets.reach(message):
        headline += ": " + re.sub(r"\s+", " ", str(message.value)[:_SHOWN_CHARACTERS]).strip()
    return error("bad-item", headline, call.location)._replace(reason=Reason.DELIBERATE_STOP)
