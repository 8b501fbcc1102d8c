"""What an operator's Dockerfile says of its image."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from pytest_applier.project import Project
from pytest_applier.toolchain import Choice
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced

HOME = "/opt/ansible"
_DOCKERFILES = ("Dockerfile", "Containerfile", os.path.join("build", "Dockerfile"))
_BASE_IMAGE = r"operator-framework/ansible-operator:v(\d{1,9})\.(\d{1,9})"
_LAST_SDK_WITH_ANSIBLE_2_9 = (1, 30)


class Image(NamedTuple):
    # The release of the Operator SDK that it is built on, and the file that says so.
    sdk: tuple[int, int] | None = None
    sdk_origin: str = ""
    environment: Mapping[str, Traced] = {}
    # Each file or folder of the project that is copied in, with its path in the image.
    copies: tuple[tuple[str, str], ...] = ()

    @property
    def ansible(self) -> Choice | None:
        """None where the default will do."""
        return Choice("2.9", self.sdk_origin) if self.sdk and self.sdk <= _LAST_SDK_WITH_ANSIBLE_2_9 else None

    @property
    def meta_variable(self) -> str:
        return "meta" if self.sdk and self.sdk < (1, 0) else "ansible_operator_meta"

    def originals_of(self, path: str) -> Iterator[str]:
        """The places in the project from which what is at this path may have been copied."""
        for source, destination in self.copies:
            if path == destination or path.startswith(f"{destination}/"):
                yield source + path.removeprefix(destination)
            if path == posixpath.join(destination, os.path.basename(source)):
                yield source


def read_image(project: Project, root: str) -> Image:
    image, arguments = Image(), {"HOME": HOME}
    for instruction, text, place in _instructions(project, root):
        name, value = _assignment(text)
        if instruction == "ARG" and value:
            arguments[name] = value
        elif instruction == "ENV":
            image = image._replace(environment={**image.environment, name: filled_in(Traced(value, place))})
        elif instruction == "FROM" and (base := re.search(_BASE_IMAGE, _expanded(text, arguments))):
            image = image._replace(sdk=(int(base[1]), int(base[2])), sdk_origin=project.show(place.file))
        elif instruction in ("COPY", "ADD") and "--from" not in text:
            paths = [word for word in _expanded(text, arguments).split() if not word.startswith("--")]
            destination = posixpath.normpath(posixpath.join(HOME, *paths[-1:]))
            copies = ((os.path.normpath(os.path.join(root, source)), destination) for source in paths[:-1])
            image = image._replace(copies=(*image.copies, *copies))
    return image


def filled_in(value: Traced) -> Traced:
    """A build fills in `${NAME}`, so a word stands for it."""
    text = _expanded(value.value, {"HOME": HOME})
    text = re.sub(r"\$\{(\w+)\}|^\$(\w+)$", lambda name: (name[1] or name[2]).lower().replace("_", "-"), text)
    return Traced(text, value.location, unsafe=True)


def _instructions(project: Project, root: str) -> Iterator[tuple[str, str, Location]]:
    for path in (os.path.join(root, name) for name in _DOCKERFILES):
        with suppress(ApplierError):
            for number, line in enumerate(project.read_text(path).splitlines(), 1):
                if match := re.match(r"(FROM|ARG|ENV|COPY|ADD)\s+(\S.*)", line):
                    yield match[1], match[2], Location(path, number)


def _assignment(text: str) -> tuple[str, str]:
    match = re.match(r"""(\w+)[= ]["']?([^\s"']*)""", text)
    return (match[1], match[2]) if match else (text, "")


def _expanded(text: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda name: values.get(name[1] or name[2], name[0]), text)
