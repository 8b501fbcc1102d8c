"""The role's test of a location, release by release: the portable classifier, with that release's blind spots."""

from __future__ import annotations

from pytest_applier.file_names import joined
from pytest_applier.file_tree import FileTree
from pytest_applier.portable.classifier import NOT_A_URL, classify
from pytest_applier.portable.stand_ins import Response, python2_urlopen, python3_urlopen
from pytest_applier.records import NamedTuple
from pytest_applier.sources.fetch import Fetcher, is_url
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Location


class Verdict(NamedTuple):
    kind: str  # "file", "url" or "cluster"; empty after a crash
    crash: Exception | None = None
    requested: bool = False  # whether it got as far as a request


class _MissingSchema(OSError, ValueError):
    """The one exception of `requests` that the first releases catch."""


_HANDLED: dict[str, tuple[type[Exception], ...]] = {
    "requests-head": (_MissingSchema,),
    "python2-urlopen": (Exception,),
    "catches-value-error": (ValueError,),
    "catches-both": NOT_A_URL,
}


def probe(
    text: str, toolchain: Toolchain, fetcher: Fetcher, files: FileTree, workdir: str, asked_at: Location | None
) -> Verdict:
    """Raises `not-verified` where the verdict hangs on an answer that cannot be had."""
    style = toolchain.role.url_probe
    unanswered: list[ApplierError] = []
    requested = False

    def fetch(url: str) -> Response:
        nonlocal requested
        requested = True
        try:
            answer = fetcher.answer(url, asked_at)
        except ApplierError as failure:
            unanswered.append(failure)
            raise
        if not answer.status:
            raise OSError("not a valid URL")
        if answer.redirected and style == "requests-head":
            return Response(url, 302)  # a HEAD request is not followed
        return Response(url, 308 if answer.redirected_by_308 and not toolchain.follows_308 else answer.status)

    def isfile(path: str) -> bool:
        return files.is_file(joined(workdir, path))

    def exists(path: str) -> bool:
        return files.exists(joined(workdir, path)) if toolchain.role.careful_paths else isfile(path)

    def urlopen(location: str) -> Response:
        if style == "requests-head":
            _check_scheme_as_requests(location.lstrip())
            return fetch(location.lstrip())
        if style == "python2-urlopen" and not toolchain.python2:
            raise AttributeError("module 'urllib' has no attribute 'urlopen'")
        return (python2_urlopen if toolchain.python2 else python3_urlopen)(location, fetch, isfile)

    try:
        verdict = Verdict(classify(text, urlopen, exists, _HANDLED[style]), None, requested)
    except Exception as crash:
        verdict = Verdict("", crash, requested)
    if unanswered:
        raise unanswered[0]
    return verdict


def _check_scheme_as_requests(location: str) -> None:
    if is_url(location):
        return
    if ":" in location:
        raise OSError("no connection adapters were found")
    raise _MissingSchema("no scheme supplied")
