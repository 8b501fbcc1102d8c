"""A small project on disk, and `Sources` for it."""

from pytest_applier.applier_role.locations.resolver import Sources
from pytest_applier.project import Project
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

from support.files import write_files

ASKED_AT = Location("/inventory/group_vars/all.yml", 7, 15)
TEMPLATE = "apiVersion: template.openshift.io/v1\nkind: Template\nobjects: []\n"


def write(folder, *names, text=TEMPLATE):
    write_files(folder, dict.fromkeys(names, text))


def fetcher_in(folder, **options):
    return Fetcher(Project([str(folder)], str(folder)), **options)


def sources_in(folder, toolchain="", **options):
    project = Project([str(folder)], str(folder))
    return Sources(project, Fetcher(project, **options), parse_toolchain(toolchain), str(folder))


def typed(value):
    return Traced(value, ASKED_AT)


def with_credentials(url):
    return url.replace("://", "://deployer:hunter2@", 1)
