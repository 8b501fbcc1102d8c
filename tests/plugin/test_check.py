"""`--applier-check` on the command line."""

import pytest

from support.inventories import config_map, of_items

TASK = """\
  - name: {name}
    kubernetes.core.k8s:
      definition: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: demo}}, data: {{a: {value}}}}}
"""
PLAYBOOK = "- hosts: all\n  tasks:\n" + TASK.format(name="good", value="b") + TASK.format(name="bad", value=1)
OUTCOMES = {"site.yml::stand-in::good": "passed", "site.yml::stand-in::bad": "failed"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--applier-check"],
        ["--applier-check=site.yml"],
        ["--applier-playbook=site.yml"],
        ["site.yml", "--applier-check"],
    ],
)
def test_the_ways_to_name_a_playbook(gate, arguments):
    result = gate.write({"site.yml": PLAYBOOK}).run(*arguments)
    assert (result.ret, gate.outcomes) == (1, OUTCOMES)
    assert [(item["kind"], item["file"], item["line"]) for item in gate.items] == [
        ("task", "site.yml", 3),
        ("task", "site.yml", 6),
    ]
    result.stdout.fnmatch_lines(["*stand-in host*"])


@pytest.mark.parametrize("flag", ["--applier-check=site.yml", "--applier-playbook=site.yml"])
def test_any_inventory_may_stand_beside_it(gate, flag):
    gate.write({"site.yml": PLAYBOOK, "stages/live": "[web]\nwww\n"}).run(flag, "--applier-inventory=stages/live")
    assert list(gate.outcomes) == ["site.yml::www::good", "site.yml::www::bad"]


@pytest.mark.parametrize(("flag", "ran"), [("--applier-tags=other,web", "good"), ("--applier-skip-tags=web", "bad")])
def test_tags_choose_the_tasks(gate, flag, ran):
    tagged = PLAYBOOK.replace("- name: good", "- tags: web\n    name: good")
    gate.write({"site.yml": tagged}).run("--applier-check", flag)
    assert list(gate.outcomes) == [f"site.yml::stand-in::{ran}"]


def test_a_resource_without_an_operator_is_a_usage_error(gate):
    gate.write({"site.yml": PLAYBOOK, "shop.yml": config_map()})
    result = gate.run("--applier-check", "--applier-resource=shop.yml")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*`--applier-resource` needs an operator*"])


def test_a_pasted_id_runs_its_test(gate):
    result = gate.write({"site.yml": PLAYBOOK}).run("site.yml::stand-in::good")
    assert (result.ret, gate.outcomes) == (0, {"site.yml::stand-in::good": "passed"})


def test_finding_nothing_is_a_usage_error(gate):
    result = gate.write({"site.yml": "- {hosts: all, tasks: [debug: {}]}"}).run("--applier-check")
    assert result.ret == pytest.ExitCode.USAGE_ERROR


def test_a_search_takes_inventories_and_playbooks_together(gate):
    gate.write(of_items("{name: one, file: m.yml, namespace: demo}", files={"m.yml": config_map()}), "old")
    gate.write({"new/site.yml": PLAYBOOK}).run("--applier-check")
    assert [item["kind"] for item in gate.items] == ["content", "task", "task"]


def test_a_bare_flag_runs_the_profiles_and_what_they_leave_out(gate):
    profile = '[tool.pytest-applier.profiles.live]\ncheck = "a.yml"\nskip-tags = "all"\n'
    tagged = PLAYBOOK.replace("- name: good", "- tags: always\n    name: good")
    gate.write({"a.yml": tagged, "b.yml": PLAYBOOK, "pyproject.toml": profile}).run("--applier-check")
    assert list(gate.outcomes) == ["a.yml::stand-in::good[live]", "b.yml::stand-in::good", "b.yml::stand-in::bad"]


@pytest.mark.slow
def test_workers_give_the_same_verdicts(gate):
    gate.write({"site.yml": PLAYBOOK}).run("--applier-check", "-n", "2", process=True)
    assert gate.outcomes == OUTCOMES


def test_a_task_that_only_a_fetched_file_leads_to_still_fails_the_run(gate, applier_http):
    url = applier_http.serve("m.yml", config_map())
    fetching = f"{{k8s: {{src: '{url}', namespace: demo}}, register: made}}"
    playbook = f"- {{hosts: localhost, tasks: [{fetching}, {{fail: {{}}, when: made.result.kind == 'ConfigMap'}}]}}"
    result = gate.write({"site.yml": playbook}).run("--applier-check=site.yml")
    assert (result.ret, gate.outcomes["site.yml::localhost::fail"]) == (1, "failed")
    result.stdout.fnmatch_lines(["*a `fail` task stops the run*"])


def test_the_url_lookup_makes_a_request_only_for_an_applier_inventory(applier, applier_http):
    looked_up = f"\"{{{{ lookup('url', '{applier_http.serve('word', 'fetched')}') }}}}\""
    run = applier.check(
        "site.yml", files={"site.yml": "- hosts: all\n  tasks:\n" + TASK.format(name="a", value=looked_up)}
    )
    assert [item.outcome for item in run.items] == ["skipped"]
    run = applier.run(files=of_items("{file: m.j2}", files={"m.j2": config_map(value=looked_up)}))
    assert run.objects[0]["data"] == {"value": "fetched"}
