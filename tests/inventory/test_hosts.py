"""Hosts files and variable files. test_against_ansible.py holds their values against the real program."""

import pytest

from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import is_unknown

from support.loading import findings, load, targets, write

CONTENT = "openshift_cluster_content: []\n"
BASIC = {"inventory/hosts": "[seed-hosts]\nlocalhost\n", "inventory/group_vars/all.yml": CONTENT}
VAULT = "$ANSIBLE_VAULT;1.1;AES256\n00\n"


def hosts_of(root, **options):
    return [target.host for target in targets(root, **options)]


def failure_of(root, **options):
    with pytest.raises(ApplierError) as caught:
        load(root, **options)
    return caught.value.finding


def test_ini_values_keep_their_place_and_spelling(tmp_path):
    write(tmp_path, {**BASIC, "inventory/hosts": '[g]\nh a="1.10" cut=x#y\n[g:vars]\nb = "1.10"\nc=1.10 \n'})
    variables = targets(tmp_path)[0].variables
    seen = [(variables[name].value, variables[name].spelling, variables[name].location[1:]) for name in "abc"]
    assert seen == [(1.1, "1.10", (2, 5, 2, 11)), ("1.10", None, (4, 5, 4, 11)), (1.1, "1.10", (5, 3, 5, 7))]
    assert (variables["cut"].value, variables["cut"].finding.code) == ("x", "value-changed")


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("hosts", "[g]\nh a=b c\n", 2, "only `name=value`"),
        ("hosts", "[g]\nh a='b\n", 2, "never closed"),
        ("hosts", "[g]\nh\n[x:vars]\na=1\n", 3, "no section declares the group `x`"),
        ("hosts", "[g:children]\nx\n", 2, "no section declares the group `x`"),
        ("hosts", "[g:var]\n", 1, "not a valid section"),
        ("hosts", "[g]\nh[3]\n", 2, "not a range"),
        ("hosts", "[g]\nh[0:999][0:999]\n", 2, "limit of 10,000"),
        ("hosts", "[a:children]\nb\n[b:children]\na\n", 1, "among its own children"),
        ("hosts", "\ufeff[g]\nh\n", 1, "byte order mark"),
        ("hosts", "", 1, "lists no hosts"),
        ("hosts.yml", "all:\n  hosts:\n    - h\n", 3, "`hosts` must be a mapping"),
        ("hosts.yml", "all:\n  hosts: [\n", 3, "invalid YAML"),
        ("hosts", "all:\n  hosts:\n\th:\n", 3, "invalid YAML"),
    ],
)
def test_a_broken_hosts_file_is_located(tmp_path, name, text, line, message):
    write(tmp_path, {f"inventory/{name}": text, "inventory/group_vars/all.yml": CONTENT, "inventory/params": "A=b"})
    finding = failure_of(tmp_path)
    assert message in finding.message
    assert (finding.file, finding.line) == (str(tmp_path / "inventory" / name), line)


@pytest.mark.parametrize(("text", "message"), [("a: 1\nb: {{ c }}\n", "invalid YAML"), ("\n- a\n", "a mapping")])
def test_a_broken_variable_file_is_located(tmp_path, text, message):
    write(tmp_path, {**BASIC, "inventory/host_vars/localhost.yml": text})
    finding = failure_of(tmp_path)
    assert message in finding.message
    assert (finding.file, finding.line) == (str(tmp_path / "inventory/host_vars/localhost.yml"), 2)


def test_a_second_hosts_file_that_fails_only_warns_and_other_files_are_passed_over(tmp_path):
    others = {"inventory/requirements.yml": "- src: x", "inventory/params/a": "A=b c", "inventory/t/a.j2": "{\n"}
    write(tmp_path, {**BASIC, **others, "inventory/more": "[g]\nh oops\n"})
    assert [(finding.severity, finding.line) for finding in findings(load(tmp_path))] == [("warning", 2)]
    assert hosts_of(tmp_path, hosts="all") == ["localhost"]


def test_hosts_ini_is_read_only_where_nothing_else_could_be_meant(tmp_path):
    write(tmp_path, {"inventory/hosts.ini": "[g]\nini\n", "inventory/group_vars/all.yml": CONTENT})
    assert hosts_of(tmp_path) == ["ini"]
    write(tmp_path, {"inventory/hosts": "[g]\nplain\n"})
    assert hosts_of(tmp_path) == ["plain"]
    assert "`inventory/hosts.ini` is not read" in load(tmp_path).notes[-1]
    assert hosts_of(tmp_path, path="inventory/hosts.ini") == ["ini"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("ec2.sh", '#!/bin/sh\ntouch "$0.ran"\n'), ("aws.yml", "plugin: aws_ec2\n"), ("hosts.toml", "[g.hosts.h]\n")],
)
def test_a_dynamic_source_is_named_and_never_run(tmp_path, name, text):
    write(tmp_path, {f"inventory/{name}": text, "inventory/group_vars/seed-hosts.yml": CONTENT})
    (tmp_path / "inventory" / name).chmod(0o755)
    (finding,) = findings(load(tmp_path))
    (target,) = targets(tmp_path)
    assert (finding.code, name in finding.message) == ("not-verified", True)
    assert target.variables.state.blind_spot == finding
    assert "openshift_cluster_content" in target.variables
    assert not list(tmp_path.rglob("*.ran"))


def test_an_encrypted_file_blinds_only_the_hosts_that_read_it(tmp_path):
    write(tmp_path, {**BASIC, "inventory/hosts": "[a]\nh1\nh2\n[b]\nh3\n", "inventory/group_vars/a/vault": VAULT})
    (finding,) = findings(load(tmp_path))
    assert "`inventory/group_vars/a/vault` is encrypted" in finding.message
    assert [target.variables.state.blind_spot for target in targets(tmp_path)] == [finding, finding, None]


def test_a_link_out_of_the_project_is_not_read(tmp_path):
    write(tmp_path, {"outside.yml": "leak: 1"})
    write(tmp_path / "project", BASIC)
    (tmp_path / "project/inventory/group_vars/seed-hosts.yml").symlink_to(tmp_path / "outside.yml")
    (tmp_path / "project/inventory/loop").symlink_to(tmp_path / "project/inventory")
    assert "outside the project" in findings(load(tmp_path / "project"))[0].message
    assert "leak" not in targets(tmp_path / "project")[0].variables


def test_default_hosts(tmp_path):
    write(tmp_path, {**BASIC, "inventory/hosts": "[seed-hosts]\nb\na\n"})
    assert hosts_of(tmp_path) == ["b"]
    write(tmp_path, {"inventory/hosts": "[m]\n[seed-hosts:children]\nm\n"})
    (target,) = targets(tmp_path)
    assert (target.host, target.variables["inventory_dir"].value) == ("stand-in", str(tmp_path / "inventory"))
    write(tmp_path, {"inventory/hosts": "z\nidle\na\n", "inventory/group_vars/all.yml": ""})
    write(tmp_path, {"inventory/host_vars/a": CONTENT, "inventory/host_vars/z": CONTENT})
    assert hosts_of(tmp_path) == ["z", "a"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("db,web", "d1 w1 w2 w3"), ("!w2:web", "w1 w3"), ("w*:&odd", "w1 w3"), ("web[1:],web[0]", "w2 w3 w1")],
)
def test_named_hosts_run_in_the_order_given(tmp_path, pattern, expected):
    write(tmp_path, {**BASIC, "inventory/hosts": "[web]\nw[1:3]\n[db]\nd1\n[odd]\nw[1:3:2]\n"})
    assert hosts_of(tmp_path, hosts=pattern) == expected.split()


def test_a_named_host_that_does_not_exist_is_refused(tmp_path):
    write(tmp_path, BASIC)
    assert failure_of(tmp_path, hosts="localhost,seed-host").help == "did you mean `seed-hosts`?"
    assert "too intricate" in failure_of(tmp_path, hosts="~(a+)+$").message


def test_content_that_no_host_gets_is_pointed_at(tmp_path):
    write(tmp_path, {"inventory/hosts": "[seed-hosts]\nh\n", "inventory/group_vars/seed_hosts.yml": CONTENT})
    finding = failure_of(tmp_path)
    assert finding.message == "nothing sets `openshift_cluster_content` for `h`"
    assert finding.file == str(tmp_path / "inventory/group_vars/seed_hosts.yml")


def test_magic_variables_and_facts(tmp_path):
    write(tmp_path, {**BASIC, "inventory/hosts": "[g]\nh.example.com\n", "elsewhere/group_vars/g": "beside: 1"})
    variables = targets(tmp_path, extra=["playbook_dir=elsewhere"])[0].variables
    expected = {
        "playbook_dir": str(tmp_path / "elsewhere"),
        "beside": 1,
        "inventory_hostname_short": "h",
        "group_names": ["g"],
        "groups": {"all": ["h.example.com"], "ungrouped": [], "g": ["h.example.com"]},
        "ansible_play_hosts": ["h.example.com"],
        "ansible_check_mode": False,
    }
    assert {name: variables[name].value for name in expected} == expected
    assert variables["ansible_version"].value["minor"] == 18
    assert is_unknown(variables["ansible_env"].value)
    assert variables["ansible_date_time"].value["year"] == "2025"
    assert "ansible_misspelt" not in variables


def test_hostvars_reads_a_host_only_when_asked(tmp_path):
    write(
        tmp_path, {**BASIC, "inventory/hosts": "broken\nfine v=1\n[seed-hosts]\nh", "inventory/host_vars/broken": "["}
    )
    hostvars = targets(tmp_path)[0].variables.hostvars
    assert (list(hostvars), hostvars["fine"]["v"].value) == (["broken", "fine", "h"], 1)
    with pytest.raises(ApplierError, match="invalid YAML"):
        hostvars["broken"]


def test_a_comment_after_a_group_variable_is_part_of_it(tmp_path):
    write(tmp_path, {**BASIC, "inventory/hosts": "[g]\nh\n[g:vars]\nkept=dev # why\nquoted='dev' # why\n"})
    variables = targets(tmp_path)[0].variables
    assert (variables["kept"].value, variables["kept"].finding.severity) == ("dev # why", "warning")
    assert (variables["quoted"].value, variables["quoted"].finding) == ("dev", None)
