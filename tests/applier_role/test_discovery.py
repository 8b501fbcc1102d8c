import os

import pytest

from pytest_applier.applier_role.discovery import find_inventories

from support.loading import write

CONTENT = "openshift_cluster_content: []\n"


def found(root, path="."):
    return [os.path.relpath(inventory, root) for inventory in find_inventories(str(root / path))]


def test_a_search_finds_content_wherever_an_inventory_may_set_it(tmp_path):
    files = {
        ".applier/group_vars/all.yml": CONTENT,
        "a b/host_vars/db.example.com": CONTENT,
        "broken/group_vars/all/main.yml": "\ufeffopenshift_cluster_content:\n- [\n",
        "ini/production": "[g:vars]\nopenshift_cluster_content=[]\n",
        "json/group_vars/all.json": '{"openshift_cluster_content": []}',
        "yaml/prod.yml": "all:\n  vars:\n    " + CONTENT,
        "no/comment/group_vars/all.yml": "# " + CONTENT + "my_" + CONTENT,
        "no/backup/group_vars/all.yml~": CONTENT,
        "no/role/defaults/main.yml": CONTENT,
        "no/playbook/inventory.yml": "- hosts: all\n  vars:\n    " + CONTENT,
        "no/venv/pyvenv.cfg": "",
        "no/galaxy/role/meta/.galaxy_install_info": "",
        **{f"{folder}/i/group_vars/all.yml": CONTENT for folder in (".git", ".tox", "no/venv", "no/galaxy/role")},
    }
    write(tmp_path, files)
    assert found(tmp_path) == [".applier", "a b", "broken", "ini", "json", "yaml"]


def test_an_inventory_or_hosts_file_that_is_named_is_not_searched(tmp_path):
    write(tmp_path, {"hosts": "h", "group_vars/all.yml": CONTENT, "nested/group_vars/all.yml": CONTENT})
    assert (found(tmp_path), found(tmp_path, "hosts"), found(tmp_path, "absent")) == (["."], ["hosts"], [])


def test_variables_beside_the_playbook_lead_to_its_inventories(tmp_path):
    write(tmp_path, {"group_vars/all.yml": CONTENT, "inventories/dev/hosts": "h", "inventories/prod/hosts": "h"})
    assert found(tmp_path) == ["inventories/dev", "inventories/prod"]


@pytest.mark.parametrize(
    "files",
    [
        {"inventory/hosts": "[seed-hosts]\nh\n", "inventory/group_vars/all.yml": ""},
        {"inventory/hosts": "h\n", "apply.yml": "- hosts: h\n  roles: [openshift-applier]\n"},
    ],
)
def test_an_inventory_with_no_content_in_sight_is_still_found(tmp_path, files):
    write(tmp_path, files)
    assert found(tmp_path) == found(tmp_path, "inventory") == ["inventory"]


def test_an_unrelated_inventory_is_found_only_by_name(tmp_path):
    write(tmp_path, {"inventory/hosts": "[web]\nh\n", "tox.ini": "[tox]\n", "setup.cfg": "[metadata]\n"})
    assert (found(tmp_path), found(tmp_path, "inventory")) == ([], ["inventory"])
