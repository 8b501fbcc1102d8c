"""The command line that the role writes for a `helm` item, reduced to the options that are safe to pass on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from pytest_applier.render.go_yaml import why_unknown
from pytest_applier.render.shell_words import ShellError, split_words
from pytest_applier.values.findings import ApplierError, error, unverified
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown

_SHORT = {"-f": "--values", "-n": "--namespace", "-a": "--api-versions", "-s": "--show-only"}
# `--values`, `--set-file` and `--repo` name things to read, and are checked before they are passed on.
_WITH_VALUE = (
    "--api-versions --kube-version --namespace --password --repo --set --set-file --set-json --set-literal "
    "--set-string --show-only --timeout --username --values --version"
)
_SWITCHES = (
    "--create-namespace --devel --include-crds --insecure-skip-tls-verify --is-upgrade --no-hooks --plain-http "
    "--skip-crds --skip-schema-validation --skip-tests"
)
# These bear on the release or the connection, not on the manifests, and are left out.
_IDLE_WITH_VALUE = "--description --history-max --kube-context --kubeconfig"
_IDLE_SWITCHES = (
    "--atomic --cleanup-on-fail --debug --disable-openapi-validation --force --hide-notes --install "
    "--render-subchart-notes --replace --reset-values --rollback-on-failure --take-ownership --wait --wait-for-jobs"
)
_VERBS = {"template": "template", "install": "install", "upgrade": "install"}
_VERBS |= dict.fromkeys(("uninstall", "delete", "del", "un"), "uninstall")


class Option(NamedTuple):
    name: str
    value: str
    source: Traced


def verb(helm: Traced) -> str:
    """What the action amounts to: template, install or uninstall."""
    if not isinstance(helm.value, dict):
        raise _malformed(helm, "`helm`", "a mapping")
    action = helm.get("action")
    if action is None:
        return "template"
    first = "".join(known_text(action, "action").split()[:1])
    if first not in _VERBS:
        help = "use `template`, `install`, `upgrade` or `uninstall`"
        raise ApplierError(unverified(f"the Helm action `{first}` is not modelled", action.location, help))
    return _VERBS[first]


def required(helm: Traced, key: str) -> Traced:
    member = helm.get(key)
    if member is None or member.value is None or not known_text(member, key).strip():
        raise ApplierError(error("bad-item", f"`helm` has no `{key}`", (member or helm).location, f"add `{key}`"))
    return member.becomes(str(member.value))


def options(helm: Traced) -> list[Option]:
    found = list(_flags(helm.child("action"), "action", skip=1)) if "action" in helm.value else []
    for key in ("version", "namespace", "timeout"):
        if (member := helm.get(key)) is None:
            continue
        if not isinstance(member.value, str):
            # The role joins it to text with `+`.
            raise _malformed(member, f"`helm.{key}`", "text", "put it between quotes")
        if member.value.strip():
            found.append(Option(f"--{key}", _one_word(member, key, '"'), member))
    for key, name in (("set_param", "--set"), ("values_param", "--values")):
        found += [Option(name, _one_word(member, key, "'"), member) for member in members(helm, key)]
    if (flags := helm.get("flags")) and flags.value is not None:
        found += _flags(flags, "flags")
    return found


def members(helm: Traced, key: str) -> list[Traced]:
    member = helm.get(key)
    if member and not isinstance(member.value, list):
        raise _malformed(member, f"`helm.{key}`", "a list", "start each member with `- `")
    return member.members() if member else []


def known_text(member: Traced, key: str) -> str:
    if has_unknown(member.value):
        raise ApplierError(why_unknown(member))
    if isinstance(member.value, dict | list):
        raise _malformed(member, f"`helm.{key}`", "text")
    return str(member.value)


def _one_word(member: Traced, key: str, quote: str) -> str:
    if isinstance(member.value, dict | list):
        raise _malformed(member, f"a member of `helm.{key}`", "text", "write it as `- name=value`")
    words = _words(f"{quote}{member.value}{quote}", member, key)
    if len(words) != 1:
        message = f"the shell splits this value of `helm.{key}` at a space, since the role does not escape it"
        raise ApplierError(error("bad-item", message, member.location, "move it to a values file"))
    return words[0]


def _words(line: str, source: Traced, key: str) -> list[str]:
    try:
        words = split_words(line)
    except ShellError as failure:
        if "nothing closes" in failure.problem:
            message = f"`helm.{key}` breaks the role's command line: {failure.problem}"
            raise ApplierError(error("bad-item", message, source.location, "move it to a values file")) from None
        message = f"`helm.{key}` needs a shell, and none is run: {failure.problem}"
        raise ApplierError(unverified(message, source.location, "pass only options of `helm template`")) from None
    if any(word.expands for word in words):
        message = f"the shell expands part of `helm.{key}`, which depends on the machine that runs the role"
        raise ApplierError(unverified(message, source.location, "use an Ansible variable"))
    return [word.text for word in words]


def _flags(source: Traced, key: str, skip: int = 0) -> Iterator[Option]:
    if is_unknown(source.value) or not isinstance(source.value, str):
        raise _malformed(source, f"`helm.{key}`", "text")
    words = iter(_words(source.value.strip(), source, key)[skip:])
    for word in words:
        name, equals, value = word.partition("=")
        if word == "-i":
            continue
        if word[:2] in _SHORT:
            name, equals, value = _SHORT[word[:2]], word[2:], word[2:].removeprefix("=")
        if name in f"{_WITH_VALUE} {_IDLE_WITH_VALUE}".split():
            if not equals and (value := next(words, "\0")) == "\0":
                raise ApplierError(error("bad-item", f"`{name}` needs a value", source.location))
        elif name not in f"{_SWITCHES} {_IDLE_SWITCHES}".split():
            raise _not_allowed(name, source, key)
        elif not equals:
            value = "true"
        if name not in f"{_IDLE_WITH_VALUE} {_IDLE_SWITCHES}".split():
            yield Option(name, value, source)


def _not_allowed(name: str, source: Traced, key: str) -> ApplierError:
    if has_unknown(name):
        return ApplierError(why_unknown(source))
    if not name.startswith("-"):
        message = f"`helm.{key}` holds a word that is not an option, and Helm takes only a name and a chart"
        return ApplierError(error("bad-item", message, source.location, "quote a value that holds a space"))
    message = f"the chart is not rendered, since `{name}` is not among the options that are passed to Helm"
    return ApplierError(unverified(message, source.location, "remove it, or set `helm.flags` from a variable"))


def _malformed(member: Traced, subject: str, wanted: str, help: str = "") -> ApplierError:
    value: Any = member.value
    if is_unknown(value):
        return ApplierError(why_unknown(member))
    message = f"{subject} must be {wanted}, and this is {type_name(value)}"
    return ApplierError(error("bad-item", message, member.location, help))
