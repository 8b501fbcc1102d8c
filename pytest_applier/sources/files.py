"""Local paths: which files of a folder each program reads, and what was probably meant by one that is missing."""

from __future__ import annotations

import os
from bisect import bisect
from collections.abc import Iterator

from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, nearest

MANIFEST_SUFFIXES = (".json", ".yaml", ".yml")
# Comparing spellings is slow, so in a larger folder only the names that sort nearest are compared.
_MOST_CANDIDATES = 200


def tidy(path: str) -> str:
    """An existing path without its `..`, which after a link do not lead where they seem to."""
    normal = os.path.normpath(path)
    if os.pardir not in path or (os.path.exists(normal) and os.path.samefile(path, normal)):
        return normal
    return os.path.realpath(path)


def manifests_in(project: Project, folder: str, recursive: bool, asked_at: Location | None) -> Iterator[str]:
    """As `oc -f FOLDER`: by suffix, hidden files too, in byte order, and never through a link to a folder."""
    pending = _entries(project, folder, asked_at)[::-1]
    while pending:
        entry = pending.pop()
        if project.files.is_folder(entry) and not project.files.is_link(entry):
            pending += _entries(project, entry, asked_at)[::-1] if recursive else []
        elif entry.endswith(MANIFEST_SUFFIXES):
            yield entry


def visible_files_in(project: Project, folder: str, asked_at: Location | None) -> list[str]:
    """As Ansible's `fileglob` of `FOLDER/*`: any suffix, editor backups too, but no hidden file."""
    entries = _entries(project, folder, asked_at)
    return [entry for entry in entries if not os.path.basename(entry).startswith(".") and project.files.is_file(entry)]


def matches(project: Project, pattern: str, asked_at: Location | None) -> list[str]:
    """As Go's `filepath.Glob`: `*` matches hidden names too, and `**` is no more than `*`."""
    import fnmatch

    found = [os.sep]
    for part in filter(None, pattern.split(os.sep)):
        following = []
        for folder in filter(project.files.is_folder, found):
            if not has_wildcard(part) or os.path.lexists(os.path.join(folder, part)):
                following.append(os.path.join(folder, part))
            else:
                entries = _entries(project, folder, asked_at)
                following += [e for e in entries if fnmatch.fnmatchcase(os.path.basename(e), part.replace("[^", "[!"))]
        # `*/../*/..` would otherwise multiply the same folders without end.
        found = list(dict.fromkeys(tidy(path) for path in following if project.files.exists(path)))
    return found


def has_wildcard(path: str) -> bool:
    return any(character in path for character in "*?[")


def _entries(project: Project, folder: str, asked_at: Location | None) -> list[str]:
    project.require_inside(folder, asked_at)
    if writer := project.files.possible_writer(folder):
        raise ApplierError(project.unknown_file(folder, writer, asked_at))
    try:
        return [os.path.join(folder, name) for name in project.files.names_in(folder)]
    except OSError as failure:
        message = f"cannot read `{project.show(folder)}`: {failure.strerror}"
        raise ApplierError(error("bad-source", message, asked_at)) from None


def missing(project: Project, path: str, asked_at: Location | None) -> Finding:
    """Names the first part of the path that is absent, and its likeliest neighbour."""
    if writer := project.files.possible_writer(path):
        return project.unknown_file(path, writer, asked_at)
    return _missing(project, path, asked_at)._replace(reason=Reason.MISSING_FILE)


def _missing(project: Project, path: str, asked_at: Location | None) -> Finding:
    folder, parts = os.sep, [part for part in path.split(os.sep) if part]
    while len(parts) > 1 and project.files.is_folder(os.path.join(folder, parts[0])):
        folder = os.path.join(folder, parts.pop(0))
    absent = os.path.join(folder, parts[0])
    message = f"no such file: `{project.show(os.path.normpath(path))}`"
    if os.path.islink(absent) and not os.path.exists(absent):
        message += f"; `{project.show(absent)}` is a link to nothing"
        return error("bad-source", message, asked_at, "restore what the link points to")
    if project.files.exists(absent):
        return error("bad-source", f"{message}; `{project.show(absent)}` is not a folder", asked_at, "correct the path")
    if len(parts) > 1:
        message += f"; there is no folder `{project.show(absent)}`"
    neighbour = _neighbour(project, folder, parts[0], folders_only=len(parts) > 1)
    if neighbour is None:
        return error("bad-source", message, asked_at, "correct the path, or add the file")
    message += f"; `{neighbour}` is beside it"
    if neighbour.lower() == parts[0].lower():
        message += ", and differs only in case"
    return error("bad-source", message, asked_at, f"write `{neighbour}` in place of `{parts[0]}`")


def _neighbour(project: Project, folder: str, name: str, folders_only: bool) -> str | None:
    if not project.contains(folder) or (os.path.exists(folder) and not os.access(folder, os.R_OK)):
        return None
    names = sorted(project.files.names_in(folder), key=str.lower)
    if len(names) > _MOST_CANDIDATES:
        first = max(0, bisect(names, name.lower(), key=str.lower) - _MOST_CANDIDATES // 2)
        names = names[first : first + _MOST_CANDIDATES]
    names = [other for other in names if not folders_only or project.files.is_folder(os.path.join(folder, other))]
    same_name = (other for other in names if other.lower() == name.lower())
    same_stem = (other for other in names if _stem(other) == _stem(name) != "")
    return next(same_name, None) or next(same_stem, None) or nearest(name[:255], names)


def _stem(name: str) -> str:
    return name.lower().partition(".")[0]
