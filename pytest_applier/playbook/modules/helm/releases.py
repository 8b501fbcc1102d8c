"""Installing, upgrading and uninstalling a release, for the module and the command line alike."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pytest_applier.cluster.callers import HELM
from pytest_applier.cluster.capabilities import KUBE_VERSION, api_versions
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.modules.commands.invocation import refusals_in
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.tools import Installed
from pytest_applier.render import go_yaml
from pytest_applier.render.helm import Rendering, created_namespace, render_release
from pytest_applier.render.helm_release import HelmSetup, Option, Release
from pytest_applier.render.network import Network
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown


def render(machine: Machine, release: Release, workdir: str) -> Rendering:
    world = machine.call.world
    served = api_versions(world.cluster.backend()) if release.installs else []
    setup = HelmSetup(machine.project, workdir, Network.CLOSED, world.settings.url_map, served, KUBE_VERSION)
    chart = release.chart.becomes(os.path.expanduser(release.chart.value))
    return render_release(release._replace(chart=chart, repositories=world.tools.repositories), setup)


class Releases:
    """The one release that a task is about."""

    def __init__(self, machine: Machine, name: Traced, namespace: Traced) -> None:
        self._machine = machine
        self._call = machine.call
        self._name = name
        self._namespace = namespace
        self._key = str(namespace.value), str(name.value)
        self._known = self._call.world.tools.releases

    @property
    def installed(self) -> Installed | None:
        return self._known.get(self._key)

    def why_unknown(self) -> Traced | None:
        """Unless it is known whether the cluster holds it."""
        world = self._call.world
        if self._key in self._known or (world.cluster.knowledge.empty and not self._is_seeded()):
            return None
        message = f"whether the cluster holds the Helm release `{self._name.value}` is unknown"
        return unknown(unverified(message, self._call.location, self._call.remedy()))

    def _is_seeded(self) -> bool:
        """Helm keeps each revision of a release in a Secret."""
        backend = self._call.world.cluster.backend()
        secrets = backend.resource("v1", "Secret")
        is_plain = all(re.fullmatch(r"[-.a-z0-9]{1,63}", part) for part in self._key)
        return bool(secrets and is_plain and backend.select(secrets, self._key[0], f"owner=helm,name={self._key[1]}"))

    def install(self, release: Release, workdir: str, takes_over: bool, dry_run: bool) -> list[Finding]:
        """Gives the refusals. Raises ApplierError if the chart is not rendered."""
        call, before = self._call, self.installed
        call.note_write()
        if before:
            release = release._replace(options=[*release.options, Option("--is-upgrade", "true", self._name)])
        for namespace in created_namespace(release):
            call.send(self._command("merge", dry_run), namespace)
        try:
            rendering = render(self._machine, release, workdir)
        except ApplierError as failure:
            if not dry_run:
                self._lose_sight(release, call.excuse(failure.finding) or failure.finding)
            raise
        for doubt in rendering.doubts:
            call.report(doubt)
        earlier = {self._identity(each): each for each in (before and before.objects) or ()}
        refusals = []
        for document in sorted(filter(_is_installed, rendering.objects), key=_turn):
            previous = earlier.pop(self._identity(document), None)
            # Helm makes hooks anew, and leaves a definition that is there.
            is_apart = bool(_hooks(document)) or document.value["kind"] == "CustomResourceDefinition"
            command = self._command("install", dry_run)._replace(
                previous=previous.value if previous else None, force=takes_over or is_apart, release=self._key[1]
            )
            if _hooks(document) and previous and not dry_run:
                call.send(self._command("delete", dry_run), previous)
            refusals += refusals_in(call.send(command, document), call)
        if not dry_run and not refusals:
            self._delete(list(earlier.values()))
            self._known[self._key] = Installed(self._status(release, workdir), rendering.objects)
        return refusals

    def remember(self, request: object) -> None:
        if self.installed:
            self._known[self._key] = self.installed._replace(request=request)

    def uninstall(self, dry_run: bool) -> None:
        call, before = self._call, self.installed
        call.note_write()
        if dry_run:
            return
        if before and before.objects is not None:
            self._delete(before.objects)
        elif before or self.why_unknown():
            message = f"Helm removes the objects of the release `{self._name.value}`, which are unknown"
            call.world.cluster.may_have_changed([self._key[1]], unverified(message, call.location))
        self._known[self._key] = None
        if call.scope.doubt:
            del self._known[self._key]

    def require_absent(self) -> None:
        if self.installed:
            finding = error("rejected", f"the release `{self._key[1]}` exists already", self._call.location)
            raise ApplierError(finding._replace(help="use `helm upgrade --install`", reason=Reason.CLUSTER_STATE))

    def require_present(self, help: str) -> None:
        if self.installed:
            return
        if self.why_unknown():
            message = f"the release `{self._key[1]}` must exist already, and no task installed it"
            self._call.report(unverified(message, self._call.location, help))
            return
        finding = error("rejected", f"there is no release `{self._key[1]}`", self._call.location, help)
        raise ApplierError(finding._replace(reason=Reason.CLUSTER_STATE))

    def _lose_sight(self, release: Release, cause: Finding) -> None:
        """The release is taken to be installed, with objects that are unknown."""
        self._known[self._key] = Installed(self._status(release, ""), None)
        reason = unverified(
            f"the release `{self._key[1]}` is not rendered: {cause.message}", self._call.location, cause.help
        )
        self._call.world.cluster.may_have_changed([self._key[1]], reason)

    def _delete(self, objects: list[Traced]) -> None:
        for document in reversed(objects):
            kept = dig(document.value, "metadata", "annotations", "helm.sh/resource-policy") == "keep"
            if not kept and not _hooks(document) and document.value["kind"] != "CustomResourceDefinition":
                self._call.send(self._command("delete", False), document)

    def _command(self, verb: str, dry_run: bool) -> Command:
        return Command(verb, self._namespace, dry_run=dry_run, caller=HELM, doubt=self._call.doubt)

    def _identity(self, document: Traced) -> tuple[Any, ...]:
        namespace = dig(document.value, "metadata", "namespace") or self._key[0]
        return document.value["kind"], str(namespace), str(dig(document.value, "metadata", "name"))

    def _status(self, release: Release, workdir: str) -> dict[str, Any]:
        other = unknown(unverified("this field of a Helm release is unknown", self._call.location, self._call.remedy()))
        chart = describe_chart(self._machine, release, workdir) if workdir else {}
        given = [option for option in release.options if option.name.startswith(("--values", "--set"))]
        values: object = given[0].values or other if len(given) == 1 else other if given else {}
        revision = self.installed.status["revision"] if self.installed else self.why_unknown() or "0"
        return {
            "name": self._name,
            "namespace": self._namespace,
            "status": "deployed",
            "revision": revision if isinstance(revision, Traced) else str(int(revision) + 1),
            "chart": f"{chart['name']}-{chart['version']}" if chart else other,
            "app_version": str(chart.get("appVersion", "")) if chart else other,
            "values": values,
            "release_values": values,
            **dict.fromkeys(("updated", "manifest", "notes", "hooks"), other),
        }


def describe_chart(machine: Machine, release: Release, workdir: str) -> Mapping[str, Any]:
    """What a local chart's `Chart.yaml` says, if there is one."""
    path = os.path.join(machine.path(release.chart.value, workdir), "Chart.yaml")
    with suppress(ApplierError):
        for document in go_yaml.read(machine.project.read_text(path), path):
            if isinstance(document.value, dict) and {"name", "version"} <= document.value.keys():
                return document.value
    return {}


def _hooks(document: Traced) -> list[str]:
    return str(dig(document.value, "metadata", "annotations", "helm.sh/hook") or "").replace(",", " ").split()


def _is_installed(document: Traced) -> bool:
    return not _hooks(document) or any(hook.endswith(("-install", "-upgrade")) for hook in _hooks(document))


def _turn(document: Traced) -> int:
    """Definitions come first, then the hooks that run before the rest, and last those that run after it."""
    if document.value["kind"] == "CustomResourceDefinition":
        return 0
    return 2 if not _hooks(document) else 1 if any(hook.startswith("pre-") for hook in _hooks(document)) else 3
