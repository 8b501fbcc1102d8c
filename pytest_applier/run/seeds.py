"""What the cluster holds at the start: its custom kinds, the seeds, and a recording to replay."""

from __future__ import annotations

from pytest_applier.cluster.custom.extensions import Extensions, SchemaSources
from pytest_applier.cluster.handle import Cluster
from pytest_applier.project import Project
from pytest_applier.run.job import Job
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.traced import Traced


def extensions_for(job: Job, fetcher: Fetcher) -> Extensions:
    """For `Backend.extend`, before the seeds."""
    folder = job.project.root_of(job.directory)
    sources = SchemaSources(job.project, folder, job.settings.schemas, fetcher)
    return Extensions(job.toolchain.platform.serves_openshift, sources)


def plant_seeds(cluster: Cluster, project: Project, settings: Settings, fetcher: Fetcher) -> list[Traced]:
    if not settings.seed and not settings.replay:
        return []
    from pytest_applier.cluster.seeding import read_location, seed

    seeds = []
    if settings.replay:
        from pytest_applier.run.recording import read_recording

        seeds += read_recording(project, settings.replay)
    for location in settings.seed:
        seeds += read_location(location, project, fetcher)
    seed(cluster.backend, seeds, cluster.default_namespace)
    if settings.settle:
        cluster.settle()
    return seeds
