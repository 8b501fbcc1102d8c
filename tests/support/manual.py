"""Reads the examples in the manual."""

import re

from support.oracles import CHECKOUT, FIXTURES

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def page(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


def finding_examples():
    """The code, the file, the faulty line, the right line, and the explanation shown."""
    sections = re.findall(r"(?ms)^## `([a-z-]+)`\n(.*?)(?=^## |\Z)", page("docs/findings.md"))
    return [
        (code, path[4:], fault[1:], fix[1:], blocks(text, "text")[0])
        for code, text in sections
        for path, fault, fix in map(str.splitlines, blocks(text, "diff"))
    ]


def quickstart_files():
    folder = FIXTURES / "quickstart"
    paths = (path for path in folder.rglob("*") if path.is_file() and ".pytest_cache" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
