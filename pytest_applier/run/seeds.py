"""What the cluster holds at the start: the seeds, and a recording to replay."""

from __future__ import annotations

import os

from pytest_applier.project import Project
from pytest_applier.render.manifests import read_manifests
from pytest_applier.settings import Settings
from pytest_applier.sources import files
from pytest_applier.sources.fetch import Document, Fetcher, is_url
from pytest_applier.traced import Traced


def read_seeds(project: Project, settings: Settings, fetcher: Fetcher) -> list[Traced]:
    seeds = []
    if settings.replay:
        from pytest_applier.run.recording import read_recording

        seeds += read_recording(project, settings.replay)
    for place in settings.seed:
        if is_url(place):
            documents = [fetcher.get(place)]
        else:
            paths = files.manifests_in(project, place, True, None) if os.path.isdir(place) else [place]
            documents = [Document(path, project.read_text(path)) for path in paths]
        seeds += [one for document in documents for one in read_manifests(document.text, document.name)]
    return seeds
