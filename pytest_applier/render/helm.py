"""`helm` items, rendered by the real program. Whatever the action, only `helm template` runs."""

from __future__ import annotations

import os
import re

from pytest_applier.project import Project
from pytest_applier.render import helm_command
from pytest_applier.render.command_paths import existing_path, unquoted_path
from pytest_applier.render.go_yaml import why_unknown
from pytest_applier.render.helm_chart import ChartGuard, ChartLines, LinkGuard
from pytest_applier.render.helm_command import Option
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.programs import Outcome, find_program, run_program
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_URL = r"[A-Za-z][-+.A-Za-z0-9]*://"
_TEMPLATE_NAME = r"([^\s/(\"']+/(?:charts|templates)/[^\s:()\"']+)(?::(\d{1,9}))?"


def render_helm(helm: Traced, project: Project, workdir: str, offline: bool) -> list[Traced]:
    """The objects that are piped to the client, or that Helm installs. Relative paths start at `workdir`."""
    verb = helm_command.verb(helm)
    if verb == "uninstall":
        return []
    return _Rendering(helm, project, workdir, offline).objects(installs=verb == "install")


def installed_namespace(helm: Traced) -> str | None:
    """Where Helm itself puts the objects, "" being the current namespace. None if they are piped to the client."""
    if helm_command.verb(helm) == "template":
        return None
    namespace = _last(helm_command.options(helm), "--namespace")
    return namespace.value if namespace else ""


def _last(options: list[Option], name: str) -> Option | None:
    return next((option for option in reversed(options) if option.name == name), None)


class _Rendering:
    def __init__(self, helm: Traced, project: Project, workdir: str, offline: bool) -> None:
        self.helm = helm
        self.project = project
        self.workdir = workdir
        self.offline = offline
        self.name = helm_command.required(helm, "name")
        self.chart = helm_command.required(helm, "chart")
        self.options = helm_command.options(helm)
        self.unknown = tuple(option.source for option in self.options if has_unknown(option.value))
        self.folder: str | None = None
        self.uses_network = False

    def objects(self, installs: bool) -> list[Traced]:
        name, chart = self.release_name(), self.chart_argument()
        arguments = [f"{option.name}={self.checked_value(option)}" for option in self.options]
        if installs:
            arguments += ["--skip-tests", f"--include-crds={not self.is_on('--skip-crds')}"]
        program = find_program("helm")
        if program is None:
            help = "put `helm` on `PATH`: see https://helm.sh/docs/intro/install/, or conda-forge's `kubernetes-helm`"
            raise ApplierError(
                unverified("the chart is not rendered, since Helm is missing", self.chart.location, help)
            )
        command = [program, "template", *arguments, "--", name, chart]
        outcome = run_program(command, self.chart.location, self.uses_network)
        if not outcome.succeeded:
            raise ApplierError(self.failure(outcome))
        return (self.created_namespace() if installs else []) + self.read(outcome.output)

    def is_on(self, name: str) -> bool:
        option = _last(self.options, name)
        return option is not None and option.value.lower() in ("true", "t", "1")

    def release_name(self) -> str:
        name: str = self.name.value.strip().strip("\"'")
        if len(name.split()) > 1:
            message = "`helm.name` holds a space, so it arrives as two arguments"
            help = "use lower-case letters, digits and `-`"
            raise ApplierError(error("bad-item", message, self.name.location, help))
        return name

    def chart_argument(self) -> str:
        chart, place = unquoted_path(self.chart, self.project, self.workdir), self.chart.location
        if re.match(_URL, chart):
            return self.remote(chart, self.chart)
        if _last(self.options, "--repo"):
            if "/" in chart or chart.startswith("."):
                raise ApplierError(error("bad-source", "with `--repo`, `chart` is a name and not a path", place))
            return chart
        alias, _, name = chart.partition("/")
        if not os.path.exists(os.path.join(self.workdir, chart)) and re.fullmatch(r"\w[-.\w]*/\w[-.\w]*", chart):
            if repository := self.repository(alias):
                self.options.append(Option("--repo", helm_command.known_text(repository, "repos"), repository))
                return name
            if not os.path.isdir(os.path.join(self.workdir, alias)):
                message = f"`{chart}` is no folder here, and `helm.repos` does not say where `{alias}` is"
                raise ApplierError(unverified(message, place, f"add `{alias}` and its `url` to `helm.repos`"))
        path = existing_path(chart, place, self.project, self.workdir)
        if os.path.isdir(path):
            existing_path("Chart.yaml", place, self.project, path)
            self.folder = path
        (LinkGuard if self.is_on("--skip-schema-validation") else ChartGuard)(self.project, place).check(path)
        return path

    def repository(self, alias: str) -> Traced | None:
        for repository in helm_command.members(self.helm, "repos"):
            if has_unknown(repository.value):
                raise ApplierError(why_unknown(repository))
            if not (repository.get("name") and repository.get("url")):
                raise ApplierError(error("bad-item", "a Helm repository needs `name` and `url`", repository.location))
            if repository.value["name"] == alias:
                return repository.child("url")
        return None

    def remote(self, url: str, source: Traced) -> str:
        shown = without_credentials(url)
        if not url.startswith(("http://", "https://", "oci://")):
            message = f"`{shown}` is not fetched: only `http`, `https` and `oci` are"
            raise ApplierError(unverified(message, source.location, "keep a copy in the project"))
        if self.offline:
            help = "run without `--applier-offline`, or keep a copy in the project"
            raise ApplierError(unverified(f"`{shown}` is not fetched offline", source.location, help))
        self.uses_network = True
        return url

    def checked_value(self, option: Option) -> str:
        """Helm gets the real path of each file that we checked, and never the text that named it."""
        if option.name in ("--values", "--set-file", "--repo", "--version") and has_unknown(option.value):
            raise ApplierError(why_unknown(option.source))
        if option.name == "--repo":
            return self.remote(option.value, option.source)
        if option.name == "--values":
            return ",".join(self.readable(text, option.source) for text in option.value.split(","))
        if option.name == "--set-file":
            pairs = (pair.partition("=") for pair in option.value.split(","))
            return ",".join(
                f"{self.plain(key, option.source)}={self.readable(text, option.source)}" for key, _, text in pairs
            )
        return option.value

    def readable(self, text: str, source: Traced) -> str:
        if re.match(_URL, text):
            return self.plain(self.remote(text, source), source)
        path = existing_path(text, source.location, self.project, self.workdir)
        self.project.read_bytes(path, source.location)
        return self.plain(path, source)

    def plain(self, text: str, source: Traced) -> str:
        """Refuses what Helm's own list syntax would read as something else."""
        if re.search(r'[,"\n{}]|\\(?!\.)', text):
            message = f"`{without_credentials(self.project.show(text))}` holds a character that Helm reads as syntax"
            raise ApplierError(unverified(message, source.location, "rename it"))
        return text

    def lines(self, output: str) -> ChartLines:
        return ChartLines(output, self.folder, self.chart.location or Location(self.workdir), self.project)

    def failure(self, outcome: Outcome) -> Finding:
        complaint, place = outcome.complaint[:600], self.chart.location
        for option in self.options:
            if option.name == "--password" and option.value:
                complaint = complaint.replace(option.value, "***")
        if self.unknown:
            return why_unknown(self.unknown[0])
        if named := re.search(_TEMPLATE_NAME, complaint):
            file = self.lines("").template(named[1])[0]
            if file or not self.uses_network or "://" not in complaint:
                place = Location(file, int(named[2] or 0)) if file else place
                return error("bad-template", f"Helm cannot render the chart: {complaint}", place)
        if "release name" in complaint:
            message = "`helm.name` is not a release name that Helm takes"
            help = "use at most 53 lower-case letters, digits, `-` and `.`, starting and ending with a letter or digit"
            return error("bad-item", message, self.name.location, help)
        if self.uses_network and outcome.had_no_answer:
            return unverified(f"Helm cannot fetch the chart: {complaint}", place, "keep a copy in the project")
        if "missing in charts/" in complaint:
            return error("bad-source", f"Helm stops: {complaint}", place, "run `helm dependency build` on the chart")
        if "kubeVersion" in complaint and not _last(self.options, "--kube-version"):
            help = "add your cluster's `--kube-version` to `helm.flags`"
            return unverified(f"the chart depends on the cluster's version: {complaint}", place, help)
        if re.search("failed parsing --set|failed to parse|specifications of the schema|invalid argument", complaint):
            return error("bad-parameter", f"Helm refuses the values: {complaint}", self.helm.location)
        return error("bad-source" if self.uses_network else "bad-template", f"Helm stops: {complaint}", place)

    def read(self, output: str) -> list[Traced]:
        # What stands before the first document is progress from a registry.
        output = output[max(output.find("---\n"), 0) :]
        lines = self.lines(output)
        given = {
            pair.partition("=")[2]: option.source
            for option in self.options
            if option.name.startswith("--set")
            for pair in option.value.split(",")
        }

        def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
            place, computed = lines.place(start)
            if has_unknown(output[start : min(end, start + 4096)]):
                return place, self.unknown
            return place, (Traced(None, cause=Change.WRITTEN_BY_CHART),) if computed else ()

        objects = read_manifests(output, lines.fallback.file, origin)
        for node in objects:
            # The chart decides a value's type, so an option stands in the history of the object, not of the field.
            texts = (leaf.spelling or leaf.value for _, leaf in node.leaves()) if given else ()
            node.sources += tuple(dict.fromkeys(given[text] for text in texts if text and text in given))
            # A chart may have encoded an unknown value, or branched on it.
            node.sources += self.unknown
        return objects

    def created_namespace(self) -> list[Traced]:
        namespace = _last(self.options, "--namespace")
        if namespace is None or not self.is_on("--create-namespace"):
            return []
        place = namespace.source.location
        metadata = Traced.mapping({"name": namespace.source.becomes(namespace.value)}, place)
        parts = {"apiVersion": Traced("v1", place), "kind": Traced("Namespace", place), "metadata": metadata}
        return [Traced.mapping(parts, place)]
