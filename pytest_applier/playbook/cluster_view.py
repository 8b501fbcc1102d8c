"""What tasks can know of the cluster.

Only a user's own cluster is complete. On any other, what is absent is unknown or assumed, and what controllers would
add is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, TypeVar

from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.backend import LAST_APPLIED, Backend, Manifest, Refusal, Resource, group_of, in_group
from pytest_applier.cluster.knowledge import Absence, Doubt, Knowledge, ObjectKey
from pytest_applier.cluster.refusals import seed_advice
from pytest_applier.cluster.schema.values import dig
from pytest_applier.playbook import controllers
from pytest_applier.playbook.own_pod import OwnPod
from pytest_applier.playbook.values import traced
from pytest_applier.records import NamedTuple
from pytest_applier.values.assumed import assumed
from pytest_applier.values.findings import ApplierError, Finding, Location, Related, unverified
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import KnownInPart, has_unknown, is_unknown, unknown

_OWN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease", "openshift")
_Result = TypeVar("_Result")


class Query(NamedTuple):
    kind: str  # as `oc get` takes it
    resource: Resource | None
    name: str = ""
    namespace: str | None = None  # None for all
    labels: str = ""
    fields: str = ""
    # As a manifest would spell it, for a kind that is not served.
    unserved_kind: str = ""

    @property
    def key(self) -> ObjectKey:
        if self.resource is None:
            return ObjectKey(self.unserved_kind or self.kind, self.namespace or "", self.name)
        return ObjectKey(self.resource.kind, (self.namespace or "") if self.resource.namespaced else "", self.name)


class ClusterView:
    def __init__(
        self, backend: Callable[[], Backend], default_namespace: str, knowledge: Knowledge, secrets: Secrets
    ) -> None:
        """`knowledge` is that of the client which writes for the same run."""
        self.backend = backend
        self.default_namespace = default_namespace
        self.knowledge = knowledge
        self.secrets = secrets
        self.own_pod: OwnPod | None = None
        # Fields of `status` that a task under an unknown condition may have set.
        self.doubted_status: dict[ObjectKey, dict[str, Finding]] = {}
        # Tasks that were not interpreted and may have changed the cluster: the latest, and by the names in them.
        self._writer: Finding | None = None
        self._writers: dict[str, Finding] = {}
        self._waiting = False
        self._awaited_lists: set[Query] = set()

    def may_have_changed(self, names: Collection[str], task: Finding) -> None:
        self._writer = task
        self._writers.update(dict.fromkeys(names, task))
        self.knowledge.maybe_made.update(names)

    def awaited(self, attempt: Callable[[], _Result], may_hold: Callable[[_Result], bool]) -> _Result | None:
        """Tries a read again, and this time it finds what it looks for. None if that is not what the wait is for."""
        before = set(self._awaited_lists), set(self.knowledge.awaited)
        self._waiting = True
        try:
            result = attempt()
            if may_hold(result):
                return result
        except ApplierError:
            pass
        finally:
            self._waiting = False
        self._awaited_lists, self.knowledge.awaited = before
        return None

    def stored(self, resource: Resource, name: str, namespace: str) -> Manifest | None:
        try:
            return self.backend().get(resource, name, namespace)
        except Refusal as refusal:
            if refusal.status in (404, 405):
                return None
            raise

    def fetch(self, query: Query) -> list[Manifest]:
        """What is stored, whatever else the real cluster may hold."""
        if query.resource is None:
            return []
        if query.name:
            stored = self.stored(query.resource, query.name, query.namespace or "")
            return [stored] if stored else []
        return self.backend().select(query.resource, query.namespace, query.labels, query.fields)

    def read(self, query: Query, location: Location | None, remedy: str = "", waits: bool = False) -> Traced:
        """The list of objects, or an unknown. Raises Refusal for a request that any cluster would refuse."""
        try:
            found = self.fetch(query)
        except Refusal as refusal:
            if refusal.status in (400, 422):
                raise
            message = f"the cluster does not show {describe(query)}: {refusal.reason}"
            return unknown(unverified(message, location, remedy))
        if not found and self.own_pod and self._finds_only(self.own_pod, query):
            reason = unverified(
                "the operator's own Pod is unknown but for its address", location, seed_help(query, remedy)
            )
            return traced([self.own_pod.seen(reason)], location)
        if (waits or self._waiting) and not found:
            self._note_awaited(query)
        if writer := self._unseen_writer(query, found):
            message = f"{describe(query)} is unknown, since a task that is not run here may change it"
            related = (Related(writer.location, "not run"),) if writer.location else ()
            return unknown(unverified(message, location, remedy)._replace(related=related))
        if doubt := self._doubt(query, found):
            related = (Related(doubt.cause.location, "unknown from here"),) if doubt.cause.location else ()
            cause = unverified(f"{describe(query)} is unknown: {doubt.cause.message}", location, doubt.cause.help)
            content = unknown(cause._replace(related=related))
            exists = doubt.exists or waits or self._waiting
            return traced([content], location) if exists and query.name else content
        if not query.name and any(is_unknown(each["metadata"].get("name")) for each in found):
            message = f"{describe(query)} is unknown, since a task wrote to one whose name is unknown"
            return unknown(unverified(message, location, remedy))
        if found and not self._only_the_servers_own(query, found):
            assert query.resource is not None
            return traced([self.seen(each, query.resource, location, remedy) for each in found], location)
        return self._nothing_stored(query, location, remedy)

    def seen(self, stored: Manifest, resource: Resource, place: Location | None, remedy: str = "") -> Traced:
        """A stored object, with what a running cluster would fill in as unknown."""
        manifest = {**stored, "apiVersion": resource.api_version, "kind": stored.get("kind") or resource.kind}
        metadata = manifest["metadata"]
        query = Query(client_name(resource, "", ""), resource, metadata.get("name", ""), metadata.get("namespace"))
        label = f"{resource.kind}/{query.name}"
        for path in self._missing_fields(manifest, resource):
            message = f"`{'.'.join(path)}` of {label} is unknown: a running cluster fills it in"
            manifest = _with_field(manifest, path, unknown(unverified(message, place, seed_help(query, remedy))))
        left_out = self.knowledge.unknown_values.get(query.key, {})
        for place_in_it, marker in left_out.items():
            manifest = _with_field(manifest, place_in_it, Traced(marker, place, unsafe=True))
        for field, cause in self.doubted_status.get(query.key, {}).items():
            manifest = _with_field(manifest, ("status", field), unknown(cause))
        seen = traced(manifest, place, f"read from {label}")
        if left_out or has_unknown(stored):
            _explain_unknowns(seen, label, place)
        if resource.kind == "Secret":
            self._add_secret(seen)
        return seen

    def _finds_only(self, pod: OwnPod, query: Query) -> bool:
        if query.key.kind != "Pod" or query.namespace != pod.namespace or self.knowledge.empty:
            return False
        if query.name:
            return query.name == pod.name
        return pod.is_picked_by(query.labels) and not controllers.may_make(self.backend(), query.key, query.labels)

    def _missing_fields(self, manifest: Manifest, resource: Resource) -> list[tuple[str, ...]]:
        if self.backend().authoritative:
            return []
        owner = self.knowledge.owner
        if owner and dig(owner, "metadata", "uid") == manifest["metadata"].get("uid"):
            # The controller of this one is the run itself, and the operator's runner.
            is_whole = dig(manifest, "status", "conditions") or not self.knowledge.runner_sets_conditions
            return [] if is_whole else [("status", "conditions")]
        return controllers.missing_fields(manifest, resource)

    def _unseen_writer(self, query: Query, found: list[Manifest]) -> Finding | None:
        names = [query.name] if query.name else [each["metadata"].get("name", "") for each in found]
        writer = next((self._writers[name] for name in names if name in self._writers), None)
        if found or self._is_awaited(query):
            return writer if found else None
        absence = self.knowledge.absence(query.key)
        return {Absence.KNOWN: writer or self._writer, Absence.ASSUMED: writer}.get(absence)

    def _doubt(self, query: Query, found: list[Manifest]) -> Doubt | None:
        doubts, key = self.knowledge.doubts, query.key
        if key.name or not doubts:
            return doubts.get(key)
        listed = {each["metadata"].get("name") for each in found}
        for other, doubt in doubts.items():
            if other.kind != key.kind or key.namespace not in ("", other.namespace):
                continue
            # One that is stored, and that the selectors pass over, does not matter.
            if other.name in listed or not (
                query.resource and self.stored(query.resource, other.name, other.namespace)
            ):
                return doubt
        return None

    def _only_the_servers_own(self, query: Query, found: list[Manifest]) -> bool:
        lists_namespaces = query.key.kind in ("Namespace", "Project") and not query.name
        only_own = all(each["metadata"].get("name") in _OWN_NAMESPACES for each in found)
        return lists_namespaces and only_own and not self.knowledge.complete

    def _is_awaited(self, query: Query) -> bool:
        return query.key in self.knowledge.awaited or query in self._awaited_lists

    def _note_awaited(self, query: Query) -> None:
        if query.name:
            self.knowledge.awaited.add(query.key)
        else:
            self._awaited_lists.add(query)

    def _nothing_stored(self, query: Query, location: Location | None, remedy: str) -> Traced:
        key, what, help = query.key, describe(query), seed_help(query, remedy)
        if self.knowledge.finds is not None and key not in self.knowledge.deleted:
            self.knowledge.existing.add(key)
            self.knowledge.known_content[key] = self.knowledge.finds or self.knowledge.known_content.get(key, {})
        if self._is_awaited(query) or key in self.knowledge.existing:
            reason = unverified(f"{what} is taken to exist, and its content is unknown", location, help)
            known = self.knowledge.known_content.get(key)
            found = traced([_known_in_part(known, reason) if known else unknown(reason)], location)
            return found if key.name else assumed(found, unverified(f"{what} is taken to hold one", location, help))
        absence = self.knowledge.absence(key)
        if absence is Absence.KNOWN:
            return traced([], location)
        lists_namespaces = key.kind in ("Namespace", "Project") and not key.name and not query.labels
        if absence is Absence.ASSUMED and (lists_namespaces or controllers.may_make(self.backend(), key, query.labels)):
            absence = Absence.UNKNOWN
        self.knowledge.guesses.setdefault(key, absence)
        if absence is Absence.ASSUMED:
            message = f"{what} is taken to be {'absent' if key.name else 'empty'}, as on a first install"
            return assumed(traced([], location), unverified(message, location, seed_help(query, "")))
        message = f"{what} is unknown: nothing seeded or created {'it' if key.name else 'any'}"
        return unknown(unverified(message, location, help))

    def _add_secret(self, secret: Traced) -> None:
        import base64

        for path, leaf in secret.leaves():
            if isinstance(leaf.value, str) and (path[0] in ("data", "stringData") or path[-1] == LAST_APPLIED):
                self.secrets.add(leaf)
                with suppress(ValueError):
                    self.secrets.add(leaf.becomes(base64.b64decode(leaf.value, validate=True).decode()))


def _known_in_part(content: Any, reason: Finding) -> Traced:
    if isinstance(content, dict) and content:
        return KnownInPart(reason, {key: _known_in_part(member, reason) for key, member in content.items()})
    if isinstance(content, list):
        return Traced.sequence([_known_in_part(member, reason) for member in content], reason.location)
    return Traced(content, Location("<@holds>", 1), unsafe=True)


def _explain_unknowns(seen: Traced, label: str, place: Location | None) -> None:
    """An unknown that went into the cluster comes back as a bare marker, and needs a reason again."""
    reason = unknown(unverified(f"{label} was created with a value that is unknown", place))
    for _, leaf in seen.leaves():
        if has_unknown(leaf.value) and not leaf.finding:
            leaf.sources = (reason,)


def _with_field(holder: Any, path: Path, value: Traced) -> Any:
    if isinstance(holder, Traced):
        return holder
    if isinstance(path[0], int):
        members = holder if isinstance(holder, list) else []
        if not path[1:] or path[0] >= len(members):  # the member was left out
            return [*members[: path[0]], value, *members[path[0] :]]
        return [_with_field(one, path[1:], value) if index == path[0] else one for index, one in enumerate(members)]
    holder = holder if isinstance(holder, dict) else {}
    return {**holder, path[0]: _with_field(holder.get(path[0]), path[1:], value) if path[1:] else value}


def describe(query: Query) -> str:
    kind, namespace, name = query.key
    what = f"`{kind}/{name}`" if name else f"the list of `{kind}` objects"
    return f"{what} in `{namespace}`" if namespace else what


def seed_help(query: Query, remedy: str) -> str:
    import shlex

    words = [query.kind, *([query.name] if query.name else [])]
    if query.resource is None or query.resource.namespaced:
        words += ["-n", query.namespace] if query.namespace else [] if query.name else ["-A"]
    words += ["-l", query.labels] if query.labels else []
    words += ["--field-selector", query.fields] if query.fields else []
    seed = seed_advice(shlex.join(words))
    return f"{seed}, or {remedy}" if remedy else seed


def client_name(resource: Resource | None, api_version: str, kind: str) -> str:
    """The kind as `oc get` takes it without doubt."""
    group = resource.group if resource else group_of(api_version)
    return in_group((resource.kind if resource else kind).lower(), group)
