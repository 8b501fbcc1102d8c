"""Shared by the tests of clusters: objects, a plain HTTP client, and the real clients."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

import requests

from pytest_applier.cluster.workspace import environment_for

from support.oracles import program

MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY = "application/apply-patch+yaml"
MAPS = "/api/v1/namespaces/default/configmaps"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
ROUTES = "/apis/route.openshift.io/v1/namespaces/default/routes"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"


def manifest(api_version, kind, name, namespace=None, labels=None, **content):
    metadata = {key: value for key, value in {"name": name, "namespace": namespace, "labels": labels}.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **content}


def config_map(name, namespace=None, labels=None, **data):
    return manifest("v1", "ConfigMap", name, namespace, labels, data=data)


def namespace(name):
    return manifest("v1", "Namespace", name)


def deployment(name="web", replicas=1, **container):
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a:1", **container}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod}
    return manifest("apps/v1", "Deployment", name, spec=spec)


def route(name="web", **spec):
    spec = {"host": "web.example.com", "to": {"kind": "Service", "name": "web"}, **spec}
    return manifest("route.openshift.io/v1", "Route", name, spec=spec)


def template(name="settings", namespace=None):
    objects = [config_map("${NAME}", value="${VALUE}")]
    parameters = [{"name": "NAME", "value": "made"}, {"name": "VALUE", "required": True}]
    return manifest("template.openshift.io/v1", "Template", name, namespace, objects=objects, parameters=parameters)


def widget(name="w", namespace=None, **spec):
    return manifest("example.com/v1", "Widget", name, namespace, spec=spec)


def widget_definition(**more_fields):
    spec = {"type": "object", "properties": {"size": {"type": "integer"}, **more_fields}}
    status = {"type": "object", "properties": {"size": {"type": "integer"}}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
        "subresources": {
            "status": {},
            "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"},
        },
        "additionalPrinterColumns": [{"name": "Size", "type": "integer", "jsonPath": ".spec.size"}],
    }
    names = {"kind": "Widget", "plural": "widgets", "shortNames": ["wd"]}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", spec=spec)


def names(listed):
    return [item["metadata"]["name"] for item in (listed["items"] if isinstance(listed, dict) else listed)]


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any


class Http:
    def __init__(self, url):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False

    def send(self, method, path, body=None, content_type="application/json", **headers):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": content_type, **headers}
        answer = self.session.request(method, self.url + path, data=data, headers=headers, timeout=30)
        is_json = answer.headers.get("Content-Type", "").startswith("application/json")
        return Reply(answer.status_code, answer.json() if is_json else answer.content, answer.headers)

    def ok(self, method, path, body=None, content_type="application/json", **headers):
        reply = self.send(method, path, body, content_type, **headers)
        assert reply.status < 300, reply.body
        return reply.body

    def refused(self, method, path, body=None, content_type="application/json"):
        """The code and the reason, having checked that they come in a Status."""
        status, body, _ = self.send(method, path, body, content_type)
        assert (body["kind"], body["status"], body["code"]) == ("Status", "Failure", status)
        return status, body.get("reason")

    @contextlib.contextmanager
    def watch(self, path):
        with self.session.get(self.url + path, stream=True, timeout=30) as answer:
            assert answer.status_code == 200, answer.text
            yield map(json.loads, answer.iter_lines(chunk_size=None))


def run_client(name, cluster, *arguments, stdin=None, check=True):
    """Runs oc or kubectl with the cluster's kubeconfig, and with a home of its own."""
    home = os.path.dirname(cluster.kubeconfig)
    environment = {**environment_for(cluster.kubeconfig), "HOME": home, "KUBECACHEDIR": os.path.join(home, "cache")}
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    done = subprocess.run(
        [program(name), *arguments], input=text, env=environment, capture_output=True, text=True, timeout=60
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def direct_kubeconfig(path, url, certificate, token, context, namespace=None):
    """A kubeconfig for a server that the test started. No context is current."""
    content = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": context, "cluster": {"server": url, "certificate-authority": certificate}}],
        "users": [{"name": context, "user": {"token": token}}],
        "contexts": [{"name": context, "context": {"cluster": context, "user": context, "namespace": namespace}}],
    }
    Path(path).write_text(json.dumps(content))


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
