"""`create secret`, `create configmap` and their like, which build an object from flags."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.manifests import COMMON_FLAGS, created
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, first_unknown, has_unknown

Fields = dict[str, Any]

_RBAC = "rbac.authorization.k8s.io"
_DATA_FLAGS = "from-env-file from-file from-literal"
_ALIASES = {"cm": "configmap", "deploy": "deployment", "ns": "namespace", "sa": "serviceaccount"}
_SERVER_SAYS = "Error from server (AlreadyExists): "


def generate(line: Line) -> Exit:
    words = [operand.value for operand in line.operands]
    length = 2 if words[0] == "secret" else 1
    what = " ".join(_ALIASES.get(word, word) for word in words[:length])
    # Before the command may be refused, and its line quoted.
    for name, given in line.flags.given if words[0] == "secret" else ():
        if name in ("from-literal", "docker-password"):
            line.call.world.secrets.add(given.becomes(given.value.partition("=")[2] or given.value))
    if what not in _GENERATORS:
        raise line.invocation.not_modelled(f"`create {what}`")
    kind, flags, build, prefix = _GENERATORS[what]
    line.allow(f"{COMMON_FLAGS} {flags}")
    if len(words) - len(_command_words(line) if kind == "Deployment" else ()) != length + 1:
        raise line.invocation.refusal(f"`create {what}` takes one name", "quote any value that holds a space")
    namespace = line.flags.last("namespace")
    metadata = {"namespace": namespace} if namespace and kind not in ("Namespace", "ClusterRoleBinding") else {}
    api_version = f"{_RBAC}/v1" if kind.endswith("Binding") else "apps/v1" if kind == "Deployment" else "v1"
    fields = build(line)
    metadata |= fields.pop("metadata", {})
    return created(
        line, [line.new_object(api_version, kind, line.operands[length], metadata=metadata, **fields)], prefix
    )


def _data(line: Line) -> dict[str, Traced]:
    flags = line.flags
    if flags.all("from-env-file") and (flags.all("from-file") or flags.all("from-literal")):
        raise line.invocation.refusal("`--from-env-file` goes with neither `--from-file` nor `--from-literal`")
    data: dict[str, Traced] = {}
    for key, value in (*_literals(line), *_files(line), *_environment_files(line)):
        if key in data:
            raise line.invocation.refusal(f"the key `{key}` is given twice")
        if not re.fullmatch(r"[-._a-zA-Z0-9]+", key):
            raise line.invocation.refusal("a key may hold only letters, digits, `-`, `_` and `.`")
        data[key] = value
    return data


def _literals(line: Line) -> Iterator[tuple[str, Traced]]:
    for literal in line.flags.all("from-literal"):
        key, sign, value = literal.value.partition("=")
        if not key or not sign:
            raise line.invocation.refusal("`--from-literal` takes `KEY=VALUE`")
        yield key, literal.becomes(value)


def _files(line: Line) -> Iterator[tuple[str, Traced]]:
    machine = line.invocation.machine
    for source in line.flags.listed("from-file"):
        key, _, name = source.value.rpartition("=")
        path = line.invocation.path(source.becomes(name))
        if machine.files.kind(path) != "folder":
            yield key or os.path.basename(path), _text_of(line, source.becomes(name))
        elif key:
            raise line.invocation.refusal("`--from-file` takes no key for a folder")
        elif machine.files.possible_writer(path):
            raise ApplierError(machine.why_unknown(path))
        else:
            for inner in next(machine.files.walk(path), ("", [], []))[2]:
                yield inner, machine.read_or_unknown(os.path.join(path, inner)).text


def _text_of(line: Line, name: Traced) -> Traced:
    if name.value == "/dev/stdin":
        return line.invocation.stdin.text
    return line.invocation.machine.read_or_unknown(line.invocation.path(name), name).text


def _environment_files(line: Line) -> Iterator[tuple[str, Traced]]:
    for name in line.flags.listed("from-env-file"):
        text = line.invocation.read(name).text
        for row in text.value.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
            key, sign, value = row.lstrip().partition("=")
            if key and not key.startswith("#"):
                if not sign:
                    raise line.invocation.not_modelled("a line of `--from-env-file` that has no `=`")
                yield key, text.becomes(value)


def _encoded(text: Traced) -> Traced:
    if has_unknown(text.value):
        return first_unknown(text)
    return text.becomes(base64.b64encode(text.value.encode(errors="surrogateescape")).decode(), "encoded by the client")


def _config_map(line: Line) -> Fields:
    data = _data(line)
    binary = {key: _encoded(text) for key, text in data.items() if re.search("[\udc80-\udcff]", text.value)}
    fields = {"data": {key: text for key, text in data.items() if key not in binary}, "binaryData": binary}
    return {name: members for name, members in fields.items() if members}


def _generic_secret(line: Line) -> Fields:
    fields = {"data": {key: _encoded(text) for key, text in _data(line).items()}, "type": line.flags.last("type")}
    return {name: value for name, value in fields.items() if value}


def _tls_secret(line: Line) -> Fields:
    data = {}
    for key, flag, heading in (("tls.crt", "cert", "CERTIFICATE"), ("tls.key", "key", "PRIVATE KEY")):
        if (name := line.flags.last(flag)) is None:
            raise line.invocation.refusal("`create secret tls` needs `--cert` and `--key`")
        text = _text_of(line, name)
        if f"{heading}-----" not in text.value and not MARKER.search(text.value):
            raise line.invocation.refusal(f"the file of `--{flag}` holds no {heading.lower()} in PEM form")
        data[key] = _encoded(text)
    return {"data": data, "type": "kubernetes.io/tls"}


def _registry_secret(line: Line) -> Fields:
    flags = line.flags
    user, password = flags.last("docker-username"), flags.last("docker-password")
    if files := dict(_files(line)):
        text = files.get(".dockerconfigjson") or next(iter(files.values()))
    elif user and password:
        pair = base64.b64encode(f"{user.value}:{password.value}".encode(errors="replace")).decode()
        entry = {"username": user.value, "password": password.value, "email": flags.text("docker-email"), "auth": pair}
        server = flags.text("docker-server", "https://index.docker.io/v1/")
        whole = json.dumps({"auths": {server: {key: one for key, one in entry.items() if one}}}, separators=(",", ":"))
        given = (value for name, value in flags.given if name.startswith("docker-"))
        text = Traced(whole, password.location, sources=tuple(given), unsafe=True)
    else:
        raise line.invocation.refusal("it needs `--from-file`, or `--docker-username` and `--docker-password`")
    return {"data": {".dockerconfigjson": _encoded(text)}, "type": "kubernetes.io/dockerconfigjson"}


def _binding(line: Line) -> Fields:
    flags = line.flags
    role = flags.last("role") or flags.last("clusterrole")
    if role is None or (flags.last("role") and flags.last("clusterrole")):
        raise line.invocation.refusal("a binding needs one role")
    subjects: list[Fields] = [
        {"apiGroup": _RBAC, "kind": kind, "name": name}
        for kind in ("User", "Group")
        for name in flags.all(kind.lower())
    ]
    for account in flags.all("serviceaccount"):
        namespace, _, name = account.value.partition(":")
        if not namespace or not name or ":" in name:
            raise line.invocation.refusal("`--serviceaccount` takes `NAMESPACE:NAME`")
        subjects.append(
            {"kind": "ServiceAccount", "name": account.becomes(name), "namespace": account.becomes(namespace)}
        )
    reference = {"apiGroup": _RBAC, "kind": "Role" if flags.last("role") else "ClusterRole", "name": role}
    return {"roleRef": reference, **({"subjects": subjects} if subjects else {})}


def _command_words(line: Line) -> list[Traced]:
    words = line.invocation.arguments
    return next((list(words[at + 1 :]) for at, word in enumerate(words) if word.value == "--"), [])


def _deployment(line: Line) -> Fields:
    images, command = line.flags.listed("image"), _command_words(line)
    if not images or (command and images[1:]):
        raise line.invocation.refusal("`create deployment` needs `--image`, and only one if a command follows")
    containers: list[Fields] = [
        {"name": _container_name(line, image), "image": image, "resources": {}} for image in images
    ]
    if command:
        containers[0]["command"] = command
    if port := _number(line, "port"):
        containers[0]["ports"] = [{"containerPort": port}]
    labels = {"app": line.operands[1]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    spec = {"replicas": _number(line, "replicas") or 1, "selector": {"matchLabels": labels}, "template": template}
    return {"metadata": {"labels": labels}, "spec": {**spec, "strategy": {}}, "status": {}}


def _container_name(line: Line, image: Traced) -> Traced:
    name = re.split("[:@]", image.value.rpartition("/")[2])[0]
    if "_" in name or "." in name:
        raise line.invocation.not_modelled("the random name that a container gets from such an image")
    return image.becomes(name)


def _number(line: Line, flag: str) -> Traced | None:
    given = line.flags.last(flag)
    if given and not re.fullmatch(r"[0-9]{1,9}", given.value):
        raise line.invocation.refusal(f"`--{flag}` takes a whole number")
    return given and given.becomes(int(given.value))


_SUBJECT_FLAGS = "clusterrole group serviceaccount user"
_REGISTRY_FLAGS = "docker-email docker-password docker-server docker-username from-file"
# The kind, the flags, what builds its fields, and how the client begins to say that it exists.
_GENERATORS: dict[str, tuple[str, str, Callable[[Line], Fields], str]] = {
    "namespace": ("Namespace", "", lambda line: {}, _SERVER_SAYS),
    "serviceaccount": ("ServiceAccount", "", lambda line: {}, "error: failed to create serviceaccount: "),
    "configmap": ("ConfigMap", _DATA_FLAGS, _config_map, "error: failed to create configmap: "),
    "secret generic": ("Secret", f"{_DATA_FLAGS} type", _generic_secret, "error: failed to create secret "),
    "secret tls": ("Secret", "cert key", _tls_secret, "error: failed to create secret "),
    "secret docker-registry": ("Secret", _REGISTRY_FLAGS, _registry_secret, "error: failed to create secret "),
    "deployment": ("Deployment", "image port replicas", _deployment, "error: failed to create deployment: "),
    "rolebinding": ("RoleBinding", f"{_SUBJECT_FLAGS} role", _binding, "error: failed to create rolebinding: "),
    "clusterrolebinding": (
        "ClusterRoleBinding",
        _SUBJECT_FLAGS,
        _binding,
        "error: failed to create clusterrolebinding: ",
    ),
}
