"""The command line that the role writes for a `helm` item, reduced to the options that are safe to pass on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier.applier_role.shell_words import ShellError, split_words, unquoted_path
from pytest_applier.render.helm import Rendering, created_namespace, render_release
from pytest_applier.render.helm_release import (
    IDLE_SWITCHES,
    IDLE_VALUED_FLAGS,
    SHORT_FLAGS,
    SWITCHES,
    VALUED_FLAGS,
    HelmSetup,
    Option,
    Release,
)
from pytest_applier.values.findings import ApplierError, error, unverified
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, why_unknown

_VERBS = {"template": "template", "install": "install", "upgrade": "install"}
_VERBS |= dict.fromkeys(("uninstall", "delete", "del", "un"), "uninstall")


def render_item(helm: Traced, setup: HelmSetup) -> Rendering:
    """What is piped to the client, or what Helm installs."""
    action = verb(helm)
    if action == "uninstall":
        return Rendering("", [], [])
    name, chart, given = required(helm, "name"), required(helm, "chart"), options(helm)
    name = name.becomes(name.value.strip().strip("\"'"))
    if len(name.value.split()) > 1:
        message = "`helm.name` holds a space, so it arrives as two arguments"
        raise ApplierError(error("bad-item", message, name.location, "use lower-case letters, digits and `-`"))
    chart = chart.becomes(unquoted_path(chart, setup.project, setup.workdir))
    help = "add `{}` and its `url` to `helm.repos`"
    release = Release(name, chart, given, helm.location, action == "install", dict(_repositories(helm)), help)
    rendering = render_release(release, setup)
    namespace = created_namespace(release) if release.installs else []
    return rendering._replace(objects=namespace + rendering.objects)


def installed_namespace(helm: Traced) -> str | None:
    """Where Helm itself puts the objects, "" being the current namespace. None if they are piped to the client."""
    if verb(helm) == "template":
        return None
    return next((option.value for option in reversed(options(helm)) if option.name == "--namespace"), "")


def _repositories(helm: Traced) -> Iterator[tuple[str, Traced]]:
    for repository in members(helm, "repos"):
        if is_unknown(repository.value):
            continue
        if not (repository.get("name") and repository.get("url")):
            raise ApplierError(error("bad-item", "a Helm repository needs `name` and `url`", repository.location))
        yield str(repository.value["name"]), repository.child("url")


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
        if failure.is_unclosed_quote:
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
        if word[:1] == "-" and word[1:2] in SHORT_FLAGS and (word[1] != "i" or word == "-i"):
            name, equals, value = f"--{SHORT_FLAGS[word[1]]}", word[2:], word[2:].removeprefix("=")
        bare = name[2:] if name.startswith("--") else ""
        if bare in f"{VALUED_FLAGS} {IDLE_VALUED_FLAGS}".split():
            if not equals and (value := next(words, "\0")) == "\0":
                raise ApplierError(error("bad-item", f"`{name}` needs a value", source.location))
        elif bare not in f"{SWITCHES} {IDLE_SWITCHES}".split():
            raise _not_allowed(name, source, key)
        elif not equals:
            value = "true"
        if bare not in f"{IDLE_VALUED_FLAGS} {IDLE_SWITCHES}".split():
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
