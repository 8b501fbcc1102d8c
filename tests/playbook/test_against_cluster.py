"""The `k8s` modules and `oc get` against the real ones, on a real API server."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.knowledge import Knowledge
from pytest_applier.playbook.cluster_view import ClusterView
from pytest_applier.playbook.modules.commands.client.get import parse_get, run_get
from pytest_applier.values.findings import Location
from pytest_applier.values.unknown import has_unknown

from support.oracles import TOOLS, program
from support.servers import real_provider
from support.tasks import Host, agree, our_result, real_results, write_cases

pytestmark = pytest.mark.oracle

CASES = yaml.load((Path(__file__).parent / "cluster_cases.yml").read_text(), yaml.CSafeLoader)
VARIABLES = "{word: hello, client: kubectl}"
SEED = """
{apiVersion: v1, kind: Namespace, metadata: {name: demo}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: one, namespace: demo, labels: {app: web, tier: a}}
data: {id: east-7x2, a.b: dotted, number: "12", flag: "yes", html: "<a&b>", lines: "a\\nb\\n", empty: "", accent: é}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: two, namespace: demo, labels: {app: web, tier: b}}
data: {text: "{{ word }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: demo}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: a, image: "a:1", stdin: true, ports: [{containerPort: 80}, {containerPort: 443, name: tls}]}
      - {name: b, image: "b:1"}
"""


@pytest.fixture(scope="module")
def cluster():
    cluster = real_provider().fresh()
    cluster.seed(yaml.safe_load_all(SEED))
    yield cluster
    cluster.close()


class Complete:
    """A backend, taken for a user's own cluster: there nothing is unknown, so every answer can be compared."""

    authoritative = True

    def __init__(self, backend):
        self._backend = backend

    def __getattr__(self, name):
        return getattr(self._backend, name)


CONTAINERS = ".spec.template.spec.containers"
PATHS = [
    "{.spec.replicas}",
    "{ .metadata.name }/{$.kind} and {@.apiVersion}",
    "no braces",
    "{.spec.selector}",
    "{.spec.nothing.here}",
    "{['metadata']['name']}",
    "{.spec.selector.*.*}",
    "{..image}",
    "{.spec.template.metadata.creationTimestamp}",
    f"{{{CONTAINERS}[0].ports}}",
    f"{{{CONTAINERS}[*].name}}|{{{CONTAINERS}[-1].name}}|{{{CONTAINERS}[0:1].name}}|{{{CONTAINERS}[::2].name}}",
    f"{{{CONTAINERS}[1:].name}}|{{{CONTAINERS}[:-1].name}}|{{{CONTAINERS}[1:1].name}}",
    f"{{{CONTAINERS}[*].ports[*].containerPort}}",
    f"{{{CONTAINERS}[0].stdin}}",
    f"{{{CONTAINERS}[2].name}}",
    f"{{{CONTAINERS}[0:3].name}}",
    f'{{{CONTAINERS}[?(@.name=="b")].image}}',
    f"{{{CONTAINERS}[?(@.name != 'b')].image}}",
    f"{{{CONTAINERS}[?(@.stdin==true)].name}}{{{CONTAINERS}[?(@.ports)].name}}",
    f"{{{CONTAINERS}[0].ports[?(@.containerPort>100)].name}}",
    f'{{range {CONTAINERS}[*]}}{{.name}}:{{range .ports[*]}}[{{.containerPort}}]{{end}}{{"\\n"}}{{end}}.',
    f"{{range {CONTAINERS}[?(@.name=='z')]}}x{{end}}y",
    "{.metadata[0]}",
    "{.metadata[?(@.a)]}",
    "{.metadata.name",
    "{.metadata.name}}",
]
COMMANDS = [
    *(f"get deploy web -n demo -o {shlex.quote('jsonpath=' + path)}" for path in PATHS),
    "get cm one -n demo -o json",
    "get cm one -n demo -o yaml",
    "get deployments.apps/web -n demo -oyaml",
    "get cm -n demo -l app=web -o json",
    "get cm -n demo -l app=none -o json",
    "get cm -n demo -l app=none -o yaml",
    "get cm -n demo -l app=none -o name",
    "get cm -n demo -l app=none",
    "get cm -n demo -l app=none -o json --ignore-not-found",
    "get cm -n demo -l app=none -o jsonpath={.items[*].metadata.name}",
    "get cm -n demo -l app=none -o jsonpath={.items[0].metadata.name}",
    "get cm -n demo -l 'a in b' -o name",
    "get cm -A --selector=tier=b -o jsonpath={.items[*].metadata.namespace}",
    "get cm --all-namespaces --field-selector metadata.name=one -o name",
    "get cm one two -n demo -o jsonpath={.items..metadata.labels.tier}",
    "get cm one absent -n demo -o name",
    "get cm one absent -n demo -o name --ignore-not-found=true",
    "get cm/one deploy/web -n=demo --output name",
    "get deploy,cm -ndemo -l app=web -o name",
    "-n demo get cm one -o jsonpath --template={.data}",
    r"get cm one -n demo -o 'jsonpath={.data.a\.b}|{.data.a.b}|{.data.html}'",
    "get cm one -o name",
    "get deploy absent -n demo -o json",
    "get nonsense one -o name",
    "get ns demo -n other -o name",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_get_prints_what_kubectl_does(cluster, tmp_path_factory, command):
    words = shlex.split(command)
    environment = {"KUBECONFIG": str(cluster.kubeconfig), "HOME": str(tmp_path_factory.getbasetemp())}
    real = subprocess.run([program("kubectl"), *words], env=environment, capture_output=True, text=True)
    backend = Complete(cluster.backend)
    view = ClusterView(lambda: backend, "default", Knowledge(lambda: backend), Secrets())
    ours = run_get(parse_get(words), view, Location("tasks.yml", 1), "")
    assert int(bool(ours.problem)) == real.returncode, real.stderr
    assert ours.stdout.value == real.stdout
    if isinstance(ours.stderr, str):
        assert ours.stderr == real.stderr.strip()
    assert not has_unknown(ours.stdout.value)


def test_modules_give_the_same_facts_and_success(cluster, tmp_path):
    write_cases(tmp_path, CASES)
    path = os.pathsep.join([str(TOOLS), os.environ["PATH"]])
    environment = {"KUBECONFIG": str(cluster.kubeconfig), "K8S_AUTH_KUBECONFIG": str(cluster.kubeconfig), "PATH": path}
    real = real_results("2.18", tmp_path, list(CASES), VARIABLES, environment)
    backend = Complete(FakeBackend())
    Host(tmp_path, backend=backend).seed(SEED)
    ours = {name: our_result(Host(tmp_path, "ansible=2.18", VARIABLES, backend), name) for name in CASES}
    assert {name: (ours[name], real[name]) for name in CASES if not agree(ours[name], real[name])} == {}
