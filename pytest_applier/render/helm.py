"""A chart, rendered by the real program. Whatever was asked for, only `helm template` runs."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pytest_applier.records import NamedTuple
from pytest_applier.render.helm_chart import ChartLines
from pytest_applier.render.helm_failures import explain_failure, lookup_is_unknown
from pytest_applier.render.helm_inputs import HelmInputs
from pytest_applier.render.helm_release import HelmSetup, Release
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.programs import find_program, run_program
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown, reasons

_DECIMAL = re.compile(r"(?<![\d.])\d+\.\d+(?![\d.e])")
_EXPONENT = re.compile(r"(?<![\d.])\d(?:\.\d+)?e\+\d\d")


class Rendering(NamedTuple):
    text: str
    objects: list[Traced]
    # Why the real objects may differ from these.
    doubts: list[Finding]


def render_release(release: Release, setup: HelmSetup) -> Rendering:
    inputs, place = HelmInputs(release, setup), release.chart.location
    arguments = list(inputs.arguments)
    if release.installs:
        arguments += ["--skip-tests", f"--include-crds={not release.is_on('--skip-crds')}"]
        arguments += [f"--api-versions={','.join(setup.api_versions)}"] if setup.api_versions else []
        arguments += (
            [f"--kube-version={setup.kube_version}"]
            if setup.kube_version and not release.last("--kube-version")
            else []
        )
    program = find_program("helm")
    if program is None:
        help = "put `helm` on `PATH`: see https://helm.sh/docs/intro/install/, or conda-forge's `kubernetes-helm`"
        raise ApplierError(unverified("the chart is not rendered, since Helm is missing", place, help))
    command = [program, "template", *arguments, "--", release.name.value, inputs.chart]
    outcome = run_program(command, place, inputs.uses_network, inputs.stage.files)
    # What stands before the first document is progress from a registry.
    text = outcome.output[max(outcome.output.find("---\n"), 0) :]
    lines = ChartLines(text, inputs.folder, place or Location(setup.workdir), inputs.project)
    if not outcome.succeeded:
        raise ApplierError(explain_failure(outcome, release, inputs, lines))
    # A chart may have encoded an unknown value, or branched on it.
    doubts = [reason for value in inputs.unknown for reason in reasons(value)]
    doubts += [lookup_is_unknown(place)] if release.installs and inputs.reads_cluster else []
    return Rendering(text, _Output(text, lines, release, inputs).objects(), list(dict.fromkeys(doubts)))


def created_namespace(release: Release) -> list[Traced]:
    namespace = release.last("--namespace")
    if namespace is None or not release.is_on("--create-namespace"):
        return []
    place = namespace.source.location
    name = namespace.source.becomes(namespace.value)
    metadata = Traced.mapping({"name": name, "labels": Traced.mapping({"name": name}, place)}, place)
    parts = {"apiVersion": Traced("v1", place), "kind": Traced("Namespace", place), "metadata": metadata}
    return [Traced.mapping(parts, place)]


class _Output:
    def __init__(self, text: str, lines: ChartLines, release: Release, inputs: HelmInputs) -> None:
        self._text = text
        self._lines = lines
        self._release = release
        self._inputs = inputs
        self._unknown = inputs.unknown

    def objects(self) -> list[Traced]:
        given = dict(self._given())
        objects = read_manifests(self._text, self._lines.fallback.file, self._origin)
        for node in objects:
            # The chart decides a value's type, so an option stands in the history of the object, not of the field.
            texts = (text for _, leaf in node.leaves() for text in _readings(leaf)) if given else ()
            node.sources += tuple(dict.fromkeys(given[text] for text in texts if text in given))
            node.sources += self._unknown
        return objects

    def _given(self) -> Iterator[tuple[str, Traced]]:
        for option in self._release.options:
            if option.name.startswith("--set"):
                yield from ((pair.partition("=")[2], option.source) for pair in option.value.split(","))
            elif option.values:
                yield from ((leaf.value, leaf) for _, leaf in option.values.leaves() if isinstance(leaf.value, str))

    def _origin(self, start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        place, computed = self._lines.place(start)
        written = self._text[start : min(end, start + 2**16)]
        if has_unknown(written):
            markers = set(MARKER.findall(written))
            leaves = (leaf for value in self._unknown for _, leaf in value.leaves())
            return place, tuple(leaf for leaf in leaves if markers & set(MARKER.findall(str(leaf.value))))
        changed = (*self._with_exponents(written, place), *(self._decimals_in(written) if computed else ()))
        return place, (*changed, Traced(None, cause=Change.WRITTEN_BY_CHART)) if computed else changed

    def _with_exponents(self, written: str, place: Location) -> tuple[Traced, ...]:
        """Helm holds every number of a values file as a float, and Go prints those from a million up with exponents."""
        changed = []
        for printed in _EXPONENT.findall(f"{written} {_decoded(written)}"):
            if number := self._large_integers.get(float(printed)):
                message = f"`{number.value}` arrives as `{printed}`, since Helm reads it as a float"
                help = f'put it in quotes, `"{number.value}"`, or pass it through `int64` in the chart'
                finding = error("value-changed", message, number.location or place, help).mended_by(Quoting.YAML)
                changed.append(number.becomes(printed, "Helm prints it as a float", place, finding))
        return tuple(changed)

    def _decimals_in(self, written: str) -> Iterator[Traced]:
        """The values that may have been typed otherwise, such as `1.10`, and that the chart has put into a text."""
        printed = _DECIMAL.findall(written)
        if printed != [written]:
            yield from (self._decimals[text] for text in printed if text in self._decimals)

    @cached_property
    def _decimals(self) -> dict[str, Traced]:
        leaves = [leaf for values in self._inputs.values() for _, leaf in values.leaves()]
        leaves += [option.source for option in self._release.options if option.name.startswith("--set")]
        # The last of them wins in the chart too.
        return {text: leaf for leaf in leaves for text in _DECIMAL.findall(str(leaf.value)[:200])}

    @cached_property
    def _large_integers(self) -> dict[float, Traced]:
        leaves = (leaf for values in self._inputs.values() for _, leaf in values.leaves())
        return {
            float(leaf.value): leaf for leaf in leaves if type(leaf.value) is int and 10**6 <= abs(leaf.value) < 10**99
        }


def _decoded(text: str) -> str:
    with suppress(ValueError):
        return base64.b64decode(text.strip('"'), validate=True).decode() if len(text) > 7 else ""
    return ""


def _readings(leaf: Traced) -> Iterator[str]:
    text = leaf.spelling or leaf.value
    if isinstance(text, str):
        yield from filter(None, (text, _decoded(text)))
