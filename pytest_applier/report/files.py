"""Writes a report in the format that its name asks for."""

from __future__ import annotations

import os
from importlib import import_module

from pytest_applier.report.content import Report

# For each of `settings.REPORT_SUFFIXES`, a module of this package and its function from a `Report` to text.
_FORMATS = {
    ".json": ("json_file", "json_report"),
    ".sarif": ("sarif", "sarif_report"),
    ".md": ("markdown", "markdown_report"),
    ".lcov": ("coverage", "lcov_report"),
    ".patch": ("patch", "patch_report"),
}


def write_report(path: str, report: Report) -> None:
    module, function = next(maker for suffix, maker in _FORMATS.items() if path.endswith(suffix))
    replace_file(path, getattr(import_module(f"pytest_applier.report.{module}"), function)(report))


def replace_file(path: str, text: str) -> None:
    """Whole or not at all. A link is replaced too, since a pull request can add one to have another file written."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.remove(draft)
