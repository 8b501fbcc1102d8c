"""What Kustomize prints, for `-k`, the program and the lookup."""

from __future__ import annotations

from pytest_applier.playbook.modules.commands.client.printing import Printed
from pytest_applier.project import Project
from pytest_applier.render.kustomize import build
from pytest_applier.render.network import Network
from pytest_applier.values.traced import Traced


def built(project: Project, folder: Traced, workdir: str) -> Printed:
    return Printed(*build(folder, project, workdir, Network.CLOSED))
