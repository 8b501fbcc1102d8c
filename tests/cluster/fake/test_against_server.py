"""The fake against a real kube-apiserver. docs/fake-cluster.md says how its figures come from here."""

import importlib.util
import json
import os
import subprocess
from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random

import pytest

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.patches.apply import apply_patch
from pytest_applier.cluster.rules.checks import _without_zeros
from pytest_applier.cluster.schema.values import copied, dig

from support.fake import (
    DRY_RUN,
    answer,
    create,
    dry_create,
    kubernetes_objects,
    manifest,
    own_objects,
    resource_of,
    trials,
)
from support.mutations import FAULTS, mutated
from support.oracles import CHECKOUT, program
from support.servers import real_provider

pytestmark = pytest.mark.oracle

SEED = int(os.environ.get("APPLIER_MUTATION_SEED", "4711"))
SCALE = int(os.environ.get("APPLIER_MUTATION_SCALE", "1"))
# These act on other objects once they are stored.
ACTIVE = (
    "CustomResourceDefinition",
    "LimitRange",
    "ResourceQuota",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
)


@pytest.fixture(scope="module")
def provider():
    return real_provider()


@pytest.fixture
def cluster(provider):
    fresh = provider.fresh()
    yield fresh
    fresh.close()


@pytest.fixture
def backends(cluster):
    """The real one and a fake, both serving our own custom kind."""
    both = cluster.backend, FakeBackend()
    [definition] = [body for body in own_objects() if body["kind"] == "CustomResourceDefinition"]
    for backend in both:
        create(backend, definition)
    return both


def own_with_free_names():
    """The definition is stored already, so a copy in another group stands in for it."""
    return [
        json.loads(json.dumps(body).replace("example.com", "example.org")) if body["kind"] == ACTIVE[0] else body
        for body in own_objects()
    ]


def assert_agreement(results, least_refused):
    results = list(results)
    false_alarms = [t for t in results if isinstance(t.fake, Refusal) and not isinstance(t.real, Refusal)]
    refused = [t for t in results if isinstance(t.real, Refusal)]
    caught = [t for t in refused if isinstance(t.fake, Refusal)]
    counts = Counter(t.fault for t in refused), Counter(t.fault for t in caught)
    print(f"sent {len(results)}, server refused {len(refused)}, fake too {len(caught)}, fake alone {len(false_alarms)}")
    print({fault: f"{counts[1][fault]}/{total}" for fault, total in counts[0].items()})
    assert not false_alarms, "\n".join(map(str, false_alarms[:10]))
    assert len(refused) >= least_refused
    assert len(caught) >= 0.95 * len(refused), "\n".join(str(t) for t in refused if t not in caught)
    return results


def test_corpus_objects_and_their_mutations(backends):
    objects = kubernetes_objects()
    assert len(objects) > 200
    assert_agreement(trials(*backends, objects, SEED, SCALE), 400)


def test_own_objects_and_their_mutations(backends):
    results = assert_agreement(trials(*backends, own_with_free_names(), SEED, 4 * SCALE), 300)
    assert not [str(t) for t in results if t.fault == "none" and isinstance(t.real, Refusal)]


def test_updates_and_their_mutations(backends):
    objects = [body for body in own_objects() if body["kind"] not in ACTIVE and "name" in body["metadata"]]
    for backend in backends:
        for body in objects:
            create(backend, body)

    def replace(backend, body):
        resource, name = resource_of(backend, body), dig(body, "metadata", "name")
        if name not in [other["metadata"]["name"] for other in objects]:
            return None
        version = backend.get(resource, name, "default")["metadata"]["resourceVersion"]
        return backend.replace(
            resource, name, {**body, "metadata": {**body["metadata"], "resourceVersion": version}}, "default", DRY_RUN
        )

    assert_agreement(trials(*backends, objects, SEED, 2 * SCALE, replace), 100)


def holds_all_of(whole, part):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(holds_all_of(whole.get(key), value) for key, value in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) >= len(part) and all(map(holds_all_of, whole, part))
    return whole == part


def test_every_default_is_the_servers(backends):
    allocated = ("Job", "Service")
    for body in own_with_free_names():
        real, fake = (
            _without_zeros({**dry_create(backend, body).object, "metadata": {}, "status": {}}) for backend in backends
        )
        assert body["kind"] in allocated or holds_all_of(real, fake), body["kind"]
        if body["kind"] in ("Deployment", "DaemonSet", "StatefulSet", "CronJob", "LimitRange", "Secret", "Gadget"):
            assert fake == real


def test_quantities(cluster):
    texts = ["0.1", "1000m", "1500m", "1024Mi", "1.5Gi", "0.5Ki", "1.1Ki", "1e3", "12e-4", "1000", "1000000"]
    texts += [
        "100n",
        "9Ei",
        "1E",
        "Mi",
        " 1 ",
        "",
        "1K",
        "1gi",
        "1 Gi",
        "1.2.3",
        "1e",
        "0x10",
        ".5",
        0.25,
        3,
    ]

    def stored(backend, text):
        resources = {"requests": {"storage": "1"}, "limits": {"storage": text}}
        body = manifest("v1", "PersistentVolumeClaim", spec={"accessModes": ["ReadWriteOnce"], "resources": resources})
        found = answer(dry_create, backend, body)
        return found.message if isinstance(found, Refusal) else found.object["spec"]["resources"]["limits"]["storage"]

    assert {text: stored(FakeBackend(), text) for text in texts} == {
        text: stored(cluster.backend, text) for text in texts
    }


def test_apply_gives_what_kubectl_gives(cluster, backends):
    """Each object is applied, then a changed one over it: by kubectl to the server, and by our patch to the fake."""
    real, fake = backends
    random, pairs = Random(SEED), []
    originals = [body for body in own_objects() if body["kind"] in ("Deployment", "DaemonSet", "CronJob", "Gadget")]
    while len(pairs) < 24 * SCALE:
        original = copied(random.choice(originals))
        first, second = original, original
        for _ in range(3):
            first, second = (_valid_change(real, body, random) for body in (first, second))
        pairs.append([{**body, "metadata": {"name": f"pair-{len(pairs)}"}} for body in (first, second)])
    for step in (0, 1):
        items = {"apiVersion": "v1", "kind": "List", "items": [pair[step] for pair in pairs]}
        command = [program("kubectl"), f"--kubeconfig={cluster.kubeconfig}", "apply", "--validate=false", "-f", "-"]
        command.append(f"--cache-dir={os.path.dirname(cluster.kubeconfig)}")
        subprocess.run(command, input=json.dumps(items), text=True, capture_output=True, check=False)
    changed = 0
    for first, second in pairs:
        resource, name = resource_of(fake, first), first["metadata"]["name"]
        live = create(fake, first).object
        with suppress(Refusal):
            fake.patch(resource, name, *apply_patch(resource, first, second, live), "default")
        ours, theirs = (_without_zeros(backend.get(resource, name, "default").get("spec")) for backend in (fake, real))
        assert ours == theirs, (first, second)
        changed += ours != _without_zeros(live.get("spec"))
    assert changed > 12


def _valid_change(server, body, random):
    for _ in range(20):
        found = mutated(body, random.choice(FAULTS[1:4]), random)
        written = found and answer(dry_create, server, found[0])
        if written and not isinstance(written, Refusal) and not written.unknown_fields:
            return found[0]
    return body


def test_the_table_is_what_the_script_makes(monkeypatch):
    monkeypatch.setenv("KUBEBUILDER_ASSETS", os.path.dirname(program("kube-apiserver")))
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    spec = importlib.util.spec_from_file_location("generate", CHECKOUT / "scripts" / "generate_type_table.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    assert script.table_from_server().splitlines()[1:] == script.TABLE.read_text().splitlines()[1:]


def test_two_managers_applying_mutations_own_the_same_fields(cluster):
    def owners(written):
        return {entry["manager"]: entry["fieldsV1"] for entry in written.object["metadata"].get("managedFields", ())}

    fake, random, compared = FakeBackend(), Random(SEED), Counter()
    for original in own_objects():
        resource, name = resource_of(fake, original), original["metadata"].get("name")
        if not resource or resource.custom or not name or resource.kind in (*ACTIVE, "APIService"):
            continue
        for fault in ("", *random.choices(FAULTS, k=10 * SCALE)):
            body, change = (fault and mutated(original, fault, random)) or (original, "unchanged")
            options = WriteOptions(field_manager=random.choice("aab"), force=random.random() < 0.5)
            real, ours = (
                answer(partial(_apply, resource, name, options), backend, body) for backend in (cluster.backend, fake)
            )
            if isinstance(real, Refusal) and not isinstance(ours, Refusal):
                break  # the fake lacks a rule, and the two objects now differ
            if not isinstance(real, Refusal):
                assert not isinstance(ours, Refusal), (resource.kind, change, ours)
                assert owners(ours) == owners(real), (resource.kind, change)
                compared["owners"] += 1
            elif real.causes and real.status == ours.status == 409:
                assert ours.message == real.message
                compared["conflicts"] += 1
    assert compared["owners"] > 100
    assert compared["conflicts"] > 5


def _apply(resource, name, options, backend, body):
    return backend.patch(resource, name, body, "apply", "default", options)
