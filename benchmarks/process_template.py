"""Processing one loaded Template, against loading it and against a deep copy of its objects. Run by hand."""

import copy
import time

from pytest_applier.render.process import process
from pytest_applier.render.template import load_template
from pytest_applier.values.traced import Traced

RUNS = 5000
DEPLOYMENT = """
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: "${NAME}-%d"}
  spec:
    replicas: ${{REPLICAS}}
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
        - name: web
          image: registry.example/${NAME}:1
          ports: [{containerPort: 8080, protocol: TCP}]
          resources: {limits: {cpu: 500m, memory: 1Gi}, requests: {cpu: 100m, memory: 256Mi}}
          readinessProbe: {httpGet: {path: /health, port: 8080}, periodSeconds: 5}
"""
TEXT = """
apiVersion: template.openshift.io/v1
kind: Template
parameters: [{name: NAME, required: true}, {name: REPLICAS, value: "1"}]
objects:""" + "".join(DEPLOYMENT % number for number in range(3))


def microseconds(function):
    start = time.process_time()
    for _ in range(RUNS):
        function()
    return (time.process_time() - start) / RUNS * 1e6


def main():
    template = load_template(TEXT, "template.yml")
    given = {"NAME": Traced("web"), "REPLICAS": Traced("2")}
    processing = microseconds(lambda: process(template, parameters=given, ignore_unknown=True, seed="", asked_at=None))
    copying = microseconds(lambda: copy.deepcopy(template.document.value["objects"]))
    loading = microseconds(lambda: load_template(TEXT, "template.yml"))
    print(f"process   {processing:6.0f} µs")
    print(f"deep copy {copying:6.0f} µs  {copying / processing:.1f} times as long")
    print(f"load      {loading:6.0f} µs  {loading / processing:.1f} times as long")


if __name__ == "__main__":
    main()
