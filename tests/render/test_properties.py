"""Any input gives a result or a located finding."""

import json
import random

import pytest

from pytest_applier import layers
from pytest_applier.applier_role.shell import shell_parameters
from pytest_applier.render.generators import generate
from pytest_applier.render.manifests import flatten, read_manifests
from pytest_applier.render.parameter_file import read_parameter_file
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced

from support.render import ITEM, Command, given, processed, template

ODD = ["\0", "\r", "\r\n", "\ufeff", "é", "\u2028", "\x85", "\t", "\ud800", "٣", "9" * 5000]
YAML = [*"\n\n  :-[]{}\"'\\#?*&!|>,1.e_", ": ", "- ", "---\n", "...\n", "&a ", "*a", "<<: ", "!!int ", "!!binary ", "~"]
YAML += ["kind: ", "items: ", "apiVersion: ", "a", "\\'", "\\/", "3.4028235e38: ", "%", "!!float "]
JSON = [*'{}[],: \n"\\1-.e', '"a"', '"kind"', '"items"', "null", "\\u", "---\n"]
GO = ["{{", "}}", "{{", "}}", "{{- ", " -}}", "/*", "*/", ".a", ".b", "var ", '"a"', "nil", "if", *" \n|()\"`'\\.1e-$x"]
PARSERS = {
    "YAML": (YAML, lambda text: read_manifests(text, "/file")),
    "JSON": (JSON, lambda text: read_manifests("{" + text, "/file")),
    "parameter file": ([*"AAb==:#\"' \\\n\n", "export"], lambda text: read_parameter_file("A=" + text, "/file")),
    "generator": ([*"[]{}-\\azAw019", "[a-z]", "{3}"], lambda text: generate("A", Traced(text, ITEM), "")),
    "shell": ([*"a'\"\\ =$`(){};#\n-"], lambda text: shell_parameters(given({"A": text, "B": text[::-1]}), True)),
    "old shell": ([*"a'\"\\ =$`(){};#\n-"], lambda text: shell_parameters(given({"A": text, "B": text[:1]}), False)),
    "typed value": (JSON, lambda text: processed(Command(template("v: ['${{A}}'], '${{A}}': 1"), {"A": text}))),
    "Go template": (GO, lambda text: layers.render("{{" + text + "}}", [layers.go({"a": 1}), layers.infrakit({})])),
    "InfraKit": (GO, lambda text: layers.render("{{" + text + "}}", [layers.infrakit({"a": [1]}, multipass=True)])),
}


def is_answered(function, text):
    try:
        function(text)
    except ApplierError as failure:
        return bool(failure.finding.line and failure.finding.message)
    return True


@pytest.mark.parametrize("name", PARSERS)
def test_any_text(name):
    pieces, function = PARSERS[name]
    chooser = random.Random(name)
    for _ in range(500):
        text = "".join(chooser.choices(pieces * 6 + ODD, k=chooser.randint(0, 10)))
        assert is_answered(function, text), text


def test_any_value_in_any_field_of_a_template():
    chooser = random.Random(1)
    values = [None, "", "x", 1, True, [], [None], [{}], {}, {"a": 1}, "${A}", "${{A}}", "a/b/c", "expression"]

    def mutated(value):
        if chooser.random() < 0.05:
            return chooser.choice(values)
        if isinstance(value, dict):
            return {key: mutated(member) for key, member in value.items() if chooser.random() > 0.02}
        return list(map(mutated, value)) if isinstance(value, list) else value

    def apply(text):
        flatten(processed(Command(text, {"A": chooser.choice(["null", "1", "[]", "{}", "x"])})).objects)

    route = {"apiVersion": "v1", "kind": "Route", "metadata": {"namespace": "a", "labels": {"a": "${{A}}"}}}
    document = {
        "apiVersion": "template.openshift.io/v1",
        "kind": "Template",
        "metadata": {"name": "a", "labels": {"a": "b"}},
        "labels": {"${A}": "b"},
        "parameters": [{"name": "A", "required": True}, {"name": "B", "generate": "expression", "from": "x"}],
        "objects": [route, {**route, "kind": "${{A}}", "env": [{"name": "A"}], "args": ["${B}"]}],
    }
    for _ in range(500):
        text = json.dumps(mutated(document))
        assert is_answered(apply, text), text
