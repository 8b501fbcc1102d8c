"""Names and other formats of text. Each function lists what is wrong, in the server's words."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

Format = Callable[[str], list[str]]

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(\.{_LABEL})*"
_QUALIFIED = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "must start and end with an alphanumeric character"
_WORD = "alphanumeric characters, '-', '_' or '.'"


def _explained(summary: str, pattern: str, *examples: str) -> str:
    shown = ",  or ".join(f"'{example}'" for example in examples)
    return f"{summary} (e.g. {shown}, regex used for validation is '{pattern}')"


def _remembered(form: Format) -> Format:
    cached = lru_cache(maxsize=512)(form)
    return lambda text: cached(text).copy()


def _matching(pattern: str, longest: int | None, summary: str, *examples: str) -> Format:
    @_remembered
    def faults(text: str) -> list[str]:
        too_long = [f"must be no more than {longest} characters"] if longest and len(text) > longest else []
        return too_long if re.fullmatch(pattern, text) else [*too_long, _explained(summary, pattern, *examples)]

    return faults


_LOWER = "must consist of lower case alphanumeric characters"
dns_subdomain = _matching(
    _SUBDOMAIN, 253, f"a lowercase RFC 1123 subdomain {_LOWER}, '-' or '.', and {_ENDS}", "example.com"
)
_dns_label = _matching(_LABEL, 63, f"a lowercase RFC 1123 label {_LOWER} or '-', and {_ENDS}", "my-name", "123-abc")
dns_1035_label = _matching(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    63,
    f"a DNS-1035 label {_LOWER} or '-', start with an alphabetic character, and end with an alphanumeric character",
    "my-name",
    "abc-123",
)
label_value = _matching(
    f"({_QUALIFIED})?",
    63,
    f"a valid label must be an empty string or consist of {_WORD}, and {_ENDS}",
    "MyValue",
    "my_value",
    "12345",
)
_name_part = _matching(_QUALIFIED, 63, f"must consist of {_WORD}, and {_ENDS}", "MyName", "my.name", "123-abc")
_config_key = _matching(
    "[-._a-zA-Z0-9]+", 253, f"a valid config key must consist of {_WORD}", "key.name", "KEY_NAME", "key-name"
)
percent = _matching(
    "[0-9]+%", None, "a valid percent string must be a numeric string followed by an ending '%'", "1%", "93%"
)
header_name = _matching(
    "[-A-Za-z0-9]+", None, "a valid HTTP header must consist of alphanumeric characters or '-'", "X-Header-Name"
)


def dns_label(text: str) -> list[str]:
    if "." in text and not dns_subdomain(text):
        return ["must not contain dots"]
    return _dns_label(text)


@_remembered
def qualified_name(text: str) -> list[str]:
    prefix, slash, name = text.rpartition("/")
    if "/" in prefix:
        return [f"a qualified name must consist of {_WORD}, with an optional DNS subdomain prefix and '/'"]
    faults = [f"name part {fault}" for fault in _name_part(name)]
    return [f"prefix part {fault}" for fault in dns_subdomain(prefix)] + faults if slash else faults


def config_key(text: str) -> list[str]:
    if text == "." or text.startswith(".."):
        return [f"must not be '{text}'" if text in (".", "..") else "must not start with '..'"]
    return _config_key(text)


def path_segment(text: str) -> list[str]:
    if text in (".", ".."):
        return [f"may not be '{text}'"]
    return [f"may not contain '{character}'" for character in "/%" if character in text]


def port_name(text: str) -> list[str]:
    tests = (
        (len(text) > 15, "must be no more than 15 characters"),
        (
            not re.fullmatch("[-a-z0-9]+", text),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (not re.search("[a-z]", text), "must contain at least one letter (a-z)"),
        ("--" in text, "must not contain consecutive hyphens"),
        (text.startswith("-") or text.endswith("-"), "must not begin or end with a hyphen"),
    )
    return [fault for failed, fault in tests if failed]


def environment_name(text: str) -> list[str]:
    if text.isascii() and text.isprintable() and "=" not in text:
        return []
    return ["a valid environment variable name must consist only of printable ASCII characters other than '='"]


def is_ip(text: str) -> bool:
    """Leading zeros are allowed, as in the fields that predate strict parsing."""
    if ":" not in text:
        parts = text.split(".")
        return len(parts) == 4 and all(re.fullmatch("[0-9]{1,9}", part) and int(part) < 256 for part in parts)
    from ipaddress import IPv6Address

    try:
        return IPv6Address(text).scope_id is None
    except ValueError:
        return False


def ip(text: str) -> list[str]:
    return [] if is_ip(text) else ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"]


def cidr(text: str) -> list[str]:
    address, _, bits = text.partition("/")
    if is_ip(address) and re.fullmatch("[0-9]{1,9}", bits) and int(bits) <= (128 if ":" in address else 32):
        return []
    return ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"]


def no_backsteps(text: str) -> list[str]:
    return ["must not contain '..'"] if ".." in text.split("/") else []


def descending_path(text: str) -> list[str]:
    return (["must be a relative path"] if text.startswith("/") else []) + no_backsteps(text)


def absolute_path(text: str) -> list[str]:
    return [] if text.startswith("/") else ["must be an absolute path"]


def domain_prefixed(text: str) -> list[str]:
    domain, _, rest = text.partition("/")
    return dns_subdomain(domain) if domain and rest else ['must be a domain-prefixed path (such as "acme.io/foo")']
