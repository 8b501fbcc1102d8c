"""What holds of any fix: only its bytes change, a second run changes nothing, and a failure loses nothing."""

import os
import random
import subprocess

import pytest

from pytest_applier.fixes.edits import Draft, Edit, FileText, edited, smallest_edits
from pytest_applier.report.patch import patch_report

from support.files import write_files
from support.fixing import fixed_in, k8s, mending_of, play
from support.inventories import config_map

NOISE = ["", "# é ü 日本 🚀", "#\ttabbed", '# 1.10 "', "  "]
# As typed, and as mended.
VALUES = [("1.10", '"1.10"'), ("010", '"010"'), ("no", '"no"'), ("12:30", '"12:30"'), ("café", "café"), ('"1.10"',) * 2]
FIELDS = [
    ("{{ 80 }}", '"{{ 80 }}"'),
    ("{{ 'é: b' }}", "{{ 'é: b' | to_json }}"),
    ('"é {{ .X }}"', '"é {% raw %}{{ .X }}{% endraw %}"'),
    ("ü", "ü"),
]


def project(seed):
    """The files, and what they must become."""
    chance = random.Random(seed)
    variables, template = [], [("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:",) * 2]
    for number in range(chance.randint(1, 6)):
        space, comment = chance.choice([" ", "   "]), chance.choice(["", " # é", "  #\t1.10"])
        form = chance.choice([f"v{number}:{space}{{a: é, b: %s}}", f"v{number}:\n  b:{space}%s"])
        variables += [tuple(form % value + comment for value in chance.choice(VALUES)), (chance.choice(NOISE),) * 2]
        template += [(f'  k{number}: "é{{{{ v{number}.b }}}}"',) * 2, (chance.choice(NOISE),) * 2]
        template += [tuple(f"  f{number}:{space}{field}" for field in chance.choice(FIELDS))]
    sides = [{"site.yml": play("kubernetes.core.k8s: {namespace: demo, template: é m.j2}").encode()} for _ in range(2)]
    for name, lines in (("group_vars/all.yml", variables), ("templates/é m.j2", template)):
        mark, line_end = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
        last = chance.choice(["", "\n"])
        for side, texts in zip(sides, zip(*lines, strict=True), strict=True):
            side[name] = (mark + "\n".join(texts) + last).replace("\n", line_end).encode()
    return sides


def seeds(quick, total):
    return [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= quick)) for seed in range(total)]


def snapshot(folder):
    return {path: (path.stat().st_ino, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("seed", seeds(4, 40))
def test_only_the_faults_change_and_a_clean_project_is_never_edited(tmp_path, seed):
    before, after = project(seed)
    fixed = fixed_in(tmp_path, before)
    assert fixed.files == after, fixed.summary
    files = snapshot(tmp_path)
    mending_of(tmp_path).save()
    assert snapshot(tmp_path) == files


@pytest.mark.parametrize("seed", seeds(2, 20))
def test_git_applies_the_patch(tmp_path, seed):
    before, after = project(seed)
    fixed = fixed_in(tmp_path, before, saves=False)
    assert fixed.files == before
    git_apply(tmp_path, patch_report(fixed.report))
    assert {name: (tmp_path / name).read_bytes() for name in after} == after


def git_apply(folder, patch):
    (folder / ".git" / "HEAD").unlink()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "apply", "--allow-empty"], input=patch.encode(), cwd=folder, check=True)


def test_a_patch_shows_no_secret(tmp_path):
    secret = config_map(value='"pin {{ pin }}"').replace("ConfigMap", "Secret").replace("\ndata:", "\nstringData:")
    files = {"site.yml": "# é\n" * 20_000 + play(k8s(secret), variables="pin: 0123456")}
    patch = patch_report(fixed_in(tmp_path, files, saves=False).report)
    assert "0123456" not in patch
    git_apply(tmp_path, patch)
    assert (tmp_path / "site.yml").read_text() == files["site.yml"].replace("0123456", '"0123456"')


@pytest.mark.parametrize("seed", range(3))
def test_edits_of_edits_add_up(seed):
    chance = random.Random(seed)
    for _ in range(100):
        text = "".join(chance.choices("ab é\r\n", k=30))
        draft = Draft(FileText(text))
        for _ in range(3):
            cuts = sorted(chance.sample(range(len(text) + 1), min(4, len(text) // 2 * 2)))
            edits = [
                Edit(*span, "".join(chance.choices("ab x", k=chance.randint(0, 6))))
                for span in zip(cuts[::2], cuts[1::2], strict=True)
            ]
            draft = draft.with_edits([small for edit in edits for small in smallest_edits(text, edit)])
            text = edited(text, edits)
            assert draft.text.content == text


TWO_FILES = {
    "site.yml": play(k8s(config_map(value='"{{ a }} {{ b }}"')), variables="a: 1.10"),
    "group_vars/all.yml": "b: 2.20\n",
}


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("function", ["fsync", "chmod", "replace"])
@pytest.mark.parametrize("call", [1, 2])
def test_an_interrupted_fix_loses_nothing(tmp_path, monkeypatch, failure, function, call):
    write_files(tmp_path, TWO_FILES)
    mending, real, calls = mending_of(tmp_path), getattr(os, function), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise failure
        return real(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(os, function, failing)
        try:
            mending.save()
        except KeyboardInterrupt:
            pass
        else:
            assert "No space left" in mending.failure
    expected = {**TWO_FILES, "group_vars/all.yml": 'b: "2.20"\n'} if (function, call) == ("replace", 2) else TWO_FILES
    assert {
        str(path.relative_to(tmp_path)): data.decode() for path, (_, data) in snapshot(tmp_path).items()
    } == expected


@pytest.mark.parametrize(
    ("meddle", "cause"),
    [(lambda path: path.chmod(0o444), "read-only"), (lambda path: path.write_text("- a\n"), "changed during the run")],
)
def test_a_file_that_may_not_be_replaced_stops_every_edit(tmp_path, meddle, cause):
    write_files(tmp_path, TWO_FILES)
    mending = mending_of(tmp_path)
    meddle(tmp_path / "site.yml")
    files = snapshot(tmp_path)
    mending.save()
    assert cause in mending.failure
    assert snapshot(tmp_path) == files


def test_a_link_and_the_permissions_stay(tmp_path):
    write_files(tmp_path, {"site.yml": TWO_FILES["site.yml"], "group_vars/.keep": "", "shared.yml": "b: 2.20\n"})
    (tmp_path / "group_vars/all.yml").symlink_to("../shared.yml")
    (tmp_path / "shared.yml").chmod(0o640)
    mending_of(tmp_path).save()
    assert (tmp_path / "group_vars/all.yml").is_symlink()
    assert ((tmp_path / "shared.yml").read_text(), (tmp_path / "shared.yml").stat().st_mode & 0o777) == (
        'b: "2.20"\n',
        0o640,
    )


@pytest.mark.parametrize(
    ("roles", "sign"),
    [("own/roles", "meta/.galaxy_install_info"), ("own/roles", ".git"), ("elsewhere", "README.md")],
    ids=["installed", "submodule", "outside"],
)
def test_a_role_of_others_is_not_edited(tmp_path, roles, sign):
    task = "- " + k8s(config_map(value='"v{{ tag }}"')).replace("\n", "\n  ")
    write_files(tmp_path / roles / "web", {"tasks/main.yml": task, "defaults/main.yml": "tag: 1.10\n", sign: ""})
    files = snapshot(tmp_path / roles)
    site = play("include_role: {name: web}", k8s(config_map("own", "80")))
    fixed = fixed_in(tmp_path / "own", {"site.yml": site}, check="site.yml", roles_path=tmp_path / roles)
    assert fixed.files == {"site.yml": site.replace("80", '"80"')}
    assert snapshot(tmp_path / roles) == files
