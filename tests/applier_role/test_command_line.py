"""What the role's own variables and quoting do to an item. Each outcome was seen in a run of the real role."""

import shlex
import subprocess

import pytest

from pytest_applier import assert_clean

from support.inventories import codes, config_map, of_items, setting, value_of

OMITTED = "'{{ absent | default(omit) }}'"


@pytest.mark.parametrize(
    ("items", "code"),
    [
        ([f"{{template: t.yml, namespace: {OMITTED}}}"], "rejected"),
        ([f"{{template: t.yml, params: {OMITTED}}}"], "bad-item"),
        (["{template: t.yml, params: p, namespace: a}", f"{{template: t.yml, params: {OMITTED}}}"], "bad-item"),
    ],
)
def test_omit_does_not_remove_an_items_key(applier, items, code):
    def run(items, **options):
        return applier.run(files=of_items(*items, files={"p": "VALUE=a"}), **options)

    (finding,) = run(items).findings
    assert (finding.code, finding.line, finding.help) == (code, 3 + len(items), "write `''` in place of `omit`")
    assert_clean(run([item.replace("omit", '""') for item in items]))
    assert_clean(run(items, toolchain="ansible=2.21"))


def test_omit_is_harmless_where_the_previous_item_had_no_such_key(applier):
    assert_clean(applier.run(files=of_items("{template: t.yml}", f"{{template: t.yml, params: {OMITTED}}}")))


def test_the_release_that_needs_a_parameter_file(applier):
    files = of_items("{template: t.yml, params: p}", "{template: t.yml}", files={"p": "VALUE=a"})
    assert [item.outcome for item in applier.run(files=files, toolchain="role=v2.0.5").items] == ["passed", "failed"]


def patched(applier, patch, role):
    items = "{file: f.yml}", "{file: f.yml, action: patch, params: p}"
    files = of_items(*items, variables="team: a", files={"f.yml": config_map(), "p": patch})
    return applier.run(files=files, toolchain=f"role={role}")


@pytest.mark.parametrize("patch", ["data:\n  value: 'a'\n", 'data:\n  value: "a"\n', r"{\"data\": {\"value\": \"a\"}}"])
def test_patch_that_survives_double_quotes(applier, patch):
    run = patched(applier, patch, "v2.0.7")
    assert (codes(run), value_of(run)) == ([], "a")


@pytest.mark.parametrize(
    ("patch", "role", "expected"),
    [
        ('{"data": {"value": "a"}}', "v2.0.7", ("rejected", "error")),
        ('data:\n  value: "a b"\n', "v2.0.7", ("bad-item", "error")),
        ("data: {value: $HOME/bin}", "v3.0.4", ("value-changed", "error")),
        ('data: {value: "{{ team }}"}', "v3.0.4", ("layer-collision", "warning")),
    ],
)
def test_patch_that_does_not_arrive_as_meant(applier, patch, role, expected):
    assert codes(patched(applier, patch, role)) == [expected]


@pytest.mark.parametrize(
    ("name", "role", "expected"),
    [("part.j2", "v2.1.0", []), ("part.j2", "v3.0.4", [("bad-source", "error")]), ("files/part.j2", "v3.0.4", [])],
)
def test_a_copied_jinja_file_has_no_neighbours(applier, name, role, expected):
    files = {"files/f.j2": f"{{% include '{name}' %}}", "files/part.j2": config_map()}
    assert codes(applier.run(files=of_items("{file: files/f.j2}", files=files), toolchain=f"role={role}")) == expected


@pytest.mark.parametrize("typed", ["it's on", '"it\'s on"', "'it''s on'"])
def test_the_help_for_an_apostrophe_fits_the_quotes(applier, typed):
    def run(value):
        return applier.run(files=of_items(f"template: t.yml\n    params_from_vars:\n      VALUE: {value}"))

    (finding,) = run(typed).findings
    escaped = finding.help.partition(", or move")[0].split("`")[-2]
    mended = run(typed.replace("t''s" if "''" in typed else "t's", f"t{escaped}s"))
    assert (mended.findings, value_of(mended)) == ([], "it's on")


@pytest.mark.parametrize("value", ["it's on", "'a' \"b\" $c", "plain"])
def test_the_help_for_a_computed_apostrophe_works_for_any_value(applier, value):
    (finding,) = applier.run(files=of_items(setting('"{{ v }}"')), vars={"v": "it's"}).findings
    mended = applier.run(
        files=of_items(setting(finding.help.split("`")[1].replace("EXPRESSION", "v"))), vars={"v": value}
    )
    assert (mended.findings, value_of(mended)) == ([], value)
    done = subprocess.run(["sh", "-c", f"printf %s 'VALUE='{shlex.quote(value)}''"], capture_output=True, text=True)
    assert done.stdout == f"VALUE={value}"
