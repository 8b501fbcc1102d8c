"""What tasks can know of the cluster.

Only a user's own cluster is complete. On any other, what is absent is unknown, and so is what controllers would add.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource
from pytest_applier.playbook.secrets import Secrets
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import Finding, Location, Related, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

_OWN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease", "openshift")
_SECURITY_ANNOTATIONS = tuple(
    ("metadata", "annotations", f"openshift.io/sa.scc.{name}") for name in ("uid-range", "supplemental-groups", "mcs")
)
# Fields other than `status` that a running cluster fills in.
_FILLED_IN: dict[str, tuple[tuple[str, ...], ...]] = {
    "Route": (("spec", "host"),),
    "Service": (("spec", "clusterIP"),),
    "ServiceAccount": (("secrets",), ("imagePullSecrets",)),
    "PersistentVolumeClaim": (("spec", "volumeName"), ("spec", "storageClassName")),
    "Pod": (("spec", "nodeName"),),
    "Namespace": _SECURITY_ANNOTATIONS,
    "Project": _SECURITY_ANNOTATIONS,
}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Query(NamedTuple):
    kind: str  # as `oc get` takes it
    resource: Resource | None
    name: str = ""
    namespace: str | None = None  # None for all
    labels: str = ""
    fields: str = ""


class ClusterView:
    def __init__(self, backend: Callable[[], Backend], default_namespace: str) -> None:
        self.backend = backend
        self.default_namespace = default_namespace
        self.secrets = Secrets()
        self._deleted: set[tuple[str, str, str]] = set()
        # Tasks that were not interpreted and may have changed the cluster: the latest, and by the names in them.
        self._writer: Finding | None = None
        self._writers: dict[str, Finding] = {}

    def may_have_changed(self, names: Iterable[str], task: Finding) -> None:
        self._writer = task
        self._writers.update(dict.fromkeys(names, task))

    def was_deleted(self, resource: Resource, name: str, namespace: str) -> None:
        self._deleted.add((resource.kind, name, namespace if resource.namespaced else ""))
        self._writers.pop(name, None)

    def module_resource(self, api_version: str, kind: str) -> Resource | None:
        """As the `k8s` modules find it: by any of its names, and, given only a version, in the one group with it."""
        backend = self.backend()
        exact = backend.resource(api_version, kind)
        if exact:
            return exact
        served = [each for each in backend.resources() if api_version in (each.api_version, each.version)]
        named = [each for each in served if kind in (each.kind, each.plural, each.kind.lower(), *each.short_names)]
        exact_version = [each for each in named if each.api_version == api_version]
        return next(iter(exact_version or named), None) if len(exact_version or named) == 1 else None

    def stored(self, resource: Resource, name: str, namespace: str) -> Manifest | None:
        try:
            return self.backend().get(resource, name, namespace)
        except Refusal as refusal:
            if refusal.status == 404:
                return None
            raise

    def read(self, query: Query, location: Location | None, remedy: str = "") -> Traced:
        """The list of objects, or an unknown. Raises Refusal for a request that any cluster would refuse."""
        resource = query.resource
        try:
            found = self._fetch(query, resource) if resource else []
        except Refusal as refusal:
            if refusal.status in (400, 422):
                raise
            return unknown(
                unverified(f"the cluster does not show {_describe(query)}: {refusal.reason}", location, remedy)
            )
        names = [query.name] if query.name else [each["metadata"].get("name", "") for each in found]
        writer = next((self._writers[name] for name in names if name in self._writers), None)
        complete = self.backend().authoritative
        if not writer and not found and (complete or self._is_deleted(query)):
            writer = self._writer
            if not writer:
                return traced([], location)
        if writer and (found or complete):
            message = f"{_describe(query)} is unknown, since a task that is not run here may change it"
            related = (Related(writer.location, "not run"),) if writer.location else ()
            return unknown(unverified(message, location, remedy)._replace(related=related))
        only_own = query.kind.startswith(("namespace", "project")) and all(name in _OWN_NAMESPACES for name in names)
        if not found or (only_own and not query.name and not complete):
            verb = (
                "is unknown: nothing seeded or created it"
                if query.name
                else "is unknown: nothing seeded or created any"
            )
            return unknown(unverified(f"{_describe(query)} {verb}", location, _seed_help(query, remedy)))
        assert resource is not None
        return traced([self._seen(each, query, resource, location, remedy) for each in found], location)

    def _is_deleted(self, query: Query) -> bool:
        resource = query.resource
        namespace = (query.namespace or "") if resource and resource.namespaced else ""
        return resource is not None and (resource.kind, query.name, namespace) in self._deleted

    def _fetch(self, query: Query, resource: Resource) -> list[Manifest]:
        if query.name:
            stored = self.stored(resource, query.name, query.namespace or "")
            return [stored] if stored else []
        return self.backend().select(resource, query.namespace, query.labels, query.fields)

    def _seen(self, stored: Manifest, query: Query, resource: Resource, place: Location | None, remedy: str) -> Traced:
        manifest = {**stored, "apiVersion": resource.api_version, "kind": resource.kind}
        metadata = manifest["metadata"]
        label = f"{resource.kind}/{metadata.get('name', '')}"
        if not self.backend().authoritative:
            one = Query(query.kind, resource, metadata.get("name", ""), metadata.get("namespace"))
            for path in _missing_fields(manifest, resource):
                message = f"`{'.'.join(path)}` of {label} is unknown: a running cluster fills it in"
                manifest = _with_field(manifest, path, unknown(unverified(message, place, _seed_help(one, remedy))))
        seen = traced(manifest, place, f"read from {label}")
        if has_unknown(stored):
            _explain_unknowns(seen, label, place)
        if resource.kind == "Secret":
            self._add_secret(seen)
        return seen

    def _add_secret(self, secret: Traced) -> None:
        import base64

        for path, leaf in secret.leaves():
            if isinstance(leaf.value, str) and (path[0] in ("data", "stringData") or path[-1] == _LAST_APPLIED):
                self.secrets.add(leaf)
                with suppress(ValueError):
                    self.secrets.add(leaf.becomes(base64.b64decode(leaf.value, validate=True).decode()))


def _explain_unknowns(seen: Traced, label: str, place: Location | None) -> None:
    """An unknown that went into the cluster comes back as a bare marker, and needs a reason again."""
    reason = unknown(unverified(f"{label} was created with a value that is unknown", place))
    for _, leaf in seen.leaves():
        if has_unknown(leaf.value) and not leaf.finding:
            leaf.sources = (reason,)


def _missing_fields(manifest: Manifest, resource: Resource) -> list[tuple[str, ...]]:
    paths = list(_FILLED_IN.get(resource.kind, ()))
    if manifest.get("type") == "kubernetes.io/service-account-token":
        paths.append(("data",))
    missing = [path for path in paths if not _field(manifest, path)]
    has_status = "status" in manifest or "status" in resource.subresources or resource.custom
    return [*missing, ("status",)] if has_status and _is_blank(manifest.get("status")) else missing


def _is_blank(status: Any) -> bool:
    """Whether it holds only what the API server puts in a new object."""
    if isinstance(status, dict):
        return all(key == "qosClass" or _is_blank(value) for key, value in status.items())
    return not status or status in ("Pending", "New")


def _field(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_field(holder: Any, path: tuple[str, ...], value: Traced) -> Manifest:
    holder = holder if isinstance(holder, dict) else {}
    return {**holder, path[0]: _with_field(holder.get(path[0]), path[1:], value) if path[1:] else value}


def _describe(query: Query) -> str:
    kind = query.resource.kind if query.resource else query.kind
    namespaced = query.namespace and (query.resource is None or query.resource.namespaced)
    what = f"`{kind}/{query.name}`" if query.name else f"the list of `{kind}` objects"
    return f"{what} in `{query.namespace}`" if namespaced else what


def _seed_help(query: Query, remedy: str) -> str:
    import shlex

    words = ["oc", "get", query.kind, *([query.name] if query.name else [])]
    if query.resource is None or query.resource.namespaced:
        words += ["-n", query.namespace] if query.namespace else [] if query.name else ["-A"]
    words += ["-l", query.labels] if query.labels else []
    words += ["--field-selector", query.fields] if query.fields else []
    seed = f"save it with `{shlex.join(words)} -o yaml > seed.yml` and pass `--applier-seed=seed.yml`"
    return f"{seed}, or {remedy}" if remedy else seed


def client_name(resource: Resource | None, api_version: str, kind: str) -> str:
    """The kind as `oc get` takes it without doubt."""
    group = resource.group if resource else api_version.rpartition("/")[0]
    name = (resource.kind if resource else kind).lower()
    return f"{name}.{group}" if group else name
