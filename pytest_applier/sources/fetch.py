"""Reads URLs, each once: from a mapped folder, else a recording, else the cache and the network."""

from __future__ import annotations

import copy
import os
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from pytest_applier.file_names import joined
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.sources.answer import Answer, NoAnswer
from pytest_applier.sources.client_text import decode_for_client
from pytest_applier.sources.own_files import map_to_checkout
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, error, unverified
from pytest_applier.values.unknown import MARKER, has_unknown

if TYPE_CHECKING:
    from pytest_applier.sources.download import Download
    from pytest_applier.sources.store import Cache, Recording

_AT_ONCE = 24
_MAP_HELP = "map it to a local copy with `--applier-url-map=PREFIX=DIR`"
_CLIENT_LOGIN_HELP = "`oc` does not log in to fetch a URL: keep a copy of the file in the project, and name that"
_ANSIBLE_LOGIN_HELP = "put a login that it accepts into `~/.netrc`, or keep a copy of the file in the project"


class Document(NamedTuple):
    name: str  # an absolute path, or a URL without its credentials
    text: str


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


class Fetcher:
    def __init__(
        self,
        project: Project,
        url_maps: Sequence[tuple[str, str]] = (),
        offline: bool = False,
        cache_dir: str | None = None,
        record_dir: str | None = None,
        replay_dir: str | None = None,
    ) -> None:
        self._project = project
        maps = [(without_credentials(prefix), os.path.abspath(folder)) for prefix, folder in url_maps]
        self._maps = sorted(maps, key=lambda pair: -len(pair[0]))
        self._offline = offline
        self._cache_dir = cache_dir
        self._record_dir = record_dir
        self._replay_dir = replay_dir
        self._outcomes: dict[str, Answer | NoAnswer] = {}
        self._mapped: dict[str, str | None] = {}
        self._recorded: set[str] = set()
        self._documents: dict[str, Document] = {}

    def for_project(self, project: Project) -> Fetcher:
        """For another inventory: no URL is requested again, and each is quoted and counted as that project's."""
        other = copy.copy(self)
        other._project, other._documents = project, {}
        return other

    def prefetch(self, urls: Iterable[str]) -> None:
        """Requests several URLs at once, for `get` to find. Other texts are passed over, and nothing is raised."""
        if self._offline or self._replay_dir:
            return
        running: deque[tuple[str, Download]] = deque()
        for url in dict.fromkeys(urls):
            if is_url(url) and url not in self._outcomes and not has_unknown(url) and not self._mapped_file(url):
                if len(running) == _AT_ONCE:
                    self._finish(*running.popleft())
                running.append((url, self._start(url)))
        for url, download in running:
            self._finish(url, download)

    def get(self, url: str, asked_at: Location | None = None) -> Document:
        """As the client fetches and reads it."""
        if url not in self._documents:
            name, body = self._body(url, asked_at, _CLIENT_LOGIN_HELP)
            self._documents[url] = Document(name, decode_for_client(self._project, name, body))
        return self._documents[url]

    def get_as_ansible(self, url: str, asked_at: Location | None = None) -> Document:
        if self.answer(url, asked_at).status in (401, 403, 404):
            from pytest_applier.sources.logins import with_login

            url = with_login(url, asked_at)
        name, body = self._body(url, asked_at, _ANSIBLE_LOGIN_HELP)
        return Document(name, self._project.decode(name, body))

    def _body(self, url: str, asked_at: Location | None, login_help: str) -> tuple[str, bytes]:
        """With the name to quote it by."""
        answer, name = self.answer(url, asked_at), without_credentials(url)
        if answer.status == 200 and not answer.fault:
            return self._mapped_file(url) or name, answer.body
        help = login_help if answer.status in (401, 403) else ""
        if answer.status in (404, 410):
            help = "correct the address: the file may have moved, or its branch or tag may be gone"
            if own := map_to_checkout(url, self._project):
                help = f"push the file, or correct the address; until then, {own}"
        raise ApplierError(error("bad-source", f"`{name}` {answer.fault or _answers(answer.status)}", asked_at, help))

    def answer(self, url: str, asked_at: Location | None = None) -> Answer:
        """What the server says, whatever its status. No answer is `not-verified`."""
        name = without_credentials(url)
        if has_unknown(url):
            message = f"a part of `{MARKER.sub('…', name)}` is not known, so it is not requested"
            raise ApplierError(unverified(message, asked_at, "give that part a value with `--applier-var`"))
        if not is_url(url):
            raise ApplierError(error("bad-source", f"`{name}` is not an `http://` or `https://` URL", asked_at))
        if url not in self._outcomes or (self._project.overlay and self._mapped_file(url)):
            self._obtain(url, asked_at)
        outcome = self._outcomes[url]
        if isinstance(outcome, NoAnswer):
            help = map_to_checkout(url, self._project) or outcome.help or _MAP_HELP
            raise ApplierError(unverified(f"`{name}` {outcome.reason}", asked_at, help))
        if self._recording and url not in self._recorded:
            self._recording.save(url, outcome)
            self._recorded.add(url)
        return outcome

    def _obtain(self, url: str, asked_at: Location | None) -> None:
        if path := self._mapped_file(url):
            reader = Project([path], self._project.base, overlay=self._project.overlay)
            self._outcomes[url] = Answer(200, reader.read_bytes(path, asked_at))
        elif self._replay:
            try:
                self._outcomes[url] = self._replay.load(url)
            except NoAnswer as absence:
                self._outcomes[url] = absence
        elif self._offline:
            self._project.wanted_network = True
            help = f"run once without `--applier-offline`, or {_MAP_HELP}"
            self._outcomes[url] = self._cached(url) or NoAnswer(
                "is not mapped or cached, and this run is offline", help
            )
        else:
            self._finish(url, self._start(url))

    def _start(self, url: str) -> Download:
        from pytest_applier.sources.download import Download

        return Download(url, self._cached(url))

    def _finish(self, url: str, download: Download) -> None:
        try:
            self._outcomes[url] = answer = download.result()
        except NoAnswer as silence:
            help = "use the cached copy with `--applier-offline`" if self._cached(url) else silence.help
            self._outcomes[url] = NoAnswer(silence.reason, help)
        else:
            if self._cache:
                self._cache.update(url, answer)

    def _cached(self, url: str) -> Answer | None:
        return self._cache.load(url) if self._cache else None

    def _mapped_file(self, url: str) -> str | None:
        if url not in self._mapped:
            address = without_credentials(url).partition("#")[0].partition("?")[0]
            matches = (_file_in(folder, address[len(at) :]) for at, folder in self._maps if address.startswith(at))
            self._mapped[url] = next(filter(None, matches), None)
        return self._mapped[url]

    @cached_property
    def _cache(self) -> Cache | None:
        if not self._cache_dir:
            return None
        from pytest_applier.sources.store import Cache

        return Cache(self._cache_dir)

    @cached_property
    def _recording(self) -> Recording | None:
        return self._recording_in(self._record_dir)

    @cached_property
    def _replay(self) -> Recording | None:
        return self._recording_in(self._replay_dir)

    def _recording_in(self, folder: str | None) -> Recording | None:
        if not folder:
            return None
        from pytest_applier.sources.store import Recording

        return Recording(os.path.abspath(folder), self._project)


def _file_in(folder: str, url_path: str) -> str | None:
    """A path that leads out of the folder, by `..` or by a link, is a miss."""
    path = os.path.normpath(joined(folder, unquote(url_path).lstrip("/")))
    return path if os.path.isfile(path) and Project([folder], folder).contains(path) else None


def _answers(status: int) -> str:
    from http import HTTPStatus

    phrases = {known.value: f" {known.phrase}" for known in HTTPStatus}
    return f"answers {status}{phrases.get(status, '')}"
