"""We do not know the user's cluster, so a namespace that nothing creates is assumed to exist."""

from __future__ import annotations

import re
from typing import Any

from pytest_applier.cluster.backend import Backend, Refusal
from pytest_applier.cluster.knowledge import Knowledge
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import hops, stages
from pytest_applier.values.unknown import has_unknown


class Namespaces:
    def __init__(self, backend: Backend, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._backend = backend
        self._present: set[str] = set()
        self._deleted: dict[str, Location | None] = {}
        # Who is asking: the run sets it, so that a late creation can be reported on the first user.
        self.user: Any = None
        self.assumed: dict[str, tuple[Any, Location | None]] = {}
        self.created_late: list[tuple[Any, str, Location | None, Location | None]] = []
        # Their creation failed, and that has been reported.
        self._excused: set[str] = set()

    def require(self, namespace: Traced, unit: str = "item") -> bool:
        """Whether objects can be sent to it. Raises where it cannot exist."""
        name = str(namespace.value)
        if name in self._present:
            return True
        if name in self._deleted:
            finding = error("rejected", f"namespace `{name}` is deleted before this {unit}", namespace.location)
            raise ApplierError(finding._replace(reason=Reason.CLUSTER_STATE))
        well_named = re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name) is not None
        if not self._exists(name, if_unreadable=well_named and name not in self._excused):
            valid = well_named or has_unknown(name)
            if not valid or self._knowledge.complete:
                if name in self._excused or has_unknown(name):
                    return False
                raise ApplierError(self._absent(namespace, name, valid))
            self._backend.seed({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
            if name not in self._excused and not has_unknown(name):
                self.assumed[name] = self.user, namespace.location
        self._present.add(name)
        return True

    def created(self, name: str, location: Location | None, succeeded: bool) -> None:
        self._deleted.pop(name, None)
        if not succeeded:
            self._excused.add(name)
        if name in self.assumed:
            user, used_at = self.assumed.pop(name)
            self.created_late.append((user, name, used_at, location))

    def deleted(self, name: str, location: Location | None) -> None:
        self._present.discard(name)
        self._deleted[name] = location

    def _exists(self, name: str, if_unreadable: bool) -> bool:
        """A user may write in a namespace without the right to read it. The write then has the last word."""
        resource = self._backend.resource("v1", "Namespace")
        assert resource
        try:
            return bool(self._backend.get(resource, name, ""))
        except Refusal as refusal:
            return refusal.status != 404 and if_unreadable

    @staticmethod
    def _absent(namespace: Traced, name: str, valid: bool) -> Finding:
        chain = stages(namespace)
        if valid:
            finding = error("rejected", f"the cluster has no namespace `{name}`", namespace.location, "create it first")
            return finding._replace(reason=Reason.CLUSTER_STATE)
        help = "use at most 63 lower case letters, digits and `-`"
        if name.startswith("__omit_place_holder__"):
            message = "the role passes `omit` to the client as the name of a namespace"
            return error("rejected", message, namespace.location, "write `''` in place of `omit`")
        finding = error("rejected", f"no namespace can be named `{name}`", chain[0].node.location, help)
        return finding._replace(trail=hops(chain) if len(hops(chain)) > 1 else ())
