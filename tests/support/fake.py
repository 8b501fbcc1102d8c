"""Objects for the fake cluster's tests, and a comparison of two backends."""

import contextlib
import json
from functools import cache
from random import Random
from typing import NamedTuple

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.schema.table import entries
from pytest_applier.cluster.schema.values import copied, dig
from pytest_applier.render.manifests import flatten, read_manifests
from pytest_applier.render.process import process
from pytest_applier.render.template import as_template
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced

from support.mutations import FAULTS, mutated
from support.oracles import CHECKOUT, shared

DRY_RUN = WriteOptions(dry_run=True)


def manifest(api_version, kind, name="a", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **fields.pop("metadata", {})}, **fields}


def deployment(container=None, name="a", **spec):
    containers = [{"name": "a", "image": "a:1", **(container or {})}]
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": containers}}
    return manifest(
        "apps/v1", "Deployment", name, spec={"selector": {"matchLabels": {"app": "a"}}, "template": template, **spec}
    )


def resource_of(backend, body):
    return backend.resource(body["apiVersion"], body["kind"])


def create(backend, body, namespace="default", **options):
    return backend.create(resource_of(backend, body), body, namespace, WriteOptions(**options))


def refusal(call, *arguments, **keywords):
    with pytest.raises(Refusal) as raised:
        call(*arguments, **keywords)
    return raised.value


@cache
def own_objects():
    return yaml.load((CHECKOUT / "tests" / "cluster" / "fake" / "objects.yml").read_bytes(), yaml.CSafeLoader)


def _filled(document):
    template = as_template(document)
    unset = [p.name for p in template.parameters if not p.default.value and not p.declaration.get("generate")]
    values = {name: Traced("example") for name in unset}
    return flatten(process(template, parameters=values, ignore_unknown=True, seed="", asked_at=None).objects)


@cache
def corpus_objects():
    """Every distinct object, under its current API version. A parameter with no default is set to `example`."""
    found = {}
    for path in sorted(shared("corpus").rglob("*")):
        if path.suffix not in (".yml", ".yaml", ".json"):
            continue
        with contextlib.suppress(ApplierError):
            for document in read_manifests(path.read_text(encoding="utf-8"), str(path)):
                for node in _filled(document) if document.value["kind"] == "Template" else [document]:
                    body = copied(node.value)
                    legacy = legacy_api(body.get("apiVersion"), body["kind"])
                    body["apiVersion"] = (legacy and legacy.successor) or body.get("apiVersion")
                    if isinstance(body.get("metadata"), dict):
                        body["metadata"].pop("namespace", None)
                        body["metadata"].pop("resourceVersion", None)
                    found[json.dumps(body, sort_keys=True)] = body
    return list(found.values())


def _as_deployment(config):
    template = copied(config["spec"]["template"])
    for container in template["spec"]["containers"]:
        container["image"] = container.get("image", "").strip() or "from-trigger"
    selector = {"matchLabels": dig(template, "metadata", "labels")}
    return manifest(
        "apps/v1",
        "Deployment",
        metadata=config["metadata"],
        spec={"selector": selector, "template": template},
    )


def kubernetes_objects():
    """Those of the corpus, with its DeploymentConfigs recast as Deployments."""
    objects = [_as_deployment(body) if body["kind"] == "DeploymentConfig" else body for body in corpus_objects()]
    return [
        body
        for body in objects
        if (body["apiVersion"], body["kind"]) in entries() and "openshift" not in body["apiVersion"]
    ]


class Trial(NamedTuple):
    fault: str
    change: str
    body: dict
    # Each a Written or a Refusal.
    real: object
    fake: object

    def __str__(self):
        return f"{self.body['kind']}: {self.change}\n  real: {self.real}\n  fake: {self.fake}"


def answer(send, backend, body):
    try:
        return send(backend, body)
    except Refusal as refused:
        return refused


def dry_create(backend, body):
    return backend.create(resource_of(backend, body), body, "default", DRY_RUN)


def trials(real, fake, originals, seed, rounds, send=dry_create):
    """Sends each object to both. If the real server accepts it, so are `rounds` mutations with each kind of fault."""
    random = Random(seed)
    for original in originals:
        first = Trial("none", "unchanged", original, answer(send, real, original), answer(send, fake, original))
        yield first
        for fault in FAULTS * rounds if not isinstance(first.real, Refusal) else ():
            if found := mutated(original, fault, random):
                body, change = found
                yield Trial(fault, change, body, answer(send, real, body), answer(send, fake, body))
