"""Renders a template file for a task: the `template` module's `src`, or the `k8s` module's `template`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pytest_applier.inventory.ansible_yaml import VAULT_HEADER
from pytest_applier.playbook.call import Call
from pytest_applier.values.findings import ApplierError, unverified

if TYPE_CHECKING:
    from pytest_applier.templating.rendered import Rendered


def read_template(call: Call, path: str) -> str:
    project = call.world.project
    text = project.read_text(path, call.location)
    if text.startswith(f"{VAULT_HEADER};"):
        raise ApplierError(unverified(f"`{project.show(path)}` is encrypted with Ansible Vault", call.location))
    return text


def render_template(call: Call, text: str, path: str, settings: Mapping[str, Any]) -> Rendered:
    """`settings` are Jinja's, as the task spells them."""
    if newline := settings.get("newline_sequence"):
        settings = {**settings, "newline_sequence": newline.replace("\\n", "\n").replace("\\r", "\r")}
    evaluator = call.scope.evaluator
    search_path = (*evaluator.surroundings.search_path, os.path.dirname(path))
    evaluator = evaluator.scoped(evaluator.variables, evaluator.surroundings._replace(search_path=search_path))
    return evaluator.render_file(text, path, settings=settings)
