"""What a search of a folder finds, and what it leaves out."""

import pytest

from pytest_applier.playbook.targets import Request
from pytest_applier.project import Project
from pytest_applier.run.search import find_targets

WRITES = "- k8s: {kind: Namespace, name: shop}\n"
READS = "- k8s_info: {kind: Namespace}\n"
PLAY = "- hosts: all\n  tasks:\n  " + WRITES
USES_SHOP = "- hosts: all\n  roles: [shop]\n"
SHOP = {"roles/shop/tasks/main.yml": WRITES}


@pytest.fixture
def search(tmp_path):
    def run(files, ignored=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        top = str(tmp_path)
        found = find_targets(Request(Project([top], top)), top, lambda path: path == f"{top}/{ignored}")
        return [f"{kind} {path.removeprefix(f'{top}/')}" for kind, path in found]

    return run


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"site.yml": PLAY, "deep/er/other.yaml": PLAY}, ["playbook site.yml", "playbook deep/er/other.yaml"]),
        (SHOP, ["role roles/shop"]),
        (SHOP | {"site.yml": USES_SHOP}, ["playbook site.yml"]),
        ({"site.yml": "- import_playbook: part.yml\n", "part.yml": PLAY}, ["playbook site.yml"]),
        ({"site.yml": "- hosts: all\n  tasks:\n  - shell: kubectl apply -f a.yml\n"}, ["playbook site.yml"]),
        (SHOP | {"watches.yaml": "- {version: v1, group: a.io, kind: Shop, role: shop}\n"}, ["operator watches.yaml"]),
        ({"site.yml": PLAY + "  tsaks: []\n"}, ["playbook site.yml"]),
        ({"roles/shop/tasks/main.yml": WRITES + "- [\n"}, ["role roles/shop"]),
    ],
)
def test_it_finds(search, files, found):
    assert search(files) == found


@pytest.mark.parametrize(
    "files",
    [
        {"site.yml": "- hosts: all\n  tasks:\n  " + READS, "roles/shop/tasks/main.yml": READS},
        {"site.yml": "- hosts: all\n  tasks:\n  - command: kubectl get pods\n"},
        {"molecule/default/converge.yml": PLAY},
        SHOP | {"roles/shop/meta/.galaxy_install_info": ""},
        {"ansible_collections/a/b/MANIFEST.json": "{}", "ansible_collections/a/b/playbooks/site.yml": PLAY},
        {"venv/pyvenv.cfg": "", "venv/site.yml": PLAY},
        {"watches.yaml": "- {version: v1, group: a.io, kind: Shop, chart: shop}\n"},
        {"tasks.yml": WRITES, "ingress.yml": "- hosts: [a.example]\n  secretName: tls\n"},
        {"roles/other/tasks/main.yml": "- name: look for the oc client\n  debug:\n  ping:\n"},
        {"roles/other/tasks/main.yml": "- debug: [\n"},
    ],
)
def test_it_leaves_out(search, files):
    assert search(files) == []


@pytest.mark.parametrize("ignored", ["old", "old/site.yml"])
def test_it_leaves_out_what_pytest_ignores(search, ignored):
    assert search({"old/site.yml": PLAY}, ignored) == []


def test_a_role_that_is_reached_through_a_link_is_not_alone(search, tmp_path):
    (tmp_path / "plays").mkdir()
    (tmp_path / "plays/roles").symlink_to("../roles")
    assert search(SHOP | {"plays/site.yml": USES_SHOP}) == ["playbook plays/site.yml"]
