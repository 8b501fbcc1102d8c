"""Where each kind names another object, or a key or port of one."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Traced


class Reference(NamedTuple):
    kind: str
    name: Traced
    namespace: Traced | None = None  # if it is not the referring object's
    keys: tuple[Traced, ...] = ()
    port: Traced | None = None


POD_TEMPLATES = {
    "Pod": "",
    "CronJob": "spec.jobTemplate.spec.template",
    **dict.fromkeys(
        ("Deployment", "DeploymentConfig", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"),
        "spec.template",
    ),
}
_BUILD_STRATEGY = "spec.strategy.*"
# A path to a name, and the kind that it names. `*` stands for each member.
_NAMES = {
    "StatefulSet": {"spec.serviceName": "Service"},
    "Ingress": {"spec.tls.*.secretName": "Secret"},
    "ServiceAccount": {"secrets.*.name": "Secret", "imagePullSecrets.*.name": "Secret"},
    "BuildConfig": {
        "spec.serviceAccount": "ServiceAccount",
        "spec.source.sourceSecret.name": "Secret",
        "spec.source.secrets.*.secret.name": "Secret",
        "spec.source.configMaps.*.configMap.name": "ConfigMap",
        "spec.output.pushSecret.name": "Secret",
        f"{_BUILD_STRATEGY}.pullSecret.name": "Secret",
        "spec.triggers.*.*.secretReference.name": "Secret",
    },
}
_POD_NAMES = {
    "serviceAccountName": "ServiceAccount",
    "serviceAccount": "ServiceAccount",
    "imagePullSecrets.*.name": "Secret",
    "volumes.*.persistentVolumeClaim.claimName": "PersistentVolumeClaim",
}
# Paths to mappings that have a `kind` and a `name`.
_TYPED = {
    "HorizontalPodAutoscaler": ("spec.scaleTargetRef",),
    "RoleBinding": ("roleRef", "subjects.*"),
    "ClusterRoleBinding": ("roleRef", "subjects.*"),
    "DeploymentConfig": ("spec.triggers.*.imageChangeParams.from",),
    "BuildConfig": ("spec.output.to", f"{_BUILD_STRATEGY}.from", "spec.source.images.*.from"),
}
_CONTAINER_SOURCES = {
    "env.*.valueFrom.secretKeyRef": "Secret",
    "env.*.valueFrom.configMapKeyRef": "ConfigMap",
    "envFrom.*.secretRef": "Secret",
    "envFrom.*.configMapRef": "ConfigMap",
}
_VOLUME_SOURCES = {
    "volumes.*.secret": "Secret",
    "volumes.*.configMap": "ConfigMap",
    "volumes.*.projected.sources.*.secret": "Secret",
    "volumes.*.projected.sources.*.configMap": "ConfigMap",
}


def each(node: Traced, path: str) -> list[Traced]:
    """The values at a dotted path."""
    while path:
        key, _, path = path.partition(".")
        if key == "*":
            return [found for member in node.members() for found in each(member, path)]
        if key:
            if not isinstance(node.value, dict) or key not in node.value:
                return []
            node = node.child(key)
    return [node]


def pod_specs(document: Traced) -> list[Traced]:
    template = POD_TEMPLATES.get(document.value["kind"])
    return [] if template is None else each(document, f"{template}.spec")


def containers(pod: Traced) -> list[Traced]:
    return [*each(pod, "containers.*"), *each(pod, "initContainers.*")]


def references(document: Traced) -> Iterator[Reference]:
    kind = document.value["kind"]
    yield from _names(document, _NAMES.get(kind, {}))
    for path in _TYPED.get(kind, ()):
        yield from filter(None, map(_typed, each(document, path)))
    for pod in pod_specs(document):
        yield from _names(pod, _POD_NAMES)
        if isinstance(pod.value, dict) and "volumes" in pod.value:
            yield from _sources(pod, _VOLUME_SOURCES)
            yield from _mounted_keys(pod)
        for container in containers(pod):
            yield from _sources(container, _CONTAINER_SOURCES)
    if kind == "Route":
        port = next(iter(each(document, "spec.port.targetPort")), None)
        for name in each(document, "spec.to.name") + each(document, "spec.alternateBackends.*.name"):
            yield Reference("Service", name, port=port)
    elif kind == "Ingress":
        for path in ("spec.rules.*.http.paths.*.backend", "spec.defaultBackend", "spec.backend"):
            for backend in each(document, path):
                ports = each(backend, "service.port.*") + each(backend, "servicePort")
                for name in each(backend, "service.name") + each(backend, "serviceName"):
                    yield Reference("Service", name, port=next(iter(ports), None))


def _names(owner: Traced, kinds: dict[str, str]) -> Iterator[Reference]:
    return (Reference(kind, name) for path, kind in kinds.items() for name in each(owner, path))


def _typed(node: Traced) -> Reference | None:
    kind, name = node.get("kind"), node.get("name")
    if kind is None or name is None or kind.value in ("User", "Group", "DockerImage"):
        return None
    if kind.value in ("ImageStreamTag", "ImageStreamImage") and isinstance(name.value, str):
        stream = name.value.partition(":" if kind.value == "ImageStreamTag" else "@")[0]
        return Reference("ImageStream", name.becomes(stream), node.get("namespace"))
    return Reference(str(kind.value), name, node.get("namespace"))


def _sources(owner: Traced, kinds: dict[str, str]) -> Iterator[Reference]:
    for path, kind in kinds.items():
        for source in each(owner, path):
            name = source.get("secretName") or source.get("name")
            if name and not source.value.get("optional"):
                yield Reference(kind, name, keys=(*each(source, "key"), *each(source, "items.*.key")))


def _mounted_keys(pod: Traced) -> Iterator[Reference]:
    """A `subPath` that is no key of the volume's object is mounted as an empty folder."""
    mounts = [mount for container in containers(pod) for mount in each(container, "volumeMounts.*")]
    for volume in each(pod, "volumes.*") if mounts else ():
        name = volume.at(["name"]).value
        keys = (key for mount in mounts if mount.at(["name"]).value == name for key in each(mount, "subPath"))
        files = tuple(key for key in keys if isinstance(key.value, str) and key.value and "/" not in key.value)
        if files and not each(volume, "*.items.*"):
            for source in _sources(volume, {"secret": "Secret", "configMap": "ConfigMap"}):
                yield source._replace(keys=files)
