"""Holds our reading of `-f` against the real `oc`."""

import json
import subprocess

import pytest

from pytest_applier.values.findings import ApplierError

from support import oracles
from support.sources import sources_in, typed, write

pytestmark = pytest.mark.oracle

FILES = "a.yml B.yaml c.json d.YML e.txt .hidden.yml f.yml.j2 g.yml~ none sub/x.yml sub.yml z,y.yml é.yml dir.yml/y.yml"


@pytest.mark.parametrize(
    "arguments",
    [
        "d",
        "d -R",
        "d/e.txt",
        "d/*.yml",
        "d/s*",
        "d/*/x.yml",
        "d/[^a-c].*",
        "d/*.absent",
        "d/a.yml,d/sub",
        "d/z,y.yml",
        "d/linked/",
        "empty",
        "file://{}/d/a.yml",
    ],
)
def test_we_read_the_files_that_oc_reads_in_its_order(tmp_path, arguments):
    for number, name in enumerate(FILES.split()):
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"file-{number}"}}
        write(tmp_path, f"d/{name}", text=json.dumps(manifest))
    write(tmp_path, "empty/notes.txt", "kubeconfig", text="")
    (tmp_path / "d/link.yml").symlink_to("a.yml")
    (tmp_path / "d/linked").symlink_to("sub")
    location, *flags = arguments.split()
    location = location.format(tmp_path)
    command = [oracles.program("oc"), "label", "--local", "-o", "name", "a=b", "-f", location, *flags]
    environment = {"KUBECONFIG": str(tmp_path / "kubeconfig"), "HOME": str(tmp_path)}
    real = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    sources = sources_in(tmp_path)
    try:
        documents = sources.read(sources.file(typed(location)), recursive=bool(flags))
        ours = ["configmap/" + json.loads(document.text)["metadata"]["name"] for document in documents]
    except ApplierError:
        ours = "refused"
    assert ours == (real.stdout.split() if real.returncode == 0 else "refused"), real.stderr
