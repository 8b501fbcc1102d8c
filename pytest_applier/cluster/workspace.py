"""A temporary folder and the programs started for it, none of which outlives this process."""

from __future__ import annotations

import atexit
import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence

from pytest_applier.cluster.real import keeper
from pytest_applier.values.findings import ApplierError, error

_open: list[Workspace] = []
# Each of these can point a client at one of the user's own clusters.
_CLUSTER_VARIABLES = ("KUBECONFIG", "KUBERNETES_", "K8S_AUTH_", "HELM_KUBE", "HELM_NAMESPACE", "POD_NAMESPACE")


class Workspace:
    def __init__(self) -> None:
        # In a session of its own, so that a signal to our process group does not reach it.
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._owner = os.getpid()
        self._processes: dict[subprocess.Popen[bytes], float] = {}
        self._commands: list[tuple[list[str], dict[str, str]]] = []
        self.folder = tempfile.mkdtemp(prefix="pytest-applier-")
        self._tell_keeper()
        _close_on_exit(self)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def write(self, name: str, text: str) -> str:
        with open(os.open(self.path(name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(text.encode())
        return self.path(name)

    def read(self, name: str) -> str:
        with open(self.path(name), encoding="utf-8", errors="replace") as file:
            return file.read()

    def start(
        self, command: Sequence[str], log: str, environment: Mapping[str, str], grace: float = 0
    ) -> subprocess.Popen[bytes]:
        """Starts a program whose output goes to the file `log`. `grace` is its time to stop before it is killed."""
        with open(self.path(log), "wb") as output:
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as failure:
                raise cannot_use(f"cannot run `{command[0]}`: {failure.strerror}") from None
        self._processes[process] = grace
        self._tell_keeper()
        return process

    @staticmethod
    def wait(process: subprocess.Popen[bytes], timeout: float | None = None) -> int:
        """Without a timeout, `Popen.wait` holds a lock that our signal handler needs to see the program end."""
        return process.wait(math.inf if timeout is None else timeout)

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        """Ends a program, and whatever it started."""
        keeper.end_group(process.pid, self._processes[process], process.poll)
        self.release(process)

    def release(self, process: subprocess.Popen[bytes]) -> None:
        """Forgets a program that has ended, and leaves what it started alone."""
        del self._processes[process]
        self._tell_keeper()

    def run_on_close(self, command: Sequence[str], kubeconfig: str) -> None:
        self._commands.append((list(command), environment_for(kubeconfig)))
        self._tell_keeper()

    def close(self) -> None:
        if self not in _open or os.getpid() != self._owner:
            return
        keeper.carry_out(self._plan(), lambda: [process.poll() for process in self._processes])
        _open.remove(self)
        self._keeper.kill()
        self._keeper.communicate()

    def _plan(self) -> keeper.Cleanup:
        groups = [(process.pid, grace) for process, grace in self._processes.items()]
        return {"groups": groups, "commands": self._commands, "folder": self.folder}

    def _tell_keeper(self) -> None:
        assert self._keeper.stdin
        with contextlib.suppress(BrokenPipeError):
            self._keeper.stdin.write(json.dumps(self._plan()).encode() + b"\n")


def _close_on_exit(workspace: Workspace) -> None:
    """The keeper would clean up a moment after we end. This way it is done before."""
    _open.append(workspace)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)


@atexit.register
def _close_all() -> None:
    for workspace in _open[::-1]:
        workspace.close()


def _terminate(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    try:
        _close_all()
    finally:
        signal.raise_signal(number)


def environment_for(kubeconfig: str) -> dict[str, str]:
    """Our environment, with that kubeconfig as the only way to a cluster."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_CLUSTER_VARIABLES)}
    return {**kept, "KUBECONFIG": kubeconfig}


def find_program(name: str, help: str, first_in: str | None = None) -> str:
    found = (first_in and shutil.which(name, path=first_in)) or shutil.which(name)
    if not found:
        raise cannot_use(f"`{name}` is not installed", help)
    return os.path.abspath(found)


def last_lines(output: str) -> tuple[str, ...]:
    return tuple(line[:400] for line in output.strip().splitlines()[-12:])


def cannot_use(message: str, help: str = "", notes: tuple[str, ...] = ()) -> ApplierError:
    """A cluster or program that was asked for by name is not available. That fails a run: a skip would hide it."""
    return ApplierError(error("rejected", message, help=help)._replace(notes=notes))
