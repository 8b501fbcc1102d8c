"""The lookups that generate text: `password` and `random_string`."""

from __future__ import annotations

import base64
import os
import string
from random import Random
from typing import TYPE_CHECKING, Any

from pytest_applier.file_tree import Content
from pytest_applier.templating.budget import require_size
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.templating.plugins.chance import exact_chance, password_hash
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms, plain
from pytest_applier.templating.values import Misuse
from pytest_applier.values.stand_ins import Origin, StandIn, seeded
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

LOOKUPS = Lookups()
_PASSWORD_DEFAULTS = {"length": 20, "chars": ["ascii_letters", "digits", ".,:-_"], "encrypt": None, "ident": None}
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
# Punctuation, from what YAML, Jinja and the shell mind least.
_MILDEST = "_-.+=/@%^~,:"


def typical_text(chance: Random, alphabet: str, length: int) -> str:
    """Text with each class of the alphabet in it, and none of the bad luck that a real draw has now and then.

    It begins with a letter, so it is no number, and has one mark of punctuation, in the middle.
    """
    require_size(length * 64)
    if length > 0 and not alphabet:
        raise Misuse("has no characters to choose from")
    classes = [found for letters in _CLASSES if (found := [letter for letter in letters if letter in alphabet])]
    classes = classes or [list(alphabet)]
    letters = [chance.choice(classes[position % len(classes)]) for position in range(length)]
    if letters[:1] == ["0"]:
        letters[0] = classes[0][-1]
    marks = [mark for mark in (*_MILDEST, *alphabet) if mark in alphabet and not mark.isalnum()]
    if marks and length > 2:
        letters[length // 2] = marks[0]
    return "".join(letters)


def _drawn(chance: Random, alphabet: str, length: int) -> str:
    require_size(length * 64)
    return "".join(chance.choice(alphabet) for _ in range(length))


def _alphabet(chars: Any) -> str:
    if isinstance(chars, str):
        chars = [*([","] if ",," in chars else []), *chars.split(",")]
    named = (getattr(string, part, part) for part in map(str, chars))
    return "".join(named).replace('"', "").replace("'", "")


def _password_settings(run: Operations, term: str, options: Options) -> tuple[str, dict[str, Any]]:
    path, _, written = term.partition(" ")
    pairs, rest = read_free_form(written)
    path = f"{path} {rest}" if rest else path
    if not term.startswith(path):
        raise Misuse("finds a word without `=` among its settings")
    if stray := sorted(pairs.keys() - {*_PASSWORD_DEFAULTS, "seed"}):
        raise Misuse(f"has no setting `{stray[0]}`")
    # One setting in the term, and Ansible forgets all the named arguments.
    return path, {**_PASSWORD_DEFAULTS, **(pairs or (plain(options) if run.ansible.core_plugins else {}))}


@LOOKUPS.add("password")
def password(run: Operations, terms: Terms, options: Options) -> Terms:
    return [_password(run, term, options) for term in terms]


def _password(run: Operations, term: Traced, options: Options) -> Traced:
    path, settings = _password_settings(run, term.value, options)
    alphabet, length = _alphabet(settings["chars"]), int(settings["length"])
    surroundings = run.scope.surroundings
    project, kept = surroundings.project, path != os.devnull
    path = os.path.normpath(os.path.join((surroundings.search_path or (project.base,))[-1], path))
    found = _saved_password(run, path) if kept else None
    if found is None:
        if settings.get("seed") is not None:
            text = _drawn(exact_chance(run, str(settings["seed"])), alphabet, length)
            found = Traced(text, run.place, note="password")
        else:
            # Named from the project, so that it does not depend on where that is checked out.
            name = project.show(path) if project.is_inside(path) else path
            chance = seeded(name) if kept else run.scope.stand_ins().chance(run.place)
            found = StandIn(typical_text(chance, alphabet, length), run.place, Origin.PASSWORD, "password", kept)
        found.sources = (term, *options.values())
        if kept:
            project.files.write(path, Content(found.becomes(found.value + "\n")))
    if not settings["encrypt"]:
        return found
    salt_size = {"bcrypt": 22, "md5_crypt": 8}.get(settings["encrypt"], 16)
    salt = typical_text(seeded("salt", found.value), string.ascii_letters, salt_size) if kept else None
    hashed: Traced = password_hash(run, found.value, settings["encrypt"], salt, ident=settings["ident"])
    hashed.sources = (found,)
    return hashed


def _saved_password(run: Operations, path: str) -> Traced | None:
    project = run.scope.surroundings.project
    if not (project.contains(path) and project.files.is_file(path)):
        return None
    text = project.read_text(path, run.place).rstrip()
    note = f"read from {os.path.basename(path)}"
    return Traced(text.rpartition(" salt=")[0] or text, run.place, sources=project.history(path), note=note)


@LOOKUPS.add("community.general.random_string")
def random_string(run: Operations, terms: Terms, options: Options) -> Terms:
    given = plain(options)
    similar = given.get("similar_chars", "il1LoO0") if given.get("ignore_similar_chars") else ""

    def allowed(letters: str) -> str:
        return "".join(letter for letter in letters if letter not in similar)

    classes = {
        "upper": allowed(string.ascii_uppercase),
        "lower": allowed(string.ascii_lowercase),
        "numbers": allowed(string.digits),
        "special": given.get("override_special") or allowed(string.punctuation),
    }
    alphabet = given.get("override_all") or "".join(classes[name] for name in classes if given.get(name, True))
    if not alphabet:
        raise Misuse("has no characters to choose from")
    minimums = {"numbers": "min_numeric", "lower": "min_lower", "upper": "min_upper", "special": "min_special"}
    required = (
        [] if given.get("override_all") else [(classes[name], int(given.get(key, 0))) for name, key in minimums.items()]
    )
    rest = int(given.get("length", 8)) - sum(count for _, count in required)
    if given.get("seed") is not None:
        chance = exact_chance(run, str(given["seed"]))
        text = "".join(_drawn(chance, letters, count) for letters, count in (*required, (alphabet, rest)))
    else:
        chance = run.scope.stand_ins().chance(run.place)
        parts = [typical_text(chance, alphabet, rest)]
        parts += [_mild(chance, letters, count) for letters, count in reversed(required)]
        text = "".join(parts)
    if given.get("base64"):
        text = base64.b64encode(text.encode()).decode()
    exact = given.get("seed") is not None
    found = Traced(text, run.place) if exact else StandIn(text, run.place, Origin.PASSWORD, "random_string")
    found.sources = tuple(options.values())
    return [found]


def _mild(chance: Random, alphabet: str, length: int) -> str:
    return _drawn(chance, "".join(mark for mark in _MILDEST[:3] if mark in alphabet) or alphabet, length)


@LOOKUPS.add("random_choice", needs="nothing")
def random_choice(run: Operations, terms: Terms, options: Options) -> Terms:
    if len(terms) < 2:
        return terms
    chosen = terms[run.scope.stand_ins().index(run.place, len(terms))]
    found = StandIn(chosen.value, run.place, Origin.RANDOM, "random_choice")
    found.sources = (chosen,)
    return [found]
