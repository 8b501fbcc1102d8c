"""Every run of fixtures/reported, and the helps of the cases that are about one."""

from typing import NamedTuple

import pytest

from support.cases import assert_holds, cases_in, marks_for, recorded_runs, run_case

VARIABLES = "inventory/group_vars/all.yml"
CHART_TEMPLATE = "files/chart/templates/m.yaml"
TASKS = "roles/prepare/tasks/main.yml"


class Help(NamedTuple):
    """Where the finding points, what its help must and must not say, and the edit that follows the help."""

    at: tuple[str, int] | None
    says: str = ""
    never: str = ""
    edit: tuple[str, str, str] | None = None  # the file, the text that goes, and the text that comes


HELPS = {
    "computed-int-in-structure": Help(
        None, "| int", "variable of its own", ("files/m.j2", "replicas | to_json", "replicas | int | to_json")
    ),
    "computed-int-own-variable": Help(
        None, "| int", "variable of its own", ("files/m.j2", "replicas | to_json", "replicas | int | to_json")
    ),
    "helm-foreign-placeholder": Help(
        (CHART_TEMPLATE, 7), '{{ "{{pod}}" }}', edit=(CHART_TEMPLATE, "{{pod}}", '{{ "{{pod}}" }}')
    ),
    "helm-large-integer": Help(("files/values.yml", 1), '"1234567"', edit=("files/values.yml", "1234567", '"1234567"')),
    "ini-leading-zeros": Help(
        ("inventory/hosts", 2), "\"'000000'\"", edit=("inventory/hosts", "000000", "\"'000000'\"")
    ),
    "ini-leading-zeros-quoted": Help(
        ("inventory/hosts", 2), "\"'000000'\"", edit=("inventory/hosts", "000000", "'000000'")
    ),
    "json-text-second-variable": Help((VARIABLES, 2), "| string", edit=(VARIABLES, "{{ policy", "{{ policy | string")),
    "json-text-second-variable-string": Help(
        (VARIABLES, 2), "| string", edit=(VARIABLES, "{{ policy", "{{ policy | string")
    ),
    "k8s-apply-too-large": Help(None, "apply", "action", (TASKS, "    apply: true\n", "")),
    "k8s-json-block": Help(None, never="after `|`"),
    "params-file-certificate": Help(("files/p.env", 1), "line break"),
    "secret-not-encoded": Help(("files/m.j2", 6), "b64encode", edit=("files/m.j2", "_key", "_key | b64encode")),
    "selector-changed": Help(None, "delete"),
    "trimmed-line-break": Help(("files/m.j2", 7), "{%", edit=("files/m.j2", "{%-", "{%")),
    "typed-parameter-ends-jinja-line": Help(
        ("files/t.j2", 12), "{{ '${{LIMIT}}' }}", edit=("files/t.j2", "${{LIMIT}}", "{{ '${{LIMIT}}' }}")
    ),
    "typed-parameter-raw-ends-line": Help(
        ("files/t.j2", 12), "empty line", edit=("files/t.j2", "{% endraw %}\n", "{% endraw %}\n\n")
    ),
    "yaml-text-dumped-again": Help(("files/m.j2", 19), "to_nice_yaml", edit=("files/m.j2", " | to_nice_yaml", "")),
}
CASES = cases_in("reported")


def marked(name):
    return pytest.param(name, marks=marks_for(CASES[name]["files"]))


@pytest.mark.parametrize(("files", "recorded"), list(recorded_runs("reported")))
def test_reported_run_holds(applier, applier_http, files, recorded):
    assert_holds(run_case(applier, applier_http, files, recorded), recorded)


@pytest.mark.parametrize("name", [marked(name) for name in HELPS])
def test_help_names_the_change(applier, applier_http, name):
    files, recorded, wanted = CASES[name]["files"], CASES[name]["runs"][0], HELPS[name]
    (finding,) = run_case(applier, applier_http, files, recorded).findings
    assert finding.help
    assert wanted.says in finding.help
    assert not wanted.never or wanted.never not in finding.help
    assert wanted.at in (None, (finding.file, finding.line))


@pytest.mark.parametrize("name", [marked(name) for name, wanted in HELPS.items() if wanted.edit])
def test_following_the_help_mends_the_case(applier, applier_http, name):
    files, (file, old, new) = CASES[name]["files"], HELPS[name].edit
    run = run_case(applier, applier_http, {**files, file: files[file].replace(old, new)}, CASES[name]["runs"][0])
    assert run.findings == []
