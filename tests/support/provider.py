"""A mock HTTP server for the data providers, on the loopback interface."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RETRY_AFTER_SECONDS = 30


@dataclass
class MockProvider:
    """The configuration and the request log of a mock server.

    Attributes:
        url: The server's base URL.
        files: The content to serve, by request path.
        faults: One fault for each of the next requests: an HTTP status, "cut" to send only half
            of the body, or "slow" to send one byte every 10 ms.
        is_dynamic: Respond as a script does: no ETag, no length, and the current date.
        requests: The headers of each request so far.
        paths: The path of each request so far.
    """

    url: str
    files: dict = field(default_factory=dict)
    faults: list = field(default_factory=list)
    is_dynamic: bool = False
    requests: list = field(default_factory=list)
    paths: list = field(default_factory=list)


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider = self.server.provider
        provider.requests.append(dict(self.headers))
        provider.paths.append(self.path)
        fault = provider.faults.pop(0) if provider.faults else None
        content = provider.files.get(self.path)
        if fault == HTTPStatus.TOO_MANY_REQUESTS:
            self.send_response(fault)
            self.send_header("Retry-After", str(RETRY_AFTER_SECONDS))
            self.end_headers()
        elif isinstance(fault, int) or content is None:
            self.send_error(fault or HTTPStatus.NOT_FOUND)
        else:
            self.send_content(content, fault)

    def send_content(self, content, fault):
        etag = f'"{hashlib.sha256(content).hexdigest()}"'
        if self.headers["If-None-Match"] == etag:
            status, body = HTTPStatus.NOT_MODIFIED, b""
        elif self.headers["If-Range"] == etag:
            offset = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            status, body = HTTPStatus.PARTIAL_CONTENT, content[offset:]
        else:
            status, body = HTTPStatus.OK, content

        self.send_response(status)
        if self.server.provider.is_dynamic:
            self.send_header("Last-Modified", self.date_time_string())
        else:
            self.send_header("ETag", etag)
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault == "slow":
            self.write_slowly(body)
        else:
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def write_slowly(self, body):
        with suppress(ConnectionError):
            for index in range(len(body)):
                self.wfile.write(body[index : index + 1])
                threading.Event().wait(0.01)  # Some tests replace `time.sleep`.

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_mock_provider():
    """Run a mock server on a free port, and yield its `MockProvider`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler) as server:
        server.provider = MockProvider(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.provider
        finally:
            server.shutdown()
