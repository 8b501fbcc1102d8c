"""BuildConfigs and Builds, as openshift-apiserver defaults and validates them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules.checks import (
    Always,
    Check,
    defaults,
    dns_label,
    dns_subdomain,
    each,
    exactly_one,
    holds,
    needs,
    no_repeats,
    non_negative,
    not_empty,
    one_of,
    positive,
    required,
    rule,
    unique,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.images import as_stream_tag, image_reference

_STRATEGIES = ("sourceStrategy", "dockerStrategy", "customStrategy", "jenkinsPipelineStrategy")
_INPUTS = ("git", "binary", "dockerfile", "images")
_WEBHOOKS = {"GitHub": "github", "GitLab": "gitlab", "Bitbucket": "bitbucket", "Generic": "generic"}
_OLD_TRIGGER_TYPES = {"github": "GitHub", "generic": "Generic", "imageChange": "ImageChange"}
_VOLUME_SOURCES = {"secret": "Secret", "configMap": "ConfigMap", "csi": "CSI"}


def _fill_source(source: Manifest) -> None:
    if source.get("type") == "Binary":
        source.setdefault("binary", {})


def _fill_strategy(strategy: Manifest) -> None:
    if strategy.get("type") == "Docker":
        strategy.setdefault("dockerStrategy", {})


def _fill_reference(key: str, unnamed_kind: str) -> Callable[[Manifest], None]:
    def fill(holder: Manifest) -> None:
        if (reference := holder.get(key)) is not None:
            defaults(kind=unnamed_kind)(reference)
            if reference["kind"] == "ImageStream":
                as_stream_tag(reference)

    return fill


def _fill_trigger(trigger: Manifest) -> None:
    if trigger.get("type") in _OLD_TRIGGER_TYPES:
        trigger["type"] = _OLD_TRIGGER_TYPES[trigger["type"]]
    if trigger.get("type") == "ImageChange":
        trigger.setdefault("imageChange", {})


def _at_most(limit: int) -> Check:
    return lambda at: at.too_long(limit) if len(at.value.encode(errors="replace")) > limit else None


def _is_url(uri: str) -> bool:
    """Text without a scheme passes as a path or an scp address. The rest must satisfy Go's `url.Parse`."""
    if not re.match("(?i)[a-z][-a-z0-9+.]*:", uri):
        return True
    if re.search(r"[\x00-\x1f\x7f]", uri.partition("#")[0]):
        return False
    parts = re.match(r"([^:]+)://(?:[^/?#]*@)?([^/?#]*)", uri)
    if parts is None or parts[2].startswith("["):
        return True
    scheme, host = parts.groups()
    has_valid_port = re.fullmatch(r"[^:]*|.*:[0-9]*", host)
    return bool(has_valid_port) and not re.search(r"[ \\^`{|}]", host) and not (scheme.lower() == "file" and host)


def _stays_inside(path: str) -> bool:
    return not posixpath.normpath(path).startswith("..")


def _is_file_name(path: str) -> bool:
    name = posixpath.normpath(path).removeprefix("/")
    return name not in ("", ".") and not re.search(r"^\.\.|[/\\]", name)


_inside = holds(_stays_inside, "cannot start with '..'")
_relative = holds(lambda path: not path.startswith("/"), "must be a relative path")
_absolute = holds(lambda path: path.startswith("/"), "must be an absolute path")
_in_source = holds(
    lambda path: posixpath.normpath(path).split("/")[0] not in ("", ".."),
    "must be a relative path within your source location",
)
_named = needs("name")
_input_image = image_reference("ImageStreamTag", "ImageStreamImage", "DockerImage")
_variable_name = holds(
    lambda name: re.fullmatch(r"[-._a-zA-Z][-._a-zA-Z0-9]*", name) and name != "." and not name.startswith(".."),
    "must consist of letters, digits, '_', '-' or '.', and must not start with a digit",
)
_environment = each(
    rule(
        name=required(_variable_name),
        valueFrom=rule(resourceFieldRef=lambda at: at.forbidden("is not valid in a build's environment")),
    )
)


def _source_for_strategy(spec: At) -> None:
    source, strategy = spec["source"], spec["strategy"]
    pipeline = strategy["jenkinsPipelineStrategy"]
    if strategy["dockerStrategy"].given and not pipeline.given:
        if not any(source[key].given for key in _INPUTS):
            source.showing("").invalid(f"must provide a value for at least one source input ({', '.join(_INPUTS)})")
        for key in ("secrets", "configMaps"):
            each(rule(destinationDir=_relative))(source[key])
    if source["git"].given and source["binary"].given and not strategy["customStrategy"].given:
        source["git"].showing("").invalid("may not be set when binary is also set, as `type: Binary` does")
    if pipeline.given and not pipeline["jenkinsfile"] and not source["git"].given:
        source["git"].required("must be set when the Jenkinsfile comes from a git repository")


def _one_strategy(strategy: At) -> None:
    given = [key for key in _STRATEGIES if strategy[key].given]
    if len(given) != 1:
        strategy.showing(given).invalid(f"must provide a value for exactly one of {', '.join(_STRATEGIES)}")


def _triggers(config: At) -> None:
    """The server drops a trigger of an unknown type, and an image trigger with no stream tag to follow."""
    strategy = config["spec"]["strategy"]
    base = next((strategy[key]["from"] for key in _STRATEGIES if strategy[key].given), strategy["from"])
    followed = set()
    for trigger in config["spec"]["triggers"]:
        kind, own = trigger["type"].value, trigger["imageChange"]["from"]
        if kind in _WEBHOOKS:
            _webhook(trigger[_WEBHOOKS[kind]], allows_environment=kind == "Generic")
        elif kind == "ImageChange" and (own.given or base["kind"].value == "ImageStreamTag"):
            if own.given:
                image_reference("ImageStreamTag")(own)
            source = own if own.given else base
            tag = source["namespace"].value or config["metadata"]["namespace"].value, source["name"].value
            if tag in followed:
                trigger.showing(tag[1]).invalid("multiple ImageChange triggers refer to the same image stream tag")
            followed.add(tag)


def _webhook(at: At, allows_environment: bool) -> None:
    if not at.given:
        at.required()
    elif not at["secret"] and not at["secretReference"].given:
        at.showing("").invalid("must provide a value for at least one of secret or secretReference")
    rule(secretReference=_named)(at)
    if at["allowEnv"] and not allows_environment:
        at["allowEnv"].invalid("git webhooks cannot allow env vars")


def _not_both(first: str, second: str) -> Check:
    return lambda at: at[second].forbidden(f"cannot be used with {first}") if at[first] and at[second] else None


def _image_is_used(at: At) -> None:
    if not at["paths"] and not at["as"]:
        at["paths"].required("must specify 'paths' or 'as'")


def _volume_type(source: At) -> None:
    given = [name for key, name in _VOLUME_SOURCES.items() if source[key].given]
    if given and source["type"] and source["type"].value != given[0]:
        source["type"].invalid("source type and specified type must match")


_common = rule(_source_for_strategy, strategy=Always(_one_strategy), completionDeadlineSeconds=positive)
_mount_path = required(_absolute, holds(lambda path: ":" not in path, "must not contain ':'"))

DEFAULTS = {
    "openshift.build.v1.BuildConfigSpec": defaults(runPolicy="Serial"),
    "openshift.build.v1.BuildSource": _fill_source,
    "openshift.build.v1.BuildStrategy": _fill_strategy,
    "openshift.build.v1.SourceBuildStrategy": _fill_reference("from", "ImageStreamTag"),
    "openshift.build.v1.DockerBuildStrategy": _fill_reference("from", "ImageStreamTag"),
    "openshift.build.v1.CustomBuildStrategy": _fill_reference("from", "ImageStreamTag"),
    "openshift.build.v1.BuildOutput": _fill_reference("to", "ImageStream"),
    "openshift.build.v1.BuildTriggerPolicy": _fill_trigger,
}
RULES = {
    "openshift.build.v1.Build": rule(spec=required(_common)),
    "openshift.build.v1.BuildConfig": rule(_triggers, spec=required(_common)),
    "openshift.build.v1.BuildConfigSpec": rule(
        runPolicy=one_of("Parallel", "Serial", "SerialLatestOnly"),
        successfulBuildsHistoryLimit=non_negative,
        failedBuildsHistoryLimit=non_negative,
    ),
    "openshift.build.v1.BuildSource": rule(
        dockerfile=_at_most(60_000),
        sourceSecret=_named,
        contextDir=_inside,
        images=lambda images: no_repeats(name for image in images for name in image["as"]),
    ),
    "openshift.build.v1.GitBuildSource": rule(uri=required(holds(_is_url, "is not a valid URL"))),
    "openshift.build.v1.BinaryBuildSource": rule(asFile=holds(_is_file_name, "must be a file name, without a folder")),
    "openshift.build.v1.SecretBuildSource": rule(
        secret=required(rule(name=required(dns_subdomain))), destinationDir=_inside
    ),
    "openshift.build.v1.ConfigMapBuildSource": rule(
        configMap=required(rule(name=required(dns_subdomain))), destinationDir=_inside
    ),
    "openshift.build.v1.ImageSource": rule(
        _image_is_used, from_=required(_input_image), pullSecret=_named, as_=each(not_empty.check)
    ),
    "openshift.build.v1.ImageSourcePath": rule(
        sourcePath=required(_absolute), destinationDir=required(_relative, _inside)
    ),
    "openshift.build.v1.SourceBuildStrategy": rule(from_=required(_input_image), pullSecret=_named, env=_environment),
    "openshift.build.v1.CustomBuildStrategy": rule(from_=required(_input_image), pullSecret=_named, env=_environment),
    "openshift.build.v1.DockerBuildStrategy": rule(
        from_=_input_image,
        pullSecret=_named,
        env=_environment,
        dockerfilePath=_in_source,
        imageOptimizationPolicy=one_of("None", "SkipLayers", "SkipLayersAndWarn"),
    ),
    "openshift.build.v1.JenkinsPipelineBuildStrategy": rule(
        _not_both("jenkinsfile", "jenkinsfilePath"),
        jenkinsfile=_at_most(100_000),
        jenkinsfilePath=_in_source,
        env=_environment,
    ),
    "openshift.build.v1.BuildVolume": rule(
        name=required(dns_label), source=required(), mounts=required(each(rule(destinationPath=_mount_path)))
    ),
    "openshift.build.v1.BuildVolumeSource": rule(
        exactly_one("volume source", *_VOLUME_SOURCES),
        _volume_type,
        type=required(),
        secret=rule(secretName=required(dns_subdomain)),
        configMap=rule(name=required(dns_subdomain)),
        csi=needs("driver"),
    ),
    "openshift.build.v1.BuildOutput": rule(
        to=image_reference("ImageStreamTag", "DockerImage"), pushSecret=_named, imageLabels=unique("name")
    ),
    "openshift.build.v1.ImageLabel": _named,
    "openshift.build.v1.BuildPostCommitSpec": _not_both("script", "command"),
}
