"""Finds the real programs and the corpus. A test skips without them, unless APPLIER_REQUIRE_ORACLES is set."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
FIXTURES = CHECKOUT / "fixtures"
ORACLES = Path(os.environ.get("APPLIER_ORACLES", CHECKOUT / ".oracles"))
TOOLS = ORACLES / "tools" / "bin"


def _absent(reason):
    if os.environ.get("APPLIER_REQUIRE_ORACLES"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(name):
    """The path of oc, kubectl, kube-apiserver, etcd, helm, kustomize or actionlint."""
    return shutil.which(name, path=TOOLS) or _absent(f"{name} is not installed: run .ci/install-oracles")


def helm_3():
    """The path of Helm 3. `program("helm")` is Helm 4."""
    return shutil.which("helm", path=ORACLES / "helm-3" / "bin") or _absent(
        "Helm 3 is not installed: run .ci/install-oracles"
    )


def ansible(release):
    """The bin folder of an environment with that Ansible: 2.7, 2.9, 2.9-py2, 2.18 or 2.21."""
    folder = ORACLES / f"ansible-{release}" / "bin"
    if not (folder / "ansible-playbook").exists():
        _absent(f"Ansible {release} is not installed: run .ci/install-oracles")
    return folder


def shared(relative):
    """A path in the material that lies beside the checkout and is not distributed, such as "corpus"."""
    path = CHECKOUT.parent / "shared" / relative
    if not path.exists():
        _absent(f"../shared/{relative} is absent")
    return path


def sarif_schema():
    path = ORACLES / "sarif" / "package" / "lib" / "schemas" / "sarif-2.1.0-rtm.5.json"
    if not path.exists():
        _absent("the SARIF schema is not installed: run .ci/install-oracles")
    return path
