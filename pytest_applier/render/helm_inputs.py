"""The chart and the values that Helm gets. Each is checked first, and never reaches it as the text that named it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from pytest_applier.file_tree import anchored
from pytest_applier.render import go_yaml
from pytest_applier.render.command_paths import existing_path, require_known
from pytest_applier.render.helm_chart import ChartGuard, LinkGuard
from pytest_applier.render.helm_release import HelmSetup, Option, Release
from pytest_applier.render.staging import StagedFiles
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, why_unknown

_URL = r"[A-Za-z][-+.A-Za-z0-9]*://"
_OF_THE_REPOSITORY = ("--repo", "--version", "--username", "--password")


class HelmInputs:
    def __init__(self, release: Release, setup: HelmSetup) -> None:
        self._release = release
        self._setup = setup
        # Where the chart is.
        self.project = setup.project
        self.stage = StagedFiles()
        self.uses_network = False
        # The chart's folder, if it is one here.
        self.folder: str | None = None
        self.reads_cluster = False
        self._is_remote = False
        self._repository: str | None = None
        self._values_files: list[str] = []
        self.chart = self._chart()
        options = (option for option in release.options if option.name not in _OF_THE_REPOSITORY or self._is_remote)
        self.arguments = [f"{option.name}={self._checked(option)}" for option in options if option.name != "--repo"]
        self.arguments += [f"--repo={self._repository}"] if self._repository else []

    @property
    def unknown(self) -> tuple[Traced, ...]:
        """What Helm is given that is unknown in some part."""
        given = (option.values or option.source for option in self._release.options if _has_unknown(option))
        name = [self._release.name] if has_unknown(self._release.name.value) else []
        return (*given, *self.stage.unknown, *name)

    def values(self) -> Iterator[Traced]:
        """Each set of values that is at hand, the chart's own first."""
        own = [os.path.join(self.folder, "values.yaml")] if self.folder else []
        for path in (*own, *self._values_files):
            project = self.project if path in own else self._setup.project
            with suppress(ApplierError):
                yield from go_yaml.read(project.read_text(path), path, project.origin(path))
        yield from (option.values for option in self._release.options if option.values)

    def _chart(self) -> str:
        release, project, workdir = self._release, self.project, self._setup.workdir
        chart, place = release.chart.value, release.chart.location
        repository = release.last("--repo")
        if re.match(_URL, chart):
            return self._fetched(chart, None, release.chart)
        if repository:
            if "/" in chart or chart.startswith("."):
                raise ApplierError(
                    error("bad-source", "with a repository's address, the chart is a name and not a path", place)
                )
            return self._fetched(repository.value, chart, repository.source)
        require_known(release.chart, project, workdir)
        alias, _, name = chart.partition("/")
        if not project.files.is_folder(anchored(workdir, chart)) and re.fullmatch(r"\w[-.\w]*/\w[-.\w]*", chart):
            if address := release.repositories.get(alias):
                return self._fetched(str(address.value), name, address)
            if not project.files.is_folder(os.path.join(workdir, alias)):
                message = f"`{chart}` is no folder here, and nothing says where the repository `{alias}` is"
                raise ApplierError(unverified(message, place, release.repository_help.format(alias)))
        return self._local(existing_path(chart, place, project, workdir))

    def _local(self, path: str) -> str:
        project, place = self.project, self._release.chart.location
        if project.files.is_folder(path):
            existing_path("Chart.yaml", place, project, path)
            self.folder = path
        guard = (LinkGuard if self._release.is_on("--skip-schema-validation") else ChartGuard)(project, place)
        guard.check(path)
        self.reads_cluster = guard.uses_lookup
        return self.stage.path_for(project, path, guard.paths, place)

    def _fetched(self, url: str, name: str | None, source: Traced) -> str:
        """`name` is the chart's, where `url` is that of its repository."""
        version = self._release.last("--version")
        for given in filter(None, (source, self._release.chart, version and version.source)):
            if has_unknown(given.value):
                raise ApplierError(why_unknown(given))
        address = without_credentials(f"{url.rstrip('/')}/{name}" if name else url)
        if copy := self._mapped(address, version.value if version else ""):
            self.project = self.project.at_home
            return self._local(copy)
        prefix = address.rpartition("/")[0]
        help = f"`helm pull` it into a folder, and pass `--applier-url-map={prefix}/=FOLDER`"
        self._require_network(address, source, help)
        self._is_remote, self._repository = True, url if name else None
        return name or url

    def _mapped(self, address: str, version: str) -> str | None:
        """A copy as `helm pull` leaves it, packed or not."""
        project = self._setup.project.at_home
        for prefix, folder in sorted(self._setup.url_map, key=lambda pair: -len(pair[0])):
            if address.startswith(prefix):
                path = os.path.normpath(os.path.join(folder, address[len(prefix) :].lstrip("/")))
                packed = [f"{path}-{spelt}.tgz" for spelt in (version, f"v{version}", version.lstrip("v"))]
                if not version and project.files.kind(os.path.dirname(path)) == "folder":
                    pattern = re.escape(os.path.basename(path)) + r"-v?\d.*\.tgz"
                    names = [one for one in project.files.names_in(os.path.dirname(path)) if re.fullmatch(pattern, one)]
                    packed = [os.path.join(os.path.dirname(path), names[0])] if len(names) == 1 else []
                if found := next(
                    (one for one in (*packed, path) if project.files.kind(one) in ("file", "folder")), None
                ):
                    return found
        return None

    def _require_network(self, url: str, source: Traced, help: str = "keep a copy in the project") -> None:
        if not url.startswith(("http://", "https://", "oci://")):
            message = f"`{without_credentials(url)}` is not fetched: only `http`, `https` and `oci` are"
            raise ApplierError(unverified(message, source.location, "keep a copy in the project"))
        self._setup.network.require(url, source.location, help)
        self.uses_network = True

    def _checked(self, option: Option) -> str:
        if option.values:
            name = f"values-{len(self.stage.files)}.yaml"
            self.stage.files[name] = yaml.dump(_as_json(option.values.value), Dumper=yaml.CSafeDumper).encode()
            return name
        if option.name == "--values":
            return ",".join(self._readable(text, option) for text in option.value.split(","))
        if option.name == "--set-file":
            pairs = (pair.partition("=") for pair in option.value.split(","))
            return ",".join(
                f"{self._plain(key, option.source)}={self._readable(text, option)}" for key, _, text in pairs
            )
        return option.value

    def _readable(self, text: str, option: Option) -> str:
        project, source = self._setup.project, option.source
        require_known(source.becomes(text), project, self._setup.workdir)
        if re.match(_URL, text):
            self._require_network(text, source)
            return self._plain(text, source)
        path = existing_path(text, source.location, project, self._setup.workdir)
        project.read_bytes(path, source.location)
        self._values_files += [path] if option.name == "--values" else []
        return self._plain(self.stage.path_for(project, path, (), source.location), source)

    def _plain(self, text: str, source: Traced) -> str:
        """Refuses what Helm's own list syntax would read as something else."""
        if re.search(r'[,"\n{}]|\\(?!\.)', text):
            message = f"`{without_credentials(self.project.show(text))}` holds a character that Helm reads as syntax"
            raise ApplierError(unverified(message, source.location, "rename it"))
        return text


def _has_unknown(option: Option) -> bool:
    names_a_file = option.name in ("--values", "--set-file") and not option.values
    return not names_a_file and has_unknown(option.values.value if option.values else option.value)


def _as_json(values: object) -> object:
    """As they reach a module."""
    return json.loads(json.dumps(values, default=str, skipkeys=True).encode(errors="replace"))
