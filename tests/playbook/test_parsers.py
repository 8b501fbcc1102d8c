"""Casts, free-form arguments and JSONPath, and that no input gives a traceback."""

import contextlib
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.modules.commands.client import jsonpath
from pytest_applier.playbook.modules.commands.client.get import parse_get
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError

from support.tasks import Host, write_files

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
DATA = {"a": [{"n": "x", "p": 1}, {"n": "y", "p": 2, "q": None}], "k.d": {"b": True}}


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


@pytest.mark.parametrize(
    ("value", "type_name", "expected"),
    [
        ("8080", "int", 8080),
        ("1.0", "int", 1),
        (1.10, "str", "1.1"),
        (True, "str", "True"),
        (" Yes ", "bool", True),
        ("a, b", "list", ["a", " b"]),
        ("a=1, b='x y'", "dict", {"a": "1", "b": "x y"}),
        ("{'a': 1}", "dict", {"a": 1}),
        ("1.5 MB", "bytes", 1572864),
        (None, "int", None),
    ],
)
def test_cast(value, type_name, expected):
    assert repr(cast(value, type_name)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "type_name", "toolchain"),
    [("1.5", "int", ""), ("1.0", "int", "ansible=2.9"), ("1e999999999", "int", ""), (2, "bool", ""), ({}, "list", "")],
)
def test_cast_refuses(value, type_name, toolchain):
    with pytest.raises(ApplierError) as caught:
        cast(value, type_name, parse_toolchain(toolchain))
    assert caught.value.finding.code == "type-mismatch"


def test_cast_to_no_such_type():
    with pytest.raises(ApplierError, match="use `bool`"):
        cast(1, "boool")


def test_free_form():
    assert read_free_form("""a=1 b="x y" c={{ d | e('f g') }}""") == (
        {"a": "1", "b": "x y", "c": "{{ d | e('f g') }}"},
        "",
    )
    assert read_free_form("a  -o=json chdir=/x\nb", ("chdir",)) == ({"chdir": "/x"}, "a  -o=json\nb")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{.a[*].n}", "x y"),
        ("{.a[?(@.p>1)].n}", "y"),
        ('{range .a[*]}{.n}={.p}{"\\n"}{end}', "x=1\ny=2\n"),
        (r"{.k\.d}|{.absent}|{.a[-1].p}", '{"b":true}||2'),
    ],
)
def test_jsonpath(template, expected):
    assert jsonpath.render(template, DATA) == expected


@pytest.mark.parametrize("template", ["{.a[2]}", "{.a", ""])
def test_jsonpath_that_kubectl_refuses(template):
    with pytest.raises(jsonpath.Invalid):
        jsonpath.render(template, DATA)


@seeded
@given(texts(*"{}.[]*:'\"\\ -1@a", "{.a", "[?(@.p", ")]", "==", "<", "{range .a[*]}", "{end}", ".."))
def test_any_jsonpath(template):
    with contextlib.suppress(jsonpath.Invalid, jsonpath.NotModelled):
        assert isinstance(jsonpath.render(template, DATA), str)


@seeded
@given(texts(*"a= \n'\"\\", "{{", "}}", "{%", "\\N{x}", "\\U99999999"))
def test_any_free_form(text):
    with contextlib.suppress(ValueError):
        pairs, rest = read_free_form(text)
        assert len(rest) + sum(map(len, pairs.values())) <= len(text)


@seeded
@given(texts(" ", " ", "cm", "/", ",", "-", "-n", "-o", "--", "=", "-A"))
def test_any_get(text):
    request = parse_get(["get", *text.split(" ")])
    assert request is None or all(kind for kind, _ in request.targets)


@seeded
@given(texts(*"1.e_-{}=,'\\ Kb\0"), st.sampled_from(["int", "float", "bool", "dict", "bytes", "bits", "path"]))
def test_any_cast(text, type_name):
    with contextlib.suppress(ApplierError):
        assert cast(text, type_name) is not None


MODULES = """
    set_fact debug assert fail command shell k8s k8s_info include_vars include_tasks import_tasks include_role
    import_role meta block action uri
"""
KEYWORDS = """
    when loop with_items with_dict loop_control register vars args until retries failed_when changed_when
    ignore_errors no_log rescue always tags module_defaults delegate_facts delegate_to
"""
ARGUMENTS = """
    name file dir msg var that kind namespace definition src template state cmd argv metadata items apply tasks_from
    loop_var index_var extended depth module api_version label_selectors path
"""
SCALARS = [
    None,
    True,
    False,
    0,
    1.5,
    "",
    " ",
    "a",
    "a=b",
    "{{ nope }}",
    "{{ u }}",
    "{{ [1] }}",
    "{{ omit }}",
    "{{",
    "\0",
]
SCALARS += [
    "ConfigMap",
    "List",
    "oc get cm",
    "oc get cm a -o json",
    "oc '",
    "step",
    "main.yml",
    ".",
    "absent",
    "a" * 300,
]


def random_tasks(choose):
    def value(depth):
        shape = choose.random() if depth < 3 else 0
        if shape < 0.55:
            return choose.choice(SCALARS)
        if shape < 0.7:
            return [value(depth + 1) for _ in range(choose.randint(0, 2))]
        return {choose.choice(ARGUMENTS.split()): value(depth + 1) for _ in range(choose.randint(0, 3))}

    keys = [choose.choice(MODULES.split()), *choose.sample(KEYWORDS.split(), choose.randint(0, 2))]
    return [{"stat": None, "register": "u"}, {key: value(0) for key in keys}]


def test_any_task(tmp_path):
    choose = random.Random(3)
    host = Host(tmp_path)
    for number in range(400):
        text = json.dumps(random_tasks(choose))
        host.state.blind_spot = None
        host.state.facts.clear()
        write_files(tmp_path / "roles", {f"r{number}/tasks/main.yml": text})
        for finding in host.run_role(f"r{number}").findings:
            assert finding.line, text
