"""The lookups that take one value from an INI or CSV file."""

from __future__ import annotations

import configparser
import csv
import io
import os
import re
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.free_form import read_free_form
from pytest_applier.templating.plugins.file_lookups import read_file
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms, plain
from pytest_applier.templating.values import Misuse, NotModelled
from pytest_applier.values.booleans import is_on
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

LOOKUPS = Lookups()
_INI = {"file": "ansible.ini", "section": "global", "type": "ini", "default": "", "interpolation": True}
_INI |= dict.fromkeys(("re", "case_sensitive", "allow_no_value", "allow_none"), False)
_CSV = {"file": "ansible.csv", "col": 1, "keycol": 0, "delimiter": "TAB", "default": None}


def _settings(term: Traced, options: Options, defaults: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The key to look for, and the settings, which may also follow it in the term."""
    pairs, key = read_free_form(term.value)
    if not key:
        raise Misuse("needs a key to look for")
    if stray := sorted(pairs.keys() - {*defaults, "encoding"}):
        raise Misuse(f"has no setting `{stray[0]}`")
    settings = {**defaults, **plain(options), **pairs}
    if settings.get("encoding", "utf-8").lower().replace("-", "") != "utf8":
        raise NotModelled("a file in another encoding than UTF-8")
    for name, default in defaults.items():
        if isinstance(default, bool):
            settings[name] = is_on(settings[name])
    return key, settings


@LOOKUPS.add("ini")
def ini(run: Operations, terms: Terms, options: Options) -> Terms:
    found = []
    for term in terms:
        key, settings = _settings(term, options, _INI)
        path, text = read_file(run, settings["file"], "ini")
        parser = configparser.ConfigParser(
            allow_no_value=settings["allow_no_value"] or settings["allow_none"],
            interpolation=configparser.BasicInterpolation() if settings["interpolation"] else None,
        )
        if settings["case_sensitive"]:
            parser.optionxform = str  # type: ignore[assignment,method-assign]
        section = "java_properties" if settings["type"] == "properties" else settings["section"]
        with run.budget.interrupting():
            parser.read_string(f"[{section}]\n{text}" if settings["type"] == "properties" else text)
            if section not in parser:
                raise Misuse(f"finds no section `{section}`")
            if settings["re"]:
                values = [value for name, value in parser.items(section) if re.match(key, name)]
            else:
                values = [parser.get(section, key, fallback=settings["default"])]
        note = f"read from {os.path.basename(path)}"
        found += [run.made(value, [term, *options.values()], note) for value in values if value is not None]
    return found


@LOOKUPS.add("csvfile")
def csvfile(run: Operations, terms: Terms, options: Options) -> Terms:
    found = []
    for term in terms:
        key, settings = _settings(term, options, _CSV)
        path, text = read_file(run, settings["file"], "csvfile")
        rows = csv.reader(io.StringIO(text), delimiter=settings["delimiter"].replace("TAB", "\t"))
        cells = (row[int(settings["col"])] for row in rows if row and row[int(settings["keycol"])] == key)
        if (value := next(cells, settings["default"])) is not None:
            found.append(run.made(value, [term, *options.values()], f"read from {os.path.basename(path)}", None))
    return found
