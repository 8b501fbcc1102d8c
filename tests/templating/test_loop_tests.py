"""Tests inside loops take a short way, which must give what Jinja gives."""

import re

import jinja2
import pytest

from pytest_applier import limits

from support.inventories import codes, of_items

USERS = [{"name": f"u{number}", "team": number % 3} for number in range(12)]
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: >-\n    x"


def rendered(applier, loops, **options):
    files = of_items("{file: t.j2}", variables=f"users: {USERS}", files={"t.j2": f"{HEAD}{loops}\n"})
    return applier.run(files=files, **options)


def nested(test, teams=3):
    inner = f"{{% for user in users if {test} %}}{{{{ user.name }}}}{{% endfor %}}"
    outer = f"{{% for team in range({teams}) %}}{{% set seen.n = team %}}{inner};{{% endfor %}}"
    return "{% set seen = namespace(n=0) %}" + outer


@pytest.mark.parametrize(
    "test",
    [
        "user.name is match('u' ~ team ~ '$')",
        "user.name is not match('u' ~ team)",
        "user.name.endswith(team | string)",
        "user.name.startswith(('u1', 'u2'))",
        "user.name | replace('u', '') | int % 3 == team",
        "user.team + team == 2",
        "user.team == seen.n + 0",
        "user.team == loop.index0 + 0",
        "user.missing | default(team) == 1",
    ],
)
def test_the_short_way_agrees_with_jinja(applier, test):
    environment = jinja2.Environment()
    environment.tests["match"] = lambda text, pattern: bool(re.match(pattern, text))
    wanted = environment.from_string(nested(test)).render(users=USERS)
    (made,) = rendered(applier, nested(test)).objects
    assert made["data"]["a"] == "x" + wanted


def test_an_invalid_pattern_is_still_reported(applier):
    (finding,) = rendered(applier, nested("user.name is match('(' ~ team)")).findings
    assert "invalid regular expression" in finding.message


def test_a_match_costs_a_few_steps(applier, monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_STEPS", 8 * 100 * len(USERS))
    assert codes(rendered(applier, nested("user.name | lower is match('u' ~ team ~ '$')", 100))) == []
