"""`--applier-update-baseline` and `--applier-baseline`."""

import pytest

from support.inventories import SECRET_TEMPLATE, VARIABLES, config_map, of_items, setting

ITEMS = [
    setting("1.10", "fails"),
    "{name: warns, file: f.yml}",
    "{name: skips, template: openshift//absent}",
    setting("x", "good"),
    setting("'{{ nope }}'", "undefined"),
    "{name: secret, template: s.yml, params_from_vars: {VALUE: '{{ pin }}'}}",
]
FILES = {"f.yml": config_map("a") + "datum: 1\n", "s.yml": SECRET_TEMPLATE}
# This is a stored format: files like it are in users' repositories.
FORMAT_1 = """\
# pytest-applier baseline, format 1
# Each test, and below it the findings that are accepted. `--applier-update-baseline` writes this file.
test inventory::localhost::app::fails
  error value-changed inventory/group_vars/all.yml VALUE: 1.10
test inventory::localhost::app::good
test inventory::localhost::app::secret
  error value-changed inventory/group_vars/all.yml pin: ***
test inventory::localhost::app::skips
  unverified not-verified inventory/group_vars/all.yml template: openshift//absent
test inventory::localhost::app::undefined
  error undefined-variable inventory/group_vars/all.yml nope
test inventory::localhost::app::warns
  warning unknown-field f.yml datum
"""
NAME = "applier-baseline.txt"
CHECK, UPDATE = ("--applier-inventory", "--applier-baseline"), ("--applier-inventory", "--applier-update-baseline")
OK, FAILED = pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED


def project(items=ITEMS, **files):
    return of_items(*items, variables="pin: 314159.260", files=FILES | {NAME: FORMAT_1} | files)


@pytest.mark.parametrize("more", [[], ["-k", "good"], pytest.param(["-n", "2"], marks=pytest.mark.slow)], ids=str)
def test_two_commands_give_a_green_gate(gate, more):
    gate.write(project(**{NAME: "<<<<<<< HEAD"}))
    assert gate.run(*UPDATE, *more, "--applier-strict", process="-n" in more).ret == OK
    assert (gate.path / NAME).read_text() == FORMAT_1
    assert gate.run(*CHECK, *more, process="-n" in more).ret == OK


def test_accepted_findings_are_counted_and_a_skip_stays_a_skip(gate):
    result = gate.write(project()).run(*CHECK)
    result.assert_outcomes(passed=5, skipped=1)
    result.stdout.fnmatch_lines([f"baseline {NAME}: 5 findings accepted, 0 new"])
    assert (gate.items[0]["findings"], gate.items[0]["accepted"][0]["code"]) == ([], "value-changed")


def test_entries_survive_moved_lines_and_an_editor(gate):
    files = project(ITEMS[::-1], **{NAME: "\ufeff" + FORMAT_1.replace("\n", " \r\n")})
    files |= {VARIABLES: "# more\n\n" + files[VARIABLES], "f.yml": "datum: 2  # why\n" + config_map("renamed")}
    assert gate.write(files).run(*CHECK).ret == OK


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (project([*ITEMS, setting("true", "new")]), "`true` arrives as `True`"),
        (project([*ITEMS, "{template: openshift//other}"]), "`other` must be on the cluster"),
        (project(**{"f.yml": FILES["f.yml"] + "typo: 1\n"}), "has no field `typo`"),
        (project(**{"f.yml": FILES["f.yml"].replace("datum", "typo")}), "has no field `typo`"),
        (project(**{"f.yml": FILES["f.yml"] + f"---\n{config_map('b')}datum: 1\n"}), "accepts 1 like this"),
        (project(ITEMS[:3] + ITEMS[4:]), "note: inventory::localhost::app::good"),
    ],
    ids=["warning", "skip", "second", "swapped", "repeated", "vanished"],
)
def test_anything_else_fails(gate, files, said):
    result = gate.write(files).run(*CHECK)
    assert (result.ret, said in result.stdout.str()) == (FAILED, True)


def test_long_texts_that_differ_only_at_the_end_are_two_entries(gate):
    item = "{template: 'https://example.invalid/%s/%s.yml'}"
    gate.write(of_items(item % ("long" * 40, "a"))).run(*UPDATE, "--applier-offline")
    assert gate.write(of_items(item % ("long" * 40, "b"))).run(*CHECK, "--applier-offline").ret == FAILED


def test_mended_entries_are_counted(gate):
    result = gate.write(project(**{"f.yml": config_map("a")})).run(*CHECK)
    assert result.ret == OK
    result.stdout.fnmatch_lines(["  1 entry no longer occurs*"])


def test_a_run_answers_only_for_the_paths_that_it_names(gate):
    gate.write(of_items(setting("1.10")), "a").write(of_items(setting("1.10")), "ab").run(*UPDATE)
    whole = (gate.path / NAME).read_text()
    assert gate.run("a", *UPDATE).ret == gate.run("a", *CHECK).ret == OK
    assert (gate.path / NAME).read_text() == whole
    (gate.path / "ab" / VARIABLES).unlink()
    assert [gate.run(*named, *CHECK).ret for named in (["a"], ["a/inventory::localhost"], [])] == [OK, OK, FAILED]


def test_a_run_answers_only_for_the_profiles_that_it_names(gate):
    profiles = "".join(f"[tool.pytest-applier.profiles.{name}]\ninventory = 'inventory'\n" for name in ("a", "a-b"))
    gate.write(of_items(setting("1.10")) | {"pyproject.toml": profiles}).run(*UPDATE)
    assert gate.run("--applier-profile=a", "--applier-baseline").ret == OK


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "does not exist"),
        (b"", "does not start with"),
        (FORMAT_1.replace("format 1", "format 2").encode(), "has format 2"),
        (FORMAT_1.encode("utf-16"), "is not UTF-8"),
        (FORMAT_1.encode() + b"<<<<<<< HEAD\n", f"holds a merge conflict\n  --> {NAME}:14"),
        (FORMAT_1.encode() + b"  warning typo f.yml\n", "neither a test nor a finding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_baseline(gate, content, said):
    if content is not None:
        (gate.path / NAME).write_bytes(content)
    result = gate.write(of_items(setting("x"))).run(*CHECK)
    assert (result.ret, said in result.stderr.str()) == (pytest.ExitCode.USAGE_ERROR, True)


def test_in_a_users_own_test(applier):
    assert applier.run(files=project(), baseline=NAME).findings == []
