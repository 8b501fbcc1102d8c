"""The trace that a namespace leaves when `oc process` removes it."""

from __future__ import annotations

from pytest_applier.values.findings import Finding, Related, warning
from pytest_applier.values.traced import Traced


class RemovedNamespace(Traced):
    """Among the sources of an object's `metadata`: the fixed namespace that `oc process` has taken out of it."""

    __slots__ = ()

    def replaced_by(self, subject: str, given: Traced | None) -> Finding:
        lands = f"`{given.value}`" if given else "the client's current namespace"
        message = f"`oc process` removes the namespace `{self.value}` from {subject}, so it lands in {lands}"
        help = "remove the line, or write the namespace as a `${PARAMETER}`, in an item that names no namespace"
        related = (Related(given.location, "the namespace that is used"),) if given and given.location else ()
        return warning("value-changed", message, self.location, help)._replace(related=related)
