"""Coverage of writing tasks and template branches, without exploring."""

import json

TASKS = """\
- kubernetes.core.k8s:
    definition: "{{ lookup('template', item + '.yml.j2') }}"
  loop: [settings]
- kubernetes.core.k8s: {template: extra.yml.j2}
  when: extra
- include_tasks: later.yml
  when: extra
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: default}
data:
{% if extra %}
{% for name in names %}
  {{ name }}: x
{% endfor %}
{% endif %}
  a: b
"""
ROLE = {
    "shop/defaults/main.yml": "extra: false\nnames: []\n",
    "shop/tasks/main.yml": TASKS,
    "shop/tasks/later.yml": "- debug:\n",
    "shop/templates/settings.yml.j2": SETTINGS,
    "shop/templates/extra.yml.j2": "{% include 'part.j2' %}\n",
    "shop/templates/part.j2": "{% if names %}{% endif %}\n",
    "shop/templates/unused.yml.j2": "{% if %}\n",
}


def test_the_summary_and_the_reports_count_what_ran(gate):
    result = gate.write(ROLE).run("--applier-check=shop", "--applier-report=out.lcov", "-v")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        [
            "coverage: 1 of 2 writing tasks (50%) and 1 of 6 template branches (16%) ran",
            "  not run: shop/tasks/main.yml, the task at line 4",
            "  not run: shop/templates/part.j2, line 1 when true; line 1 when false",
            "  not run: shop/templates/settings.yml.j2, line 5 when true; line 6 with members; line 6 when empty",
            "  `--applier-explore` looks for inputs that lead there",
        ]
    )
    assert json.loads((gate.path / "report.json").read_text())["coverage"] == {"tasks": [1, 2], "branches": [1, 6]}
    tasks, _, settings, _ = (gate.path / "out.lcov").read_text().split("end_of_record\n")
    assert tasks.split() == ["TN:", "SF:shop/tasks/main.yml", "DA:1,1", "DA:4,0", "LF:2", "LH:1"]
    assert settings.split()[2:8] == ["BRDA:5,0,0,0", "BRDA:5,0,1,1", "BRDA:6,1,0,-", "BRDA:6,1,1,-", "BRF:4", "BRH:1"]


def test_a_file_that_does_not_parse_fails_though_the_run_does_not_get_there(gate):
    broken = {"shop/templates/part.j2": "\n{% if names %}\n", "shop/tasks/later.yml": "- debug: [\n"}
    gate.write(ROLE | broken).run("--applier-check=shop").assert_outcomes(passed=1, failed=2)
    files = [finding["file"] for item in gate.items for finding in item["findings"]]
    assert files == ["shop/tasks/later.yml", "shop/templates/part.j2"]


def test_a_file_that_the_run_reports_is_not_reported_again(gate):
    gate.write(ROLE | {"shop/templates/part.j2": "{% if names %}\n"})
    gate.run("--applier-check=shop", "--applier-var=extra=true", "--applier-var={names: []}")
    assert [len(item["findings"]) for item in gate.items if item["outcome"] == "failed"] == [1]


def test_a_template_with_other_delimiters_is_not_misread(gate):
    task = "- template: {src: odd.j2, dest: /tmp/odd, variable_start_string: '[[', variable_end_string: ']]'}\n"
    gate.write(ROLE | {"shop/tasks/later.yml": task, "shop/templates/odd.j2": "{{ .Values }}\n"})
    gate.run("--applier-check=shop").assert_outcomes(passed=1)
