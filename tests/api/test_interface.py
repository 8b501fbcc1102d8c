"""The `applier` fixture, and that each assertion fails when it should."""

import pytest

import pytest_applier
from pytest_applier import ApplierError, assert_clean, assert_evaluated_late, assert_resolves, assert_type_preserved

from support.files import write_files
from support.inventories import TEMPLATE, as_template, deployment, entry, inventory, of_items, role, setting

DISCOVER = role("discover", "- set_fact: {zone: east, unread: 1}\n")
STEP = "pre_steps: [{role: discover}]"
SERVICE = {"a": {"b": 80}, "service": {"port": "{{ a.b | int }}"}}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(
        tmp_path, of_items(setting("'{{ v }}'"), variables="v: x\nn: '{{ 1 + 1 }}'") | {"p": "VALUE=from-file\n"}
    )
    return tmp_path


def test_public_names():
    assert all(getattr(pytest_applier, name) for name in pytest_applier.__all__)
    assert not hasattr(pytest_applier, "absent")


def test_run_applies_to_the_cluster(applier, applier_cluster, here):
    run = applier.run("inventory", vars={"v": "given"}, report="out/report.json")
    assert [(item.kind, item.outcome, item.findings) for item in run.items] == [("content", "passed", [])]
    assert applier_cluster.get("ConfigMap", "settings")["data"] == run.objects[0]["data"] == {"value": "given"}
    assert run.items[0].id in (here / "out" / "report.json").read_text()


@pytest.mark.parametrize("options", [{"inventory": "absent"}, {"toolchain": "role"}, {"seed": "absent"}])
def test_run_raises_no_applier_error(applier, here, options):
    assert [item.outcome for item in applier.run(**options).items] == ["failed"]


def test_run_refuses_an_unknown_keyword(applier):
    with pytest.raises(TypeError, match="'ofline'"):
        applier.run(ofline=True)


def test_object_must_be_exactly_one(applier):
    run = applier.run(files=of_items(setting("a", more=", namespace: a"), setting("b", more=", namespace: b")))
    assert run.object("ConfigMap/settings", namespace="b")["data"] == {"value": "b"}
    with pytest.raises(KeyError, match="namespaces a, b"):
        run.object("ConfigMap/settings")
    with pytest.raises(KeyError, match="did you mean ConfigMap/settings"):
        run.object("ConfigMap/setings")


def test_evaluate(applier):
    assert applier.evaluate("{{ a.b }}", vars=SERVICE) == "80"
    assert applier.evaluate({"k": ["{{ a.b }}"]}, vars=SERVICE, toolchain="native=true") == {"k": [80]}


@pytest.mark.parametrize(
    ("template", "code"), [("{{ nope }}", "undefined-variable"), ("{{ lookup('pipe', 'id') }}", "not-verified")]
)
def test_evaluate_raises(applier, template, code):
    with pytest.raises(ApplierError) as raised:
        applier.evaluate(template)
    assert raised.value.finding.code == code


def test_variables_are_lazy_and_read_only(applier, here):
    variables = applier.variables({**SERVICE, "broken": "{{ nope }}"})
    variables["service"]["port"] = "changed"
    assert (variables["service"], list(variables), "nope" in variables) == (
        {"port": "80"},
        ["a", "service", "broken"],
        False,
    )
    with pytest.raises(TypeError):
        variables["a"] = 1
    assert applier.variables("inventory", toolchain="ansible=2.21")["n"] == 2


def test_cast(applier):
    assert [applier.cast("2", name) for name in ("int", "str", "list")] == [2, "2", ["2"]]
    with pytest.raises(ApplierError, match="type-mismatch"):
        applier.cast("two", "int")


def test_process(applier, applier_http, here):
    assert (
        applier.process(applier_http.serve("t.yml", as_template(deployment("${{N}}"), "N")), {"N": 2})[0]["spec"][
            "replicas"
        ]
        == 2
    )
    assert applier.process("t.yml", "p")[0]["data"] == {"value": "from-file"}
    (here / "t.j2").write_text(TEMPLATE.replace("unset", "{{ v }}"))
    assert applier.process("t.j2", vars={"v": "rendered"})[0]["data"] == {"value": "rendered"}
    with pytest.raises(ApplierError, match="apostrophe"):
        applier.process("t.yml", {"VALUE": "it's"})


def test_resolve_gives_the_roles_own_crash_as_the_cause(applier):
    with pytest.raises(ApplierError) as raised:
        applier.resolve("openshift//name", toolchain="role=v2.0.7,python=2.7")
    assert (raised.value.finding.code, isinstance(raised.value.__cause__, IOError)) == ("bad-source", True)


def test_assert_resolves(applier, applier_cluster, applier_http, here):
    assert_resolves(applier.resolve("t.yml"), "file")
    assert_resolves(applier.resolve(applier_http.serve("t.yml", TEMPLATE)), "url")
    with pytest.raises(AssertionError, match="resolves to a file, not to a url"):
        assert_resolves(applier.resolve("t.yml"), "url")
    stored = applier.resolve("openshift//settings")
    with pytest.raises(AssertionError, match="oc get template settings -n openshift"):
        assert_resolves(stored, "cluster")
    applier_cluster.seed("t.yml")
    assert_resolves(stored, "cluster")


@pytest.mark.parametrize("item", [setting("1.10"), setting("true"), "{template: openshift//absent}"])
def test_assert_clean_fails_on_any_finding(applier, item):
    with pytest.raises(AssertionError, match=r"(?s)inventory::localhost::app.*--> inventory/group_vars/all.yml:4"):
        assert_clean(applier.run(files=of_items(item)))


def test_assert_clean_can_allow_warnings_and_nothing_else(applier):
    warned = applier.run(files=of_items(setting("true")))
    assert [finding.severity for finding in warned.findings] == ["warning"]
    assert_clean(warned, allow_warnings=True)
    with pytest.raises(AssertionError, match="not-verified"):
        assert_clean(applier.run(files=of_items("{template: openshift//absent}")), allow_warnings=True)


def test_assert_clean_fails_without_items(applier):
    with pytest.raises(AssertionError, match="no items"):
        assert_clean(applier.run(files=of_items(setting("x")), vars={"include_tags": "none"}))


def test_assert_evaluated_late(applier):
    files = inventory(
        entry(setting("'{{ zone }}{{ plain }}'"), more=STEP), variables="zone: ''\nplain: a", files=DISCOVER
    )
    run = applier.run(files=files)
    assert_evaluated_late(run, "zone")
    with pytest.raises(AssertionError, match="no step sets `plain`"):
        assert_evaluated_late(run, "plain")
    with pytest.raises(AssertionError, match="no item reads `unread`"):
        assert_evaluated_late(run, "unread")
    with pytest.raises(AssertionError, match=r"(?s)early-evaluation.*roles/discover/tasks/main.yml:1"):
        assert_evaluated_late(applier.run(files=files, toolchain="role=v2.1.0", ignore="early-evaluation"), "zone")


def test_assert_type_preserved_for_variables(applier):
    assert_type_preserved(applier.variables(SERVICE, toolchain="ansible=2.21"), "service.port", int)
    with pytest.raises(AssertionError, match=r"(?s)80 +integer .*a\.b.*renders this expression as text"):
        assert_type_preserved(applier.variables(SERVICE), "service.port", int)
    with pytest.raises(AssertionError, match="should be an integer"):
        assert_type_preserved(applier.variables({"flag": True}), "flag", int)
    with pytest.raises(AssertionError, match="not-verified"):
        assert_type_preserved(applier.variables({"a": "{{ lookup('pipe', 'id') }}"}), "a", str)


def test_assert_type_preserved_for_objects(applier):
    template = as_template(deployment("${{N}}", "env: [{name: a.b, value: '${N}'}]"), "N")
    web = applier.run(files=of_items("{template: f.yml, params_from_vars: {N: 2}}", files={"f.yml": template})).object(
        "Deployment/web"
    )
    assert_type_preserved(web, "spec.replicas", int)
    assert_type_preserved({"labels": {"a.io/b": 1}}, "labels.a.io/b", int)
    with pytest.raises(AssertionError, match=r"(?s)2 +integer +inventory/group_vars/all.yml:4.*always gives text"):
        assert_type_preserved(web, "spec.template.spec.containers[0].env.0.value", int)
    with pytest.raises(AssertionError, match="did you mean `replicas`"):
        assert_type_preserved(web, "spec.replica", int)


@pytest.mark.slow
def test_each_test_gets_a_clean_cluster_and_its_toolchains(pytester):
    pytester.makepyfile(
        """
        import pytest

        def test_option(applier, applier_cluster, applier_toolchain):
            with pytest.raises(Exception, match="not found"):
                applier_cluster.get("Namespace", "mine")
            applier_cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "mine"}})
            assert applier.evaluate("{{ 1 + 1 }}") == {"ansible=2.9": "2", "ansible=2.21": 2}[applier_toolchain]

        @pytest.mark.applier_toolchain("native=true")
        def test_marker(applier):
            assert applier.evaluate("{{ none }}x") == "Nonex"
        """
    )
    result = pytester.runpytest_subprocess("-v", "--applier-toolchain=ansible=2.9", "--applier-toolchain=ansible=2.21")
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["*test_option[[]ansible=2.9[]] PASSED*"])


def test_a_traceback_shows_only_the_users_frames(pytester):
    pytester.makepyfile("""
        def test_evaluate(applier): applier.evaluate("{{ absent }}")
        def test_variables(applier): applier.variables({"a": "{{ absent }}"})["a"]
        def test_cast(applier): applier.cast("x", "int")
        def test_crash(applier): applier.resolve("openshift//a", toolchain="role=v2.0.7,python=2.7")
    """)
    result = pytester.runpytest("--tb=short", "-p", "no:hypothesispytest")
    result.assert_outcomes(failed=4)
    result.stdout.no_re_match_line(r".*(pytest_applier/|contextlib).*\.py:\d+")
