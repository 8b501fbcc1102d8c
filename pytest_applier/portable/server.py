"""A loopback HTTP server for tests, with the faults that real ones have."""

import hashlib
import os
import socket
import sys
import threading

if sys.version_info[0] >= 3:
    from http.server import BaseHTTPRequestHandler
    from socketserver import ThreadingTCPServer
    from urllib.parse import quote, unquote, urlsplit
else:
    from urllib import quote, unquote

    from BaseHTTPServer import BaseHTTPRequestHandler
    from SocketServer import ThreadingTCPServer
    from urlparse import urlsplit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

_HOST = "127.0.0.1"
_PAGE = "<!DOCTYPE html>\n<html>\n<head><title>A page</title></head>\n<body>kind: Template: see below</body>\n</html>\n"


class Request(object):
    """One request as it arrived. `path` includes the query, and the names in `headers` are in lower case."""

    def __init__(self, method, path, headers):
        # type: (str, str, dict[str, str]) -> None
        self.method = method
        self.path = path
        self.headers = headers

    def __repr__(self):
        # type: () -> str
        return "<%s %s>" % (self.method, self.path)


class _Reply(object):
    def __init__(self, body="", status=200, headers=None, delay=0, body_seconds=0, cut_off=False):
        # type: (str | bytes, int, Mapping[str, str] | None, float, float, bool) -> None
        self.body = body if isinstance(body, bytes) else body.encode("utf-8")
        self.status = status
        self.headers = {"Content-Type": "text/plain; charset=utf-8"}
        if status == 200:
            self.headers["ETag"] = '"%s"' % hashlib.sha256(self.body).hexdigest()[:16]
        self.headers.update(headers or {})
        self.delay = delay
        self.body_seconds = body_seconds
        self.cut_off = cut_off


class Server(object):
    """Runs inside a `with` block. Each method sets up one name and returns its URL; any other name answers 404."""

    def __init__(self):
        # type: () -> None
        self.requests = []  # type: list[Request]
        self._replies = {}  # type: dict[str, _Reply]
        self._passing_faults = {}  # type: dict[str, list[_Reply]]
        self._folders = []  # type: list[tuple[str, str]]
        self._held = []  # type: list[socket.socket]
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        # type: () -> Server
        self._listener = _Listener(self)
        self.url = "http://%s:%d" % (_HOST, self._listener.server_address[1])
        self._thread = threading.Thread(target=self._listener.serve_forever, args=(0.01,))
        self._thread.daemon = True
        self._thread.start()
        # A proxy cannot reach this machine's loopback interface.
        self._no_proxy = os.environ.get("no_proxy")
        os.environ["no_proxy"] = _with_loopback(self._no_proxy or os.environ.get("NO_PROXY", ""))
        return self

    def __exit__(self, *exception):
        # type: (*object) -> None
        os.environ.pop("no_proxy", None)
        if self._no_proxy is not None:
            os.environ["no_proxy"] = self._no_proxy
        self._closing.set()
        self._listener.shutdown()
        self._listener.server_close()
        self._thread.join()
        for held in self._held:
            held.close()

    def serve(self, name, text, status=200, headers=None, delay=0):
        # type: (str, str | bytes, int, Mapping[str, str] | None, float) -> str
        """Answers with `text`, after `delay` seconds. A 200 has an ETag, and honours `If-None-Match`."""
        return self._add(name, _Reply(text, status, headers, delay))

    def serve_folder(self, folder, name=""):
        # type: (str | os.PathLike[str], str) -> str
        """Serves the files of `folder` under `name`."""
        self._folders.append((_route(name).rstrip("/") + "/", os.path.realpath(str(folder))))
        return self._url_of(name).rstrip("/")

    def fail(self, name, status, times=None, headers=None):
        # type: (str, int, int | None, Mapping[str, str] | None) -> str
        """Answers with `status`: always, or `times` times before it answers as it otherwise would."""
        reply = _Reply("status %d\n" % status, status, headers)
        if times is None:
            return self._add(name, reply)
        self._passing_faults[_route(name)] = [reply] * times
        return self._url_of(name)

    def redirect(self, name, to, status=302):
        # type: (str, str, int) -> str
        """Redirects to a URL, or to another name."""
        return self._add(name, _Reply("", status, {"Location": to if "://" in to else self._url_of(to)}))

    def redirect_loop(self, name):
        # type: (str) -> str
        return self.redirect(name, name)

    def page(self, name):
        # type: (str) -> str
        """Answers with a web page, as a code host does for an address that is not the raw one."""
        return self.serve(name, _PAGE, headers={"Content-Type": "text/html; charset=utf-8"})

    def slow(self, name, text, seconds):
        # type: (str, str | bytes, float) -> str
        """Sends the headers at once, and the body in pieces over `seconds`."""
        return self._add(name, _Reply(text, body_seconds=seconds))

    def cut_off(self, name, text):
        # type: (str, str | bytes) -> str
        """Announces all of `text`, sends half, and hangs up."""
        return self._add(name, _Reply(text, cut_off=True))

    def refuse(self, name=""):
        # type: (str) -> str
        """A URL on a port that refuses connections."""
        listener = socket.socket()
        listener.bind((_HOST, 0))
        listener.listen(1)
        address = listener.getsockname()
        # One open connection keeps the port from being given to anybody else once nothing listens.
        self._held += [socket.create_connection(address), listener.accept()[0]]
        listener.close()
        return "http://%s:%d%s" % (_HOST, address[1], quote(_route(name)))

    def _add(self, name, reply):
        # type: (str, _Reply) -> str
        self._replies[_route(name)] = reply
        return self._url_of(name)

    def _url_of(self, name):
        # type: (str) -> str
        return self.url + quote(_route(name))

    def _reply_to(self, request):
        # type: (Request) -> _Reply
        route = unquote(urlsplit(request.path).path)
        with self._lock:
            self.requests.append(request)
            if self._passing_faults.get(route):
                return self._passing_faults[route].pop()
        return self._replies.get(route) or self._file_at(route) or _Reply("not found\n", 404)

    def _file_at(self, route):
        # type: (str) -> _Reply | None
        for prefix, folder in self._folders:
            if route.startswith(prefix) and "\0" not in route:
                path = os.path.realpath(os.path.join(folder, route[len(prefix) :]))
                if path.startswith(os.path.join(folder, "")) and os.path.isfile(path):
                    with open(path, "rb") as file:
                        return _Reply(file.read())
        return None


def _route(name):
    # type: (str) -> str
    native = name if isinstance(name, str) else name.encode("utf-8")
    return "/" + native.lstrip("/")


def _with_loopback(no_proxy):
    # type: (str) -> str
    return no_proxy if no_proxy == "*" else ",".join(filter(None, [no_proxy, _HOST]))


class _Listener(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    request_queue_size = 128

    def __init__(self, owner):
        # type: (Server) -> None
        ThreadingTCPServer.__init__(self, (_HOST, 0), _Handler)
        self.owner = owner

    def handle_error(self, request, client_address):
        # type: (Any, Any) -> None
        # A client that gives up is what several of the faults are for.
        if not isinstance(sys.exc_info()[1], socket.error):
            ThreadingTCPServer.handle_error(self, request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server = None  # type: Any

    def do_GET(self):
        # type: () -> None
        owner = self.server.owner  # type: Server
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()})
        reply = owner._reply_to(request)
        if reply.delay and owner._closing.wait(reply.delay):
            return
        unchanged = "ETag" in reply.headers and request.headers.get("if-none-match") == reply.headers["ETag"]
        self.send_response(304 if unchanged else reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        if self.command != "HEAD" and not unchanged:
            self._send_body(reply, owner._closing)

    do_HEAD = do_GET

    def _send_body(self, reply, closing):
        # type: (_Reply, threading.Event) -> None
        body = reply.body[: len(reply.body) // 2] if reply.cut_off else reply.body
        pieces = 10 if reply.body_seconds else 1
        for piece in range(pieces):
            if reply.body_seconds and closing.wait(float(reply.body_seconds) / pieces):
                return
            self.wfile.write(body[len(body) * piece // pieces : len(body) * (piece + 1) // pieces])

    def log_message(self, format, *args):
        # type: (str, *Any) -> None
        """Silent: `Server.requests` is the log."""
