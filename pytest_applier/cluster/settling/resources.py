"""What nodes, a provisioner, a router and a load balancer would do."""

from __future__ import annotations

import zlib

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.settling.namespace import Namespace, condition, controller_of, name_of

ROUTER_DOMAIN = "apps.example.com"
# From the range that is set aside for documentation.
_BALANCER = {"ingress": [{"ip": "192.0.2.1"}]}


def pod(namespace: Namespace, body: Manifest) -> None:
    """It runs, unless it is there to do one job. One that was seeded in another phase stays so."""
    if dig(body, "status", "phase") not in (None, "Pending"):
        return
    finishes = controller_of(body).get("kind") == "Job" or bool(dig(body, "metadata", "annotations", "helm.sh/hook"))
    number = zlib.crc32(f"{namespace.name}/{name_of(body)}".encode())
    address = f"10.{128 + number % 4}.{(number >> 8) % 256}.{2 + (number >> 16) % 250}"
    readiness = {"status": "False", "reason": "PodCompleted"} if finishes else {}
    namespace.report(
        body,
        phase="Succeeded" if finishes else "Running",
        podIP=address,
        podIPs=[{"ip": address}],
        startTime=body["metadata"]["creationTimestamp"],
        conditions=[
            *(condition(body, name) for name in ("PodScheduled", "Initialized")),
            *(condition(body, name, **readiness) for name in ("ContainersReady", "Ready")),
        ],
        initContainerStatuses=_container_statuses(body, "initContainers", finished=True) or None,
        containerStatuses=_container_statuses(body, "containers", finishes),
    )


def _container_statuses(pod: Manifest, field: str, finished: bool) -> list[Manifest]:
    when = pod["metadata"]["creationTimestamp"]
    ended = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": when, "finishedAt": when}}
    return [
        {
            "name": container.get("name"),
            "image": container.get("image"),
            "ready": not finished or field == "initContainers",
            "started": not finished,
            "restartCount": 0,
            "state": ended if finished else {"running": {"startedAt": when}},
        }
        for container in dig(pod, "spec", field) or ()
    ]


def claim(namespace: Namespace, body: Manifest) -> None:
    """It gets the volume that it names, or a new one."""
    if dig(body, "status", "phase") not in (None, "Pending"):
        return
    spec, uid = body.get("spec", {}), body["metadata"]["uid"]
    name = spec.get("volumeName") or f"pvc-{uid}"
    offer = {"accessModes": spec.get("accessModes"), "capacity": dig(spec, "resources", "requests")}
    volume = namespace.find("PersistentVolume", name) or namespace.create(
        "PersistentVolume",
        {"name": name},
        spec={**offer, "storageClassName": spec.get("storageClassName"), "hostPath": {"path": f"/volumes/{name}"}},
    )
    if volume:
        reference = {"kind": body["kind"], "namespace": namespace.name, "name": name_of(body), "uid": uid}
        namespace.change(volume, {"spec": {"claimRef": reference}})
        namespace.report(volume, phase="Bound")
        namespace.change(body, {"spec": {"volumeName": name}})
        namespace.report(body, phase="Bound", **{key: dig(volume, "spec", key) for key in offer})


def route(namespace: Namespace, body: Manifest) -> None:
    host, subdomain = dig(body, "spec", "host"), dig(body, "spec", "subdomain")
    if not host:
        host = f"{subdomain or f'{name_of(body)}-{namespace.name}'}.{ROUTER_DOMAIN}"
        if not subdomain:
            generated = {"annotations": {"openshift.io/host.generated": "true"}}
            namespace.change(body, {"metadata": generated, "spec": {"host": host}})
    admitted = {"host": host, "routerName": "default", "conditions": [condition(body, "Admitted")]}
    namespace.report(body, ingress=[admitted])


def ingress(namespace: Namespace, body: Manifest) -> None:
    if not dig(body, "status", "loadBalancer", "ingress"):
        namespace.report(body, loadBalancer=_BALANCER)


def service(namespace: Namespace, body: Manifest) -> None:
    spec = body.get("spec", {})
    if spec.get("type") == "LoadBalancer":
        ingress(namespace, body)
    if not spec.get("selector") or spec.get("type") == "ExternalName":
        return
    pods = [
        each
        for each in namespace.find_all("Pod", spec["selector"])
        if dig(each, "status", "phase") == "Running" and dig(each, "status", "podIP")
    ]
    addresses = [
        {
            "ip": each["status"]["podIP"],
            "targetRef": {"kind": "Pod", "name": name_of(each), "namespace": namespace.name},
        }
        for each in sorted(pods, key=name_of)
    ]
    ports = [target for port in spec.get("ports", ()) if pods and (target := _target(port, pods[0]))]
    subsets = [{"addresses": addresses} | ({"ports": ports} if ports else {})] if pods else None
    metadata = {"name": name_of(body), "labels": body["metadata"].get("labels")}
    if endpoints := namespace.find("Endpoints", name_of(body)) or namespace.create("Endpoints", metadata, body):
        namespace.change(endpoints, {"subsets": subsets})


def _target(port: Manifest, pod: Manifest) -> Manifest | None:
    number = port.get("targetPort") or port.get("port")
    if isinstance(number, str):
        offered = (each for container in dig(pod, "spec", "containers") or () for each in container.get("ports", ()))
        number = next((each.get("containerPort") for each in offered if each.get("name") == number), None)
    return {key: port[key] for key in ("name", "protocol") if key in port} | {"port": number} if number else None
