"""The modules against what kubernetes.core did on a real API server."""

import contextlib
from pathlib import Path

import pytest
import yaml

from support.answers import assert_recorded, recorded
from support.servers import real_provider
from support.tasks import Host, agree, our_result, real_results, write_cases

HERE = Path(__file__).parent
CASES = yaml.load((HERE / "cases.yml").read_text(), yaml.CSafeLoader)
ANSWERS = HERE / "answers.json"
SEED = """
{apiVersion: v1, kind: Namespace, metadata: {name: demo}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: demo}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


def test_modules_do_what_the_collection_did(tmp_path):
    write_cases(tmp_path, CASES)
    backend, real = Host(tmp_path).seed(SEED).backend, recorded(ANSWERS)["2.18"]
    ours = {}
    for name in CASES:
        host = Host(tmp_path, "ansible=2.18", backend=backend)
        host.knowledge.empty = True
        ours[name] = our_result(host, name)
    assert {name: (ours[name], real[name]) for name in CASES if not agree(ours[name], real[name])} == {}


@pytest.mark.oracle
def test_the_collection_still_answers_so(tmp_path):
    write_cases(tmp_path, CASES)
    with contextlib.closing(real_provider().fresh()) as cluster:
        cluster.seed(yaml.safe_load_all(SEED))
        real = real_results("2.18", tmp_path, list(CASES), "{}", {"K8S_AUTH_KUBECONFIG": str(cluster.kubeconfig)})
    assert_recorded(ANSWERS, "2.18", real)
