"""DeploymentConfigs, BuildConfigs and Routes. Each expectation is read from OpenShift's source."""

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake.backend import FakeBackend

from support.fake import answer, create, deployment, manifest, refusal, resource_of

_SOUND = {
    "DeploymentConfig": ("apps", {"template": deployment()["spec"]["template"]}),
    "BuildConfig": ("build", {"source": {"dockerfile": "FROM a"}, "strategy": {"type": "Docker"}}),
    "Route": ("route", {"to": {"name": "a"}}),
}


def body_of(kind, text):
    group, sound = _SOUND[kind]
    return manifest(f"{group}.openshift.io/v1", kind, spec=sound | yaml.safe_load(f"{{{text}}}"))


def fields_at_fault(kind, text):
    found = answer(create, FakeBackend(), body_of(kind, text))
    return " ".join(cause.field.removeprefix("spec.") for cause in found.causes) if isinstance(found, Refusal) else ""


def image_trigger(source):
    return f"triggers: [{{type: ImageChange, imageChangeParams: {{containerNames: [a], from: {source}}}}}]"


def hook(content):
    return f"strategy: {{type: Recreate, recreateParams: {{mid: {{failurePolicy: Abort, {content}}}}}}}"


_FROM, _MID = "triggers[0].imageChangeParams.from", "strategy.recreateParams.mid"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (image_trigger("{name: 'a:1'}"), ""),
        (image_trigger("{kind: ImageStream, name: a}"), ""),
        (image_trigger("{name: a}"), f"{_FROM}.name"),
        (image_trigger("{name: 'team/a:1'}"), f"{_FROM}.name"),
        (image_trigger("{kind: DockerImage, name: 'a:1'}"), f"{_FROM}.kind"),
        (image_trigger("{name: 'a:1', namespace: Team}"), f"{_FROM}.namespace"),
        ("triggers: [{type: ImageChange}]", "triggers[0].imageChangeParams"),
        ("triggers: [{}, {type: Anything}]", "triggers[0].type"),
        ("strategy: {type: Custom}", "strategy.customParams"),
        (
            "strategy: {type: Custom, customParams: {environment: [{name: a.b}]}}",
            "strategy.customParams.environment[0].name",
        ),
        ("strategy: {rollingParams: {maxSurge: 0}}", ""),
        ("strategy: {rollingParams: {maxSurge: 0, maxUnavailable: 0%}}", "strategy.rollingParams.maxUnavailable"),
        ("strategy: {rollingParams: {intervalSeconds: 0}}", "strategy.rollingParams.intervalSeconds"),
        ("strategy: {type: Recreate, rollingParams: {intervalSeconds: 0, pre: {}}}", ""),
        ("strategy: {activeDeadlineSeconds: 600}", "strategy.activeDeadlineSeconds"),
        ("strategy: {rollingParams: {timeoutSeconds: 21600}}", "strategy.rollingParams.timeoutSeconds"),
        ("minReadySeconds: 600", "minReadySeconds"),
        ("minReadySeconds: 600, strategy: {rollingParams: {timeoutSeconds: 601}}", ""),
        (hook("execNewPod: {command: [a]}"), ""),
        (hook("execNewPod: {}"), f"{_MID}.execNewPod.command"),
        (hook(""), _MID),
        (hook("tagImages: [{to: {kind: ImageStreamTag, name: 'a:1'}}]"), ""),
        (
            hook("tagImages: [{containerName: b, to: {name: 'a:1'}}]"),
            f"{_MID}.tagImages[0].to.kind {_MID}.tagImages[0].containerName",
        ),
        ("strategy: {rollingParams: {pre: {execNewPod: {command: [a]}}}}", "strategy.rollingParams.pre.failurePolicy"),
    ],
)
def test_deployment_config(text, fields):
    assert fields_at_fault("DeploymentConfig", text) == fields


_ON_TAG = "strategy: {sourceStrategy: {from: {name: 'a:1'}}}"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("source: {git: {uri: 'git@example.com:team/a.git'}}", ""),
        ("source: {git: {uri: 'https://me:pw@example.com:8443/a.git'}}", ""),
        ("source: {git: {uri: 'ssh://git@example.com:team/a.git'}}", "source.git.uri"),
        ("source: {git: {ref: main}}", "source.git.uri"),
        ("source: {type: Binary}", ""),
        ("source: {type: Binary, git: {uri: a}}", "source.git"),
        ("source: {}", "source"),
        ("source: {binary: {asFile: a/b}}", "source.binary.asFile"),
        ("source: {dockerfile: a, contextDir: a/../../b}", "source.contextDir"),
        ("source: {dockerfile: a, sourceSecret: {name: ''}}", "source.sourceSecret.name"),
        (
            "source: {dockerfile: a, secrets: [{secret: {name: a}, destinationDir: /a}]}",
            "source.secrets[0].destinationDir",
        ),
        (f"source: {{secrets: [{{secret: {{name: a}}, destinationDir: /a}}]}}, {_ON_TAG}", ""),
        ("source: {images: [{from: {kind: DockerImage, name: a}}]}", "source.images[0].paths"),
        ("strategy: {type: Source}", "strategy"),
        ("strategy: {type: Docker, sourceStrategy: {from: {name: 'a:1'}}}", "strategy"),
        ("strategy: {sourceStrategy: {}}", "strategy.sourceStrategy.from"),
        ("strategy: {sourceStrategy: {from: {kind: ImageStream, name: a}}}", ""),
        ("strategy: {dockerStrategy: {from: {kind: DockerImage, name: 'Example.com:5000/a_b/c:1.0'}}}", ""),
        ("strategy: {dockerStrategy: {from: {kind: DockerImage, name: 'a:'}}}", "strategy.dockerStrategy.from.name"),
        ("strategy: {dockerStrategy: {dockerfilePath: /Dockerfile}}", "strategy.dockerStrategy.dockerfilePath"),
        ("strategy: {dockerStrategy: {env: [{name: 1A}, {name: a.b}]}}", "strategy.dockerStrategy.env[0].name"),
        (
            "strategy: {dockerStrategy: {volumes: [{name: v, source: {type: CSI, secret: {secretName: a}}}]}}",
            "strategy.dockerStrategy.volumes[0].mounts strategy.dockerStrategy.volumes[0].source.type",
        ),
        ("strategy: {jenkinsPipelineStrategy: {jenkinsfile: a}}", ""),
        ("strategy: {jenkinsPipelineStrategy: {jenkinsfilePath: a}}", "source.git"),
        ("output: {to: {name: a}}", ""),
        ("output: {to: {kind: DockerImage, name: a, namespace: b}}", "output.to.namespace"),
        ("postCommit: {script: a, command: [b]}", "postCommit.command"),
        ("triggers: [{type: Anything}, {}, {type: ImageChange}, {type: ImageChange}]", ""),
        (f"triggers: [{{type: ImageChange}}, {{type: imageChange}}], {_ON_TAG}", "triggers[1]"),
        ("triggers: [{type: ImageChange, imageChange: {from: {name: 'a:1'}}}]", "triggers[0].imageChange.from.kind"),
        ("triggers: [{type: github}]", "triggers[0].github"),
        ("triggers: [{type: GitLab, gitlab: {secret: ''}}]", "triggers[0].gitlab"),
        ("triggers: [{type: Generic, generic: {secretReference: {name: a}, allowEnv: true}}]", ""),
        ("triggers: [{type: GitHub, github: {secret: a, allowEnv: true}}]", "triggers[0].github.allowEnv"),
    ],
)
def test_build_config(text, fields):
    assert fields_at_fault("BuildConfig", text) == fields


def header(name="X-A", action="{type: Set, set: {value: '%[req.hdr(host),lower] 1%%'}}"):
    return f"httpHeaders: {{actions: {{request: [{{name: {name}, action: {action}}}]}}}}"


_HEADER = "httpHeaders.actions.request[0]"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (f"host: {'a' * 63}.example.com", ""),
        (f"host: {'a' * 64}.example.com", "host"),
        ("subdomain: a_b", "subdomain"),
        ("wildcardPolicy: Subdomain", "wildcardPolicy"),
        ("port: {targetPort: 0}", "port.targetPort"),
        ("tls: {certificate: a, externalCertificate: {name: b}}", "tls.externalCertificate.name"),
        (header(), ""),
        (header() + ", tls: {termination: passthrough}", "tls.termination"),
        (header(name="Cookie"), f"{_HEADER}.name"),
        (header(action="{type: Set}"), f"{_HEADER}.action.set"),
        (header(action="{type: Set, set: {value: 100%}}"), f"{_HEADER}.action.set.value"),
    ],
)
def test_route(text, fields):
    assert fields_at_fault("Route", text) == fields


def test_a_routes_wildcard_policy_cannot_change():
    backend, body = FakeBackend(), body_of("Route", "host: a.example.com")
    create(backend, body)
    change = {"spec": {"wildcardPolicy": "Subdomain"}}
    assert "immutable" in refusal(backend.patch, resource_of(backend, body), "a", change, "merge", "default").message


def test_defaults_and_conversions_are_stored():
    spec = create(FakeBackend(), body_of("DeploymentConfig", image_trigger("{kind: ImageStream, name: a}"))).object[
        "spec"
    ]
    source = {"kind": "ImageStreamTag", "name": "a:latest", "namespace": "default"}
    assert spec["triggers"][0]["imageChangeParams"]["from"] == source
    assert (spec["strategy"]["rollingParams"]["maxSurge"], spec["strategy"]["activeDeadlineSeconds"]) == ("25%", 21600)
