import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_applier import limits
from pytest_applier.cluster.backend import WriteOptions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.schema.patterns import matches
from pytest_applier.cluster.schema.values import copied

from support.fake import create, manifest, own_objects, refusal, resource_of

[DEFINITION] = [body for body in own_objects() if body["kind"] == "CustomResourceDefinition"]


def gadget(**spec):
    return manifest("example.com/v1", "Gadget", spec={"size": 1, **spec})


@pytest.fixture
def backend():
    backend = FakeBackend()
    create(backend, DEFINITION)
    return backend


@pytest.mark.parametrize(
    ("spec", "path", "expected"),
    [
        ({"size": "2"}, ("size",), "an integer"),
        ({"size": None}, ("size",), ""),
        ({"size": 11}, ("size",), ""),
        ({"ratio": 1}, ("ratio",), ""),
        ({"ratio": "0.5"}, ("ratio",), "a number"),
        ({"colour": "blue"}, ("colour",), ""),
        ({"code": "ab-"}, ("code",), ""),
        ({"since": "today"}, ("since",), ""),
        ({"port": True}, ("port",), "an integer"),
        ({"flags": {"a.b": "yes"}}, ("flags", "a.b"), "a boolean"),
        ({"parts": []}, ("parts",), ""),
        ({"parts": [{"name": "a"}, {"name": "a"}]}, ("parts", 1), ""),
        ({"parts": [{"name": 1}]}, ("parts", 0, "name"), "text"),
    ],
)
def test_the_schema_refuses(backend, spec, path, expected):
    [cause] = refusal(create, backend, gadget(**spec)).causes
    assert (cause.path, cause.expected) == (("spec", *path), expected)


def test_defaults_pruning_and_nulls(backend):
    written = create(backend, gadget(code=None, note=None, extra={"a": {"b": 1}}, parts=[{"name": "a", "typo": 1}]))
    wanted = {"size": 1, "note": None, "extra": {"a": {"b": 1}}, "parts": [{"name": "a", "count": 1}], "colour": "red"}
    assert (written.object["spec"], written.unknown_fields) == (wanted, (("spec", "parts", 0, "typo"),))


def test_scale_follows_the_definitions_paths(backend):
    create(backend, gadget())
    resource = resource_of(backend, gadget())
    backend.patch(resource, "a", {"spec": {"replicas": 3}}, "merge", "default", WriteOptions(subresource="scale"))
    assert backend.get(resource, "a", "default")["spec"]["size"] == 3


def test_versions_share_objects_and_go_with_their_definition(backend):
    definitions, changed = resource_of(backend, DEFINITION), copied(DEFINITION)
    [first] = changed["spec"]["versions"]
    for name, served in (("v2beta1", True), ("v2", True), ("v3", False)):
        changed["spec"]["versions"].append({**first, "name": name, "served": served, "storage": False})
    create(backend, gadget())
    backend.replace(definitions, "gadgets.example.com", changed, "")
    served = [resource for resource in backend.resources() if resource.kind == "Gadget"]
    assert [backend.get(r, "a", "default")["apiVersion"].partition("/")[2] for r in served] == ["v2", "v1", "v2beta1"]
    backend.delete(definitions, "gadgets.example.com", "")
    assert resource_of(backend, gadget()) is None
    create(backend, DEFINITION)
    assert backend.select(served[1], None) == []


def test_a_definition_takes_over_an_adopted_kind():
    backend = FakeBackend()
    backend.adopt_kind("example.com/v1", "Gadget", True)
    create(backend, gadget(size="any"))
    create(backend, DEFINITION)
    assert refusal(create, backend, gadget(size="any")).status == 422
    assert backend.get(resource_of(backend, gadget()), "a", "default")["spec"] == {"size": "any"}


@pytest.mark.parametrize("version", ["v1beta1", "v1"])
def test_a_seeded_beta_definition_validates_and_does_not_prune(version):
    backend, schema = FakeBackend(), {"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}}
    spec = {"group": "example.com", "version": "v1", "names": {"kind": "Gadget", "plural": "gadgets"}}
    spec["validation"] = {"openAPIV3Schema": schema}
    backend.seed(
        manifest(f"apiextensions.k8s.io/{version}", "CustomResourceDefinition", "gadgets.example.com", spec=spec)
    )
    assert refusal(create, backend, gadget(size="2")).causes[0].expected == "an integer"
    assert create(backend, gadget(other=1)).object["spec"] == {"size": 1, "other": 1}


def test_a_schema_gets_only_so_much_work(backend, monkeypatch):
    monkeypatch.setattr(limits, "SCHEMA_STEPS", 1)
    assert refusal(create, backend, gadget()).status == 413


def test_a_pattern_cannot_take_exponential_time():
    assert matches("^(a+)+$", "a" * 200 + "!") is False
    assert matches("((){9999}){9999}", "a") is None


@pytest.mark.parametrize("pattern", [r"\p{L}", "(?i)a", "[[:alpha:]]", r"\ba", "(a", "a)", "*"])
def test_other_syntax_is_not_judged(pattern):
    assert matches(pattern, "a") is None


PIECES = [*"ab.^$|()*+?", "[ab]", "[^a]", r"\d", r"\.", "{2}", "{1,2}", "{1,}", "(?:", "(a|b)", "(ab)"]


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.text("ab1.", max_size=5))
def test_patterns_match_as_a_backtracking_matcher_does(pattern, text):
    found = matches(pattern, text)
    if found is not None:
        assert found == bool(
            re.search(pattern.replace("^", "(?:^)").replace("[(?:^)", "[^").replace("$", "(?:$)"), text)
        )
