"""The kinds that a target's tasks may create, told from their text and from the files that they may read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from pytest_applier.inventory.layout import files_below
from pytest_applier.inventory.recognising import text_of
from pytest_applier.playbook.survey import Survey

_KIND = r"""\bkind["']?\s*[:=]\s*["']?([A-Z]\w+)"""
# What `kubectl create` and `oc new-project` make without a manifest.
_BY_COMMAND = {"secret": "Secret", "configmap": "ConfigMap", "namespace": "Namespace", "new-project": "Namespace"}
_COMMAND = rf"\b(?:create|oc) ({'|'.join(_BY_COMMAND)})\b"
_SAME = {"Project": "Namespace", "ProjectRequest": "Namespace"}


class CreatedKinds:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def __contains__(self, kind: object) -> bool:
        return _SAME.get(str(kind), kind) in self._kinds

    @cached_property
    def _kinds(self) -> set[str]:
        kinds: set[str] = set()
        folders: set[str] = set()
        for found in (found for found in self._survey.tasks if found.writes):
            task = found.task
            arguments = {name: value.value for name, value in task.arguments.items()}
            if arguments.get("state") in ("absent", "patched") or task.module in ("k8s_json_patch", "k8s_scale"):
                continue
            text = f"{arguments} {task.free_form.value if task.free_form else ''}".replace("\\n", "\n")
            named = re.findall(_KIND, text)
            kinds.update(named)
            kinds.update(_BY_COMMAND[word] for word in re.findall(_COMMAND, text))
            if not named:
                folders.add(found.role.path if found.role else os.path.dirname(task.location.file))
        kinds.update(kind for folder in folders for text in self._manifests(folder) for kind in re.findall(_KIND, text))
        return {_SAME.get(kind, kind) for kind in kinds}

    def _manifests(self, folder: str) -> Iterator[str]:
        is_inside = self._survey.library.project.is_inside
        for name in ("templates", "files"):
            for file in filter(is_inside, files_below(os.path.join(folder, name), is_inside, is_inside)):
                # A `kind` further in refers to another object.
                yield "\n".join(re.findall(r"(?m)^(?:[ -]{0,4})kind:.*", text_of(file)))
