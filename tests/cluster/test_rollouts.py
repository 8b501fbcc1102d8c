"""Real programs that wait for their workloads, against a cluster that settles."""

import subprocess

import pytest

from pytest_applier.api.ansible_playbook import run_playbook
from pytest_applier.cluster.workspace import environment_for

from support.clusters import deployment, names, run_client
from support.files import write_files
from support.oracles import helm_3, program

pytestmark = pytest.mark.oracle

CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "chart/values.yaml": "replicas: 1\ndebug: true\n",
    "chart/templates/all.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        {{- if .Values.debug }}
        env: [{name: DEBUG, value: "1"}]
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "web:1"}]}}}
""",
}
ROLE = {
    "site.yml": "- hosts: localhost\n  gather_facts: false\n  roles: [shop]\n",
    "roles/shop/tasks/main.yml": """\
- kubernetes.core.k8s: {namespace: default, definition: "{{ web }}", wait: true, wait_timeout: 30, wait_sleep: 1}
- kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, name: web, namespace: default, replicas: 2}
- kubernetes.core.k8s_info:
    kind: Pod
    namespace: default
    label_selectors: [app=web]
    field_selectors: [status.phase=Running]
  register: pods
- kubernetes.core.k8s:
    server_side_apply: {field_manager: shop}
    apply: true
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: peers, namespace: default}
      data: {addresses: "{{ pods.resources | map(attribute='status.podIP') | join(' ') }}"}
""",
}


@pytest.mark.parametrize("release", [3, 4])
def test_helm_installs_upgrades_and_uninstalls(fake, tmp_path, release):
    def helm(*arguments):
        command = [helm_3() if release == 3 else program("helm"), *arguments, "-n", "shop", "--wait", "--timeout=30s"]
        environment = {**environment_for(fake.kubeconfig), "HOME": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90)
        assert done.returncode == 0, done.stderr

    def containers():
        return [pod["spec"]["containers"][0] for pod in fake.list("pods", "shop")]

    write_files(tmp_path, CHART)
    fake.settle(always=True)
    helm("install", "shop", "./chart", "--create-namespace")
    assert ["env" in container for container in containers()] == [True]
    helm("upgrade", "shop", "./chart", "--set", "replicas=2,debug=false")
    assert ["env" in container for container in containers()] == [False, False]
    assert names(fake.list("secrets", "shop")) == ["sh.helm.release.v1.shop.v1", "sh.helm.release.v1.shop.v2"]
    helm("uninstall", "shop")
    assert [fake.list(kind, "shop") for kind in ("deploy", "rs", "pods", "svc", "pvc", "jobs", "secrets")] == [[]] * 7


def test_a_role_waits_for_its_deployment_and_reads_its_pods(cluster, project):
    write_files(project, ROLE)
    cluster.settle(always=True)
    with pytest.warns(UserWarning, match=r"the cluster drops `spec\..*\.portz` from Deployment/web"):
        run_playbook("site.yml", cluster, {"web": deployment(portz=[80])}, timeout=90)
    addresses = [pod["status"]["podIP"] for pod in cluster.list("pods")]
    assert (len(set(addresses)), cluster.get("cm", "peers")["data"]["addresses"]) == (2, " ".join(addresses))


def test_kubectl_moves_to_server_side_apply_and_waits(cluster):
    cluster.settle(always=True)
    run_client("kubectl", cluster, "apply", "-f", "-", stdin=deployment(args=["-v"]))
    run_client("kubectl", cluster, "apply", "--server-side", "-f", "-", stdin=deployment(replicas=2))
    assert "successfully rolled out" in run_client("kubectl", cluster, "rollout", "status", "deploy/web").stdout
    assert ["args" in pod["spec"]["containers"][0] for pod in cluster.list("pods")] == [False, False]
