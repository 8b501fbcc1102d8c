"""The releases and the platform that a check assumes, chosen from what is asked for and what the project implies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from pytest_applier.records import NamedTuple
from pytest_applier.releases.ansible import ANSIBLE_2_9, ANSIBLES, Ansible
from pytest_applier.releases.role import NEWEST_ROLE, ROLES, RoleRelease
from pytest_applier.values.findings import ApplierError, Severity, error


class Platform(NamedTuple):
    name: str
    # How bad it is to use what only OpenShift 3 and its client accept. None: no fault.
    legacy_severity: Severity | None
    serves_openshift: bool = True


_PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("any", "warning"),
        Platform("openshift-3", None),
        Platform("openshift-4", "error"),
        Platform("kubernetes", "error", serves_openshift=False),
    )
}


class Toolchain(NamedTuple):
    role: RoleRelease
    ansible: Ansible
    native: bool  # jinja2_native
    python2: bool
    platform: Platform
    # The release that was asked for, where it is not one that we know and `role` only stands in for it.
    unknown_role: str = ""
    follows_308: bool = True  # `urllib` does from Python 3.11


class Choice(NamedTuple):
    """A setting that the project implies, and where it says so."""

    value: str
    origin: str


# As `--applier-toolchain` takes it.
NEWEST_ANSIBLE = f"ansible={ANSIBLES[max(ANSIBLES)].release}"
_KEYS = ("role", "ansible", "native", "python", "platform")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@lru_cache(maxsize=64)
def parse_toolchain(text: str = "") -> Toolchain:
    """The toolchain for text such as "role=v2.1.2,ansible=2.9,native=true,python=2.7,platform=any"."""
    return choose_toolchain(text, {})[0]


def choose_toolchain(text: str, implied: Mapping[str, Choice], shows_role: bool = True) -> tuple[Toolchain, list[str]]:
    """Fills in what `text` leaves out. Also gives lines for the header: what was chosen, and from where."""
    chosen = {**implied, **{key: Choice(value, "given") for key, value in _split(text).items()}}

    def pick(key: str, default: str) -> str:
        return chosen.setdefault(key, Choice(default, "default")).value

    asked_role = pick("role", NEWEST_ROLE.release)
    role = _nearest_role(asked_role)
    python_asked = chosen["python"].value if "python" in chosen else ""
    oldest = min(role.usual_ansible, ANSIBLE_2_9.release, key=_numbers)
    ansible = _nearest_ansible(pick("ansible", oldest if python_asked.startswith("2") else role.usual_ansible))
    runs_on_python2 = _numbers(ansible.release) <= _numbers(ANSIBLE_2_9.release)
    python = pick("python", role.usual_python if runs_on_python2 else "3")
    native, platform = pick("native", "false").lower(), pick("platform", "any")
    if not re.fullmatch(r"2(\.7[.\d]*)?|3(\.[.\d]+)?", python):
        raise _mistake(f"`python={python}` is neither `2.7` nor `3`")
    if python.startswith("2") and not runs_on_python2:
        raise _mistake(f"Ansible {ansible.release} does not run on Python 2.7", "use `ansible=2.9` or `python=3`")
    if native not in _BOOLEANS:
        raise _mistake(f"`native={native}` is neither `true` nor `false`")
    if platform not in _PLATFORMS:
        raise _mistake(f"`platform={platform}` is not one of {', '.join(_PLATFORMS)}")
    unknown_role = "" if role.release.lstrip("v") == asked_role.lstrip("v") else asked_role
    toolchain = Toolchain(role, ansible, _BOOLEANS[native], python.startswith("2"), _PLATFORMS[platform], unknown_role)
    # Where only the major release is given, the one that this Ansible was used with.
    minor = _numbers(python)[1:2] or ((8,) if runs_on_python2 else (11,))
    toolchain = toolchain._replace(follows_308=minor >= (11,))
    summary = ", ".join(
        f"{key} {chosen[key].value} ({chosen[key].origin})" for key in _KEYS if shows_role or key != "role"
    )
    return toolchain, [f"toolchain: {summary}", *_caveats(toolchain, chosen["ansible"].value)]


def _split(text: str) -> dict[str, str]:
    given = {}
    for part in filter(str.strip, text.split(",")):
        key, _, value = (piece.strip() for piece in part.partition("="))
        if key not in _KEYS or not value:
            raise _mistake(f"`{part.strip()}` is not KEY=VALUE with a key of {', '.join(_KEYS)}")
        given[key] = value
    return given


def _mistake(message: str, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", f"in the toolchain, {message}", help=help))


def _numbers(version: str) -> tuple[int, ...]:
    match = re.fullmatch(r"v?(\d{1,9}(?:\.\d{1,9})*)(?:[-.]?[a-z].*)?", version)
    return tuple(map(int, match[1].split("."))) if match else ()


def _nearest_role(asked: str) -> RoleRelease:
    """A branch or a commit is taken for the newest release."""
    numbers = _numbers(asked)
    if len(numbers) < 2 and not asked.startswith("v"):
        return NEWEST_ROLE
    earlier = [role for role in ROLES.values() if _numbers(role.release)[: len(numbers)] <= numbers]
    return earlier[-1] if earlier else ROLES["v2.0.0"]


def _nearest_ansible(asked: str) -> Ansible:
    numbers = _numbers(asked)
    if len(numbers) < 2 or numbers[0] != 2:
        raise _mistake(f"`ansible={asked}` is not a release of ansible-core", "write it as `2.9` or `2.18`")
    return ANSIBLES[max(first for first in ANSIBLES if first <= numbers)]


def _caveats(toolchain: Toolchain, asked_ansible: str) -> Iterator[str]:
    role, ansible = toolchain.role, toolchain.ansible
    if toolchain.unknown_role:
        yield f"note: no evidence for role {toolchain.unknown_role}; checking as the nearest release, {role.release}"
    if _numbers(asked_ansible)[:2] != _numbers(ansible.release):
        yield f"note: no evidence for Ansible {asked_ansible}; checking as the nearest release, {ansible.release}"
    if not toolchain.python2 and not role.loads_on_python3:
        yield f"note: role {role.release} does not load on Python 3; assuming that it starts"
    if not role.reads_oc_4_version and toolchain.platform.legacy_severity:
        yield f"note: role {role.release} stops on `oc` 4 without `skip_version_checks`; assuming that it starts"
    if _numbers(ansible.release) > _numbers(role.newest_ansible_that_loads_it):
        remedy = " without ALLOW_BROKEN_CONDITIONALS" if ansible.data_tagging else ""
        yield f"note: role {role.release} does not load on Ansible {ansible.release}{remedy}; assuming that it starts"
