"""Which files of an inventory Ansible reads, and which folders lie round it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator

from pytest_applier.project import Project

VARIABLE_FOLDERS = ("group_vars", "host_vars")
# In the order in which Ansible tries them.
DATA_EXTENSIONS = ("", ".yml", ".yaml", ".json")


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def extension(path: str) -> str:
    return os.path.splitext(path)[1]


def files_below(path: str, wanted: Callable[[str], bool], may_enter: Callable[[str], bool] = bool) -> Iterator[str]:
    """`path` itself, or the files in and below it in order of name. A link that leads back is followed once.

    A folder that may not be entered is given as if it were a file.
    """
    pending, entered = [path], set()
    while pending:
        path = pending.pop()
        if not os.path.isdir(path):
            if os.path.isfile(path):
                yield path
        elif not may_enter(path):
            yield path
        elif (real := os.path.realpath(path)) not in entered:
            entered.add(real)
            pending += filter(wanted, (os.path.join(path, name) for name in reversed(names_in(path))))


def is_variable_file(path: str) -> bool:
    """Whether Ansible reads this file, or enters this folder, inside a folder of variables."""
    name = os.path.basename(path)
    if name.startswith(".") or name.endswith("~"):
        return False
    return not extension(name) or (extension(name) in DATA_EXTENSIONS and not os.path.isdir(path))


def named_as_hosts(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(("hosts", "inventory")) and extension(name) in (*DATA_EXTENSIONS, ".ini", ".toml")


def written_as_hosts(path: str, text: str) -> bool:
    """Whether the text was meant as a hosts file, judged without parsing it, since it may be broken."""
    if extension(path) not in DATA_EXTENSIONS[1:] and re.search(r"(?m)^\ufeff?\[[\w.:-]+\][ \t\r]*(#|$)", text):
        return True
    group = r"""(?m)^\ufeff?["']?(?!spec\b)[\w.-]+["']?:[ \t\r]*\n +(hosts|children):|^\ufeff?all:[ \t\r]*$"""
    return extension(path) in DATA_EXTENSIONS and re.search(group, text) is not None


def written_as_playbook(text: str) -> bool:
    """Whether it is a list with a play or an import in it, judged in the same way."""
    first_line = re.search(r"(?m)^\ufeff? *(?!---)[^#\s\ufeff]", text)
    has_play = re.search(r"[ {.](hosts|import_playbook|include):", text)
    return bool(first_line and first_line[0].endswith("-") and has_play)


def surrounding_folders(project: Project, inventory_dir: str, playbook_dir: str) -> list[str]:
    """Where a run may start, likeliest first. The search ends with the project, or with the repository."""
    folders = [playbook_dir, inventory_dir]
    folder = inventory_dir
    while not os.path.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        folders.append(folder)
    return [folder for folder in dict.fromkeys(folders) if project.contains(folder)]
