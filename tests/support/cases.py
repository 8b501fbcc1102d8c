"""The recorded cases under fixtures/, and the rule by which a run holds."""

import pytest
import yaml

from support.oracles import FIXTURES

_SEVERITY = {"fail": "error", "skip": "unverified", "warn": "warning"}
_ORDER = ["error", "unverified", "warning"]


def cases_in(folder):
    return {
        path.stem: yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in sorted((FIXTURES / folder).glob("*.yml"))
    }


def recorded_runs(folder="cases"):
    for name, case in cases_in(folder).items():
        for run in case["runs"]:
            yield pytest.param(case["files"], run, id=f"{name}[{run['toolchain']}]", marks=marks_for(case["files"]))


def marks_for(files):
    """A chart needs the real Helm."""
    has_chart = any(name.endswith("Chart.yaml") for name in files)
    return [pytest.mark.oracle] if has_chart else []


def run_case(applier, applier_http, files, recorded):
    options = {"seed": "seed"} if any(name.startswith("seed/") for name in files) else {}
    variables = {}
    if "base_url" in files["inventory/group_vars/all.yml"]:
        for name, text in files.items():
            url = applier_http.serve(name.removeprefix("files/"), text)
            if name.startswith("files/"):
                variables["base_url"] = url.rpartition("/")[0]
    return applier.run("inventory", files=files, vars=variables, toolchain=recorded["toolchain"], **options)


def assert_holds(run, recorded):
    assert_verdict(run, recorded)
    for name, part in recorded.get("objects", {}).items():
        assert narrowed(dict(run.object(name)), part) == part


def assert_verdict(run, recorded):
    found = [(finding.code, finding.severity) for finding in run.findings]
    if recorded["verdict"] == "pass":
        assert run.findings == [], run.findings
    else:
        severity = _SEVERITY[recorded["verdict"]]
        assert (recorded["finding"], severity) in found, run.findings
        assert min(_ORDER.index(other) for _, other in found) == _ORDER.index(severity), run.findings
    assert any(item.outcome == "failed" for item in run.items) == (recorded["verdict"] == "fail")


def narrowed(whole, part):
    if isinstance(part, dict) and isinstance(whole, dict):
        return {key: narrowed(whole[key], part[key]) for key in part if key in whole}
    if isinstance(part, list) and isinstance(whole, list) and len(part) == len(whole):
        return list(map(narrowed, whole, part))
    return whole if type(whole) is type(part) else (type(whole), whole)
