"""What Helm is asked to render, whoever asks: an item of the role, a module or a command line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.render.network import Network
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

SHORT_FLAGS = {"f": "values", "n": "namespace", "a": "api-versions", "s": "show-only", "i": "install"}
# `--values`, `--set-file` and `--repo` name things to read, and are checked before they are passed on.
VALUED_FLAGS = (
    "api-versions kube-version namespace password repo set set-file set-json set-literal set-string show-only "
    "timeout username values version"
)
SWITCHES = (
    "create-namespace devel include-crds insecure-skip-tls-verify is-upgrade no-hooks plain-http skip-crds "
    "skip-schema-validation skip-tests"
)
# These bear on the release or the connection, not on the manifests, and are left out.
IDLE_VALUED_FLAGS = "description history-max kube-context kubeconfig"
IDLE_SWITCHES = (
    "atomic cleanup-on-fail debug disable-openapi-validation force hide-notes install render-subchart-notes replace "
    "reset-values rollback-on-failure take-ownership wait wait-for-jobs"
)


class Option(NamedTuple):
    name: str  # with its dashes
    value: str
    source: Traced
    # For `--values`: the values themselves, where they are in no file.
    values: Traced | None = None


class Release(NamedTuple):
    name: Traced
    chart: Traced
    options: Sequence[Option]
    location: Location | None
    # If not, it is `helm template`, which never sees the cluster.
    installs: bool
    # The address of each repository, by its name.
    repositories: Mapping[str, Traced] = {}
    # How to make a repository known, with `{}` for its name.
    repository_help: str = "add `{}` in an earlier task, with `helm_repository`"

    def last(self, name: str) -> Option | None:
        return next((option for option in reversed(self.options) if option.name == name), None)

    def is_on(self, name: str) -> bool:
        option = self.last(name)
        return option is not None and option.value.lower() in ("true", "t", "1")


class HelmSetup(NamedTuple):
    """Where Helm runs."""

    project: Project
    workdir: str
    network: Network
    url_map: Sequence[tuple[str, str]] = ()
    # What the cluster serves, as `GROUP/VERSION` and `GROUP/VERSION/KIND`.
    api_versions: Sequence[str] = ()
    kube_version: str = ""
