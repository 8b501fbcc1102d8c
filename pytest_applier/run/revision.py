"""A copy of the project as it is at a git revision. The work tree and its index are only read."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from pytest_applier.project import git_work_tree
from pytest_applier.records import NamedTuple
from pytest_applier.settings import mistake

# None of the repository's hooks or helpers runs, and the copy is whole.
_CONFIGURATION = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
)
_SUBMODULE_MODE = "160000"


class Revision(NamedTuple):
    name: str  # as it was given
    commit: str
    work_tree: str


class Copy(NamedTuple):
    folder: str
    work_tree: str

    def path_of(self, path: str) -> str:
        """A path outside the work tree is the same at every revision."""
        return _moved(path, self.work_tree, self.folder)

    def original_of(self, path: str) -> str:
        return _moved(path, self.folder, self.work_tree)


def find_revision(name: str, directory: str) -> Revision:
    flag = f"`--applier-diff={name}`"
    work_tree = git_work_tree(directory)
    if work_tree is None:
        raise mistake(f"{flag} needs a git repository, and `{directory}` is not in one")
    if name.startswith("-") or "\0" in name:
        raise mistake(f"{flag} does not name a git revision", "give a branch, a tag or a commit")
    is_shallow = _git(work_tree, "rev-parse", "--is-shallow-repository").strip() == "true"
    commit = _git(work_tree, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", may_fail=True).strip()
    if commit.isalnum():
        return Revision(name, commit, work_tree)
    if is_shallow:
        help = "fetch it, as with `git fetch --unshallow`; in GitHub Actions, give `actions/checkout` `fetch-depth: 0`"
        raise mistake(f"{flag} names a revision that this shallow clone does not have", help)
    help = "give one branch, tag or commit; a branch that was never checked out here is `origin/NAME`"
    raise mistake(f"{flag} names an unknown revision", help)


@contextmanager
def copy_of(revision: Revision, borrowed: Iterable[str]) -> Iterator[Copy]:
    """What the revision cannot hold comes from the work tree: ignored files, submodules, and `borrowed` paths."""
    work_tree = revision.work_tree
    with tempfile.TemporaryDirectory(prefix="pytest-applier-") as scratch:
        # Under the same name, since a role's name may start with its repository's.
        copy = Copy(os.path.join(os.path.realpath(scratch), "tree", os.path.basename(work_tree)), work_tree)
        index = os.path.join(scratch, "index")
        os.makedirs(os.path.join(copy.folder, ".git"))  # which marks the top of the project
        _git(work_tree, "read-tree", revision.commit, index=index)
        _git(work_tree, "checkout-index", "--all", f"--prefix={copy.folder}/", index=index)
        staged = _git(work_tree, "ls-files", "-z", "--stage", index=index).split("\0")
        submodules = [entry.partition("\t")[2] for entry in staged if entry.startswith(_SUBMODULE_MODE)]
        for submodule in submodules:
            os.rmdir(os.path.join(copy.folder, submodule))
        ignored = _git(work_tree, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        for path in (*submodules, *filter(None, ignored.split("\0")), *borrowed):
            _borrow(os.path.normpath(os.path.join(work_tree, path)), copy)
        yield copy


def _borrow(path: str, copy: Copy) -> None:
    link = copy.path_of(path)
    folder = os.path.dirname(link)
    if link != path and not os.path.lexists(link) and os.path.realpath(folder) == folder:
        with suppress(OSError):  # the revision has a file where the folder would be
            os.makedirs(folder, exist_ok=True)
            os.symlink(path, link)


def _moved(path: str, source: str, destination: str) -> str:
    is_inside = os.path.join(path, "").startswith(os.path.join(source, ""))
    return destination + path[len(source) :] if is_inside else path


def _git(work_tree: str, *arguments: str, index: str = "", may_fail: bool = False) -> str:
    command = ["git", *(word for setting in _CONFIGURATION for word in ("-c", setting)), *arguments]
    environment = {**os.environ, "GIT_INDEX_FILE": index} if index else None
    try:
        done = subprocess.run(command, cwd=work_tree, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as failure:
        raise mistake(f"`--applier-diff` needs git, which does not start: {failure.strerror}") from None
    if done.returncode and not may_fail:
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise mistake(f"`--applier-diff` cannot read the repository: `git {arguments[0]}` says: {reason}")
    return os.fsdecode(done.stdout)
