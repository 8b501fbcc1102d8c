"""The lookups that only rearrange their terms, which is what `with_items` and its like use."""

from __future__ import annotations

import itertools
import math
import re
from typing import TYPE_CHECKING

from pytest_applier.templating.budget import require_count, require_size
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.templating.operators import remainder
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms
from pytest_applier.templating.values import Misuse
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

LOOKUPS = Lookups()
_SHORT_SEQUENCE = r"(?:(\w+)-)?(0x[\da-fA-F]+|\d+)(?:/(\w+))?(?::(.+))?"


def _spread(run: Operations, terms: Terms) -> Terms:
    return [member for term in terms for member in (run.each(term) if isinstance(term.value, list | tuple) else [term])]


def _row(run: Operations, members: Terms) -> Traced:
    return Traced.sequence(members, run.place)


def _lists(run: Operations, terms: Terms) -> list[Terms]:
    if not terms:
        raise Misuse("needs at least one list")
    return [run.each(term) if isinstance(term.value, list | tuple | dict) else [run.decided(term)] for term in terms]


@LOOKUPS.add("community.general.flattened", needs="nothing")
def _flattened(run: Operations, terms: Terms, options: Options) -> Terms:
    while any(isinstance(term.value, list | tuple) for term in terms):
        terms = _spread(run, terms)
    return terms


@LOOKUPS.add("indexed_items", needs="nothing")
def _indexed_items(run: Operations, terms: Terms, options: Options) -> Terms:
    return [_row(run, [Traced(index), member]) for index, member in enumerate(_spread(run, terms))]


@LOOKUPS.add("dict", needs="nothing")
def _dict(run: Operations, terms: Terms, options: Options) -> Terms:
    pairs = []
    for term in terms:
        if not isinstance(run.decided(term).value, dict):
            raise Misuse(f"needs a mapping, and gets {type_name(term.value)}")
        for key, member in term.items():
            pair = {"key": Traced(key, member.key_location or term.location), "value": member}
            pairs.append(Traced.mapping(pair, member.location))
    return pairs


@LOOKUPS.add("nested", "community.general.cartesian", needs="nothing")
def _nested(run: Operations, terms: Terms, options: Options) -> Terms:
    lists = _lists(run, terms)
    require_count(math.prod(float(len(members)) for members in lists) * len(lists) * 4)
    return [_row(run, _spread(run, list(row))) for row in itertools.product(*lists)]


@LOOKUPS.add("together", needs="nothing")
def _together(run: Operations, terms: Terms, options: Options) -> Terms:
    rows = itertools.zip_longest(*_lists(run, terms), fillvalue=Traced(None))
    return [_row(run, _spread(run, list(row))) for row in rows]


@LOOKUPS.add("subelements", needs="nothing")
def _subelements(run: Operations, terms: Terms, options: Options) -> Terms:
    if len(terms) not in (2, 3) or not isinstance(run.decided(terms[0]).value, list | dict):
        raise Misuse("needs a list of mappings, and a key")
    skip_missing = len(terms) == 3 and terms[2].value.get("skip_missing") in (True, "yes", "true", "True")
    rows = []
    for parent in terms[0].members():
        if not isinstance(run.decided(parent).value, dict):
            raise Misuse(f"needs mappings, and gets {type_name(parent.value)}")
        path = run.decided(terms[1]).value.split(".")
        children: Traced | None = parent
        for key in path:
            children = children and run.decided(children).get(key)
        if parent.value.get("skipped") or (children is None and skip_missing):
            continue
        if children is None or not isinstance(run.decided(children).value, list):
            raise Misuse(f"finds no list under `{terms[1].value}` in a member")
        rows += [_row(run, [_without(parent, path), child]) for child in children.members()]
    return rows


def _without(mapping: Traced, path: list[str]) -> Traced:
    """The lookup, unlike the filter, takes the list out of its parent."""
    parts = dict(mapping.items())
    if len(path) == 1:
        del parts[path[0]]
    else:
        parts[path[0]] = _without(parts[path[0]], path[1:])
    return Traced.mapping(parts, mapping.location)


@LOOKUPS.add("sequence", needs="nothing")
def _sequence(run: Operations, terms: Terms, options: Options) -> Terms:
    found = []
    for term in terms or ([Traced("")] if options and "sequence(no term)" not in run.ansible.lacks else []):
        written = str(run.decided(term).value)
        settings = {key: str(run.decided(option).value) for key, option in options.items()}
        settings = settings if run.ansible.core_plugins else {}
        if short := re.fullmatch(_SHORT_SEQUENCE, written):
            given = zip(("start", "end", "stride", "format"), short.groups(), strict=True)
            settings.update({key: setting for key, setting in given if setting})
        else:
            pairs, rest = read_free_form(written)
            settings.update({**pairs, rest: ""} if rest else pairs)
        has_one_end = ("end" in settings) != ("count" in settings)
        if not has_one_end or settings.keys() - {"start", "end", "stride", "format", "count"}:
            raise Misuse("needs either `end` or `count`, and takes `start`, `stride` and `format`")
        start, stride = int(settings.get("start", "1"), 0), int(settings.get("stride", "1"), 0)
        end = int(settings["end"], 0) if "end" in settings else start + int(settings["count"], 0) * stride - 1
        if settings.get("count") == "0":
            continue
        if "end" in settings and (end - start) * stride < 0:
            raise Misuse("has a `stride` that leads away from `end`")
        numbers = range(start, end + (1 if stride > 0 else -1), stride) if stride else range(0)
        form = settings.get("format", "%d")
        require_size(len(numbers) * (64 + len(remainder(form, start))))
        found += [term.becomes(form % number, "sequence") for number in numbers]
    return found


LOOKUPS.add("list", needs="nothing")(lambda run, terms, options: terms)
LOOKUPS.add("items", needs="nothing")(lambda run, terms, options: _spread(run, terms))
