"""The filters and tests of ansible.utils on IP addresses and networks."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from functools import partial
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import Misuse, NotModelled

FILTERS = Plugins()
TESTS = Plugins()
_PREFIX = "ansible.utils."
_Interface = ipaddress.IPv4Interface | ipaddress.IPv6Interface


class _Address(NamedTuple):
    typed: str
    interface: _Interface

    @property
    def network(self) -> Any:
        return self.interface.network

    @property
    def size(self) -> int:
        return int(self.network.num_addresses)

    @property
    def offset(self) -> int:
        """How far into its network it lies."""
        return int(self.interface.ip) - int(self.network.network_address)

    @property
    def plain(self) -> str:
        return str(self.interface) if "/" in self.typed else str(self.interface.ip)

    @property
    def is_host(self) -> bool:
        """Whether it names an address, and not only a network."""
        return bool(self.offset) or self.size <= 2

    def usable(self, offset: int) -> str | None:
        """The address at that offset, counted from the end if it is negative, unless it is the first or the last."""
        if "/" not in self.typed:
            raise Misuse("needs a network")
        edge = 0 if self.size == 2 else 1
        offset = offset + self.size if offset < 0 else offset
        return str(self.network[offset]) if edge <= offset < self.size - edge else None

    def first_usable(self) -> str | None:
        return self.usable(0 if self.size == 2 else 1)

    def last_usable(self) -> str | None:
        return self.usable(-1 if self.size == 2 else -2)

    def wrapped(self) -> str:
        address, slash, prefix = self.plain.partition("/")
        return f"[{address}]{slash}{prefix}" if self.interface.version == 6 else self.typed


def _read(value: Any) -> _Address | None:
    if isinstance(value, bool) or not isinstance(value, str | int) or not value:
        return None
    try:
        if str(value).isdigit():
            raise NotModelled("an IP address given as a number")
        return _Address(str(value), ipaddress.ip_interface(value))
    except ValueError:
        return None


_QUERIES: dict[str, Callable[[_Address], Any]] = {
    "": lambda it: it.plain,
    "bool": lambda it: True,
    "address ip": lambda it: str(it.interface.ip) if it.is_host or it.interface.version == 6 else None,
    "host": lambda it: str(it.interface) if it.is_host else None,
    "address/prefix host/prefix gateway gw hostnet router": lambda it: (
        (it.size <= 2 or 0 < it.offset < it.size - 1) and str(it.interface)
    ),
    "cidr": lambda it: str(it.interface),
    "net": lambda it: str(it.network) if it.size > 1 and not it.offset else None,
    "network network_id": lambda it: str(it.network.network_address),
    "subnet network/prefix": lambda it: str(it.network),
    "prefix": lambda it: it.network.prefixlen,
    "netmask": lambda it: str(it.network.netmask),
    "hostmask wildcard": lambda it: str(it.network.hostmask),
    "broadcast": lambda it: str(it.network.broadcast_address) if it.size > 2 else None,
    "size": lambda it: it.size,
    "size_usable": lambda it: {1: 0, 2: 2}.get(it.size, it.size - 2),
    "first_usable": _Address.first_usable,
    "last_usable": _Address.last_usable,
    "next_usable": lambda it: it.usable(it.offset + 1),
    "range_usable": lambda it: it.first_usable() and f"{it.first_usable()}-{it.last_usable()}",
    "type": lambda it: "address" if it.offset or it.size == 1 else "network",
    "version": lambda it: it.interface.version,
    "private": lambda it: None if it.interface.ip.is_global else it.typed,
    "loopback lo": lambda it: it.typed if it.interface.ip.is_loopback else None,
    "revdns": lambda it: it.interface.ip.reverse_pointer + ".",
    "wrap": _Address.wrapped,
}
_QUERIES = {name: answer for names, answer in _QUERIES.items() for name in names.split(" ")}


def ipaddr(value: Any, query: Any = "", version: Any = False) -> Any:
    query = str(query)
    if isinstance(value, list):
        return [answer for member in value if (answer := ipaddr(member, query, version))]
    if not isinstance(value, str | int):
        raise Misuse("needs text, a number or a list")
    it = _read(value)
    if it is None or (version and it.interface.version != int(version)):
        return False
    if query in _QUERIES:
        return _QUERIES[query](it)
    if query.removeprefix("-").isdigit():
        if it.size == 1:
            return it.plain
        return -it.size <= int(query) < it.size and f"{it.network[int(query)]}/{it.network.prefixlen}"
    if within := _read(query):
        inside = within.interface.version == it.interface.version and it.network.subnet_of(within.network)
        return it.typed if inside else None
    raise NotModelled("this query of `ipaddr`")


FILTERS.add(_PREFIX + "ipaddr")(ipaddr)
FILTERS.add(_PREFIX + "ipv4")(partial(ipaddr, version=4))
FILTERS.add(_PREFIX + "ipv6")(partial(ipaddr, version=6))


@FILTERS.add(_PREFIX + "ipwrap")
def ipwrap(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(ipwrap, value))
    return it.wrapped() if (it := _read(value)) else value


@FILTERS.add(_PREFIX + "ipmath")
def ipmath(value: Any, amount: Any) -> str:
    it = _read(value)
    if it is None:
        raise Misuse("needs an IP address")
    return str(it.interface.ip + int(amount))


@FILTERS.add(_PREFIX + "nthhost")
def nthhost(value: Any, query: Any = "") -> Any:
    it = _read(value)
    if it is None or not str(query).removeprefix("-").isdigit():
        return False
    return int(query) < it.size and str(it.network[int(query)])


@FILTERS.add(_PREFIX + "next_nth_usable")
def next_nth_usable(value: Any, offset: Any) -> Any:
    it = _read(value)
    if it is None:
        return False
    return it.usable(it.offset + int(offset)) if it.size > 1 and it.offset + int(offset) >= 0 else None


@FILTERS.add(_PREFIX + "ipsubnet")
def ipsubnet(value: Any, query: Any = "", index: Any = None) -> Any:
    it = _read(value)
    if it is None or query == "":
        return it is not None and str(it.network)
    if not str(query).isdigit() or (it.size == 1 and index is not None):
        raise NotModelled("this use of `ipsubnet`")
    network, prefix = it.network, int(query)
    if prefix > network.max_prefixlen:
        return False
    if it.size == 1:
        return str(network.supernet(new_prefix=prefix))
    if prefix < network.prefixlen:
        raise Misuse("is asked for subnets that are larger than the network")
    count = 2 ** (prefix - network.prefixlen)
    if index is None:
        return str(count)
    return -count <= int(index) < count and f"{network[int(index) % count * (it.size // count)]}/{prefix}"


def _parses(parse: Any) -> Callable[[Any], bool]:
    def test(value: Any) -> bool:
        try:
            parse(str(value))
        except ValueError:
            return False
        return True

    return test


for _name, _parse in {
    "ip": ipaddress.ip_network,
    "ipv4": ipaddress.IPv4Network,
    "ipv6": ipaddress.IPv6Network,
    "ip_address": ipaddress.ip_address,
    "ipv4_address": ipaddress.IPv4Address,
    "ipv6_address": ipaddress.IPv6Address,
}.items():
    TESTS.add(_PREFIX + _name)(_parses(_parse))
