"""Ansible's host patterns, such as `web:&staging:!web3` and `seed-hosts[0]`."""

from __future__ import annotations

import fnmatch
import re
import time
import warnings
from collections.abc import Collection

from pytest_applier import limits
from pytest_applier.inventory.host_names import is_address, split_port
from pytest_applier.inventory.hosts import HostList
from pytest_applier.values.findings import ApplierError, Location, error, unverified

_LONGEST_NAME = 255
_MOST_COMPARISONS = 2_000_000


def split_pattern(pattern: str) -> list[str]:
    if "," in pattern:
        terms = pattern.split(",")
    elif is_address(pattern) or split_port(pattern)[1] is not None:
        terms = [pattern]
    else:
        terms = re.findall(r"(?:[^\s:\[\]]|\[[^\[\]]*\])+", pattern)
    return [term.strip() for term in terms if term.strip()]


def select_hosts(hosts: HostList, terms: list[str], location: Location | None = None) -> list[str]:
    """The hosts in the order named. Wherever `&` and `!` terms stand, they apply to all the others."""
    if len(set(terms)) * (len(hosts.hosts) + len(hosts.groups)) > _MOST_COMPARISONS:
        message = f"this host pattern takes more than the limit of {_MOST_COMPARISONS:,} comparisons"
        raise ApplierError(limits.refusal(message, location))
    chosen: dict[str, None] = {}
    plain = [term for term in terms if term[0] not in "&!"] or ["all"]
    for term in dict.fromkeys(plain + [term for term in terms if term[0] in "&!"]):
        if term[0] in "&!":
            named = set(_hosts_of_term(hosts, term[1:], location))
            chosen = {name: None for name in chosen if (name in named) == (term[0] == "&")}
        else:
            chosen.update(dict.fromkeys([term] if term in hosts.hosts else _hosts_of_term(hosts, term, location)))
    return list(chosen)


def without_subscript(term: str) -> tuple[str, slice]:
    match = re.fullmatch(r"([^~].*)\[(?:(-?[0-9]{1,9})|([0-9]{1,9})[:-]([0-9]{0,9}))\]", term)
    if not match:
        return term, slice(None)
    if match[2]:
        return match[1], slice(int(match[2]), int(match[2]) + 1 or None)
    # The end is included.
    return match[1], slice(int(match[3]), int(match[4]) + 1 if match[4] else None)


def _hosts_of_term(hosts: HostList, term: str, location: Location | None) -> list[str]:
    name, subscript = without_subscript(term)
    groups = _matching(name, hosts.groups, location)
    found = hosts.members(*groups)
    if not groups or any(sign in name for sign in "~.?*["):
        found += _matching(name, hosts.hosts, location)
    if not found and (local := hosts.find(name)):
        found = [local.name]
    return found[subscript]


def _matching(pattern: str, names: Collection[str], location: Location | None) -> list[str]:
    if pattern.startswith("~"):
        return matching_expression(pattern[1:], names, location)
    if len(pattern) <= _LONGEST_NAME and any(sign in pattern for sign in "?*["):
        return [name for name in names if fnmatch.fnmatchcase(name, pattern)]
    return [pattern] if pattern in names else []


def matching_expression(expression: str, names: Collection[str], location: Location | None) -> list[str]:
    """The names that start with a match. Python cannot interrupt one, so what could take for ever is refused."""
    signs = re.sub(r"\\.", "", expression[: _LONGEST_NAME + 1])
    repeats, choices = sum(map(signs.count, "*+{")), sum(map(signs.count, "?("))
    if len(expression) > _LONGEST_NAME or re.search(r"\)[*+{]", signs) or repeats > 3 or 2 * repeats + choices > 8:
        help = "name the hosts with `--applier-hosts`, or use `*`"
        raise ApplierError(unverified("this regular expression is too intricate to be run safely", location, help))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compiled = re.compile(expression)
    except (re.error, OverflowError) as failure:
        raise ApplierError(error("bad-item", f"invalid regular expression: {failure}", location)) from None
    deadline = time.process_time() + limits.PATTERN_SECONDS
    found = []
    for name in names:
        _require_time(deadline, location)
        if compiled.match(name[:_LONGEST_NAME]):
            found.append(name)
    return found


def _require_time(deadline: float, location: Location | None) -> None:
    if time.process_time() > deadline:
        message = f"this host pattern takes longer than the limit of {limits.PATTERN_SECONDS:g} s"
        raise ApplierError(limits.refusal(message, location))
