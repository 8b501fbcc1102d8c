"""A location, once it is known what it is."""

from __future__ import annotations

from typing import Literal

from pytest_applier.records import NamedTuple
from pytest_applier.sources.fetch import Document
from pytest_applier.values.findings import Location


class Source(NamedTuple):
    kind: Literal["file", "directory", "url", "cluster"]
    location: str  # an absolute path, a URL without its credentials, or a Template's name as it was typed
    asked_at: Location | None = None
    # For a Template on the cluster. Without a namespace it is in the item's.
    namespace: str = ""
    name: str = ""
    document: Document | None = None  # what a URL gave
    members: tuple[Source, ...] = ()  # what a pattern or a list with commas stands for; the kind is then "directory"
    read_by_ansible: bool = False  # as a `.j2` file and a patch are; the client reads all else
