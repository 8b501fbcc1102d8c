"""From Helm's complaint to a finding. Helm has only prose to give."""

from __future__ import annotations

import re

from pytest_applier.render.helm_chart import ChartLines
from pytest_applier.render.helm_inputs import HelmInputs
from pytest_applier.render.helm_release import Release
from pytest_applier.render.programs import ProgramResult
from pytest_applier.values.findings import Finding, Location, Reason, error, unverified
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.unknown import why_unknown

_TEMPLATE_NAME = r"([^\s/(\"']+/(?:charts|templates)/[^\s:()\"']+)(?::(\d{1,9}))?"
_NOT_DEFINED = r'function "(\w+)" not defined|undefined variable "(\$\w+)"'
_OF_THE_VALUES = "failed parsing --set|failed to parse|specifications of the schema|invalid argument"


def lookup_is_unknown(place: Location | None) -> Finding:
    message = "the chart reads the cluster with `lookup`, which finds nothing here"
    return unverified(message, place, "give the chart that value, if it has a setting for it")


def explain_failure(outcome: ProgramResult, release: Release, inputs: HelmInputs, lines: ChartLines) -> Finding:
    complaint, place = inputs.stage.unstaged(outcome.complaint)[:600], release.chart.location
    for option in release.options:
        if option.name == "--password" and option.value:
            complaint = complaint.replace(option.value, "***")
    if inputs.unknown and "parse error" not in complaint:
        return why_unknown(inputs.unknown[0])
    if named := re.search(_TEMPLATE_NAME, complaint):
        file = lines.template(named[1])[0]
        if file or not inputs.uses_network or "://" not in complaint:
            place = Location(file, int(named[2] or 0)) if file else place
            return _of_a_template(complaint, place, release, inputs)
    if "release name" in complaint:
        help = "use at most 53 lower-case letters, digits, `-` and `.`, starting and ending with a letter or digit"
        return error("bad-item", "this is not a release name that Helm takes", release.name.location, help)
    if inputs.uses_network and outcome.had_no_answer:
        return unverified(f"Helm cannot fetch the chart: {complaint}", place, "keep a copy in the project")
    if "missing in charts/" in complaint:
        finding = error("bad-source", f"Helm stops: {complaint}", place, "run `helm dependency build` on the chart")
        return finding._replace(reason=Reason.MISSING_FILE)
    if "kubeVersion" in complaint and not release.last("--kube-version"):
        help = "pass your cluster's `--kube-version` to Helm"
        return unverified(f"the chart depends on the cluster's version: {complaint}", place, help)
    if re.search(_OF_THE_VALUES, complaint):
        return error("bad-parameter", f"Helm refuses the values: {complaint}", release.location)
    return error("bad-source" if inputs.uses_network else "bad-template", f"Helm stops: {complaint}", place)


def _of_a_template(complaint: str, place: Location | None, release: Release, inputs: HelmInputs) -> Finding:
    if placeholder := _foreign_placeholder(complaint, place, inputs):
        message = f"Helm reads `{placeholder}`, which is meant for a later layer, and fails on it"
        finding = error("layer-collision", message, place, f'write it as text: `{{{{ "{placeholder}" }}}}`')
        return finding.mended_by(Remedy.HIDE_FROM_HELM, placeholder)
    if release.installs and "parse error" not in complaint and (inputs.reads_cluster or "(lookup " in complaint):
        return lookup_is_unknown(place)._replace(notes=(f"Helm then stops: {complaint}",))
    return error("bad-template", f"Helm cannot render the chart: {complaint}", place)


def _foreign_placeholder(complaint: str, place: Location | None, inputs: HelmInputs) -> str | None:
    """Such as Grafana's `{{pod}}` or Prometheus's `{{ $labels.pod }}`. A misspelt function has arguments."""
    undefined = re.search(_NOT_DEFINED, complaint)
    if not undefined or not place or not place.line or place.file not in inputs.project.texts:
        return None
    if undefined[2] and undefined[2] not in ("$labels", "$value", "$externalLabels", "$externalURL"):
        return None
    line = "".join(inputs.project.texts[place.file].split("\n")[place.line - 1 : place.line])
    rest = r'[^{}"]*' if undefined[2] else r"[.\w]* *"
    found = re.search(rf"\{{\{{ *{re.escape(undefined[1] or undefined[2])}{rest}\}}\}}", line)
    return found[0] if found and found[0].strip("{} ") not in ("End", "endif", "endfor") else None
