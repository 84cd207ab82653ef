"""Who may use the server: the token, the browser's cookie, and the names that the server goes by."""

import base64
import hmac
import ipaddress
import os
import re
import secrets
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library, explaining, replacing

LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
LINK_HOURS = 24  # after the start, for which the sign-in link holds if it is not used


def token_of(library: Library) -> tuple[str, bool]:
    """With whether it has just been made."""
    path, given = library.folder / "token", os.environ.get("EARWITNESS_TOKEN", "").strip()
    with explaining(path):
        token = given or (path.read_text("utf-8", "replace").strip() if path.exists() else "")
    if made := not token:
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text((token := secrets.token_hex(24)) + "\n")
    if not re.fullmatch(r"[!-~]+", token):
        raise EarwitnessError("a token may hold only ASCII letters, digits and signs, and no spaces")
    return token, made


class Access:
    """`host` is the address that the server listens on, and `names` are those by which others reach it."""

    def __init__(self, token: str, host: str = "127.0.0.1", names: Iterable[str] = ()) -> None:
        self._token, self._public = token, host not in LOOPBACK
        self._names = {_host_in(name) or name.lower() for name in names}
        self._own = LOOPBACK | self._names | {host.lower()}
        # A browser sends a cookie to every port of a host, so it does not hold the token itself.
        self.cookie = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()
        self.cookie_name = "earwitness-" + hmac.new(token.encode(), b"name", "sha256").hexdigest()[:8]
        self.code: str | None = secrets.token_urlsafe(24)  # of the sign-in link, which may end up in a log
        self._code_ends = time.monotonic() + LINK_HOURS * 3600

    def is_token(self, text: str) -> bool:
        return _same(text, self._token)

    def redeem(self, code: str) -> bool:
        if valid := bool(self.code and _same(code, self.code) and time.monotonic() < self._code_ends):
            self.code = None
        return valid

    def admits(self, authorization: str | None, cookie: str | None) -> bool:
        if not authorization:
            return _same(cookie or "", self.cookie)
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "basic":
            try:
                return self.is_token(base64.b64decode(secret).decode().partition(":")[2])
            except ValueError:
                return False
        return scheme.lower() == "bearer" and self.is_token(secret.strip())

    def knows_host(self, header: str) -> bool:
        """A web page can point a name of its own at this server, but not an address."""
        name = _host_in(header)
        return name in self._own or (self._public and _is_address(name))

    def knows_origin(self, origin: str, host: str) -> bool:
        """Its own pages, also where a proxy rewrites the Host."""
        place = origin.partition("://")[2].lower()
        return place == host.lower() or _host_in(place) in self._names - LOOPBACK - {_host_in(host)}


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _host_in(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
