"""Placeholders in a plain file that no engine will take."""

from __future__ import annotations

from collections.abc import Collection

from pytest_applier.applier_role.content import ItemFault
from pytest_applier.applier_role.role_facts import is_users
from pytest_applier.cluster.schema.values import mappings
from pytest_applier.render.placeholders import Placeholder, placeholders_in
from pytest_applier.values.findings import Finding, error, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Variables


def unrendered(placeholders: list[Placeholder], variables: Variables, help: str) -> list[Finding]:
    return [
        warning(
            "layer-collision", f"`{{{{ {name} }}}}` ships as written, since only `.j2` files are rendered", place, help
        )
        for name, place in placeholders
        if is_users(variables, name)
    ]


def unprocessed(document: Traced, supplied: Collection[str]) -> list[Finding]:
    """The item gives these parameters to a `file`, where the role ignores them."""
    if not supplied or document.value.get("kind") == "Template":
        return []
    help = "make the file a Template, and name it with `template`"
    return [
        error("layer-collision", f"`${{{name}}}` ships as written, since a `file` takes no parameters", place, help)
        for name, place in placeholders_in(document, r"\$\{\{?(\w+)\}", "${")
        if name in supplied
    ]


def only_stored(document: Traced, supplied: Collection[str], item: Traced) -> list[Finding]:
    """Storing a Template is common. With values for its parameters, processing it was meant."""
    if document.value.get("kind") != "Template" or item.value.get("action") == "patch":
        return []
    declared = (parameter.get("name") for parameter in mappings(document.value.get("parameters")))
    if not any(name in supplied for name in declared):
        return []
    message = "`file` stores this Template and ignores the item's parameters, so none of its objects is made"
    finding = error("bad-item", message, item.child("file").key_location, "rename `file` to `template`")
    return [finding._replace(reason=ItemFault.TEMPLATE_AS_FILE)]
