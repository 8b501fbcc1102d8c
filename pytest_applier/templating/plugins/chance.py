"""Filters that draw at random. With a seed they are exact, and without one they give a stand-in."""

from __future__ import annotations

import re
import string
from random import Random
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_size
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import Misuse, NotModelled
from pytest_applier.values.stand_ins import Origin, StandIn, seeded

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_SALT_LETTERS = "./" + string.ascii_letters + string.digits
# What each scheme writes before its salt, and the lengths of the salt and the digest.
_SCHEMES = {
    "md5": ("$1$", 8, 22),
    "sha256": ("$5$rounds={rounds}$", 16, 43),
    "sha512": ("$6$rounds={rounds}$", 16, 86),
    "bcrypt": ("${ident}${rounds:02}$", 22, 31),
}
_USUAL_ROUNDS = {"sha256": 535_000, "sha512": 656_000, "bcrypt": 12}


def exact_chance(run: Operations, seed: Any) -> Random:
    if run.python2:
        raise NotModelled("what Python 2 draws from a seed")
    return Random(seed)


@FILTERS.add("random", takes_run=True)
def random(run: Operations, end: Any, start: Any = None, step: Any = None, seed: Any = None) -> Any:
    if isinstance(end, int):
        choices: Any = range(start or 0, end, step or 1)
    elif start or step:
        raise Misuse("takes `start` and `step` only with an integer")
    elif isinstance(end, str | list | tuple | range):
        choices = end
    else:
        raise Misuse("needs an integer or a list")
    if not choices:
        raise Misuse("has nothing to choose from")
    # `len` overflows on a range as large as `2**64 | random` asks for.
    count = (choices[-1] - choices[0]) // choices.step + 1 if isinstance(choices, range) else len(choices)
    if seed is not None:
        return choices[exact_chance(run, seed).randrange(count)]
    return StandIn(choices[run.scope.stand_ins().index(run.place, count)], run.place, Origin.RANDOM, "random")


@FILTERS.add("shuffle", sight="shape", takes_run=True)
def shuffle(run: Operations, members: Any, seed: Any = None) -> Any:
    if isinstance(members, int | float | None):
        return members
    listed = list(members)
    if seed:
        exact_chance(run, seed).shuffle(listed)
    if seed or len(listed) < 2:
        return listed
    first = run.scope.stand_ins().index(run.place, len(listed))
    return StandIn(listed[first:] + listed[:first], run.place, Origin.RANDOM, "shuffle")


@FILTERS.add("community.general.random_mac", takes_run=True)
def random_mac(run: Operations, prefix: Any, seed: Any = None) -> Any:
    if not isinstance(prefix, str) or not re.fullmatch(r"[\da-f]{2}[^:]*(:[\da-f]{2}[^:]*){0,4}", prefix.lower()):
        raise Misuse("needs the first one to five bytes of an address, such as `52:54:00`")
    chance = run.scope.stand_ins().chance(run.place) if seed is None else exact_chance(run, seed)
    drawn = re.findall("..", f"{chance.randrange(16**9, 16**10):x}")
    address = ":".join([*prefix.lower().split(":"), *drawn][:6])
    return StandIn(address, run.place, Origin.RANDOM, "random_mac") if seed is None else address


@FILTERS.add("password_hash", takes_run=True)
def password_hash(
    run: Operations,
    password: Any,
    hashtype: str = "sha512",
    salt: Any = None,
    salt_size: int | None = None,
    rounds: int | None = None,
    ident: str | None = None,
) -> StandIn:
    """A stand-in even with a salt: the real digest depends on which hashing library Ansible finds."""
    scheme = "bcrypt" if hashtype == "blowfish" else hashtype.removesuffix("_crypt")
    if scheme not in _SCHEMES:
        raise NotModelled("this scheme of `password_hash`")
    prefix, longest_salt, digest_size = _SCHEMES[scheme]
    stable = bool(salt)
    if not salt:
        salt = _letters(run.scope.stand_ins().chance(run.place), salt_size or longest_salt)
    salt = str(salt)
    if len(salt) > longest_salt or (scheme == "bcrypt" and len(salt) < longest_salt):
        raise Misuse(f"needs a salt of {'exactly' if scheme == 'bcrypt' else 'at most'} {longest_salt} characters")
    if not set(salt) <= set(_SALT_LETTERS):
        raise Misuse("needs a salt of letters, digits, `.` and `/`")
    prefix = prefix.format(rounds=int(rounds or _USUAL_ROUNDS.get(scheme, 0)), ident=ident or "2b")
    digest = _letters(seeded(str(password), prefix, salt), digest_size)
    hashed = prefix.replace("rounds=5000$", "") + salt + ("" if scheme == "bcrypt" else "$") + digest
    return StandIn(hashed, run.place, Origin.HASH, "password_hash", stable)


def _letters(chance: Random, count: int) -> str:
    require_size(count * 64)
    return "".join(chance.choices(_SALT_LETTERS, k=count))
