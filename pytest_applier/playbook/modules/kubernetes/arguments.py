"""The arguments that the Kubernetes modules share."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.casting import cast
from pytest_applier.values.findings import ApplierError, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown

# Whatever these say, a task is taken to reach the one cluster that is being checked.
CONNECTION = {
    "str": "api_key context host username password proxy no_proxy impersonate_user"
    " ca_cert|ssl_ca_cert client_cert|cert_file client_key|key_file",
    "bool": "validate_certs|verify_ssl persist_config",
    "raw": "kubeconfig",
    "dict": "proxy_headers",
    "list": "impersonate_groups",
}
IDENTITY = {"str": "api_version|api|version kind name namespace"}
DEFINITION = {"raw": "resource_definition|definition|inline", "str": "src"}
WAITING = {"bool": "wait", "int": "wait_sleep wait_timeout", "dict": "wait_condition"}
_OPTIONS = {
    "wait_condition": {"type": "str", "status": "str", "reason": "str"},
    "validate": {"fail_on_error": "bool", "version": "str", "strict": "bool"},
    "server_side_apply": {"field_manager": "str", "force_conflicts": "bool"},
    "delete_options": {"propagationPolicy": "str", "gracePeriodSeconds": "int", "preconditions": "dict"},
}
_CHOICES = {"status": ("True", "False", "Unknown"), "propagationPolicy": ("Foreground", "Background", "Orphan")}


def with_connection(*groups: Mapping[str, str]) -> dict[str, str]:
    """The names of a `Specification`, with those of the connection."""
    names = dict(CONNECTION)
    for group in groups:
        for kind, words in group.items():
            names[kind] = f"{names.get(kind, '')} {words}"
    return names


def options_in(call: Call, arguments: Mapping[str, Traced]) -> dict[str, dict[str, object]]:
    """The options inside each argument that is a mapping with a specification of its own."""
    return {name: _options(call, name, arguments[name]) for name in _OPTIONS if name in arguments}


def _options(call: Call, argument: str, given: Traced) -> dict[str, object]:
    types, options = _OPTIONS[argument], {}
    for name, member in given.items():
        if name not in types:
            guess = nearest(str(name), types)
            help = f"change it to `{guess}`" if guess else "remove it"
            place = member.key_location or call.location
            raise ApplierError(error("bad-item", f"`{argument}` has no option `{name}`", place, help))
        if member.value is None or has_unknown(member.value):
            continue
        place = member.location or call.location
        try:
            options[name] = cast(member.value, types[name], call.world.toolchain)
        except ApplierError:
            message = f"`{argument}` needs a value of type `{types[name]}` for `{name}`"
            raise ApplierError(error("type-mismatch", message, place)) from None
        if name in _CHOICES and options[name] not in _CHOICES[name] and call.is_from_collection:
            help = "use one of " + ", ".join(f"`{choice}`" for choice in _CHOICES[name])
            raise ApplierError(error("bad-item", f"`{argument}` does not take this `{name}`", place, help))
    return options


def unknown_among(arguments: Mapping[str, Traced], *names: str) -> Traced | None:
    """Under the name "" stand arguments whose names cannot be told."""
    found = (arguments[name] for name in ("", *names) if name in arguments)
    return next((first_unknown(value) for value in found if has_unknown(value.value)), None)


def selector(arguments: Mapping[str, Traced], name: str) -> str:
    return ",".join(map(str, arguments[name].value)) if name in arguments else ""
