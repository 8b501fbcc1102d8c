"""Creates a kind cluster, or finds one, without touching the user's kubeconfig."""

from __future__ import annotations

import secrets
from collections.abc import Callable

from pytest_applier.cluster.real.connection import Endpoint
from pytest_applier.cluster.real.kubeconfig import read_context
from pytest_applier.cluster.workspace import Workspace, cannot_use, environment_for, find_program, last_lines

_INSTALL = (
    "install it and a container engine as https://kind.sigs.k8s.io/docs/user/quick-start/ says, "
    "or use `--applier-cluster=apiserver`, which needs no containers"
)


class KindProgram:
    def __init__(self, workspace: Workspace, progress: Callable[[str], None]) -> None:
        self._program = find_program("kind", _INSTALL)
        self._workspace = workspace
        self._progress = progress
        self._kubeconfig = workspace.path("kind-kubeconfig")

    def create(self, keep: bool) -> Endpoint:
        name = f"applier-{secrets.token_hex(6)}"
        selection = ["--name", name, "--kubeconfig", self._kubeconfig]
        if keep:
            self._progress(f"creating the kind cluster {name}, to keep: reuse it with --applier-cluster=kind:{name}")
        else:
            self._progress(f"creating the kind cluster {name}")
            self._workspace.run_on_close([self._program, "delete", "cluster", *selection], self._kubeconfig)
        self._run("create", "cluster", *selection, "--wait", "120s")
        return read_context(self._kubeconfig, f"kind-{name}", self._workspace)[0]

    def reuse(self, name: str) -> Endpoint:
        if name not in self._run("get", "clusters").splitlines():
            help = "`kind get clusters` lists them, and `--applier-cluster=kind` creates one"
            raise cannot_use(f"there is no kind cluster named `{name}`", help)
        self._progress(f"reusing the kind cluster {name}")
        self._run("export", "kubeconfig", "--name", name, "--kubeconfig", self._kubeconfig)
        return read_context(self._kubeconfig, f"kind-{name}", self._workspace)[0]

    def _run(self, *arguments: str) -> str:
        process = self._workspace.start([self._program, *arguments], "kind.log", environment_for(self._kubeconfig))
        status = self._workspace.wait(process)
        self._workspace.release(process)
        output = self._workspace.read("kind.log")
        if status:
            command = f"kind {arguments[0]} {arguments[1]}"
            raise cannot_use(f"`{command}` stopped with status {status}", notes=last_lines(output))
        return output
