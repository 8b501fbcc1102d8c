"""Runs the real `ansible-playbook` against a cluster, and against no other."""

from __future__ import annotations

import json
import os
import re
import subprocess
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_applier.cluster.applying import dropped_field, server_warning
from pytest_applier.cluster.handle import Cluster
from pytest_applier.cluster.http.messages import UNKNOWN_FIELD
from pytest_applier.cluster.http.observed import ClientWrite
from pytest_applier.cluster.workspace import Workspace, environment_for, find_program, last_lines
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.sources import files
from pytest_applier.values.findings import ApplierError, Finding, Location, error

_INSTALL = "install it with `pip install ansible kubernetes`, which includes the `kubernetes.core` collection"
_STOP_SECONDS = 3.0
_LOCAL_HOSTS = 'localhost ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"\n'
# The output is read back, so the user's configuration may not reshape it.
_PLAIN_OUTPUT = {
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
    "ANSIBLE_FORCE_COLOR": "0",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_NOCOWS": "1",
    "ANSIBLE_RETRY_FILES_ENABLED": "0",
    "ANSIBLE_VERBOSITY": "2",  # the least that names each task's file and line
}


class PlaybookResult(NamedTuple):
    """Counts of tasks over all hosts, as in the play recap, and everything that Ansible printed."""

    ok: int
    changed: int
    skipped: int
    output: str


def run_playbook(
    path: str | os.PathLike[str],
    cluster: Cluster,
    variables: Mapping[str, Any] | None = None,
    *,
    inventory: str | os.PathLike[str] | None = None,
    arguments: Sequence[str] = (),
    timeout: float | None = None,
) -> PlaybookResult:
    """`variables` are extra variables. Without an `inventory`, the only host is `localhost`."""
    playbook = _existing(path)
    program = find_program("ansible-playbook", _INSTALL)
    writes: list[ClientWrite] = []
    with Workspace() as workspace, cluster.observing(writes.append):
        hosts = _existing(inventory) if inventory else workspace.write("hosts", _LOCAL_HOSTS)
        extra = workspace.write("variables.json", _as_json(variables or {}))
        command = [program, "--inventory", hosts, "--extra-vars", f"@{extra}", *arguments, playbook]
        local = {} if inventory else {"ANSIBLE_REMOTE_TMP": workspace.path("modules")}
        process = workspace.start(command, "output", _environment(cluster, workspace) | local, _STOP_SECONDS)
        try:
            status = workspace.wait(process, timeout)
        except subprocess.TimeoutExpired:
            name, place, _ = (_tasks(workspace.read("output")) or [("", None, "")])[-1]
            message = f"the playbook did not finish in {timeout} s" + (
                f", and was at the task `{name}`" if name else ""
            )
            raise ApplierError(error("rejected", message, place or Location(playbook))) from None
        output = workspace.read("output")
    for message in dict.fromkeys(_explain(write.title, text) for write in writes for text in write.warnings):
        warnings.warn(message, stacklevel=3)
    if status:
        raise ApplierError(_failed_task(output) or _not_started(output, playbook, status))
    recap = output.rpartition("PLAY RECAP")[2]
    if "PLAY RECAP" in output and "ok=" not in recap and "skipping: no hosts matched" in output:
        help = "write `hosts: localhost`, or pass `inventory=`"
        raise ApplierError(error("bad-item", "no play matched a host, so nothing ran", Location(playbook), help))
    ok, changed, skipped = (
        sum(map(int, re.findall(rf"\b{name}=(\d+)", recap))) for name in ("ok", "changed", "skipped")
    )
    return PlaybookResult(ok, changed, skipped, output)


def _explain(title: str, warning: str) -> str:
    """Ansible's modules pass over the server's warnings in silence."""
    unknown = UNKNOWN_FIELD.fullmatch(warning)
    return dropped_field(title, unknown[1]) if unknown else server_warning(title, warning)


def _existing(path: str | os.PathLike[str]) -> str:
    absolute = os.path.abspath(path)
    if not os.path.exists(absolute):
        raise ApplierError(files.missing(Project([os.path.abspath(os.sep)], os.getcwd()), absolute, None))
    return absolute


def _as_json(variables: Mapping[str, Any]) -> str:
    try:
        return json.dumps(
            variables, default=lambda value: dict(value) if isinstance(value, Mapping) else os.fspath(value)
        )
    except (TypeError, ValueError):
        help = "use text, numbers, booleans, paths, lists and mappings"
        raise ApplierError(error("bad-item", "the playbook's variables cannot be written as JSON", help=help)) from None


def _environment(cluster: Cluster, workspace: Workspace) -> dict[str, str]:
    environment = environment_for(cluster.kubeconfig)
    direct = ",".join(filter(None, ["127.0.0.1", environment.get("no_proxy") or environment.get("NO_PROXY")]))
    return {
        **environment,
        **_PLAIN_OUTPUT,
        "K8S_AUTH_KUBECONFIG": cluster.kubeconfig,
        "no_proxy": direct,
        "NO_PROXY": direct,
        # Clients cache discovery by address, and a later cluster may get the same port.
        "KUBECACHEDIR": workspace.path("kube-cache"),
        "TMPDIR": workspace.folder,
        "ANSIBLE_LOCAL_TEMP": workspace.path("ansible"),
    }


def _tasks(output: str) -> list[tuple[str, Location | None, str]]:
    """Each task's name, its place, and what was printed for it."""
    pieces = re.split(
        r"^(?:TASK|RUNNING HANDLER) \[(.*)\] \*+$", output.partition("\nPLAY RECAP ")[0], flags=re.MULTILINE
    )
    places = (re.search(r"^task path: (.*):(\d+)$", text, re.MULTILINE) for text in pieces[2::2])
    return [
        (name, Location(place[1], int(place[2])) if place else None, text)
        for name, place, text in zip(pieces[1::2], places, pieces[2::2], strict=True)
    ]


def _failed_task(output: str) -> Finding | None:
    """The last failure that was not ignored: earlier ones were rescued, or were on other hosts."""
    if not re.search(r"\b(failed|unreachable)=[1-9]", output.rpartition("PLAY RECAP")[2]):
        return None
    for name, place, text in reversed(_tasks(output)):
        failure = re.search(r"^(?:fatal|failed): \[(.*?)\].*? => (?=\{)", text, re.MULTILINE)
        if failure and not text.partition("\nPLAY [")[0].rstrip().endswith("...ignoring"):
            reason, _, more = _reason(text[failure.end() :]).partition("\n")
            finding = error("rejected", f"the task `{name}` failed on {failure[1]}: {reason}", place)
            return finding._replace(notes=last_lines(more))
    return None


def _reason(printed: str) -> str:
    try:
        result = json.JSONDecoder().raw_decode(printed)[0]
    except ValueError:
        return printed.partition("\n")[0]
    parts = (result.get(key) for key in ("msg", "reason", "censored", "stderr", "module_stderr"))
    return "\n".join(str(part).strip() for part in parts if part) or "it gave no reason"


def _not_started(output: str, playbook: str, status: int) -> Finding:
    """Ansible could not load something. The first wording is that up to 2.18, and the second the later one."""
    found = re.search(r"appears to (?:be|have been) in '(.*)': line (\d+)|^Origin: (.*?):(\d+)", output, re.MULTILINE)
    place = Location(found[1] or found[3], int(found[2] or found[4])) if found else Location(playbook)
    problem = re.search(r"^(?:ERROR!|\[ERROR\]:) (.*)", output, re.MULTILINE)
    finding = error("bad-item", f"`ansible-playbook` stopped with status {status}", place)
    if problem:
        return finding._replace(message=f"{finding.message}: {problem[1]}")
    return finding._replace(notes=last_lines(output))
