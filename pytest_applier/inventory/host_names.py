"""What a host's entry stands for: `web[01:03].example.com:2222` is three hosts and a port."""

from __future__ import annotations

import itertools
import re
import string
from collections.abc import Iterator, Sequence

from pytest_applier import limits
from pytest_applier.inventory.hosts import too_many_hosts
from pytest_applier.values.findings import ApplierError, Location, error


def expand_hosts(entry: str, location: Location) -> tuple[Iterator[str], int | None]:
    name, port = split_port(entry)
    if "[" not in name:
        return iter([name]), port
    pieces = re.split(r"\[([^\[\]]*)\]", name)
    if any("[" in text for text in pieces[::2]):
        raise _bad_range(location)
    ranges = [_range(text, location) for text in pieces[1::2]]
    count = 1
    for members, _ in ranges:
        count = min(count * len(members), limits.HOSTS + 1)
    if count > limits.HOSTS:
        raise too_many_hosts(location)
    if not count:
        return iter(()), port
    choices = [[text] for text in pieces]
    choices[1::2] = [[str(member).zfill(width) for member in members] for members, width in ranges]
    return map("".join, itertools.product(*choices)), port


def split_port(entry: str) -> tuple[str, int | None]:
    name, _, port = entry.rpartition(":")
    if not re.fullmatch("[0-9]{1,9}", port):
        return entry, None
    if name[:1] + name[-1:] == "[]" and is_address(name[1:-1]):
        return name[1:-1], int(port)
    if re.fullmatch(r"[\w.-]+", re.sub(r"\[\w+:\w+(:\d+)?\]", "0", name)):
        return name, int(port)
    return entry, None


def is_address(text: str) -> bool:
    """Whether it is an IPv6 address, whose colons separate nothing."""
    return re.fullmatch("[0-9a-fA-F:.]+", text) is not None and ("::" in text or text.count(":") == 7)


def _range(text: str, location: Location) -> tuple[Sequence[object], int]:
    """Its members, and the width to which zeros fill them."""
    if letters := re.fullmatch("([a-zA-Z]):([a-zA-Z])(?::([1-9][0-9]{0,8}))?", text):
        start, stop = (string.ascii_letters.index(letter) for letter in letters.group(1, 2))
        if start <= stop:
            return string.ascii_letters[start : stop + 1 : int(letters[3] or 1)], 0
    if digits := re.fullmatch("([0-9]{0,18}):([0-9]{1,18})(?::([1-9][0-9]{0,8}))?", text):
        first, last = digits.group(1, 2)
        width = len(first) if len(first) > 1 and first[0] == "0" else 0
        if width in (0, len(last)):
            return range(int(first or 0), int(last) + 1, int(digits[3] or 1)), width
    raise _bad_range(location)


def _bad_range(location: Location) -> ApplierError:
    help = "write it as `[1:3]`, `[01:10]`, `[a:f]` or `[0:8:2]`"
    return ApplierError(error("bad-item", "this is not a range of hosts", location, help))
