"""Downloads through HTTP and SOCKS proxies on the loopback interface."""

import gc
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from graphkit.errors import DownloadError
from graphkit.utils.download import download_cached
from tests.support.provider import serve_mock_provider

pytestmark = pytest.mark.usefixtures("isolate_downloads")

CONTENT = b"0123456789" * 4
SOCKS_NO_AUTHENTICATION_REPLY = b"\x05\x00"
SOCKS_SUCCESS_REPLY = b"\x05\x00\x00\x01" + bytes(6)


class SocksHandler(socketserver.BaseRequestHandler):
    """A SOCKS5 proxy (RFC 1928) without authentication. It connects only to loopback ports."""

    def handle(self):
        client = self.request
        client.recv(16)
        client.sendall(self.server.greeting_reply)
        if not (connect_request := client.recv(64)):
            return
        port = int.from_bytes(connect_request[-2:])
        self.server.requested_ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as origin, suppress(ConnectionError):
            client.sendall(SOCKS_SUCCESS_REPLY)
            while True:
                (source, *_), _, _ = select.select([client, origin], [], [])
                if not (chunk := source.recv(4096)):
                    return
                (origin if source is client else client).sendall(chunk)


@pytest.fixture
def url(provider_server):
    provider_server.files["/x"] = CONTENT
    return f"{provider_server.url}/x"


@pytest.fixture
def socks_proxy(monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksHandler) as proxy:
        proxy.requested_ports = []
        proxy.greeting_reply = SOCKS_NO_AUTHENTICATION_REPLY
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        yield proxy
        proxy.shutdown()


def test_download_uses_socks_proxy(url, socks_proxy):
    assert download_cached(url).read_bytes() == CONTENT
    assert socks_proxy.requested_ports == [urlsplit(url).port]


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [
        ("[::1]", True),
        ("fe80::/10, .example.org", True),
        ("[::1]:8080,27.0.0.1,", True),
        ("[::1],127.0.0.1", False),
        ("fe80::/10,127.0.0.0/8", False),
        ("[::1],*", False),
    ],
)
def test_no_proxy_selects_the_route(url, monkeypatch, no_proxy, is_proxied):
    with serve_mock_provider() as proxy:
        proxy.files[url] = b"proxied"
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", no_proxy)

        assert download_cached(url).read_bytes() == (b"proxied" if is_proxied else CONTENT)


@pytest.mark.parametrize("proxy", ["socks4://me:SECRET@127.0.0.1:{port}", "http://127.0.0.1:port"])
def test_invalid_proxy_raises_download_error(url, socks_proxy, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy.format(port=socks_proxy.server_address[1]))

    with pytest.raises(DownloadError, match="ALL_PROXY") as raised:
        download_cached(url)
    assert "SECRET" not in str(raised.value)


# httpcore leaves the socket open after a failed handshake.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_malformed_socks_reply_raises_download_error(url, socks_proxy):
    socks_proxy.greeting_reply = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    socks_proxy.daemon_threads = True

    with pytest.raises(DownloadError, match="SOCKS proxy failed"):
        download_cached(url)
    gc.collect()
