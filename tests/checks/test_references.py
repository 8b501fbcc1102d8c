"""References between the objects of a run."""

import copy

import pytest
import yaml

from pytest_applier import assert_clean
from pytest_applier.values.near_misses import is_slip

from support.clusters import config_map, deployment, manifest, namespace, route
from support.inventories import of_items

POD = "Deployment.spec.template.spec"
CONTAINER = f"{POD}.containers.0"
RBAC = "rbac.authorization.k8s.io"


def application():
    web = deployment(
        ports=[{"name": "http", "containerPort": 8080}],
        env=[{"name": "A", "valueFrom": {"secretKeyRef": {"name": "login", "key": "password"}}}],
        envFrom=[{"configMapRef": {"name": "settings"}}],
        readinessProbe={"httpGet": {"port": "http"}},
    )
    web["spec"]["template"]["spec"] |= {
        "serviceAccountName": "runner",
        "volumes": [
            {"name": "a", "configMap": {"name": "settings", "items": [{"key": "colour", "path": "c"}]}},
            {"name": "b", "persistentVolumeClaim": {"claimName": "uploads"}},
        ],
    }
    trigger = {"containerNames": ["job"], "from": {"kind": "ImageStreamTag", "name": "worker:latest"}}
    pods = {"metadata": {"labels": {"role": "job"}}, "spec": {"containers": [{"name": "job", "image": "a:1"}]}}
    config = {"selector": {"role": "job"}, "template": pods}
    config["triggers"] = [{"type": "ImageChange", "imageChangeParams": trigger}]
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    ports = [{"name": "public", "port": 80, "targetPort": "http"}]
    scaled = {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "reader"},
        "subjects": [{"kind": "ServiceAccount", "name": "runner", "namespace": "shop"}],
    }
    objects = [
        namespace("shop"),
        web,
        manifest("apps.openshift.io/v1", "DeploymentConfig", "job", spec=config),
        manifest("image.openshift.io/v1", "ImageStream", "worker"),
        manifest("v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": ports}),
        route(port={"targetPort": "public"}),
        manifest(
            "networking.k8s.io/v1",
            "Ingress",
            "web",
            spec={"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
        ),
        manifest("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec=scaled),
        manifest("v1", "Secret", "login", stringData={"password": "not-a-real-one"}),
        config_map("settings", colour="red"),
        manifest("v1", "PersistentVolumeClaim", "uploads", spec=claim),
        manifest("v1", "ServiceAccount", "runner"),
        manifest(f"{RBAC}/v1", "Role", "reader"),
        manifest(f"{RBAC}/v1", "RoleBinding", "reader", **binding),
    ]
    return {one["kind"]: copy.deepcopy(one) for one in objects}


def run_with(applier, changes, *more_items, files=None):
    objects = application()
    for path, value in changes.items():
        *way, last = (int(key) if key.isdigit() else key for key in path.split("."))
        owner = objects
        for key in way:
            owner = owner[key]
        owner[last] = value
    text = yaml.dump_all(objects.values(), Dumper=yaml.CSafeDumper)
    return applier.run(
        files=of_items("{file: all.yml, namespace: shop}", *more_items, files={"all.yml": text, **(files or {})})
    )


@pytest.mark.parametrize(
    ("path", "written", "meant"),
    [
        (f"{CONTAINER}.env.0.valueFrom.secretKeyRef.key", "pasword", "`password`"),
        (f"{CONTAINER}.env.0.valueFrom.secretKeyRef.key", "token", "`password`"),
        (f"{CONTAINER}.env.0.valueFrom.secretKeyRef.name", "lgoin", "`login`"),
        (f"{CONTAINER}.envFrom.0.configMapRef.name", "setting", "`settings`"),
        (f"{CONTAINER}.readinessProbe.httpGet.port", "health", "`http`"),
        (f"{POD}.serviceAccountName", "runer", "`runner`"),
        (f"{POD}.volumes.0.configMap.items.0.key", "color", "`colour`"),
        (f"{POD}.volumes.1.persistentVolumeClaim.claimName", "up-loads", "`uploads`"),
        ("DeploymentConfig.spec.triggers.0.imageChangeParams.containerNames.0", "task", "`job`"),
        ("DeploymentConfig.spec.triggers.0.imageChangeParams.from.name", "wroker:latest", "`worker`"),
        ("Service.spec.selector.app", "wbe", "`app: web`"),
        ("Service.spec.selector.app", "frontend", "`app: web`"),
        ("Service.spec.selector", {"ap": "web"}, "`app: web`"),
        ("Service.spec.ports.0.targetPort", "htp", "`http`"),
        ("Route.spec.to.name", "webb", "`web`"),
        ("Route.spec.port.targetPort", "http", "`public`"),
        ("Ingress.spec.defaultBackend.service.port.number", 8080, "`80`"),
        ("HorizontalPodAutoscaler.spec.scaleTargetRef.name", "wbe", "`web`"),
        ("RoleBinding.roleRef.name", "raeder", "`reader`"),
        ("RoleBinding.subjects.0.namespace", "shpo", "`shop`"),
    ],
)
def test_dangling(applier, path, written, meant):
    (finding,) = run_with(applier, {path: written}).findings
    assert (finding.code, finding.severity, finding.file) == ("dangling-reference", "warning", "all.yml")
    assert meant in finding.help
    assert str(next(iter(written)) if isinstance(written, dict) else written) in finding.excerpt


REFERENCE = f"{CONTAINER}.env.0.valueFrom.secretKeyRef"


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {f"{REFERENCE}.name": "shared-login"},
        {f"{REFERENCE}.name": "login2"},
        {f"{REFERENCE}.key": "absent", f"{REFERENCE}.optional": True},
        {"Secret.stringData": {}},
        {
            f"{REFERENCE}.key": "ca.crt",
            "Secret.metadata.annotations": {"replicator.v1.mittwald.de/replicate-from": "a/b"},
        },
        {"Service.spec.selector": {"app": "web", "leader": "true"}},
        {"Service.spec.selector": {"deploymentconfig": "job"}, "Service.spec.ports.0.targetPort": 9000},
        {"Route.spec.port.targetPort": 8080},
    ],
    ids=str,
)
def test_sound(applier, changes):
    assert_clean(run_with(applier, changes))


def test_what_the_cluster_holds_is_no_slip(applier, applier_cluster):
    applier_cluster.apply(namespace("shop"))
    applier_cluster.apply(manifest("v1", "Secret", "logins", "shop"))
    assert_clean(run_with(applier, {f"{REFERENCE}.name": "logins"}))


def test_a_patch_may_add_the_key(applier):
    files = {"s.yml": yaml.safe_dump(manifest("v1", "Secret", "login")), "p.yml": "stringData: {token: abcdefgh1}"}
    patch = "{file: s.yml, action: patch, params: p.yml, namespace: shop}"
    assert_clean(run_with(applier, {f"{REFERENCE}.key": "token"}, patch, files=files))


@pytest.mark.parametrize(
    ("one", "other"), [("web", "wbe"), ("db-login", "dblogin"), ("secret", "secrets"), ("shop", "shup")]
)
def test_slips(one, other):
    assert is_slip(one, other)
    assert is_slip(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [("app", "api"), ("db-a", "db-b"), ("node1", "node2"), ("web", "web2"), ("zonea", "zoneb"), ("a", "a")],
)
def test_siblings(one, other):
    assert not is_slip(one, other)
    assert not is_slip(other, one)


def test_service_without_a_selector_beside_its_namesake(applier):
    (finding,) = run_with(applier, {"Service.spec.selector": None}).findings
    assert "has no `selector`" in finding.message


@pytest.mark.parametrize(("namespace", "expected"), [("", ["add `namespace: shop` to this item"]), ("other", [])])
def test_item_that_has_lost_its_namespace(applier, namespace, expected):
    files = {"s.yml": yaml.safe_dump(manifest("v1", "Secret", "apart"))}
    run = run_with(applier, {f"{REFERENCE}.name": "apart"}, f"{{file: s.yml, namespace: '{namespace}'}}", files=files)
    assert [(finding.help, finding.line) for finding in run.findings] == [(help, 5) for help in expected]
