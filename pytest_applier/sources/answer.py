"""What a server said to one URL."""

from __future__ import annotations

from pytest_applier.records import NamedTuple


class Answer(NamedTuple):
    status: int  # 0 for a URL that cannot be requested
    body: bytes = b""  # kept for a 200 only
    redirected: bool = False
    # Why it cannot be used, where the status does not say: "redirects in a loop".
    fault: str = ""
    etag: str = ""
    last_modified: str = ""
    # One of the redirects was a 308, which `urllib` follows only from Python 3.11.
    redirected_by_308: bool = False


class NoAnswer(Exception):
    """Nothing was learnt about the URL. `reason` completes a sentence that starts with it."""

    def __init__(self, reason: str, help: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.help = help
