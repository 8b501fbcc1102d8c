"""Reads an item's `action`, `namespace` and `flags` as the client's command line."""

from __future__ import annotations

import shlex

from pytest_applier.applier_role.role_facts import RoleFacts
from pytest_applier.cluster.backend import PatchType
from pytest_applier.cluster.writer import Command
from pytest_applier.records import NamedTuple
from pytest_applier.releases.role import first_role
from pytest_applier.render.go_flags import read_arguments
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, error, nearest, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons

_SWITCHES = {
    "apply": "all allow-missing-template-keys force force-conflicts openapi-patch overwrite prune record server-side"
    " show-managed-fields wait include-uninitialized",
    "create": "allow-missing-template-keys edit record save-config show-managed-fields windows-line-endings",
    "replace": "allow-missing-template-keys force save-config show-managed-fields wait",
    "delete": "all all-namespaces force ignore-not-found interactive now wait include-uninitialized",
    "patch": "allow-missing-template-keys local record show-managed-fields",
    "": "recursive dry-run insecure-skip-tls-verify match-server-version disable-compression warnings-as-errors",
}
# These take a value only after `=`.
_OPTIONAL_VALUES = {
    "apply": "cascade validate",
    "create": "validate",
    "replace": "cascade validate",
    "delete": "cascade",
}
_WITH_VALUES = {
    "apply": "field-manager grace-period prune-allowlist prune-whitelist selector subresource template timeout",
    "create": "field-manager raw selector template",
    "replace": "field-manager grace-period raw subresource template timeout",
    "delete": "field-selector grace-period raw selector timeout",
    "patch": "field-manager patch patch-file subresource template type",
    "": "filename kustomize output namespace as as-group as-uid cache-dir certificate-authority client-certificate"
    " client-key cluster config context kubeconfig log-flush-frequency loglevel profile profile-output request-timeout"
    " server tls-server-name token user v vmodule",
}
_SHORT = {"A": "all-namespaces", "R": "recursive", "f": "filename", "i": "interactive", "k": "kustomize"} | {
    "l": "selector",
    "n": "namespace",
    "o": "output",
    "p": "patch",
    "s": "server",
    "v": "v",
}
_NOT_MODELLED = (
    "all all-namespaces cluster config context edit field-selector filename interactive kubeconfig kustomize local"
    " patch patch-file prune raw selector server subresource warnings-as-errors"
)
_OTHER_VERBS = "adm annotate auth convert describe diff expose extract get label policy rollout scale set wait"
_PATCH_TYPES: dict[str, PatchType] = {"json": "json", "merge": "merge", "strategic": "strategic"}


class CommandLine(NamedTuple):
    command: Command
    recursive: bool
    kubectl_validates: bool  # it does by default, unless the role tells it not to
    findings: list[Finding]


def read_command(facts: RoleFacts, toolchain: Toolchain) -> CommandLine:
    """Where the command cannot be read, that is a finding, and the objects are checked as if applied."""
    findings: list[Finding] = []
    verb, flags, namespace = "apply", {}, None
    try:
        namespace = _namespace(facts.read("target_namespace"), findings)
        action, extra = facts.read("oc_action"), facts.read("flags")
        words = _words(action, "action")
        verb = _verb(words[0] if words else "", action, toolchain)
        flags = _flags(verb, words[1:], action, findings) | _flags(verb, _words(extra, "flags"), extra, findings)
        if flags.get("type", "strategic") not in _PATCH_TYPES:
            raise ApplierError(error("rejected", "`--type` is `json`, `merge` or `strategic`", extra.location))
        if "namespace" in flags:
            namespace = extra.becomes(flags["namespace"])
    except ApplierError as failure:
        findings.append(failure.finding)

    def is_set(name: str) -> bool:
        return flags.get(name, "false") not in ("false", "none")

    command = Command(
        verb,
        namespace,
        patch_type=_PATCH_TYPES.get(flags.get("type", ""), "strategic"),
        force=is_set("force"),
        dry_run=is_set("dry-run"),
        server_side=is_set("server-side"),
        refuses_unknown_fields=flags.get("validate") in ("true", "strict"),
    )
    kubectl = toolchain.role.chooses_client and str(facts.read("client").value).endswith("kubectl")
    return CommandLine(command, is_set("recursive"), kubectl and verb != "patch" and "validate" not in flags, findings)


def _namespace(option: Traced, findings: list[Finding]) -> Traced | None:
    """`option` is the role's `target_namespace`, which holds `-n NAME`."""
    findings += filter(None, [option.finding])
    text = str(option.value).strip()
    if not text:
        return None
    if not text.startswith("-n "):
        message = "`target_namespace` is the role's own variable, and this value breaks its command"
        raise ApplierError(error("bad-item", message, option.location, "rename the variable"))
    typed = option.sources[0] if option.sources and text == f"-n {option.sources[0].value}".strip() else option
    return typed if typed.value == text[3:] else typed.becomes(text[3:].strip())


def _words(text: Traced, key: str) -> list[str]:
    if has_unknown(text.value):
        raise ApplierError(reasons(text)[0])
    if not isinstance(text.value, str):
        return []
    if text.value.isalpha() or not text.value:
        return text.value.split()
    if any(sign in text.value for sign in "|&;<>`$"):
        raise ApplierError(unverified(f"`{key}` holds shell syntax, which is never run here", text.location))
    try:
        return shlex.split(text.value)
    except ValueError:
        raise ApplierError(error("bad-item", f"a quote in `{key}` is not closed", text.location)) from None


def _verb(verb: str, action: Traced, toolchain: Toolchain) -> str:
    if verb in _OTHER_VERBS.split():
        raise ApplierError(unverified(f"`action: {verb}` is not modelled", action.location))
    if not verb or verb not in _SWITCHES:
        similar = nearest(verb, filter(None, _SWITCHES))
        help = f"write `{similar}`" if similar else "use `apply`, `create`, `replace`, `patch` or `delete`"
        raise ApplierError(error("bad-item", f"`{verb}` is not an action", action.location, help))
    if verb == "patch" and toolchain.role.patch_quoting == "unsupported":
        first = first_role(lambda role: role.patch_quoting != "unsupported")
        message = f"role {toolchain.role.release} cannot patch"
        raise ApplierError(error("bad-item", message, action.location, f"use role {first} or later"))
    return verb


def _flags(verb: str, words: list[str], typed: Traced, findings: list[Finding]) -> dict[str, str]:
    if not words:
        return {}
    switches = f"{_SWITCHES[verb]} {_SWITCHES['']} {_OPTIONAL_VALUES.get(verb, '')}".split()
    with_values = f"{_WITH_VALUES[verb]} {_WITH_VALUES['']}".split()
    flags = {}
    for name, value, _ in read_arguments(words, _SHORT, with_values):
        if not name:
            help = "join a flag and its value with `=`"
            raise ApplierError(
                error("rejected", f"`{verb} -f` takes only flags, and one word is none", typed.location, help)
            )
        if name not in switches and name not in with_values:
            similar = nearest(name, [*switches, *with_values])
            help = f"write `--{similar}`" if similar else ""
            raise ApplierError(error("rejected", f"`{verb}` has no flag `--{name.lstrip('-')}`", typed.location, help))
        flags[name] = value or ""
        if name in _NOT_MODELLED.split():
            findings.append(unverified(f"the flag `--{name}` is not modelled", typed.location))
    return flags
