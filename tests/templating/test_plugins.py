"""Filters, tests and lookups, against the answers of real Ansible."""

import json
import random
import re
import subprocess

import pytest

from pytest_applier.templating.plugins.names import modelled_names
from pytest_applier.values.findings import Reason
from pytest_applier.values.unknown import is_unknown, reasons

from support import plugin_questions, templating_questions
from support.real_templar import comparable, our_answer, programs
from support.templating import TOOLCHAINS, evaluate, evaluator, traced

RECORDED = json.loads(plugin_questions.RECORDED.read_text())


@pytest.mark.parametrize("toolchain", plugin_questions.TOOLCHAINS)
def test_every_recorded_answer(toolchain, tmp_path):
    plugin_questions.write_files(tmp_path)
    ours = evaluator(plugin_questions.VARIABLES, toolchain, tmp_path)
    wrong = []
    for template in plugin_questions.templates(toolchain):
        mine, real = our_answer(ours, {"template": template}), RECORDED[template][toolchain]
        if mine is None or comparable(mine) != comparable(real):
            wrong.append(f"{template}\n    real: {real}\n    ours: {mine}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.oracle
@pytest.mark.parametrize("toolchain", plugin_questions.TOOLCHAINS)
def test_real_ansible_still_gives_them(toolchain, tmp_path):
    has_netaddr = subprocess.run([programs(toolchain) / "python", "-c", "import netaddr"]).returncode == 0
    real = plugin_questions.ask_ansible(toolchain, tmp_path)
    asked = [template for template in real if has_netaddr or not re.search(r"\bip|nth|password_hash", template)]
    assert {template: comparable(real[template]) for template in asked} == {
        template: comparable(RECORDED[template][toolchain]) for template in asked
    }


def test_the_catalogues_ask_about_every_plugin():
    questions = [templating_questions.catalogue(name) for name in TOOLCHAINS]
    words = set(re.findall(r"\w+", str([questions, list(RECORDED)])))
    names = {name.rpartition(".")[2] for kind in ("filter", "test", "lookup") for name in modelled_names(kind)}
    assert set(filter(str.isidentifier, names)) - words == set()


PARTLY_KNOWN = {"pods": [{"name": "a", "status": "{{ lookup('url', 'x') }}"}, {"name": "b", "status": {"up": True}}]}


@pytest.mark.parametrize(
    ("query", "answer"),
    [("[].name", ["a", "b"]), ("length(@)", 2), ("[?name=='b'].status.up", [True]), ("[].status | length(@)", 2)],
)
def test_a_query_passes_an_unknown_value_by(query, answer):
    assert evaluate("{{ [pods | json_query(query)] }}", {**PARTLY_KNOWN, "query": query}).value == [answer]


@pytest.mark.parametrize("query", ["[].status.up", "[?status].name", "[?status=='x']", "[0].status[]", "[0].status.*"])
def test_a_query_that_looks_into_one_is_unknown(query):
    answer = evaluate("{{ pods | json_query(query) }}", {**PARTLY_KNOWN, "query": query})
    assert is_unknown(answer.value)
    assert "`url`" in reasons(answer)[0].message


def test_an_unset_environment_variable_is_an_input():
    (reason,) = reasons(evaluate("{{ lookup('env', 'APPLIER_TEST_UNSET') }}"))
    assert (reason.reason, reason.variable) == (Reason.INPUT, "$APPLIER_TEST_UNSET")


def test_a_known_environment_is_the_whole_of_it():
    template = "{{ query('env', 'IMAGE', 'PATH') }}"
    assert evaluate(template, environment={"IMAGE": traced("web:1")}).value == ["web:1", ""]


@pytest.mark.parametrize("terms", [["{{ missing }}.yml", "a.yml"], [{"files": ["{{ missing }}.yml", "a.yml"]}]])
def test_with_first_found_passes_over_an_undefined_name(terms, tmp_path):
    plugin_questions.write_files(tmp_path)
    assert evaluator(folder=tmp_path).lookup("first_found", traced(terms)).value == [str(tmp_path / "files/a.yml")]


def test_any_arguments_give_a_value_or_an_error_that_quotes_none(tmp_path):
    chance = random.Random(1)
    values = [*plugin_questions.VARIABLES, "missing", "omit", "lookup('url', 'x')", "now()", "-1", "10 ** 12", "'\\0'"]
    forms = {"filter": "{1} | {0}({2})", "test": "{1} is {0}({2})", "lookup": "query('{0}', {1}, {2})"}
    for toolchain in plugin_questions.TOOLCHAINS:
        ours = evaluator(plugin_questions.VARIABLES, toolchain, tmp_path)
        for kind, form in forms.items():
            for name in sorted(name for name in modelled_names(kind) if name[0].isalpha()):
                arguments = ", ".join(chance.choices(values, k=chance.randrange(3)))
                answer = our_answer(
                    ours, {"template": f"{{{{ {form.format(name, chance.choice(values), arguments)} }}}}"}
                )
                names_a_file = kind == "lookup"
                assert names_a_file or "café" not in (answer or {}).get("error", "")
