"""Access control. Other websites and other users of this computer can reach the app's port.

`serve` generates a random token and puts it in the app's URL. The first request moves the token to
a cookie, and `routes` calls `authorize_request` before every request.
"""

import secrets
from urllib.parse import urlencode

import flask
from werkzeug import Response

# Added to every response. They forbid caching, embedding in a frame, and guessing the content type.
SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def authorize_request(expected_token: str) -> Response | None:
    """Abort the current request with status 403 unless it is local and has the token.

    Returns:
        None if the token is in a cookie. If it is in the URL, a redirect that moves it to a cookie.
    """
    request = flask.request
    port = request.environ["SERVER_PORT"]
    cookie_name = f"graphkit-{port}"  # Apps on different ports share the browser's cookies.
    url_token = request.args.get("token")
    if _is_cross_origin(request, port, has_url_token=bool(url_token)):
        flask.abort(403, "This app accepts requests only from its own pages.")
    token = url_token or request.cookies.get(cookie_name, "")
    if not secrets.compare_digest(token.encode(), expected_token.encode()):
        flask.abort(403, "Open the complete URL that `graphkit serve` printed, with its token.")
    if not url_token:
        return None
    response = flask.redirect(_build_url_without_token(request))
    response.set_cookie(cookie_name, expected_token, httponly=True, samesite="Lax")
    return response


def _is_cross_origin(request: flask.Request, port: str, *, has_url_token: bool) -> bool:
    """Return whether the request's headers show that another website or local server sent it."""
    hosts = f"127.0.0.1:{port}", f"localhost:{port}"
    # With DNS rebinding, another site's host name resolves to this computer.
    if request.headers.get("Host") not in hosts:
        return True
    if request.origin not in (None, *(f"http://{host}" for host in hosts)):
        return True
    # Cookies are not scoped by port, so a page of another local server would send the app's cookie.
    # Its requests are "same-site", whereas those of the app's own pages are "same-origin".
    return not has_url_token and request.headers.get("Sec-Fetch-Site") == "same-site"


def _build_url_without_token(request: flask.Request) -> str:
    # A path that starts with two slashes would redirect to another host.
    path = "/" + request.path.lstrip("/\\")
    query = urlencode({name: value for name, value in request.args.items() if name != "token"})
    return f"{path}?{query}" if query else path
