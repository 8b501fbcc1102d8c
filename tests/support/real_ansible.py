"""Sets up real Ansible 2.18 for `applier.playbook`, with kubectl and Helm 3."""

import os

import pytest

from support.oracles import ansible, helm_3, program


@pytest.fixture
def project(tmp_path, tmp_path_factory, monkeypatch):
    """An empty working directory, which is also the home of the programs."""
    folders = [ansible("2.18"), os.path.dirname(helm_3()), os.path.dirname(program("kubectl"))]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ANSIBLE_PYTHON_INTERPRETER", str(ansible("2.18") / "python"))
    monkeypatch.chdir(tmp_path)
    # The rest only saves time. Without compiled files, each task would compile the Kubernetes client.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "compiled"))
    monkeypatch.setenv("ANSIBLE_PIPELINING", "1")
    monkeypatch.setenv("ANSIBLE_MODULE_COMPRESSION", "ZIP_STORED")
    return tmp_path
