"""Whatever is typed gives a result or a located finding, never a traceback."""

import json
import random
import shlex

from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.inventory.hosts import HostList
from pytest_applier.inventory.ini_hosts import read_ini
from pytest_applier.inventory.patterns import select_hosts, split_pattern
from pytest_applier.inventory.yaml_hosts import read_yaml
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError

from support.loading import targets, write

SIGNS = [*"[]{}:,=#;'\"\\ \t\n\n*&!~?()-.01a", "\0", "é", "\ufeff", "\r\n", "{{", "}}"]


def texts(words, count=800):
    generator = random.Random(1)
    return ["".join(generator.choices(SIGNS + words * 3, k=generator.randint(1, 10))) for _ in range(count)]


def structures(keys, scalars, count):
    generator = random.Random(1)

    def make(depth):
        kind = generator.random()
        if not depth or kind < 0.3:
            return generator.choice([None, 1, True, "", *scalars])
        if kind < 0.5:
            return [make(depth - 1) for _ in range(generator.randint(0, 2))]
        return {generator.choice(keys): make(depth - 1) for _ in range(generator.randint(1, 3))}

    return [make(4) for _ in range(count)]


def assert_survives(read, inputs):
    refusals = []
    for given in inputs:
        try:
            read(given)
        except ApplierError as failure:
            refusals.append(failure.finding)
    assert all(finding.location for finding in refusals)
    assert 0 < len(refusals) < len(inputs)


def test_yaml():
    words = ["a: ", "!!int ", "!!bool ", "!!binary ", "!!timestamp ", "!!set ", "!unsafe ", "!vault ", "0x", "<<", "_"]
    assert_survives(lambda text: load_text(text, "f"), texts(words))


def test_ini_hosts():
    def read(text):
        hosts = HostList()
        read_ini(text, "f", hosts)
        hosts.settle()

    sections = ["[g]\n", "[g:vars]\n", "[g:children]\n", "[all:children]\n", "all\n", "g\n"]
    assert_survives(read, texts([*sections, "h v=", "h[", "1:3]", "ansible_group_priority="]))


def test_a_host_line_is_split_as_a_shell_would():
    generator, compared = random.Random(1), 0
    for _ in range(1500):
        line = "h v=_" + "".join(generator.choices([*"a'\"\\#=", " w=_"], k=6))
        hosts = HostList()
        try:
            expected = dict(word.split("=", 1) for word in shlex.split(line, comments=True)[1:])
        except ValueError:
            continue
        read_ini(line, "f", hosts)
        assert {name: hosts.hosts["h"].variables[name].value for name in expected} == expected, line
        compared += 1
    assert compared > 300


def test_yaml_hosts():
    def read(structure):
        hosts = HostList()
        read_yaml(load_text(json.dumps(structure), "f"), "f", hosts)
        hosts.settle()

    keys = ["all", "g", "hosts", "children", "vars", "h[1:2]", "", "ansible_group_priority"]
    assert_survives(read, structures(keys, ["h", "["], 800))


def test_patterns():
    hosts = HostList()
    read_ini("[g]\nh[0:3]", "f", hosts)
    hosts.settle()
    place = hosts.groups["g"].location
    assert_survives(lambda text: select_hosts(hosts, split_pattern(text), place), texts(["g", "h1", "[0]", ",~"]))


def test_extra_variables(tmp_path):
    project = Project([str(tmp_path)], str(tmp_path))
    assert_survives(lambda text: parse_extra_vars([text], project, str(tmp_path)), texts(["a=", "\\x4", "\\U99999999"]))


def test_playbooks(tmp_path):
    write(tmp_path, {"inventory/hosts": "h openshift_cluster_content=[]"})
    sections = ["roles", "tasks", "vars", "vars_files", "vars_prompt", "hosts", "order", "import_playbook"]
    keys = ["name", "role", "block", "include_role", "include_tasks", "loop", "with_items", "loop_control", "vars"]
    keys += ["when", "tags", "apply", "args", "public", "tasks_from", "default"]
    inputs = list(enumerate(structures(keys, ["openshift-applier", "p.yml", "{{ x }}", "\0", "h"], 160)))

    def read(numbered):
        index, structure = numbered
        play = {"hosts": "h", "roles": ["openshift-applier"], sections[index % len(sections)]: structure}
        write(tmp_path, {"p.yml": json.dumps([play])})
        targets(tmp_path, playbook="p.yml")

    assert_survives(read, inputs)
