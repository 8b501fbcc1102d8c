"""`helm`, `helm_template`, `helm_info`, `helm_repository` and their like."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.commands.client.printing import Printed
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.unseen import fills_folder
from pytest_applier.playbook.modules.helm.releases import Releases, render
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.render.helm_release import Option, Release
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, is_unknown, unknown, why_unknown

Arguments = Mapping[str, Traced]

_CONNECTION = (
    "binary_path context|kube_context kubeconfig|kubeconfig_path host ca_cert|ssl_ca_cert validate_certs|verify_ssl "
    "api_key"
)
_RELEASE = "release_name|name release_namespace|namespace"
_CHART = "chart_ref chart_repo_url chart_version"
_VALUES = {"dict": "release_values|values", "list": "values_files set_values"}
_STATES = ["present", "absent"]
_HELM = Specification(
    {
        **_VALUES,
        "raw": _CONNECTION,
        "str": f"{_RELEASE} {_CHART} release_state|state wait_timeout timeout server_side post_renderer",
        "bool": "dependency_update|dep_up update_repo_cache disable_hook force purge wait wait_for_jobs atomic "
        "force_conflicts create_namespace replace skip_crds reuse_values reset_values reset_then_reuse_values "
        "insecure_skip_tls_verify|skip_tls_certs_check plain_http take_ownership skip_schema_validation "
        "cleanup_on_fail",
        "int": "history_max",
    },
    ["release_name", "release_namespace"],
    {"release_state": _STATES},
    [("context", "ca_cert"), ("replace", "history_max"), ("wait_timeout", "timeout")],
)
_TEMPLATE = Specification(
    {
        **_VALUES,
        "list": f"{_VALUES['list']} show_only",
        "str": f"binary_path {_CHART} release_name|name release_namespace output_dir",
        "bool": "dependency_update|dep_up disable_hook include_crds insecure_registry update_repo_cache plain_http",
    },
    ["chart_ref"],
)
_INFO = Specification(
    {"raw": _CONNECTION, "str": _RELEASE, "list": "release_state", "bool": "get_all_values"},
    ["release_name", "release_namespace"],
)
_REPOSITORY = Specification(
    {
        "raw": _CONNECTION,
        "str": "repo_name|name repo_url|url repo_username|username repo_password|password repo_state|state",
        "bool": "pass_credentials force_update|force insecure_skip_tls_verify|skip_tls_certs_check",
    },
    ["repo_name"],
    {"repo_state": _STATES},
)
_FLAGS = {"release_namespace": "namespace", "chart_repo_url": "repo", "chart_version": "version"}
_SWITCHES = {"disable_hook": "no-hooks"} | {
    name: name.replace("_", "-") for name in ("create_namespace", "skip_crds", "skip_schema_validation", "include_crds")
}


def helm(call: Call) -> Outcome:
    call.note_write()
    arguments = _HELM.read(call)
    machine, options = Machine(call), plain(arguments)
    releases = Releases(machine, arguments["release_name"], arguments["release_namespace"])
    before, unsure = releases.installed, releases.why_unknown()
    printed = _printed(call)
    for name in ("", "release_state"):
        if has_unknown(options.get(name)):
            raise ApplierError(why_unknown(arguments[name]))
    if options.get("release_state") == "absent":
        releases.uninstall(call.flag("check_mode"))
        return Outcome({"changed": unsure or before is not None, "status": None, **printed})
    if "chart_ref" not in arguments:
        raise call.fault("`helm` needs `chart_ref`", "add `chart_ref`")
    if (
        before
        and before.objects is not None
        and not options.get("force")
        # The module compares the release's values with `values` alone.
        and not options.get("set_values")
        and before.request == _request(machine, arguments)
    ):
        return Outcome({"changed": False, "status": before.status, **printed, "stdout": "", "stderr": ""})
    try:
        release = _release(call, arguments, installs=True)
        refusals = releases.install(
            release, machine.workdir, options.get("take_ownership") is True, call.flag("check_mode")
        )
    except ApplierError as failure:
        excuse = _excuse(call, failure, arguments)
        call.report(excuse)
        return Outcome({"changed": unknown(excuse), "status": unknown(excuse), **printed})
    for finding in refusals[1:]:
        call.report(finding)
    if refusals:
        return Outcome({"msg": printed["stderr"], **printed}, refusals[0])
    releases.remember(_request(machine, arguments))
    status = releases.installed.status if releases.installed else printed["stdout"]
    return Outcome({"changed": unsure or True, "status": status, **printed})


def _request(machine: Machine, arguments: Arguments) -> object:
    """The module upgrades only if this differs from last time."""
    names = arguments["values_files"].members() if "values_files" in arguments else []
    files = [machine.files.written(machine.path(str(name.value))) for name in names]
    given = {name: value for name, value in plain(arguments).items() if name.startswith(("chart", "release", "set_"))}
    return given, [content.text.value if content else name.value for name, content in zip(names, files, strict=True)]


def helm_template(call: Call) -> Outcome:
    arguments = _TEMPLATE.read(call)
    machine, printed = Machine(call), _printed(call)
    folder = machine.path(arguments["output_dir"].value) if "output_dir" in arguments else None
    try:
        if "" in arguments:
            raise ApplierError(why_unknown(arguments[""]))
        rendering = render(machine, _release(call, arguments, installs=False), machine.workdir)
    except ApplierError as failure:
        if folder:
            machine.files.may_be_filled(folder, unverified("the chart is not rendered", call.location))
        return Outcome({"changed": True, "rc": 0, **printed, "stdout": unknown(_excuse(call, failure, arguments))})
    for doubt in rendering.doubts:
        call.report(doubt)
    if folder:
        for name, text in _by_template(rendering.text).items():
            machine.write(
                machine.path(name, folder), Content(Traced(text, call.location, sources=tuple(rendering.objects)))
            )
    stdout = printed["stdout"] if folder else Printed(rendering.text, rendering.objects)
    return Outcome(
        {"changed": True, "rc": 0, **printed, "stdout": stdout, "stdout_lines": stdout.value.splitlines(), "stderr": ""}
    )


def _by_template(output: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for document in f"\n{output}".split("\n---\n# Source: ")[1:]:
        name = os.path.normpath("/" + document.partition("\n")[0]).lstrip("/")
        files[name] = f"{files.get(name, '')}---\n# Source: {document}\n"
    return files


def helm_info(call: Call) -> Outcome:
    arguments = _INFO.read(call)
    releases = Releases(Machine(call), arguments["release_name"], arguments["release_namespace"])
    if unsure := releases.why_unknown():
        return Outcome(unknown=unsure)
    return Outcome({"status": releases.installed.status} if releases.installed else {}, live=True)


def helm_repository(call: Call) -> Outcome:
    arguments = _REPOSITORY.read(call)
    options, repositories = plain(arguments), call.world.tools.repositories
    if options.get("repo_state") == "absent":
        repositories.pop(options["repo_name"], None)
    elif "repo_url" in arguments:
        repositories[options["repo_name"]] = arguments["repo_url"]
    elif not has_unknown([options.get(""), options.get("repo_state")]):
        raise call.fault("`helm_repository` needs `repo_url`", "add `repo_url`")
    named: Arguments = {name: arguments[name] for name in ("repo_name", "repo_url") if name in arguments}
    return Outcome({"changed": unknown(call.opaque(writes_files=False)), **named, **_printed(call)})


def helm_pull(call: Call) -> Outcome:
    return fills_folder(call, "destination")


def not_run(call: Call) -> Outcome:
    """Those that touch neither the cluster nor the project."""
    call.given_arguments()
    return Outcome(unknown=unknown(call.opaque(writes_files=False)))


def _printed(call: Call) -> dict[str, Traced]:
    text = unknown(unverified("what Helm prints is unknown", call.location, call.remedy()))
    return dict.fromkeys(("command", "stdout", "stdout_lines", "stderr", "stderr_lines"), text)


def _excuse(call: Call, failure: ApplierError, arguments: Arguments) -> Finding:
    """Raises the failure again if the real run would meet it too."""
    finding = failure.finding
    if finding.reason is Reason.MISSING_FILE and plain(arguments).get("dependency_update"):
        return unverified("a chart's dependencies are not fetched for a task", call.location, finding.help)
    if excuse := call.excuse(finding):
        return excuse
    raise failure


def _release(call: Call, arguments: Arguments, installs: bool) -> Release:
    if "post_renderer" in arguments:
        raise ApplierError(unverified("the chart is not rendered, since a `post_renderer` is never run", call.location))
    name = arguments.get("release_name") or Traced("release-name", call.location)
    return Release(name, arguments["chart_ref"], list(_options(call, arguments)), call.location, installs)


def _options(call: Call, arguments: Arguments) -> Iterator[Option]:
    for name, given in arguments.items():
        if name in (*_SWITCHES, "release_values", "values_files", "set_values", "show_only") and is_unknown(
            given.value
        ):
            raise ApplierError(why_unknown(first_unknown(given)))
        if name in _FLAGS and given.value:
            yield Option(f"--{_FLAGS[name]}", given.value, given)
        elif name in _SWITCHES and given.value:
            yield Option(f"--{_SWITCHES[name]}", "true", given)
    for name, flag in (("show_only", "--show-only"), ("values_files", "--values")):
        for member in arguments[name].members() if name in arguments else ():
            yield Option(flag, os.path.expanduser(str(member.value)), member)
    if (values := arguments.get("release_values")) and values.value:
        yield Option("--values", "", values, values)
    for member in arguments["set_values"].members() if "set_values" in arguments else ():
        yield _set_option(call, member)


def _set_option(call: Call, member: Traced) -> Option:
    """The module writes it on a command line: bare, or else between apostrophes."""
    value = member.get("value")
    if is_unknown(member.value):
        raise ApplierError(why_unknown(member))
    if value is None or not isinstance(value.value, str):
        raise call.fault("each of `set_values` needs a `value`, as text", "write `- value: name=text`")
    kind = member.value.get("value_type", "raw")
    if kind not in ("raw", "string", "json", "file", "literal"):
        raise call.fault("`value_type` must be `raw`, `string`, `json` or `file`")
    try:
        (word,) = shlex.split(value.value if kind == "raw" else f"'{value.value}'")
    except ValueError:
        message = "the module does not escape this member of `set_values`, so a space or a quote breaks its command"
        raise ApplierError(error("bad-item", message, value.location, "move it to `values`")) from None
    return Option("--set" if kind == "raw" else f"--set-{kind}", word, value)
