"""Takes the place of `kind` where no container engine runs: its clusters are a real API server and controller manager.

Its commands and flags are those of kind 0.32 (pkg/cmd/kind in its source), and it refuses any other. It keeps each
cluster in a folder below STAND_IN_KIND_STATE, and logs each call there.
"""

import argparse
import base64
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(os.environ["STAND_IN_KIND_STATE"])
FLAGS = {
    ("create", "cluster"): ("--name", "--config", "--image", "--wait", "--kubeconfig"),
    ("delete", "cluster"): ("--name", "--kubeconfig"),
    ("export", "kubeconfig"): ("--name", "--kubeconfig"),
    ("get", "clusters"): (),
}


def run_cluster(folder):
    from pytest_applier.cluster.real.apiserver import LocalServer
    from pytest_applier.cluster.workspace import Workspace

    with Workspace() as workspace:
        server = LocalServer(workspace)
        url, name = server.start().url, f"kind-{folder.name}"
        authority = base64.b64encode(Path(server.certificate).read_bytes()).decode()
        kubeconfig = {
            "clusters": [{"name": name, "cluster": {"server": url, "certificate-authority-data": authority}}],
            "users": [{"name": name, "user": {"token": server.token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        path = workspace.write("kubeconfig", json.dumps(kubeconfig))
        manager = shutil.which("kube-controller-manager", path=os.environ["KUBEBUILDER_ASSETS"])
        controllers = "--controllers=deployment,replicaset,namespace,serviceaccount,garbagecollector"
        workspace.start(
            [manager, f"--kubeconfig={path}", controllers, "--secure-port=0", "--leader-elect=false"], "manager.log", {}
        )
        os.rename(shutil.copy(path, folder / "new"), folder / "kubeconfig")
        while folder.exists():
            time.sleep(0.1)


def create(folder):
    folder.mkdir()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, __file__, "run", folder], start_new_session=True, **quiet)
    (folder / "pid").write_text(str(process.pid))
    while not (folder / "kubeconfig").exists():
        if process.poll() is not None:
            sys.exit("ERROR: failed to create cluster")
        time.sleep(0.05)


def main(verb, noun, *flags):
    if verb == "run":
        return run_cluster(Path(noun))
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in FLAGS[verb, noun]:
        parser.add_argument(flag)
    options = vars(parser.parse_args(flags))
    with (STATE / "calls").open("a") as log:
        inherited = {key: value for key, value in os.environ.items() if key.startswith(("KUBECONFIG", "K8S_AUTH"))}
        print(json.dumps({"verb": verb, **options, "environment": inherited}), file=log)
    if verb == "get":
        return print("\n".join(each.name for each in STATE.iterdir() if each.is_dir()))
    assert re.fullmatch(r"[a-z0-9.-]{1,50}", options["name"])
    assert re.fullmatch(r"\d+[smh]", options.get("wait") or "0s")
    folder = STATE / options["name"]
    if verb == "delete":
        if folder.exists():
            os.kill(int((folder / "pid").read_text()), signal.SIGTERM)
            shutil.rmtree(folder)
        return None
    if verb == "create":
        create(folder)
    return shutil.copy(folder / "kubeconfig", options["kubeconfig"])


if __name__ == "__main__":
    main(*sys.argv[1:])
