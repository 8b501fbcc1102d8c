"""Answers on disk, one JSON file for each URL: the cache, and recordings. docs/ci.md gives the format."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import tempfile
from typing import Any

from pytest_applier import limits
from pytest_applier.project import Project
from pytest_applier.sources.answer import Answer, NoAnswer
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, error

FORMAT = 1
# JSON's escapes and indentation make a file several times the size of the body that it holds.
_LARGEST_FILE = 10 * limits.FILE_BYTES
_OPTIONAL_FIELDS = ("redirected", "fault", "etag", "last_modified", "redirected_by_308")


class Cache:
    """Only ever saves time: an entry that cannot be read or written is a miss."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def load(self, url: str) -> Answer | None:
        try:
            return _decode(_read(os.path.join(self._folder, _file_name(url))))
        except (OSError, ValueError):
            return None

    def update(self, url: str, answer: Answer) -> None:
        path = os.path.join(self._folder, _file_name(url))
        with contextlib.suppress(OSError):
            if answer.status == 200 and not answer.fault:
                _write(path, _encode(url, answer), 0o600)
            else:
                os.remove(path)


class Recording:
    """Made to be committed: it holds no credentials, no Secret's values, and nothing that varies between runs."""

    def __init__(self, folder: str, project: Project) -> None:
        self._folder = os.path.join(folder, "urls")
        self._project = project
        self._answers: dict[str, Answer | None] | None = None

    def save(self, url: str, answer: Answer) -> None:
        from pytest_applier.sources.stubs import with_secrets_stubbed

        text = with_secrets_stubbed(answer.body.decode("utf-8", "surrogateescape"))
        body = (text or "").encode("utf-8", "surrogateescape")
        entry = _encode(url, answer._replace(body=body, etag="", last_modified=""))
        if text is None:
            entry["withheld"] = True
        try:
            _write(os.path.join(self._folder, _file_name(url)), entry, 0o644)
        except OSError as failure:
            message = f"cannot record into `{self._project.show(self._folder)}`: {failure.strerror}"
            raise ApplierError(error("bad-source", message, help="give `--applier-record` a writable folder")) from None

    def load(self, url: str) -> Answer:
        if self._answers is None:
            # Found by what they hold, so that the files' names are no part of the format.
            names = sorted(os.listdir(self._folder)) if os.path.isdir(self._folder) else []
            self._answers = dict(self._entry(name) for name in names if name.endswith(".json"))
        if _identity(url) not in self._answers:
            raise NoAnswer("is not in the recording", "record again with `--applier-record=DIR`")
        answer = self._answers[_identity(url)]
        if answer is None:
            raise NoAnswer("was left out of the recording, since it holds a Secret that could not be stubbed")
        return answer

    def _entry(self, name: str) -> tuple[str, Answer | None]:
        path = os.path.join(self._folder, name)
        try:
            entry = _read(path)
            return _identity(entry["url"]), None if entry.get("withheld") else _decode(entry)
        except (OSError, ValueError) as failure:
            reason = failure.strerror if isinstance(failure, OSError) else failure
            message = f"the recording `{self._project.show(path)}` cannot be read: {reason}"
            place = Location(path, getattr(failure, "lineno", 0))
            help = "delete it, and record again with `--applier-record=DIR`"
            raise ApplierError(error("bad-source", message, place, help)) from None


def _identity(url: str) -> str:
    return without_credentials(url).partition("#")[0]


def _file_name(url: str) -> str:
    identity = _identity(url)
    last_part = identity.partition("?")[0].rstrip("/").rpartition("/")[2]
    readable = re.sub(r"[^A-Za-z0-9_.-]+", "-", last_part)[:60].strip(".-") or "url"
    return f"{readable}-{hashlib.sha256(identity.encode('utf-8', 'replace')).hexdigest()[:16]}.json"


def _encode(url: str, answer: Answer) -> dict[str, Any]:
    return {
        "version": FORMAT,
        "url": _identity(url),
        "status": answer.status,
        **{name: getattr(answer, name) for name in _OPTIONAL_FIELDS if getattr(answer, name)},
        "lines": answer.body.decode("utf-8", "surrogateescape").split("\n") if answer.body else [],
    }


def _decode(entry: dict[str, Any]) -> Answer:
    status, lines = entry.get("status"), entry.get("lines", [])
    if not isinstance(status, int):
        raise ValueError("`status` is not a number")
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise ValueError("`lines` is not a list of texts")
    optional = {name: entry[name] for name in _OPTIONAL_FIELDS if name in entry}
    for name, value in optional.items():
        if type(value) is not type(Answer._field_defaults[name]):
            raise ValueError(f"`{name}` has the wrong type")
    body = "\n".join(lines).encode("utf-8", "surrogateescape")
    if len(body) > limits.FILE_BYTES:
        raise ValueError("it is too large")
    return Answer(status, body, **optional)


def _read(path: str) -> dict[str, Any]:
    if os.path.getsize(path) > _LARGEST_FILE or not os.path.isfile(path):
        raise ValueError("it is too large, or not a regular file")
    with open(path, "rb") as file:
        try:
            entry = json.load(file)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
    if not isinstance(entry, dict) or not isinstance(entry.get("url"), str):
        raise ValueError("it names no `url`")
    if entry.get("version") != FORMAT:
        raise ValueError(f"its `version` is not {FORMAT}, the newest that this release of pytest-applier reads")
    return entry


def _write(path: str, entry: dict[str, Any], mode: int) -> None:
    """Whole or not at all, since other processes read and write the same folder."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".tmp", dir=os.path.dirname(path))
    try:
        with open(descriptor, "w", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(entry, indent=1) + "\n")
        os.chmod(draft, mode)
        os.replace(draft, path)
    except BaseException:
        os.remove(draft)
        raise
