"""Values that differ on every real run."""

import re

import pytest

from pytest_applier.values.stand_ins import Origin, StandIns, left_to_chance, stand_ins_behind

from support.templating import evaluate, evaluator, traced

PASSWORD = "{{ lookup('password', '/dev/null') }}"
SHAPES = {
    "lookup('password', '/dev/null')": r"[a-z][\w.,:-]{19}",
    "lookup('password', '/dev/null length=8 chars=ascii_lowercase,digits')": r"[a-z][a-z\d]{7}",
    "lookup('password', '/dev/null', chars=['digits'], length=6)": r"[1-9]\d{5}",
    "lookup('password', '/dev/null encrypt=sha512_crypt')": r"\$6\$rounds=656000\$[\w./]{16}\$[\w./]{86}",
    "lookup('community.general.random_string', length=12, special=false)": r"[A-Za-z\d]{12}",
    "lookup('community.general.random_string', min_special=2, override_special='!', upper=false)": r"[a-z\d!]{6}!!",
    "'x' | password_hash('bcrypt')": r"\$2b\$12\$[\w./]{53}",
    "2 | random": "[01]",
    "101 | random(start=50, step=10)": "[5-9]0|100",
    "(2 ** 70) | random | to_uuid": r"[\da-f-]{36}",
    "['a', 'b'] | shuffle | join": "ab|ba",
    "lookup('random_choice', 'a', 'b')": "a|b",
    "'52:54:00' | random_mac": r"52:54:00(:[\da-f]{2}){3}",
    "now(utc=true).isoformat()": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}",
    "now(fmt='%H%M')": r"\d{4}",
    "'%s' | strftime": r"\d{10}",
    "lookup('pipe', 'date')": r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d UTC \d{4}",
    "lookup('pipe', 'date -u +%s%N')": r"\d{19}",
    "lookup('pipe', 'date -d \"2 days ago\" -Iseconds')": r"2025-11-16T[\d:]{8}\+00:00",
}


@pytest.mark.parametrize("expression", SHAPES)
def test_has_the_real_shape_repeats_between_checks_and_differs_in_a_second_run(expression):
    first, again, second = (
        evaluate(f"x{{{{ {expression} }}}}", stand_ins=stand_ins)
        for stand_ins in (StandIns(), StandIns(), StandIns().next_run())
    )
    assert re.fullmatch(SHAPES[expression], first.value[1:])
    assert first.value == again.value != second.value
    assert stand_ins_behind(first)[0].location.line == 99


@pytest.mark.parametrize("toolchain", ["2.18", "2.21"])
def test_each_template_that_reads_a_lazy_variable_draws_again(toolchain):
    ours = evaluator({"password": PASSWORD, "alias": "{{ password }}"}, toolchain)
    read = traced(["{{ alias }}", "{{ alias }}", "{{ password }} {{ password }}"])
    one, other, both = ours.evaluate(read).value
    assert len({one, other, *both.split(), ours.evaluate(read).value[0]}) == 4


def test_time_passes_between_evaluations_but_not_within_one():
    ours = evaluator({"stamp": "{{ now(fmt='%T') }}"})
    one, other = ours.evaluate(traced(["{{ stamp }}", "{{ stamp }}"])).value
    assert one == other < ours.variable("stamp").value


def test_a_password_with_a_path_is_kept_and_never_written(tmp_path):
    template = "{{ lookup('password', 'secret.txt') }}"
    first, second = (evaluate(template, folder=tmp_path, stand_ins=StandIns(number)) for number in (1, 2))
    assert first.value == second.value
    assert [(found.origin, found.stable) for found in stand_ins_behind(first)] == [(Origin.PASSWORD, True)]
    ours = evaluator(folder=tmp_path)
    reads = [ours.evaluate(traced(text)) for text in (template, template, "{{ lookup('file', 'secret.txt') }}")]
    assert [(read.value, len(stand_ins_behind(read))) for read in reads] == [(first.value, 1)] * 3
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "secret.txt").write_text("saved salt=abc\n")
    assert evaluate(template, folder=tmp_path).value == "saved"


def test_a_member_of_the_gathered_time_is_a_stand_in():
    variables = {"ansible_date_time": StandIns().facts(None)["date_time"]}
    read = evaluate("on {{ ansible_date_time.date }}", variables)
    assert (read.value, stand_ins_behind(read)[0].origin) == ("on 2025-11-18", Origin.CLOCK)


@pytest.mark.parametrize(
    ("condition", "by_chance"),
    [
        ("password is match('[A-Z]')", True),
        ("now().weekday() == 6", True),
        ("password | length > 30", False),
        ("password is not defined", False),
        ("1 > 2", False),
    ],
)
def test_a_condition_is_left_to_chance_only_by_content(condition, by_chance):
    verdict = evaluator({"password": PASSWORD}).condition(traced(condition))
    assert (verdict.value, bool(left_to_chance(verdict))) == (False, by_chance)


@pytest.mark.parametrize("command", ["date; id", "date -s now", "date +%s | md5sum", "date -d tuesday", "dated"])
def test_any_other_command_stays_unknown(command):
    assert evaluate(f"{{{{ lookup('pipe', '{command}') }}}}").value.startswith("unknown")
