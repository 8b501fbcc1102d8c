"""Runs the cases of fixtures/mended with real Ansible against a real API server, and writes down what it did.

    PATH=.oracles/tools/bin:$PATH python scripts/record_mended.py ROLES [CASE.yml...]

ROLES holds a checkout of redhat-cop/openshift-applier for each release that the cases name, as in ROLES/v3.0.4.
Only runs without `observed` are made. It starts kube-apiserver and etcd on loopback.
Afterwards, replace each generated value by a pattern that has a `*`.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from pytest_applier.cluster.provider import ClusterProvider

from support.clusters import namespace
from support.files import write_files
from support.mended import ORIGINALS, with_edits
from support.oracles import FIXTURES, ansible, helm_3

KINDS = ("ConfigMap", "Secret", "Service", "Deployment", "Pod", "MachineAutoscaler")
PLAY = "- hosts: seed-hosts[0]\n  gather_facts: false\n  roles: [openshift-applier]\n"
# What the server makes up or fills in.
NOT_AUTHORED = {
    *("managedFields", "uid", "resourceVersion", "creationTimestamp", "generation", "namespace", "status"),
    *("apiVersion", "kubectl.kubernetes.io/last-applied-configuration", "clusterIP", "clusterIPs", "ipFamilies"),
    *("ipFamilyPolicy", "internalTrafficPolicy", "sessionAffinity", "dnsPolicy", "restartPolicy", "schedulerName"),
    *("terminationGracePeriodSeconds", "terminationMessagePath", "terminationMessagePolicy", "imagePullPolicy"),
    *("progressDeadlineSeconds", "revisionHistoryLimit", "strategy", "enableServiceLinks", "preemptionPolicy"),
    *("priority", "protocol", "targetPort"),
}


class Dumper(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


Dumper.add_representer(str, Dumper.represent_str)


def authored(value):
    if isinstance(value, list):
        return [authored(member) for member in value if "tolerationSeconds" not in str(member)]
    if not isinstance(value, dict):
        return value
    kept = {key: authored(member) for key, member in value.items() if key not in NOT_AUTHORED}
    return {key: member for key, member in kept.items() if member not in ({}, [])}


def objects_on(cluster):
    served = {resource.kind for resource in cluster.backend.resources()}
    bodies = [(kind, body) for kind in KINDS if kind in served for body in cluster.list(kind, "demo")]
    found = {f"{kind}/{body['metadata'].pop('name')}": authored(body | {"kind": {}}) for kind, body in bodies}
    found.pop("ConfigMap/kube-root-ca.crt", None)
    return found


def run_ansible(folder, cluster, run, roles, scratch):
    toolchain = dict(part.split("=") for part in run["toolchain"].split(","))
    programs = ansible(toolchain["ansible"] + ("-py2" if toolchain.get("python") == "2.7" else ""))
    variables = {"ansible_python_interpreter": str(programs / "python"), **run.get("vars", {})}
    environment = {
        "PATH": os.pathsep.join([str(programs), os.path.dirname(helm_3()), os.environ["PATH"]]),
        "HOME": scratch,
        "LANG": "C.UTF-8",
        "KUBECONFIG": cluster.kubeconfig,
        "K8S_AUTH_KUBECONFIG": cluster.kubeconfig,
        "PYTHONPYCACHEPREFIX": os.path.join(scratch, "compiled"),
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_MODULE_COMPRESSION": "ZIP_STORED",
        "ANSIBLE_JINJA2_NATIVE": toolchain.get("native", "false"),
    }
    if "role" in toolchain:
        write_files(folder, {"site.yml": PLAY})
        variables |= {"tmp_dep_dir": "", "skip_version_checks": True}
        environment["ANSIBLE_ROLES_PATH"] = str(roles / toolchain["role"] / "roles")
        environment["ANSIBLE_ALLOW_BROKEN_CONDITIONALS"] = "true"
    command = [programs / "ansible-playbook", "site.yml", "-e", json.dumps(variables)]
    command += ["-i", "inventory"] if (folder / "inventory").exists() else []
    return subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True, timeout=300)


def record(path, provider, roles, scratch):
    case = yaml.safe_load(path.read_text())
    for run in (run for run in case["runs"] if "observed" not in run):
        with tempfile.TemporaryDirectory() as name, closing(provider.fresh()) as cluster:
            folder = Path(name)
            write_files(folder, with_edits(ORIGINALS[case["case"]]["files"], run["edits"]))
            cluster.apply(namespace("demo"))
            if (folder / "seed").exists():
                cluster.seed(folder / "seed")
            done = run_ansible(folder, cluster, run, roles, scratch)
            run.update(observed="fails" if done.returncode else "succeeds", objects=objects_on(cluster))
        print(path.stem, run["toolchain"], run["observed"], flush=True)
        if done.returncode:
            print(done.stdout[-1500:], done.stderr[-500:], flush=True)
        path.write_text(yaml.dump(case, Dumper=Dumper, sort_keys=False, width=120))


if __name__ == "__main__":
    with closing(ClusterProvider("apiserver")) as provider, tempfile.TemporaryDirectory() as scratch:
        for path in map(Path, sys.argv[2:] or sorted((FIXTURES / "mended").glob("*.yml"))):
            record(path, provider, Path(sys.argv[1]).resolve(), scratch)
