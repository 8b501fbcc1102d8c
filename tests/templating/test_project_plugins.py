"""The project's own filter and test plugins, and names that no plugin answers to."""

import sys
from textwrap import dedent

import pytest

from pytest_applier.project import Project
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import reasons

from support.files import write_files
from support.templating import evaluate

FILES = {
    "filter_plugins/own.py": """
        from ansible.errors import AnsibleFilterError
        from ansible.module_utils._text import to_text
        from ansible.plugins.filter.core import combine

        open(__file__ + ".ran", "w").close()

        def without_nulls(value):
            if not isinstance(value, dict):
                return value
            for key in [key for key in value if value[key] is None]:
                del value[key]
            return value

        def refuse(value):
            raise AnsibleFilterError("no " + value)

        def late(value):
            import absent_package

        class FilterModule:
            def filters(self):
                return {
                    "without_nulls": without_nulls, "refuse": refuse, "late": late, "quote": lambda text: f"<{text}>",
                    "lowers": lambda texts: (to_text(text).lower() for text in texts), "merge": combine,
                }
    """,
    "filter_plugins/deep.py": """
        from ansible.template import Templar

        class FilterModule:
            def filters(self):
                return {"deep": Templar}
    """,
    "filter_plugins/optional.py": """
        try:
            import absent_extra
        except ImportError:
            absent_extra = None

        class FilterModule:
            def filters(self):
                return {"optional": lambda value: print(value) or absent_extra.parse(value)}
    """,
    "filter_plugins/broken.py": "def (",
    "configured/sizes.py": """
        class TestModule:
            def tests(self):
                return dict([("big", lambda number: number > 9)])
    """,
    "acme/plugins/module_utils/words.py": "SUFFIX = '!'",
    "acme/plugins/filter/shout.py": """
        from ansible_collections.acme.tools.plugins.module_utils.words import SUFFIX
        from ..module_utils import words

        class FilterModule:
            def filters(self):
                return {"shout": lambda text: text + SUFFIX + words.SUFFIX}
    """,
}


@pytest.fixture
def ask(tmp_path):
    write_files(tmp_path, {name: dedent(text) for name, text in FILES.items()})

    def ask(expression, load=True):
        project = Project([str(tmp_path)], str(tmp_path))
        collections = {"acme.tools": str(tmp_path / "acme")}
        plugins = ProjectPlugins(project, load, {"test": [str(tmp_path / "configured")]}, collections.get)
        plugins.add_beside(str(tmp_path))
        return evaluate(f"{{{{ {expression} }}}}", {"pair": {"a": None, "b": 1}}, folder=tmp_path, plugins=plugins)

    return ask


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[pair | without_nulls, pair]", [{"b": 1}, {"a": None, "b": 1}]),
        ("missing | without_nulls | default('x')", "x"),
        ("['A', 1] | lowers", ["a", "1"]),
        ("pair | merge({'a': 2})", {"a": 2, "b": 1}),
        ("['a' | quote, 'a' | ansible.builtin.quote]", ["<a>", "a"]),
        ("[1, 10] | select('big')", [10]),
        ("'a' | acme.tools.shout", "a!!"),
    ],
)
def test_they_run_when_asked_for(ask, expression, value):
    assert ask(expression).value == value
    assert not [name for name in sys.modules if name.startswith(("ansible.", "applier_project_plugin"))]


@pytest.mark.parametrize("expression", ["pair | without_nulls", "1 is big", "'a' | acme.tools.shout", "'a' | lowers"])
def test_otherwise_none_runs_and_the_help_names_the_flag(ask, expression, tmp_path):
    assert "--applier-load-plugins" in reasons(ask(expression, load=False))[0].help
    assert not list(tmp_path.rglob("*.ran"))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 | late", "imports `absent_package`, which is not installed"),
        ("1 | optional", "imports `absent_extra`, which is not installed"),
        ("1 | deep", "imports a part of `ansible.template`"),
        ("lookup('pipe', 'id') | refuse", "the lookup `pipe`"),
        ("1 | other.tools.shout", "the filter `other.tools.shout` is not modelled"),
        ("1 | nothing_like_it", "the filter `nothing_like_it` is not modelled"),
    ],
)
def test_what_cannot_run_is_unknown(ask, expression, cause, capsys):
    assert cause in reasons(ask(expression))[0].message
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("expression", "message", "help"),
    [
        ("'secret' | refuse", "the filter `refuse` fails on text (AnsibleFilterError)", ""),
        ("missing | lowers", "`missing` is not defined", "define it"),
        ("1 | defualt(2)", "Ansible has no filter `defualt`", "`default`"),
        ("1 | toYaml", "Ansible has no filter `toYaml`", "`to_yaml`"),
        ("1 is define", "Ansible has no test `define`", "`defined`"),
        ("lookup('templates', 'x')", "Ansible has no lookup `templates`", "`template`"),
        ("1 | ansible.builtin.without_nulls", "Ansible has no filter `ansible.builtin.without_nulls`", ""),
    ],
)
def test_errors(ask, expression, message, help):
    with pytest.raises(ApplierError) as failure:
        ask(expression)
    assert failure.value.finding.message == message
    assert help in failure.value.finding.help
