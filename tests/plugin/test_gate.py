"""The command line: collection, selection, exit statuses and the summary."""

import pytest

from support.inventories import VARIABLES, config_map, of_items, role, setting

GOOD, WARNS = setting("x", "good", ", tags: [smoke], namespace: shop"), setting("true", "warns")
SKIPS, FAILS = "{name: skips, template: openshift//absent}", setting("1.10", "fails")
MIXED = of_items(FAILS, GOOD, WARNS, SKIPS)
ID = "inventory::localhost::app::"
VERDICTS = {f"{ID}fails": "failed", f"{ID}good": "passed", f"{ID}warns": "passed", f"{ID}skips": "skipped"}
FLAG = "--applier-inventory=inventory"
ExitCode = pytest.ExitCode


def test_whole_run(gate):
    result = gate.write(MIXED).run(FLAG)
    assert (result.ret, gate.outcomes) == (ExitCode.TESTS_FAILED, VERDICTS)
    result.stdout.fnmatch_lines(
        [
            "applier inventory: inventory",
            "  toolchain: role v3.0.4 (default), ansible 2.18 (default), *",
            "value-changed: `1.10` arrives as `1.1` *",
            "  --> inventory/group_vars/all.yml:4:*",
            "*= applier summary =*",
            "warnings:",
            "  value-changed: `true` arrives as `True` *",
            "not verified:",
            "    help: run `(echo ---; oc get template absent -n openshift *",
            "namespaces assumed to exist: shop",
            "verified 3 of 4 items (75%)",
        ]
    )
    result.stdout.no_fnmatch_line("*pytest_applier*")


def test_adds_to_what_pytest_collects_and_is_silent_unless_asked(gate):
    gate.write(of_items(GOOD) | {"test_own.py": "def test_own(): pass"})
    gate.run(FLAG).assert_outcomes(passed=2)
    result = gate.run()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("applier*")


def test_bare_flag_searches_the_paths_or_the_current_directory(gate):
    gate.write(of_items(GOOD), "a/.applier").write(of_items(GOOD), "b").write(of_items(GOOD), ".tox")
    gate.run("--applier-inventory")
    assert [id.partition("::")[0] for id in gate.outcomes] == ["a/.applier/inventory", "b/inventory"]
    gate.run("b", "--applier-inventory")
    assert [id.partition("::")[0] for id in gate.outcomes] == ["b/inventory"]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([FLAG, "-k", "smoke"], ["good"]),
        ([FLAG, "-k", "warns or skips"], ["warns", "skips"]),
        ([FLAG, "-m", "applier"], ["fails", "good", "warns", "skips"]),
        ([FLAG, "-m", "not applier"], []),
        ([FLAG, "-x"], ["fails", "good", "warns", "skips"]),
        ([FLAG, f"{ID}good"], ["good"]),
        (["--applier-inventory", f"{ID}good", f"{ID}skips"], ["good", "skips"]),
        ([f"{ID}warns"], ["warns"]),
        (["inventory::localhost"], ["fails", "good", "warns", "skips"]),
        ([FLAG, "--deselect", f"{ID}fails"], ["good", "warns", "skips"]),
    ],
    ids=str,
)
def test_selection_changes_no_verdict(gate, arguments, names):
    gate.write(MIXED).run(*arguments)
    assert gate.outcomes == {ID + name: VERDICTS[ID + name] for name in names}


def test_selected_item_sees_what_earlier_ones_created(gate):
    gate.write(of_items("{name: store, file: t.yml}", "{name: use, template: settings}"))
    gate.run(f"{ID}use").assert_outcomes(passed=1)


def test_last_failed(gate):
    gate.write(MIXED).run(FLAG)
    gate.run(FLAG, "--lf").assert_outcomes(failed=1)
    assert gate.outcomes == {f"{ID}fails": "failed"}


def test_collect_only_makes_no_request_and_no_report(gate, applier_http):
    url = applier_http.serve("f.yml", config_map())
    result = gate.write(of_items(f"{{name: a, file: '{url}'}}")).run(FLAG, "--collect-only", "-q")
    result.stdout.fnmatch_lines([f"{ID}a"])
    assert (applier_http.requests, (gate.path / "report.json").exists()) == ([], False)


@pytest.mark.slow
def test_xdist_executes_once_and_reports_everything(gate, applier_http):
    url = applier_http.serve("f.yml", config_map())
    gate.write(of_items(FAILS, GOOD, WARNS, SKIPS, f"{{name: url, file: '{url}'}}"))
    result = gate.run(FLAG, "-n", "2", "-p", "no:cacheprovider", process=True)
    assert (result.ret, len(applier_http.requests)) == (ExitCode.TESTS_FAILED, 1)
    assert gate.outcomes == {**VERDICTS, f"{ID}url": "passed"}
    result.stdout.fnmatch_lines(["applier inventory: inventory", "value-changed: `1.10`*", "verified 4 of 5 items*"])


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([], ExitCode.OK),
        (["--applier-strict"], ExitCode.TESTS_FAILED),
        (["--applier-strict", "--applier-ignore=not-verified", "--applier-ignore=value-changed:*::warns"], ExitCode.OK),
        (
            ["--applier-strict", "--applier-ignore=not-verified", "--applier-ignore=value-changed:*::good"],
            ExitCode.TESTS_FAILED,
        ),
        (["--applier-fail-under=66"], ExitCode.OK),
        (["--applier-fail-under=67%"], ExitCode.TESTS_FAILED),
        (["--applier-fail-under=67", "--applier-ignore=not-verified"], ExitCode.TESTS_FAILED),
        (["--applier-var=include_tags=none"], ExitCode.NO_TESTS_COLLECTED),
    ],
    ids=str,
)
def test_exit_status(gate, arguments, status):
    assert gate.write(of_items(GOOD, WARNS, SKIPS)).run(FLAG, *arguments).ret == status


def test_ignore_that_no_longer_matches_is_noted(gate):
    result = gate.write(of_items(WARNS)).run(FLAG, "--applier-ignore=value-changed", "--applier-ignore=legacy-api:x*")
    assert [line for line in result.outlines if "no longer" in line] == [
        "note: `--applier-ignore=legacy-api:x*` no longer matches any finding"
    ]


def test_run_that_verified_nothing_says_so(gate):
    result = gate.write(of_items(SKIPS)).run(FLAG, "-rs")
    result.stdout.fnmatch_lines(["NOTHING WAS VERIFIED*", "SKIPPED * inventory/group_vars/all.yml:4: not-verified: *"])


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("--applier-inventory=inventry", "`inventory` is beside it"),
        ("--applier-inventory=empty", "no inventory is in `empty`"),
        ("--applier-toolchain=rol=v3", "KEY=VALUE"),
        ("--applier-toolchain=ansible=2.18,python=2.7", "does not run on Python 2.7"),
        ("--applier-cluster=fak", "use `fake`"),
        ("--applier-ignore=typo", "no finding code"),
        ("--applier-fail-under=nan", "percentage"),
        ("--applier-report=out.xml", ".sarif"),
        ("--applier-url-map=vendor", "PREFIX=DIR"),
        ("--applier-var=@none.yml", "does not exist"),
        ("--applier-profile=none", "no profile `none`"),
        (f"{ID}absent", "no test has the id"),
    ],
)
def test_usage_error(gate, argument, words):
    gate.write(of_items(GOOD) | {"empty/readme": ""})
    result = gate.run(argument, *[FLAG] * ("inventory=" not in argument))
    assert result.ret == ExitCode.USAGE_ERROR
    assert words in result.stderr.str()


def test_help_works_with_a_broken_configuration(gate):
    gate.write({"pytest.ini": "[pytest]\napplier_inventory = absent\napplier_toolchain = broken\n"})
    assert gate.run("--help").ret == ExitCode.OK


def test_broken_yaml_gives_one_located_screen(gate):
    result = gate.write({**of_items(GOOD), VARIABLES: "a: 1\nopenshift_cluster_content:\n- object: {{ a }} b\n"}).run(
        FLAG
    )
    assert (result.ret, len(result.outlines) < 30, gate.items[0]["kind"]) == (ExitCode.TESTS_FAILED, True, "inventory")
    result.stdout.fnmatch_lines(
        ["bad-item: invalid YAML*", "  --> inventory/group_vars/all.yml:3:*", "  help: quote *"]
    )


def test_ini_keys_are_relative_to_their_file_and_flags_win(gate, monkeypatch):
    ini = "[pytest]\napplier_inventory = inventory\napplier_var = @v.yml\napplier_strict = true\n"
    gate.write(
        of_items(setting("'{{ v }}'")) | {"pytest.ini": ini, "v.yml": "v: true", "sub/test_own.py": "def test(): pass"}
    )
    gate.run().assert_outcomes(failed=1, passed=1)
    gate.run("--applier-var=v=x").assert_outcomes(passed=2)
    gate.run("sub").assert_outcomes(passed=1)
    monkeypatch.chdir(gate.path / "sub")
    gate.run().assert_outcomes(failed=1, passed=1)


PROFILES = """\
[tool.pytest-applier.profiles.dev]
inventory = "inventory"
vars = {v = "x"}

[tool.pytest-applier.profiles.prod]
inventory = ["inventory", "other"]
var = ["v=y"]
toolchain = "platform=openshift-4"
"""


def test_bare_flag_runs_every_profile(gate):
    files = of_items(setting("'{{ v }}'"))
    gate.write(files | {"pyproject.toml": PROFILES}).write(files, "other").write(files, "unlisted")
    gate.run("--applier-inventory")
    assert {item["id"]: item["objects"][0]["data"]["value"] for item in gate.items} == {
        f"{ID}settings[dev]": "x",
        f"{ID}settings[prod]": "y",
        f"other/{ID}settings[prod]": "y",
    }
    for arguments in (["--applier-profile=dev"], [f"{ID}settings[dev]"]):
        gate.run(*arguments)
        assert gate.outcomes == {f"{ID}settings[dev]": "passed"}


def test_misspelt_key_in_a_profile(gate):
    gate.write(of_items(GOOD) | {"pyproject.toml": "[tool.pytest-applier.profiles.dev]\nofline = true\n"})
    gate.run("--applier-inventory").stderr.fnmatch_lines(["*no option `ofline`", "*pyproject.toml", "*`offline`*"])


def test_matrix_lists_the_items_that_differ(gate):
    items = setting("x", "same"), setting("'{{ m }}'", "verdict"), setting("'{{ l }}'", "objects")
    gate.write(of_items(*items, variables="""m: '{"a": "b"}'\nl: '[1,2]'"""))
    result = gate.run(FLAG, "--applier-toolchain=ansible=2.18", "--applier-toolchain=ansible=2.21")
    assert gate.outcomes[f"{ID}verdict[ansible=2.21]"] == "passed"
    start = result.outlines.index("items that differ between toolchains:")
    assert [" ".join(line.split()) for line in result.outlines[start + 1 : start + 9]] == [
        "item ansible=2.18 ansible=2.21",
        f"{ID}verdict fail (value-changed) pass",
        "objects that differ between toolchains:",
        "inventory, from ansible=2.18 to ansible=2.21:",
        "~ ConfigMap/verdict in default",
        'data.value: "{a: b}" -> "{\\"a\\": \\"b\\"}"',
        "~ ConfigMap/objects in default",
        'data.value: "[1, 2]" -> "[1,2]"',
    ]


def test_header_says_where_each_choice_came_from(gate):
    pin = "- {name: openshift-applier, src: 'https://example.com/openshift-applier', version: v3.7.2}\n"
    gate.write(of_items(GOOD) | {"requirements.yml": pin, "ansible.cfg": "[defaults]\njinja2_native=yes\n"})
    gate.run(FLAG, "--applier-toolchain=ansible=2.16").stdout.fnmatch_lines(
        [
            "  toolchain: role v3.7.2 (requirements.yml), ansible 2.16 (given), native true (ansible.cfg), *",
            "  note: no evidence for role v3.7.2; checking as the nearest release, v3.0.4",
            "  note: no evidence for Ansible 2.16; checking as the nearest release, 2.18",
        ]
    )


def test_conftest_hook(gate):
    conftest = """\
def pytest_applier_configure(registry):
    registry.add_filter("shout", lambda text, mark="": text.upper() + mark)
    registry.add_lookup("pipe", lambda command: "piped")
    registry.add_step_facts("absent", {"zone": "east"})
"""
    step = "pre_steps: [{role: absent}]"
    text = config_map(value="\"{{ zone | shout('!') }} {{ lookup('pipe', 'id') }}\"")
    gate.write(
        of_items(f"{{file: f.j2, {step}}}", files={"f.j2": text, "sub/conftest.py": conftest, "sub/test_a.py": ""})
    )
    gate.run(FLAG)
    assert [(item["outcome"], item["objects"][0]["data"]) for item in gate.items if item["kind"] == "content"] == [
        ("passed", {"value": "EAST! piped"})
    ]
    assert all(item["outcome"] == "passed" for item in gate.items)


def test_roles_path(gate):
    files = of_items(setting("x", more=", pre_steps: [{role: check}]")) | {
        f"far/{k}": v for k, v in role("check", "- fail:").items()
    }
    gate.write(files).run(FLAG).assert_outcomes(passed=1, skipped=1)
    gate.run(FLAG, "--applier-roles-path=far/roles").assert_outcomes(failed=1)


def test_broken_seed_fails_once(gate):
    gate.write(of_items(GOOD, WARNS) | {"seed.yml": "kind: [\n"})
    gate.run(FLAG, "--applier-seed=seed.yml").assert_outcomes(failed=1, skipped=1)
    assert gate.items[0]["findings"][0]["file"] == "seed.yml"


def test_reads_stay_inside_the_project(gate, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "f.yml").write_text(config_map())
    (gate.path / "link.yml").symlink_to(outside / "f.yml")
    gate.write(of_items(f"{{file: '{outside}/f.yml'}}", "{file: link.yml}"))
    gate.run(FLAG).assert_outcomes(skipped=2)
    assert [item["objects"] for item in gate.items] == [[], []]
    gate.run(FLAG, f"--applier-allow-read={outside}").assert_outcomes(passed=2)


def test_fail_under_never_passes_for_want_of_items(gate):
    gate.write(of_items(setting("a"), variables="include_tags: other") | {"test_a.py": "def test_a(): pass"})
    assert gate.run("--applier-inventory", "--applier-fail-under=1").ret == pytest.ExitCode.TESTS_FAILED
    assert gate.run("--applier-fail-under=1").ret == pytest.ExitCode.USAGE_ERROR


def test_cached_urls_are_ignored_by_git_and_quoted_for_each_inventory(gate, applier_http):
    url = applier_http.serve("f.yml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndatum: 1\n")
    result = (
        gate.write(of_items(f"{{file: '{url}'}}"), "a")
        .write(of_items(f"{{file: '{url}'}}"), "b")
        .run("--applier-inventory")
    )
    assert list((gate.path / ".pytest_cache/d/applier-urls").iterdir())
    assert (gate.path / ".pytest_cache/.gitignore").exists()
    assert ["4 | datum: 1" in item["findings"][0]["explanation"] for item in gate.items] == [True, True]
    assert result.stdout.str().count("has no field `datum`") == 1


def test_folder_name_stays_text(gate):
    result = gate.write(of_items(setting("1.10")), "::error::a\n::error::b").run("--applier-inventory", "-vv", "-rA")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert [line for line in result.outlines if line.lstrip().startswith("::")] == []


@pytest.mark.slow
def test_accents_in_an_ascii_locale(gate, monkeypatch):
    gate.write(of_items("{name: café, template: é.yml}") | {"é.yml": of_items()["t.yml"]}, "dépôt")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert gate.run("--applier-inventory", process=True).ret == pytest.ExitCode.OK
    assert list(gate.outcomes.values()) == ["passed"]


def test_replay_flag_wins_over_a_record_key(gate):
    gate.write(of_items(setting("a")) | {"pytest.ini": "[pytest]\napplier_record = new\n", "old/cluster.yml": ""})
    assert gate.run("--applier-inventory", "--applier-replay=old").ret == pytest.ExitCode.OK
    assert not (gate.path / "new").exists()


def test_folder_outside_the_project_is_not_listed(gate, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private-name.yml").write_text("a: 1")
    gate.write(of_items(setting("a")) | {"inventory/host_vars/localhost/a.yml": ""})
    (gate.path / "inventory/host_vars/localhost/more").symlink_to(outside)
    output = gate.run("--applier-inventory").stdout.str()
    assert "localhost/more` is outside the project" in output
    assert "private-name" not in output


def test_report_replaces_a_link(gate):
    gate.write(of_items(setting("a")) | {"other": "kept"})
    (gate.path / "out.sarif").symlink_to("other")
    gate.run("--applier-inventory", "--applier-report=out.sarif")
    assert (gate.path / "other").read_text() == "kept"
