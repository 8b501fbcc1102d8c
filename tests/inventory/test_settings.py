"""Extra variables, `ansible.cfg` and the role's pin."""

import pytest

from pytest_applier.applier_role.requirements import pinned_role
from pytest_applier.inventory.config import read_config
from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError

from support.loading import targets, write

ADDRESS = "https://github.com/redhat-cop/openshift-applier"


def places(root):
    return Project([str(root)], str(root)), str(root / "app/inventory"), str(root / "app")


def extra(root, *arguments):
    return parse_extra_vars(arguments, Project([str(root / "project")], str(root)), str(root))


def test_extra_variables_in_every_form_and_the_last_wins(tmp_path):
    write(tmp_path, {"my vars.yml": "a: 1.10\nb: file", "a b/x": ""})
    variables = extra(tmp_path, "@my vars.yml", "b=false c='x y'", '{"d": [1]}', "playbook_dir=a b")
    values = {name: node.value for name, node in variables.items()}
    assert values == {"a": 1.1, "b": "false", "c": "x y", "d": [1], "playbook_dir": str(tmp_path / "a b")}
    assert variables["a"].location.file == str(tmp_path / "my vars.yml")


def test_an_extra_variable_cut_at_a_space_says_so(tmp_path):
    title = extra(tmp_path, "title=two words")["title"]
    assert (title.value, title.finding.code) == ("two", "value-changed")


@pytest.mark.parametrize(
    ("argument", "message"),
    [("vars.yml", "put `@` before"), ("@absent.yml", "does not exist"), ("[1]", "a mapping"), ("a=it's", "closing")],
)
def test_a_malformed_extra_variable_is_refused(tmp_path, argument, message):
    with pytest.raises(ApplierError, match=message):
        extra(tmp_path, argument)


def test_the_nearest_configuration_in_the_project_is_read(tmp_path):
    write(tmp_path, {"ansible.cfg": "[defaults]\njinja2_native = True ; why\nroles_path = galaxy:/opt/roles\n"})
    assert read_config(*places(tmp_path))[:2] == (True, (str(tmp_path / "galaxy"), "/opt/roles"))
    assert read_config(*places(tmp_path / "app")).file is None
    write(tmp_path, {"app/ansible.cfg": "[defaults]\r\n"})
    assert read_config(*places(tmp_path))[:3] == (None, (), str(tmp_path / "app/ansible.cfg"))


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [("\ufeff[defaults]\n", "byte order mark", 1), ("[a]\nb\n", "not a setting", 2), ("[a]\n[a]\n", "repeats", 2)],
)
def test_a_configuration_that_ansible_refuses_is_located(tmp_path, text, message, line):
    write(tmp_path, {"ansible.cfg": text})
    with pytest.raises(ApplierError, match=message) as caught:
        read_config(*places(tmp_path))
    assert caught.value.finding.line == line


def test_the_configuration_says_which_files_hold_no_hosts(tmp_path):
    files = {f"inventory/{name}": f"[g]\n{name[0]}" for name in ("a.ini", "b.old", "c-draft")}
    settings = "[inventory]\nignore_extensions = .old, .bak\nignore_patterns = draft$\n"
    write(tmp_path, {**files, "ansible.cfg": settings, "inventory/group_vars/g": "openshift_cluster_content: []"})
    assert [target.host for target in targets(tmp_path)] == ["a"]


@pytest.mark.parametrize(
    ("text", "version"),
    [
        (f"- src: other\n  version: v9\n- src: {ADDRESS}.git\n  version: v2.1.2", "v2.1.2"),
        ("roles:\n- {name: openshift-applier, src: fork, version: 2.10}", "2.10"),
        (f"- git+{ADDRESS},v2.0.8,applier", "v2.0.8"),
        (f"- src: {ADDRESS}/archive/v2.1.0.tar.gz", "v2.1.0"),
        (f"- src: {ADDRESS}", None),
        (f"- {{src: {ADDRESS}-tools, version: v1}}", None),
    ],
)
def test_the_pin(tmp_path, text, version):
    write(tmp_path, {"requirements.yml": text, "app/requirements.yml": "- src: unrelated"})
    pin = pinned_role(*places(tmp_path))
    assert (pin and pin.value) == version
