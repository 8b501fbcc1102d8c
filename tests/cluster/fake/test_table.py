import json

import pytest

from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.names import find_resource, guess_plural
from pytest_applier.cluster.rules import catalog
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.openapi import full_name, openapi_definitions
from pytest_applier.cluster.schema.table import builtin_resources, entries

from support.fake import deployment, manifest
from support.oracles import shared


def test_every_reference_in_the_table_leads_somewhere():
    for resource in builtin_resources():
        root, definitions = openapi_definitions(resource)
        references = {part.partition('"')[0] for part in json.dumps(definitions).split('"#/definitions/')[1:]}
        assert references <= definitions.keys()
        assert definitions[root]["x-kubernetes-group-version-kind"][0]["kind"] == resource.kind


def test_definitions_say_how_lists_merge():
    _, definitions = openapi_definitions(entries()["apps/v1", "Deployment"].resource)
    volumes = definitions["io.k8s.api.core.v1.PodSpec"]["properties"]["volumes"]
    assert (volumes["x-kubernetes-patch-strategy"], volumes["x-kubernetes-patch-merge-key"]) == (
        "merge,retainKeys",
        "name",
    )


def test_every_rule_is_found_for_a_type_in_the_table():
    for package in catalog._MODULES:
        for table in ("DEFAULTS", "RULES", "UPDATES"):
            for name, declared in catalog._declared(package, table).items():
                if package == "configuration" or name.startswith(package):
                    assert declared in catalog.rules_of(name), name


@pytest.mark.oracle
def test_openshift_types_are_those_of_the_reference():
    reference = json.loads(shared("reference/openshift-types.json").read_text())["definitions"]
    ours = {}
    for entry in entries().values():
        if entry.root.startswith("openshift.") and entry.resource.kind != "OAuthClient":  # which the reference lacks
            ours.update(openapi_definitions(entry.resource)[1])
            assert ours[full_name(entry.root)]["x-kubernetes-group-version-kind"]
    assert {name for name in ours if "openshift" in name} == reference.keys()
    for name, definition in reference.items():
        assert ours[name]["properties"] == definition.get("properties", {}), name
        assert ours[name].get("x-kubernetes-group-version-kind") == definition.get("x-kubernetes-group-version-kind")


def test_check_types_lists_every_wrong_type_and_unknown_field():
    body = deployment({"ports": [{"containerPort": "80"}], "args": "a b", "imag": "x"}, replicas=True)
    causes, unknown = check_types({**body, "apiVersion": "extensions/v1beta1"}, "apps/v1")
    container = ("spec", "template", "spec", "containers", 0)
    assert {cause.path: cause.expected for cause in causes} == {
        (*container, "ports", 0, "containerPort"): "an integer",
        (*container, "args"): "a list",
        ("spec", "replicas"): "an integer",
    }
    assert unknown == ((*container, "imag"),)


def test_check_types_reads_only_the_metadata_of_an_unknown_kind():
    causes, unknown = check_types(manifest("example.com/v1", "Thing", metadata={"labels": {"a": 1}}, spec=1))
    assert ([cause.path for cause in causes], unknown) == ([("metadata", "labels", "a")], ())


@pytest.mark.parametrize(
    ("api_version", "kind", "wanted"),
    [
        ("extensions/v1beta1", "Ingress", ("networking.k8s.io/v1", "Kubernetes 1.22", False)),
        ("apps/v1beta2", "StatefulSet", ("apps/v1", "Kubernetes 1.16", False)),
        ("policy/v1beta1", "PodSecurityPolicy", (None, "Kubernetes 1.25", False)),
        ("v1", "RoleBinding", ("authorization.openshift.io/v1", "OpenShift 4", True)),
        ("v1", "Deployment", None),
        ("apps/v1", "Deployment", None),
    ],
)
def test_legacy_api(api_version, kind, wanted):
    assert legacy_api(api_version, kind) == wanted


def test_nothing_served_is_called_legacy():
    assert not [resource for resource in builtin_resources() if legacy_api(resource.api_version, resource.kind)]


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("cm", "v1 ConfigMap"),
        ("ConfigMap", "v1 ConfigMap"),
        ("deployments.apps", "apps/v1 Deployment"),
        ("dc", "apps.openshift.io/v1 DeploymentConfig"),
        ("rolebinding", "rbac.authorization.k8s.io/v1 RoleBinding"),
        ("rolebindings.authorization.openshift.io", "authorization.openshift.io/v1 RoleBinding"),
        ("hpa", "autoscaling/v2 HorizontalPodAutoscaler"),
        ("hpa.v1.autoscaling", "autoscaling/v1 HorizontalPodAutoscaler"),
        ("sc.storage", "storage.k8s.io/v1 StorageClass"),
        ("deployments.batch", None),
        ("", None),
    ],
)
def test_find_resource(typed, wanted):
    found = find_resource(builtin_resources(), typed)
    assert (found and f"{found.api_version} {found.kind}") == wanted


def test_guess_plural():
    assert [guess_plural(kind) for kind in ("Task", "Policy", "Gateway", "Class")] == [
        "tasks",
        "policies",
        "gateways",
        "classes",
    ]
