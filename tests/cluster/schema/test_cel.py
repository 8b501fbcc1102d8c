"""Each rule goes to the fake and to a real server, which must agree."""

import pytest

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.schema.cel import holds

from support.clusters import widget, widget_definition

_TEXT = {"type": "string", "maxLength": 20}
_FIELDS = {"name": _TEXT, "a-b": _TEXT, "absent": _TEXT, "tags": {"type": "array", "maxItems": 5, "items": _TEXT}}
_SPEC = {"size": 2, "name": "web", "a-b": "x", "tags": ["a", "bc"]}
_RULES = {
    "has(self.name) && has(self.absent) || !has(self.name) && !has(self.absent)": False,
    "has(self.name) == has(self.size)": True,
    "self.absent == 'a'": False,
    "self.absent == 'a' || self.size >= 2": True,
    "!(self.absent == 'a' && self.size < 2)": True,
    'self.size > 2 ? has(self.absent) : self.name != "web"': False,
    "self.name in ['db', 'web'] && 'bc' in self.tags": True,
    "self.a__dash__b.size() == size(self.tags)": False,
    "self.tags.all(tag, tag.matches('^[a-z]$'))": False,
    "self.tags.exists(tag, tag.startsWith('b') && tag.endsWith('c') && !tag.contains('\\\\'))": True,
    "self.name.matches(r'^\\w+$')": True,
}


def test_rules_hold_or_not(cluster):
    fields = {f"case{n}": {"type": "object", "properties": {"size": {"type": "integer"}, **_FIELDS}} for n in range(11)}
    for field, rule in zip(fields.values(), _RULES, strict=True):
        field["x-kubernetes-validations"] = [{"rule": rule}]
    cluster.apply(widget_definition(**fields))
    resource = cluster.backend.resource("example.com/v1", "Widget")
    with pytest.raises(Refusal) as raised:
        cluster.backend.create(resource, widget(**dict.fromkeys(fields, _SPEC)), "default", WriteOptions(dry_run=True))
    refused = {cause.path[1] for cause in raised.value.causes}
    assert {rule: name not in refused for name, rule in zip(fields, _RULES, strict=True)} == _RULES


@pytest.mark.parametrize(
    "rule",
    [
        "self == oldSelf",
        "self.size + 1 < 2",
        "self.name < 'a'",
        "self.tags == ['x']",
        "isURL(self.name)",
        "self.?absent.hasValue()",
        "self.absent == null",
        "self.name == '\\u0061'",
        "has(self)",
        "self.size",
        "'",
        "",
        "(" * 150 + "false" + ")" * 150,
    ],
)
def test_what_is_not_understood_has_no_verdict(rule):
    assert holds(rule, _SPEC, lambda steps: None) is None
