"""`settle()`, on the fake and on a real API server, which also judges what the controllers write."""

import pytest

from support.clusters import DEPLOYMENTS, MERGE, deployment, manifest, names, route
from support.inventories import of_items, setting

TEMPLATE = deployment()["spec"]["template"]
SELECTOR = deployment()["spec"]["selector"]
STORAGE = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def workload(kind, **spec):
    return manifest("apps/v1", kind, "web", spec={"selector": SELECTOR, "template": TEMPLATE, **spec})


def job(**spec):
    pod = {"spec": {**TEMPLATE["spec"], "restartPolicy": "Never"}}
    return manifest("batch/v1", "Job", "once", spec={"template": pod, **spec})


def config(image):
    template = {**TEMPLATE, "spec": {"containers": [{"name": "a", "image": image}]}}
    change = {"containerNames": ["a"], "from": {"kind": "ImageStreamTag", "name": "app:latest"}}
    spec = {"replicas": 2, "template": template, "triggers": [{"type": "ImageChange", "imageChangeParams": change}]}
    return manifest("apps.openshift.io/v1", "DeploymentConfig", "web", spec=spec)


def settled(cluster, *objects):
    for body in objects:
        cluster.apply(body)
    cluster.settle()
    return cluster.get(objects[-1]["kind"], objects[-1]["metadata"]["name"])


def true_conditions(body):
    return {each["type"] for each in body["status"].get("conditions", ()) if each["status"] == "True"}


def images(cluster):
    return [pod["spec"]["containers"][0]["image"] for pod in cluster.list("pods")]


def test_nothing_happens_until_it_is_asked_for(cluster):
    cluster.apply(deployment())
    assert cluster.list("pods") == []


def test_a_deployment_becomes_ready_with_pods(cluster):
    web = settled(cluster, deployment(replicas=2))
    assert (web["status"]["availableReplicas"], true_conditions(web)) == (2, {"Available", "Progressing"})
    assert web["status"]["observedGeneration"] == web["metadata"]["generation"]
    pods = cluster.list("pods", labels={"app": "web"})
    assert [(pod["status"]["phase"], "Ready" in true_conditions(pod)) for pod in pods] == [("Running", True)] * 2
    assert pods[0]["metadata"]["ownerReferences"][0]["name"] == names(cluster.list("rs"))[0]


def test_pods_follow_their_deployment(cluster):
    settled(cluster, deployment(replicas=3))
    web = settled(cluster, deployment(replicas=2, image="a:2"))
    assert (images(cluster), web["metadata"]["annotations"]["deployment.kubernetes.io/revision"]) == (["a:2"] * 2, "2")
    gone = names(cluster.list("pods"))[0]
    cluster.delete("pod", gone)
    cluster.settle()
    assert len(set(names(cluster.list("pods"))) - {gone}) == 2
    cluster.delete("deploy", "web")
    cluster.settle()
    assert cluster.list("pods") == cluster.list("rs") == []


def test_a_stateful_set_numbers_its_pods_and_binds_their_claims(cluster):
    claims = [{"metadata": {"name": "data"}, "spec": STORAGE}]
    status = settled(cluster, workload("StatefulSet", replicas=2, volumeClaimTemplates=claims))["status"]
    assert (status["readyReplicas"], status["currentRevision"]) == (2, status["updateRevision"])
    assert names(cluster.list("pods")) == ["web-0", "web-1"]
    claim = cluster.get("pvc", "data-web-1")
    assert (claim["status"]["phase"], claim["status"]["capacity"]) == ("Bound", {"storage": "1Gi"})
    assert cluster.get("pv", claim["spec"]["volumeName"])["spec"]["claimRef"]["name"] == "data-web-1"
    settled(cluster, workload("StatefulSet", replicas=1, volumeClaimTemplates=claims))
    assert (names(cluster.list("pods")), len(cluster.list("pvc"))) == (["web-0"], 2)


def test_a_daemon_set_gets_one_pod(cluster):
    status = settled(cluster, workload("DaemonSet"))["status"]
    assert (status["desiredNumberScheduled"], status["numberReady"], images(cluster)) == (1, 1, ["a:1"])


def test_a_deployment_config_counts_its_versions(cluster):
    assert (settled(cluster, config(" "))["status"]["latestVersion"], images(cluster)) == (1, ["app:latest"] * 2)
    status = settled(cluster, config("a:2"))["status"]
    assert (status["latestVersion"], status["availableReplicas"], images(cluster)) == (2, 2, ["a:2"] * 2)


def test_a_job_completes_unless_it_is_suspended(cluster):
    assert true_conditions(settled(cluster, job(completions=2, suspend=True))) == set()
    done = settled(cluster, job(completions=2, suspend=False))
    assert (done["status"]["succeeded"], "Complete" in true_conditions(done)) == (2, True)
    assert [pod["status"]["phase"] for pod in cluster.list("pods")] == ["Succeeded"] * 2


def test_a_route_gets_a_host(cluster):
    web = settled(cluster, route(host=""))
    assert web["spec"]["host"] == web["status"]["ingress"][0]["host"] == "web-default.apps.example.com"


def test_a_service_gets_endpoints_and_a_balancer(cluster):
    spec = {"type": "LoadBalancer", "selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": "http"}]}
    web = deployment(ports=[{"name": "http", "containerPort": 8080}])
    assert settled(cluster, web, manifest("v1", "Service", "web", spec=spec))["status"]["loadBalancer"]["ingress"]
    [subset], [pod] = cluster.get("endpoints", "web")["subsets"], cluster.list("pods")
    assert (subset["addresses"][0]["ip"], subset["ports"][0]["port"]) == (pod["status"]["podIP"], 8080)


def test_settling_again_writes_nothing(cluster):
    service = manifest("v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    kinds = ("deploy", "rs", "sts", "ds", "dc", "rc", "job", "pod", "svc", "endpoints", "route")
    settled(cluster, deployment(), workload("StatefulSet"), workload("DaemonSet"), config("a"), job(), service, route())
    before = [cluster.list(kind) for kind in kinds]
    cluster.settle()
    assert [cluster.list(kind) for kind in kinds] == before


def test_always_follows_every_way_of_writing(cluster, http):
    cluster.settle(always=True)
    cluster.apply(deployment())
    assert len(cluster.list("pods")) == 1
    http.ok("PATCH", f"{DEPLOYMENTS}/web/scale", {"spec": {"replicas": 3}}, MERGE)
    assert http.ok("GET", f"{DEPLOYMENTS}/web")["status"]["readyReplicas"] == 3
    cluster.seed(deployment("other"))
    assert len(cluster.list("pods")) == 4


def test_a_seeded_failure_stays_and_a_broken_seed_is_passed_over(fake):
    failed = manifest("v1", "Pod", "failed", spec=TEMPLATE["spec"], status={"phase": "Failed"})
    bare = [manifest("apps/v1", kind, "bare") for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")]
    fake.seed([failed, deployment(replicas="two"), *bare, manifest("v1", "PersistentVolumeClaim", "bare")])
    fake.settle()
    assert [pod["status"] for pod in fake.list("pods")] == [{"phase": "Failed"}]
    assert true_conditions(fake.get("deploy", "bare")) == set()


@pytest.mark.parametrize(("flags", "pods"), [((), 0), (("--applier-settle",), 1)])
def test_the_flag(pytester, flags, pods):
    pytester.makepyfile(f"""
        def test(applier_cluster):
            applier_cluster.apply({deployment()})
            assert len(applier_cluster.list("pods")) == {pods}
    """)
    pytester.runpytest(*flags).assert_outcomes(passed=1)


def test_a_cluster_without_openshifts_kinds(applier, applier_cluster):
    applier_cluster.settle(always=True)
    applier.run(files=of_items(setting("x")), toolchain="platform=kubernetes")
    applier_cluster.apply(deployment())
    assert len(applier_cluster.list("pods", "default")) == 1
