"""Running Helm or Kustomize on untrusted input: no shell, none of the user's settings, and within limits."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import IO

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, unverified

WALL_SECONDS = 60
PROCESSOR_SECONDS = 4
MEMORY_BYTES = 900 * 2**20
_NETWORK_SETTINGS = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")
_PRIVATE_FOLDERS = ("HOME", "TMPDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS")
# A server that does not answer, or wants credentials that are kept from the program, says nothing of the inventory.
_NO_ANSWER = (
    r"(?i)dial tcp|timeout|timed out|proxyconnect|x509|tls:|could not resolve|failed to connect|connection re|\bEOF\b"
    r"|\b(401|403|429|50\d)\b|unauthorized|could not read username|no 'git' program|not allowed"
)


class ProgramResult(NamedTuple):
    succeeded: bool
    output: str
    # The error output on one line, without credentials.
    complaint: str

    @property
    def had_no_answer(self) -> bool:
        return re.search(_NO_ANSWER, self.complaint) is not None


def find_program(name: str) -> str | None:
    path = shutil.which(name)
    return os.path.abspath(path) if path else None


def run_program(
    command: Sequence[str], asked_at: Location | None, uses_network: bool, files: Mapping[str, bytes] = {}
) -> ProgramResult:
    """Runs in a new folder with only `files` in it. Past a limit, raises `not-verified`."""
    name = os.path.basename(command[0])
    with (
        tempfile.TemporaryDirectory(prefix="applier-") as home,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        try:
            for path, data in files.items():
                os.makedirs(os.path.dirname(os.path.join(home, path)), exist_ok=True)
                with open(os.path.join(home, path), "wb") as file:
                    file.write(data)
            process = subprocess.Popen(
                command,
                cwd=home,
                env=_environment(home, uses_network),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as failure:
            raise ApplierError(unverified(f"cannot start `{name}`: {failure}", asked_at)) from None
        try:
            _restrain(process.pid, WALL_SECONDS if uses_network else PROCESSOR_SECONDS)
            exceeded = _wait(process, output, errors)
        finally:
            if process.returncode is None:
                _kill(process)
        complaint = _read(errors, 8192)
        if process.returncode == 2 and re.search("out of memory|cannot allocate memory", complaint):
            exceeded = f"{MEMORY_BYTES // 2**20} MiB of memory"
        if exceeded:
            help = "render it beforehand, and apply the result with `file`"
            raise ApplierError(unverified(f"`{name}` went past the limit of {exceeded}", asked_at, help))
        return ProgramResult(process.returncode == 0, _read(output, limits.RENDERED_CHARACTERS), _one_line(complaint))


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children, where the system has process groups. It may have ended by itself just now."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _environment(home: str, uses_network: bool) -> dict[str, str]:
    kubeconfig = os.path.join(home, "kubeconfig")
    with open(kubeconfig, "w"):
        pass
    passed = ("PATH", *_NETWORK_SETTINGS) if uses_network else ()
    return {
        **{name: value for name, value in os.environ.items() if name.upper() in passed},
        **{name: tempfile.mkdtemp(dir=home) for name in _PRIVATE_FOLDERS},
        "KUBECONFIG": kubeconfig,
        "GIT_ALLOW_PROTOCOL": "http:https" if uses_network else "none",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        # Idle threads would spend the allowance of processor time on a machine with many cores.
        "GOMAXPROCS": "2",
    }


def _restrain(pid: int, seconds: int) -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, seconds))
            resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def _wait(process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> str:
    """The limit that was exceeded, if any."""
    deadline = time.monotonic() + WALL_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
        if any(os.fstat(output.fileno()).st_size > limits.RENDERED_CHARACTERS for output in outputs):
            return f"{limits.RENDERED_CHARACTERS // 2**20} MiB of output"
        if process.returncode is not None:
            return "processor time" if process.returncode < 0 else ""
    return f"{WALL_SECONDS} s"


def _read(file: IO[bytes], size: int) -> str:
    file.seek(0)
    return file.read(size).decode(errors="replace")


def _one_line(complaint: str) -> str:
    start = re.search("^[Ee]rror: ", complaint, re.MULTILINE)
    text = complaint[start.end() if start else 0 :].partition("Use --debug flag")[0]
    return without_credentials(" ".join(text.split()))
