"""Keys of a Template that `oc process` passes over, where the author clearly meant something by them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.values.findings import Finding, error, nearest, warning
from pytest_applier.values.near_misses import is_slip
from pytest_applier.values.traced import Traced

_OF_TEMPLATES = ("parameters", "labels")
_OF_OBJECTS = ("spec", "data", "stringData", "binaryData", "rules", "subjects", "roleRef", "secrets", "type")


def ignored_in_template(document: Traced) -> Iterator[Finding]:
    keys = document.value
    if "objects" not in keys and (misspelt := "items" if "items" in keys else nearest("objects", keys)):
        message = f"this Template gives nothing, since `oc process` ignores `{misspelt}`"
        yield error("bad-template", message, document.child(misspelt).key_location, f"rename `{misspelt}` to `objects`")
    yield from _slips(document, _OF_TEMPLATES, "a Template")
    for key in (key for key in _OF_OBJECTS if keys.get(key) and keys.get("objects")):
        message = f"`oc process` ignores `{key}` at the top of a Template"
        yield warning("unknown-field", message, document.child(key).key_location, "indent it under its object")


def ignored_in_parameter(declaration: Traced) -> Iterator[Finding]:
    """But for those that leave it empty, which count only if that value is used."""
    return _slips(declaration, ("required",), "a parameter")


def why_empty(name: str, declaration: Traced) -> Finding | None:
    """For a parameter without a `value`."""
    fields = declaration.value
    for key, member in declaration.items():
        if member.value in (None, "") or (fields.get("generate") and fields.get("from")):
            continue
        meant = next((other for other in ("generate", "from") if other not in fields and is_slip(key, other)), None)
        if meant:
            help = f"rename `{key}` to `{meant}`"
        elif key == "from" and not any(is_slip(other, "generate") for other in fields):
            help = "add `generate: expression`"
        elif key == "generate" and not any(is_slip(other, "from") for other in fields):
            help = 'add the pattern, such as `from: "[a-zA-Z0-9]{16}"`'
        elif re.fullmatch("default(_?value)?", key.lower()) or is_slip(key, "value"):
            help = f"rename `{key}` to `value`" + ("" if isinstance(member.value, str) else ", and put it in quotes")
        else:
            continue
        message = f"`oc process` ignores `{key}` here, so `{name}` is empty"
        return warning("unknown-field", message, member.key_location or member.location, help)
    return None


def _slips(mapping: Traced, fields: tuple[str, ...], whose: str) -> Iterator[Finding]:
    for key, value in mapping.value.items():
        meant = next((field for field in fields if field not in mapping.value and is_slip(key, field)), None)
        if meant and value:
            message = f"{whose} has no field `{key}`, which `oc process` ignores"
            yield warning("unknown-field", message, mapping.child(key).key_location, f"rename `{key}` to `{meant}`")
