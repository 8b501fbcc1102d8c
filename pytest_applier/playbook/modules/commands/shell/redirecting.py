"""Where a command's input comes from and its output goes."""

from __future__ import annotations

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.modules.commands.shell.transcript import as_stream
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.texts import NOTHING, as_content, joined
from pytest_applier.values.traced import Traced

_STDOUT, _STDERR, _NOWHERE = "/dev/stdout", "/dev/stderr", "/dev/null"


class Streams:
    def __init__(self, machine: Machine, workdir: str, stdin: Content) -> None:
        self._machine = machine
        self._workdir = workdir
        self.stdin = stdin
        self._destinations = {"1": _STDOUT, "2": _STDERR}
        # What each file holds before the command prints into it.
        self._files: dict[str, Content] = {}

    def redirect(self, descriptor: str, operator: str, target: Traced) -> None:
        machine = self._machine
        if operator.startswith("<<"):
            self.stdin = as_content(target.becomes(f"{target.value}\n") if operator == "<<<" else target, machine.call)
            return
        if operator.endswith("&") and target.value in (*"0123456789", "-"):
            self._destinations[descriptor or "1"] = self._destinations.get(target.value, _NOWHERE)
            return
        path = machine.path(target.value, self._workdir)
        if operator.startswith("<"):
            self.stdin = NOTHING if path == _NOWHERE else machine.read_or_unknown(path, target)
            return
        self._destinations |= dict.fromkeys("12" if "&" in operator else descriptor or "1", path)
        if path not in (_STDOUT, _STDERR, _NOWHERE):
            appends = operator.endswith(">>") and machine.kind(path) not in ("absent", "folder")
            self._files[path] = machine.read_or_unknown(path, target) if appends else NOTHING

    def deliver(self, result: Exit) -> Exit:
        """Writes the files, and gives what is left for the caller to see."""
        if self._destinations == {"1": _STDOUT, "2": _STDERR}:
            return result
        printed = {"2": as_stream(result.stderr), "1": result.stdout}

        def sent_to(path: str) -> list[Content]:
            return [content for stream, content in printed.items() if self._destinations[stream] == path]

        for path, earlier in self._files.items():
            self._machine.write(path, joined([earlier, *sent_to(path)]))
        stderr = joined(sent_to(_STDERR)).text
        return result._replace(stdout=joined(sent_to(_STDOUT)), stderr=stderr if stderr.value else "")
