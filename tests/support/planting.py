"""Plants everyday mistakes in the sound fixtures, one at a time, and sees which of those that matter are reported."""

import random
import re
import tempfile
from collections import Counter
from contextlib import closing
from typing import NamedTuple

from pytest_applier.api.applier import Applier
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.cluster.schema.values import dig
from pytest_applier.registry import Registry
from pytest_applier.run.job import Invoker
from pytest_applier.settings import Settings
from pytest_applier.values.stand_ins import StandIn

from support.cases import cases_in
from support.clusters import namespace
from support.oracles import FIXTURES

_KEY = re.compile(r"""(?:^[ -]*|[{,] +|\[?\{(?!\{))([A-Za-z][\w./-]*)(?::(?: |$)|=)""")
_NAME = re.compile(
    r"""\b(?:name|namespace|app|key|file|template|params|role|\w+Name): +"?(?:\{\{[^}]*\}\}\S*/)?([a-z][\w-]+)"""
)
_PLACEHOLDER = re.compile(r"\$\{\{?(\w+)\}|\{\{ *([A-Za-z_]\w*)")


class Project(NamedTuple):
    name: str
    files: dict
    options: dict


class Mistake(NamedTuple):
    project: Project
    kind: str
    file: str
    line: int  # from 0
    written: str | None  # in place of that line

    @property
    def files(self):
        lines = self.project.files[self.file].split("\n")
        lines[self.line : self.line + 1] = [] if self.written is None else [self.written]
        return {**self.project.files, self.file: "\n".join(lines)}

    def __str__(self):
        was = self.project.files[self.file].split("\n")[self.line]
        return f"{self.kind}: {self.project.name}/{self.file}:{self.line + 1}: {was!r} -> {self.written!r}"


def sound_projects():
    """The quick start, the mended examples, and each recorded case that passes with nothing but its own files."""
    yield Project("quickstart", _files_in(FIXTURES / "quickstart"), {"inventory": "inventory"})
    for folder in sorted((FIXTURES / "examples").iterdir()):
        files = {name: text for name, text in _files_in(folder).items() if not name.startswith("broken/")}
        yield Project(
            folder.name,
            files,
            {
                "inventory": "mended",
                "toolchain": "ansible=2.9",
                "seed": "cluster.yml" if "cluster.yml" in files else None,
            },
        )
    for name, case in (cases_in("cases") | cases_in("reported")).items():
        passing = [run["toolchain"] for run in case["runs"] if run["verdict"] == "pass"]
        if passing and "base_url" not in str(case["files"]):
            seed = "seed" if any(file.startswith("seed/") for file in case["files"]) else None
            yield Project(name, case["files"], {"inventory": "inventory", "toolchain": passing[-1], "seed": seed})
    for name, case in cases_in("playbook-cases").items():
        passing = [run for run in case["runs"] if run["verdict"] == "pass" and not run.get("vars")]
        if passing and not re.search("helm|kustomize", case["files"]["site.yml"]):
            seed = "seed" if any(file.startswith("seed/") for file in case["files"]) else None
            yield Project(
                name, case["files"], {"toolchain": passing[0]["toolchain"], "seed": seed, "empty_cluster": True}
            )
    yield Project("reference-sound", cases_in("slips")["reference-sound"]["files"], {"inventory": "inventory"})


def _files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in sorted(folder.rglob("*")) if path.is_file()
    }


def mistakes_in(project, seed=0):
    """Each kind at every place that it fits. The seed chooses the direction of a shift and the slip of a word."""
    chooser = random.Random(f"{seed} {project.name}")
    for file, text in project.files.items():
        if file.startswith("seed/") or file.endswith(("cluster.yml", "requirements.yml")):
            continue  # these stand for the cluster and the toolchain
        for number, line in enumerate(text.split("\n")):
            if line.strip() and not line.lstrip().startswith("#"):
                for kind, written in _slips(line, chooser):
                    yield Mistake(project, kind, file, number, written)


def _slips(line, chooser):
    yield "dropped line", None
    if line.lstrip().startswith("- "):
        yield "dropped dash", line.replace("-", " ", 1)
    yield "shifted indent", line[2:] if line.startswith("  ") and chooser.random() < 0.5 else f"  {line}"
    for kind, pattern in (("key", _KEY), ("name", _NAME), ("placeholder", _PLACEHOLDER)):
        for match in pattern.finditer(line):
            start, end = match.span(match.lastindex)
            yield f"misspelt {kind}", line[:start] + _misspelt(line[start:end], chooser) + line[end:]


def _misspelt(word, chooser):
    """A letter is dropped, doubled, or swapped with the next."""
    slips = set()
    for at in (at for at, letter in enumerate(word) if letter.isalpha()):
        slips |= {word[:at] + word[at + 1 :], word[: at + 1] + word[at:]}
        if word[at + 1 : at + 2].isalpha():
            slips.add(word[:at] + word[at + 1] + word[at] + word[at + 2 :])
    return chooser.choice(sorted(slips - {word, ""}) or [word + word])


class Trial:
    def __init__(self):
        self._sound = {}
        self.counts = Counter()  # by kind and fate
        self.missed = []

    def plant(self, mistake):
        project = mistake.project
        if project.name not in self._sound:
            sound = _check(project.files, project.options)
            assert not sound.findings, (project.name, sound.findings)
            self._sound[project.name] = _shipped(sound)
        run = _check(mistake.files, project.options)
        severities = {finding.severity for finding in run.findings}
        if _shipped(run) == self._sound[project.name]:
            fate = "harmless"
        else:
            fate = "reported" if severities - {"unverified"} else "not verified" if severities else "missed"
        self.counts[mistake.kind, fate] += 1
        if fate in ("missed", "not verified"):
            self.missed.append((fate, mistake))

    def share(self, *kinds):
        """Of the mistakes that change what ships, those that get an error or a warning."""
        counts = Counter()
        for (kind, fate), count in self.counts.items():
            counts[fate] += count * (kind in kinds or not kinds)
        return counts["reported"] / (counts.total() - counts["harmless"])


def _check(files, options):
    with tempfile.TemporaryDirectory() as folder, closing(ClusterProvider("fake").fresh()) as cluster:
        applier = Applier(Invoker(folder, folder, Registry()), lambda _: Settings(), cluster, "", lambda: folder)
        if "inventory" in options:
            return applier.run(files=files, offline=True, **options)
        cluster.apply(namespace("demo"))
        return applier.check("site.yml", files=files, offline=True, **options)


def _shipped(run):
    """The objects before masking. A generated value follows its item's id, so each counts as the same."""
    traces = (trace for execution in run._executions for check in execution.checks for trace in check.traces)
    objects = zip(run.objects, traces, strict=True)
    return [(dig(sent, "metadata", "namespace"), _without_generated(trace)) for sent, trace in objects]


def _without_generated(trace):
    return {
        path: None if any(isinstance(node, StandIn) for node in leaf.history()) else leaf.value
        for path, leaf in trace.leaves()
    }
