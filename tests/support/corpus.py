"""The corpus of real inventories, read in place. Every function skips the test where it is absent."""

from pathlib import Path
from typing import NamedTuple

import yaml

from support.oracles import CHECKOUT, shared

_INDEX = CHECKOUT.parent / "shared" / "corpus" / "index.yml"


class Entry(NamedTuple):
    name: str  # its path below inventories/
    path: Path
    playbook_dir: Path | None
    hosts: tuple[str, ...]
    vars: dict
    applier: str | None  # the release that upstream pins
    items: int
    missing: tuple[str, ...]  # URLs and absolute paths


def names():
    """For `parametrize`. Without the corpus there is one name, for which `entry` skips."""
    return [found.name for found in entries()] if _INDEX.exists() else ["absent"]


def entry(name):
    return next(found for found in entries() if found.name == name)


def entries():
    root = shared("corpus")
    return [
        Entry(
            listed["path"].removeprefix("inventories/"),
            root / listed["path"],
            root / listed["playbook_dir"] if "playbook_dir" in listed else None,
            tuple(listed.get("hosts", ())),
            listed.get("vars", {}),
            listed.get("applier"),
            listed["items"],
            tuple(source if "://" in source else str(root / source) for source in listed.get("missing", ())),
        )
        for listed in yaml.load((root / "index.yml").read_bytes(), yaml.CSafeLoader)
    ]


def variable_arguments(entry, scratch):
    """The values for `--applier-var`. The entry's variables are written to a file in the folder `scratch`."""
    arguments = []
    if entry.vars:
        file = Path(scratch) / "vars.yml"
        file.write_text(yaml.safe_dump(entry.vars), encoding="utf-8")
        arguments.append(f"@{file}")
    if entry.playbook_dir:
        arguments.append(f"playbook_dir='{entry.playbook_dir}'")
    return arguments


def flags(entry, scratch):
    """The arguments that make pytest check one entry offline."""
    root = shared("corpus")
    return [
        str(entry.path),
        f"--applier-inventory={entry.path}",
        "--applier-offline",
        *([f"--applier-hosts={','.join(entry.hosts)}"] if entry.hosts else []),
        *(f"--applier-var={argument}" for argument in variable_arguments(entry, scratch)),
        f"--applier-url-map=https://raw.githubusercontent.com/={root}/urls/raw.githubusercontent.com/",
        f"--applier-seed={root}/cluster-templates",
        f"--applier-allow-read={root}",
    ]
