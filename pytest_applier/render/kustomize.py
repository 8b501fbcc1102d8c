"""A kustomization, rendered by the real program, with its plugins and Helm left off."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from pytest_applier.project import Project
from pytest_applier.render.command_paths import existing_path, require_known
from pytest_applier.render.kustomization import REMOTE, KustomizationGuard
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.network import Network
from pytest_applier.render.programs import find_program, run_program
from pytest_applier.render.staging import StagedFiles
from pytest_applier.values.findings import ApplierError, Location, Reason, error, unverified
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, why_unknown

_COMMANDS = (("kustomize", "build"), ("kubectl", "kustomize"), ("oc", "kustomize"))
# How many resources of one kind are searched for one whose name Kustomize extended.
_MOST_CANDIDATES = 200


def build(folder: Traced, project: Project, workdir: str, network: Network) -> tuple[str, list[Traced]]:
    """What Kustomize prints, and the objects in it."""
    target, place = folder.value, folder.location
    guard, stage = KustomizationGuard(project, network), StagedFiles()
    require_known(folder, project, workdir)
    if re.match(REMOTE, target):
        guard.remote(target, place)
        home = place or Location(workdir)
    else:
        target = existing_path(target, place, project, workdir)
        if not project.files.is_folder(target):
            message = f"`kustomize` takes a folder, and `{project.show(target)}` is a file"
            raise ApplierError(error("bad-source", message, place, "give the folder that holds `kustomization.yaml`"))
        home = Location(guard.folder(target, place))
        target = stage.path_for(project, target, guard.paths, place)
    outcome = run_program([*_command(place), "--", target], place, guard.uses_network, stage.files)
    if not outcome.succeeded:
        if stage.unknown:
            raise ApplierError(why_unknown(stage.unknown[0]))
        # The cause stands last, after a line for each level of bases.
        complaint = stage.unstaged(outcome.complaint).replace(os.path.join(os.path.realpath(project.base), ""), "")
        complaint = complaint if len(complaint) < 600 else f"…{complaint[-600:]}"
        if guard.uses_network and outcome.had_no_answer:
            help = "keep a copy in the project"
            raise ApplierError(unverified(f"Kustomize cannot fetch a resource: {complaint}", home, help))
        missing = re.search("no such file|status code 4|not found|couldn't find remote", complaint)
        finding = error("bad-source" if missing else "bad-template", f"Kustomize stops: {complaint}", home)
        raise ApplierError(finding._replace(reason=Reason.MISSING_FILE if "no such file" in complaint else None))
    originals = _Originals(guard.resource_files, project)

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        return home, tuple(stage.unknown) if has_unknown(outcome.output[start:end]) else ()

    objects = read_manifests(outcome.output, home.file, origin)
    return outcome.output, [_relocated(node, originals.of(node)) for node in objects]


def _command(asked_at: Location | None) -> list[str]:
    for name, verb in _COMMANDS:
        if program := find_program(name):
            return [program, verb]
    help = "put `kustomize`, `kubectl` or `oc` on `PATH`, such as conda-forge's `kustomize`"
    raise ApplierError(unverified("the kustomization is not built, since Kustomize is missing", asked_at, help))


class _Originals:
    """The resources as they were written, by kind and name."""

    def __init__(self, files: Iterable[str], project: Project) -> None:
        self.by_kind: dict[str, dict[str, Traced | None]] = {}
        for file in dict.fromkeys(files):
            try:
                objects = read_manifests(project.read_text(file), file, project.origin(file))
            except ApplierError:
                # Kustomize's reader took it, so only the places are lost.
                continue
            for node in objects:
                named = self.by_kind.setdefault(node.value["kind"], {})
                named[_name(node)] = None if _name(node) in named else node

    def of(self, node: Traced) -> Traced | None:
        named, name = self.by_kind.get(node.value["kind"], {}), _name(node)
        if name not in named and len(named) <= _MOST_CANDIDATES:
            name = max((written for written in named if written in name), key=len, default=name)
        return named.get(name)


def _name(node: Traced) -> str:
    return str(node.at(("metadata", "name")).value)


def _relocated(node: Traced, original: Traced | None) -> Traced:
    """What Kustomize left alone is located where it was written; what it changed, at the kustomization."""
    if original is None or type(original.value) is not type(node.value):
        return node
    if isinstance(node.value, dict):
        result = rebuilt(node, {key: _relocated(member, original.get(key)) for key, member in node.items()})
    elif isinstance(node.value, list):
        written = original.members()
        members = [_relocated(member, written[at] if at < len(written) else None) for at, member in node.items()]
        result = rebuilt(node, members)
    else:
        return original if original.value == node.value else node
    result.location, result.key_location = original.location, original.key_location
    return result
