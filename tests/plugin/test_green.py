"""What exit status 0 and "verified" mean, under every selection, ignore and failure to set up."""

import json

import pytest
import yaml

from support.inventories import VARIABLES, config_map, of_items, setting
from support.oracles import CHECKOUT

GOOD = of_items(setting("x", "shop"), setting("x", "web"))
BROKEN = {**GOOD, "inventory/group_vars/seed-hosts.yml": "a: [\n"}
OWN_TEST = {"test_own.py": "def test_own(): pass"}
ALL = "--applier-inventory"
OK, FAILED = pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize(
    "arguments",
    [
        ["-k", "shop"],
        ["-k", "nothing"],
        ["-m", "not applier"],
        ["--deselect", "b/inventory::inventory"],
        ["--applier-ignore=bad-item"],
        ["--applier-update-baseline"],
        ["--applier-baseline=accepts.txt"],
        pytest.param(["-k", "shop", "-n", "2"], marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_nothing_hides_a_file_that_does_not_load(gate, arguments):
    accepts = "# pytest-applier baseline, format 1\ntest b/inventory::inventory\n"
    accepts += "  error bad-item b/inventory/group_vars/seed-hosts.yml a: [\n"
    gate.write(GOOD, "a").write(BROKEN, "b").write(OWN_TEST | {"accepts.txt": accepts})
    result = gate.run(ALL, *arguments, process="-n" in arguments)
    assert (result.ret, gate.outcomes["b/inventory::inventory"]) == (FAILED, "failed")
    assert "b/inventory/group_vars/seed-hosts.yml" in result.stdout.str()
    assert not (gate.path / "applier-baseline.txt").exists()


def test_the_id_of_one_target_does_not_hide_another_that_is_named_and_does_not_load(gate):
    named = ("--applier-inventory=a/inventory", "--applier-inventory=b/inventory")
    gate.write(GOOD, "a").write(GOOD, "b").run(*named)
    one = next(iter(gate.outcomes))
    assert (gate.run(*named, one).ret, list(gate.outcomes)) == (0, [one])
    assert (gate.write(BROKEN, "b").run(*named, one).ret, gate.outcomes["b/inventory::inventory"]) == (FAILED, "failed")


def test_last_failed_does_not_hide_a_file_that_broke_since(gate):
    gate.write(of_items(setting("1.10")), "a").write(GOOD, "b").run(ALL)
    assert gate.write(of_items(setting("x")), "a").write(BROKEN, "b").run(ALL, "--lf").ret == FAILED


def test_ignore_does_not_drop_a_manifest_that_does_not_load(gate):
    result = gate.write(of_items("{file: f.yml}", files={"f.yml": "a: ["})).run(ALL, "--applier-ignore=bad-template")
    assert result.ret == FAILED
    result.stdout.fnmatch_lines(["note: `--applier-ignore=bad-template` does not drop the error of a file that*"])


@pytest.mark.parametrize("arguments", [["-k", "web"], ["--applier-ignore=bad-template"]], ids=str)
def test_nothing_hides_a_failure_to_set_up(gate, arguments):
    result = gate.write(GOOD | {"seed.yml": "a: ["}).run(ALL, "--applier-seed=seed.yml", *arguments)
    assert result.ret == FAILED
    result.stdout.fnmatch_lines(["  --> seed.yml:*", "NOTHING WAS VERIFIED*"])


@pytest.mark.parametrize("flag", ["render=out", "record=out", "export=out", "report=out/a.md"])
def test_output_that_cannot_be_written_fails_and_leaves_the_verdicts(gate, flag):
    result = gate.write(GOOD | {"out": "a file"}).run(ALL, f"--applier-{flag}", "--applier-ignore=bad-source")
    result.assert_outcomes(passed=2)
    assert result.ret == FAILED
    result.stdout.fnmatch_lines(["FAILED*"])


@pytest.mark.parametrize(
    ("item", "verified"),
    [
        (setting("1.10"), True),
        ("{file: absent.yml}", False),
        ("{file: half}", False),
        (setting("'{{ nope }}'"), False),
        ("{name: nothing}", False),
    ],
)
def test_only_an_item_whose_objects_were_judged_is_verified(gate, item, verified):
    files = of_items(item, files={"half/a.yml": config_map(), "half/b.yml": "just: text"})
    assert ("verified 1 of 1 items" in gate.write(files).run(ALL).stdout.str()) is verified


@pytest.mark.parametrize("share", ["0", "90"])
def test_threshold_with_nothing_to_measure_fails(gate, share):
    assert gate.write(GOOD | OWN_TEST).run(ALL, "-k", "test_own", f"--applier-fail-under={share}").ret == FAILED


@pytest.mark.parametrize(
    ("rules", "outcomes"),
    [
        (["value-changed"], ["failed", "skipped"]),
        (["not-verified"], ["passed", "failed"]),
        (["value-changed:*::other", "not-verified:*::skips"], ["passed", "failed"]),
    ],
)
def test_error_makes_chosen_warnings_and_skips_fail(gate, rules, outcomes):
    gate.write(of_items(setting("true"), "{name: skips, template: openshift//absent}"))
    gate.run(ALL, *(f"--applier-error={rule}" for rule in rules))
    assert list(gate.outcomes.values()) == outcomes


@pytest.mark.parametrize(("flag", "status"), [("strict", FAILED), ("baseline", FAILED), ("report=r.sarif", OK)])
def test_options_without_a_target_say_that_nothing_was_checked(gate, flag, status):
    result = gate.write(GOOD | OWN_TEST).run(f"--applier-{flag}")
    assert result.ret == status
    result.stdout.fnmatch_lines([f"NOTHING WAS CHECKED for *--applier-{flag.partition('=')[0]}*"])


def test_strict_serves_the_fixture_and_addopts_serve_other_runs(gate):
    gate.write(GOOD | OWN_TEST | {"pytest.ini": "[pytest]\naddopts = --applier-strict"})
    assert gate.run().ret == OK
    assert gate.write({"test_own.py": "def test(applier): applier.run('inventory')"}).run("--applier-strict").ret == OK


@pytest.mark.parametrize(
    "function",
    ["run.job.pinned_role", "run.publishing.make_plan", "run.execute.plant_seeds", "run.publishing._with_outputs"],
)
def test_error_of_ours_costs_one_target(gate, monkeypatch, function):
    module, _, name = f"pytest_applier.{function}".rpartition(".")
    real, calls = getattr(pytest.importorskip(module), name), []

    def crashes_once(*arguments, **keywords):
        calls.append(name)
        return real(*arguments, **keywords) if calls[1:] else int("hunter2")

    monkeypatch.setattr(f"{module}.{name}", crashes_once)
    result = gate.write(GOOD, "a").write(GOOD, "b").run(ALL, "--applier-ignore=not-verified")
    assert {(id[0], outcome) for id, outcome in gate.outcomes.items()} == {("a", "failed"), ("b", "passed")}
    result.stdout.fnmatch_lines(["*internal error*ValueError*", "  note: in *crashes_once", "  help: report it *"])
    assert "hunter2" not in result.stdout.str()


def test_sarif_places_every_result_in_a_file_of_the_repository(gate, applier_http):
    url = applier_http.serve("f.yml", config_map(value="1"))
    gate.write(of_items(f"{{file: '{url}'}}", setting("'{{ v }}'")))
    gate.run(ALL, "--applier-report=out.sarif", "--applier-var=v={{ nope }}")
    results = json.loads((gate.path / "out.sarif").read_text())["runs"][0]["results"]
    places = [place["physicalLocation"] for one in results for place in one["locations"] + one["relatedLocations"]]
    assert [(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places] == [
        (VARIABLES, 4),
        (VARIABLES, 5),
    ]


@pytest.mark.parametrize("name", ["applier-check", "applier"])
def test_pre_commit_hook_checks_inventories_and_imports_nothing(gate, name):
    (hook,) = (one for one in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text()) if one["id"] == name)
    gate.write(GOOD | dict.fromkeys(["test_a.py", "conftest.py", "tests/conftest.py"], "import absent"))
    gate.run(*hook["entry"].split()[1:]).assert_outcomes(passed=2)
