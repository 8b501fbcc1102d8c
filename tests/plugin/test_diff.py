"""`--applier-diff`."""

import json
import subprocess

import pytest

from support.inventories import SECRET_TEMPLATE, TEMPLATE, config_map, deployment, of_items, setting

pytestmark = pytest.mark.slow  # each starts git
DIFF = ("--applier-inventory", "--applier-diff=HEAD")
GENERATING = TEMPLATE.replace("value: unset", "generate: expression, from: '[a-z]{12}'")


def git(gate, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, cwd=gate.path, check=True, capture_output=True, text=True).stdout


def commit(gate, files, folder="."):
    gate.write(files, folder).write({".gitignore": "report.json\n__pycache__\nvendor/\n"})
    for command in ("init -q", "add -A", "commit -qm files"):
        git(gate, *command.split())
    return gate


def changes(gate):
    listed = json.loads((gate.path / "report.json").read_text())["changes"]
    return [(one["object"], one["path"], one["before"], one["after"]) for one in listed]


def test_objects_are_added_removed_and_changed_by_field(gate):
    def files(replicas, name, variables):
        manifest = deployment(replicas, f"env: {json.dumps([{'name': one} for one in variables])}")
        return of_items("{file: d.yml, namespace: shop}", setting("x", name), files={"d.yml": manifest})

    commit(gate, files(2, "old", "BC")).write(files(3, "new", "ABC"))
    state = git(gate, "status", "--porcelain")
    result = gate.run(*DIFF, "--applier-report=vendor/out.md")
    assert state == git(gate, "status", "--porcelain")
    assert result.ret == pytest.ExitCode.OK
    first = json.loads((gate.path / "report.json").read_text())["changes"][0]
    assert first == {"object": "Deployment/web", "namespace": "shop", "path": "spec.replicas", "before": 2, "after": 3}
    shown = """\
changes since HEAD: 1 object added, 1 object removed, 1 object changed
  ~ Deployment/web in shop
      spec.replicas: 2 -> 3
      spec.template.spec.containers[0].env[0]: (absent) -> {"name": "A"}
  + ConfigMap/new in default: added
  - ConfigMap/old in default: removed
"""
    assert shown in result.stdout.str()
    assert shown in (gate.path / "vendor/out.md").read_text()
    assert [(path, bool(old), bool(new)) for _, path, old, new in changes(gate)[2:]] == [("", 0, 1), ("", 1, 0)]


def test_secret_is_masked_on_both_sides_and_its_change_shows(gate):
    secret = "{template: s.yml, params_from_vars: {VALUE: %s}}"
    commit(gate, of_items(secret % "tr0ub4dor", setting("x", "copy"), files={"s.yml": SECRET_TEMPLATE}))
    output = gate.write(of_items(secret % "c0rrecth0rse", setting("tr0ub4dor", "copy"))).run(*DIFF).stdout.str()
    assert changes(gate) == [
        ("Secret/settings", "stringData.value", "***", "***"),
        ("ConfigMap/copy", "data.value", "x", "***"),
    ]
    assert not any(text in output for text in ("tr0ub4dor", "c0rrecth0rse"))


def test_generated_values_stand_ins_unknowns_and_the_checkouts_path_never_differ(gate):
    values = """\
  password: "{{ lookup('password', '/dev/null') | b64encode }}"
  unknown: "{{ lookup('pipe', 'id') }}"
  path: "{{ playbook_dir }}"
  text: "%s {{ 100000 | random }}"
"""
    manifest = config_map("made") + values

    def files(name, lines, word):
        more = {"g.yml": GENERATING, "f.j2": "\n" * lines + manifest % word}
        return of_items(f"{{name: {name}, template: g.yml}}", "{file: f.j2}", files=more)

    commit(gate, files("one", 0, "old")).write(files("two", 3, "new")).run(*DIFF)
    assert changes(gate) == [("ConfigMap/made", "data.text", "old <a random value>", "new <a random value>")]


def test_only_the_final_state_counts(gate):
    patch = "{file: f.yml, action: patch, params: p.yml}"
    files = {"f.yml": config_map(), "p.yml": "data: {value: b}", "g.yml": config_map("gone")}
    commit(gate, of_items("{file: f.yml}", patch, "{file: g.yml}", "{file: g.yml, action: delete}", files=files))
    gate.write(of_items(setting("b"))).run(*DIFF)
    assert changes(gate) == []


def test_targets_that_come_and_go(gate):
    commit(gate, of_items(setting("x", "old")), "a")
    git(gate, "rm", "-qr", "a")
    gate.write(of_items(setting("x", "new")), "b").run(*DIFF)
    assert [name for name, *_ in changes(gate)] == ["ConfigMap/new", "ConfigMap/old"]
    gate.run("--applier-inventory=b", "--applier-diff=HEAD").stdout.fnmatch_lines(["*note: nothing runs at HEAD*"])
    assert [name for name, *_ in changes(gate)] == ["ConfigMap/new"]


@pytest.mark.parametrize(
    ("file", "text", "flags"),
    [
        ("pytest.ini", "[pytest]\napplier_var = v=%s", []),
        ("pyproject.toml", "[tool.pytest.ini_options]\napplier_var = ['v=%s']", []),
        ("pyproject.toml", "[tool.pytest-applier.profiles.a]\nvar = {v = '%s'}", []),
        ("v.yml", "v: %s", ["--applier-var=@{}/v.yml"]),
    ],
    ids=["ini", "toml", "profile", "file"],
)
def test_the_revisions_own_settings_count(gate, file, text, flags):
    commit(gate, of_items(setting("'{{ v }}'")) | {file: text % "old"}).write({file: text % "new"})
    gate.run(*DIFF, *(flag.format(gate.path) for flag in flags))
    assert changes(gate) == [("ConfigMap/settings", "data.value", "old", "new")]


def test_ignored_files_and_new_seeds_serve_both_sides(gate):
    commit(gate, of_items("{file: vendor/f.yml}", "{template: openshift//settings}"))
    gate.write({"vendor/f.yml": config_map("vendored"), "seed.yml": TEMPLATE})
    gate.run(*DIFF, "--applier-seed=seed.yml").stdout.fnmatch_lines(["changes since HEAD: none"])


def test_broken_revision_changes_no_verdict(gate):
    commit(gate, of_items("{file: absent.yml}")).write(of_items(setting("x")))
    result = gate.run(*DIFF)
    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines(["*note: 1 test at HEAD stopped before making any object*"])


def test_under_xdist(gate):
    commit(gate, of_items(setting("a"))).write(of_items(setting("b"))).run(*DIFF, "-n", "2", process=True)
    assert changes(gate) == [("ConfigMap/settings", "data.value", "a", "b")]


def test_revision_that_cannot_be_read_is_a_usage_error(gate, monkeypatch):
    def refusal(name):
        result = gate.run("--applier-inventory=inventory", f"--applier-diff={name}")
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        return result.stderr.str()

    gate.write(of_items(setting("x")))
    assert "needs a git repository" in refusal("HEAD")
    commit(commit(gate, {}), {"more": ""})
    assert "unknown revision" in refusal("nope")
    assert "unknown revision" in refusal("HEAD~1..HEAD")
    assert "does not name a git revision" in refusal("--output=x")
    git(gate, "clone", "-q", "--depth=1", gate.path.as_uri(), "shallow")
    monkeypatch.chdir(gate.path / "shallow")
    assert "this shallow clone does not have" in refusal("HEAD~1")


def test_playbook(gate):
    def play(size):
        definition = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, namespace: shop}}, data: {{{size}}}}}"
        return f"- hosts: localhost\n  tasks:\n  - kubernetes.core.k8s: {{definition: {definition}}}\n"

    commit(gate, {"site.yml": play("size: s") + play("kept: k"), "other.yml": play("other: o")})
    gate.write({"site.yml": play("size: m") + play("kept: k")}).run(
        "site.yml", "--applier-check", "--applier-diff=HEAD"
    )
    assert changes(gate) == [("ConfigMap/a", "data.size", "s", "m")]
