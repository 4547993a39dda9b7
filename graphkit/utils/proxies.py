"""Routing the requests of `utils.download` by HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY.

httpx's own routing raises on `NO_PROXY` entries such as `[::1]` and `fe80::/10`, and on an
unsupported proxy even if no request would use it.
"""

import ipaddress
from contextlib import suppress
from urllib.request import getproxies

import httpx
import socksio

from graphkit.errors import DownloadError


class ProxyTransport(httpx.BaseTransport):
    """A transport that selects the proxy for each request, including each redirect."""

    def __init__(self) -> None:
        # By proxy URL. The key None is the direct connection.
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = select_proxy(request.url)
        if proxy not in self._transports:
            try:
                self._transports.setdefault(proxy, httpx.HTTPTransport(proxy=proxy))
            except (ValueError, httpx.InvalidURL) as error:
                raise DownloadError(
                    f"the proxy in {request.url.scheme.upper()}_PROXY or ALL_PROXY must be a valid "
                    "http, https, socks5 or socks5h URL"
                ) from error
        try:
            return self._transports[proxy].handle_request(request)
        except socksio.SOCKSError as error:
            raise httpx.ProxyError(f"the SOCKS proxy failed: {error}") from error

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def select_proxy(url: httpx.URL) -> str | None:
    """Return the URL of the proxy for `url`, or None for a direct connection."""
    proxies = getproxies()  # Keyed by each variable's prefix: "http", "https", "all" and "no".
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or any(_matches_host(entry, url) for entry in proxies.get("no", "").split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _matches_host(entry: str, url: httpx.URL) -> bool:
    """Return whether a `NO_PROXY` entry (`*`, a domain, an address or a network) covers `url`."""
    entry = entry.strip().removeprefix(f"{url.scheme}://")
    with suppress(ValueError):  # Raised unless both the entry and the host are numeric.
        network = ipaddress.ip_network(entry.strip("[]"), strict=False)
        return ipaddress.ip_address(url.host) in network
    # `example.org` and `*.example.org` cover that host and `a.example.org`, not `myexample.org`.
    domain = entry.lower().lstrip("*.")
    hosts = url.host, url.netloc.decode()  # An entry may have a port.
    return entry == "*" or any(domain and f".{host}".endswith(f".{domain}") for host in hosts)
