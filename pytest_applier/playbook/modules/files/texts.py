"""A task's text as the content of a file or a pipe, and the way back from a part of it to what wrote it."""

from __future__ import annotations

from pytest_applier.file_tree import Content
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced


def as_content(text: Traced, task: Location) -> Content:
    place = text.location or task
    return Content(text, lambda start, end: (place, (text,)))
