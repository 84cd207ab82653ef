"""Fetch from strangers: within limits, in turn, never from a private address, and without leaking a key."""

import asyncio
import io
import logging
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from earwitness.agents.interpretation.crawl.addresses import is_public
from earwitness.agents.interpretation.crawl.pacing import LEASE, Turns
from earwitness.errors import EarwitnessError
from earwitness.ontology.wikidata import retry_after

FILE_MB, REPLY_MB = 256, 32  # four hours of a podcast; the feed of one with 5,000 episodes
REDIRECTS = 10  # podcasts pass through half a dozen counters
# A request has PATIENCE seconds, one more for every SLOWEST bytes that it brings, and LONGEST in all.
PATIENCE, SLOWEST, LONGEST = 30, 32_000, 600
ATTEMPTS, BACKOFF, LONGEST_WAIT = 3, 1, 120  # the last two are seconds; set by judgement
GLANCE = 0.05  # seconds between looks at the pacer, and at whether the crawl has stopped
SHORTEST_KEY = 5  # characters; xeno-canto's "demo" is no secret, and striking it out would spoil titles
HOST = re.compile(rb"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F:.]*:[0-9a-fA-F:.]*")  # a name, or IPv6
_trust = cache(httpx.create_ssl_context)


class FetchError(EarwitnessError):
    """This address gives nothing."""


class DownError(FetchError):
    """The host does not answer now."""


class BusyError(DownError):
    """It may after a pause."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class ShutError(DownError):
    """The host will refuse further requests too."""


class Stopped(Exception):
    """The crawl has ended."""


@dataclass(frozen=True)
class Reply:
    url: httpx.URL  # after any redirects
    status: int
    headers: httpx.Headers
    body: bytes  # empty for a download that succeeded

    def busy(self, usual: float = 0) -> FetchError:
        wait = retry_after(self.headers["Retry-After"]) if "Retry-After" in self.headers else usual
        if wait > LONGEST_WAIT:
            return ShutError(f"{self.url.host} asks for a pause of {wait:.0f} s")
        return BusyError(f"{self.url.host} is busy (HTTP {self.status})", wait)


@dataclass(frozen=True)
class Manners:
    """Towards one source. The key goes only to `home`, the one origin that may be private."""

    home: str
    agent: str
    pause: Callable[[float, int], float]  # after a request that took so many seconds, and so many bytes
    check: Callable[[Reply], None]  # raises what an API's reply means
    key: str = field(default="", repr=False)
    parameter: str = ""  # that carries the key. Without one, a header does


class Web:
    """Any number of threads may share it."""

    def __init__(
        self,
        manners: Manners,
        pacer: Turns,
        stopped: threading.Event,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self.manners, self.pacer, self.stopped, self.transport = manners, pacer, stopped, transport

    def ask(self, url: str, parameters: Mapping[str, Any] | None = None) -> Reply:
        """A call of the source's API."""
        whole = str(httpx.URL(url, params=parameters)) if parameters else url
        return self._fetch(whole, io.BytesIO(), REPLY_MB, api=True)

    def download(self, url: str, path: Path) -> None:
        with path.open("w+b") as file:
            self._fetch(url, file, FILE_MB, api=False)

    def _fetch(self, address: str, sink: IO[bytes], megabytes: float, api: bool) -> Reply:
        again = Retrying(
            retry=retry_if_exception_type(BusyError), stop=stop_after_attempt(ATTEMPTS), reraise=True
        )
        url = httpx.URL(self.manners.home)
        for _ in range(REDIRECTS + 1):
            url = _joined(url, self._hidden(address))
            with self._out_of_logs():
                reply: Reply = again(self._in_turn, url, sink, megabytes, api)
            if reply.status < 300:
                return reply
            address = reply.headers["Location"]
        raise FetchError(f"more than {REDIRECTS} redirects")

    def _in_turn(self, url: httpx.URL, sink: IO[bytes], megabytes: float, api: bool) -> Reply:
        while not self.pacer.enter(url.host):
            if self.stopped.wait(GLANCE):
                raise Stopped
        began, wait = time.monotonic(), 0.0
        try:
            sink.truncate(sink.seek(0))
            reply = asyncio.run(self._watched(url, sink, megabytes, api))
            if api:
                self.manners.check(reply)
            _check(reply)
            return reply
        except BusyError as error:
            wait = max(error.wait, BACKOFF)
            raise
        finally:
            self.pacer.hold(url.host, max(wait, self.manners.pause(time.monotonic() - began, sink.tell())))

    async def _watched(self, url: httpx.URL, sink: IO[bytes], megabytes: float, api: bool) -> Reply:
        """httpx times each read alone, so a server could dribble for ever."""
        began, request = time.monotonic(), asyncio.create_task(self._request(url, sink, megabytes, api))
        while not (await asyncio.wait([request], timeout=GLANCE))[0]:
            self.pacer.hold(url.host, LEASE)
            if self.stopped.is_set():
                raise Stopped
            if (took := time.monotonic() - began) > min(LONGEST, PATIENCE + sink.tell() / SLOWEST):
                raise DownError(f"{url.host} is too slow: given up after {took:.0f} s")
        try:
            return request.result()
        except httpx.DecodingError:
            raise FetchError(f"{url.host} sent a damaged reply") from None
        except httpx.TimeoutException:
            raise DownError(f"{url.host} has not answered for {PATIENCE} s") from None
        except (httpx.TransportError, socket.gaierror, ssl.SSLError) as error:
            cause = self._hidden(str(error))[:200] or type(error).__name__
            raise BusyError(f"{url.host} cannot be reached: {cause}") from None

    async def _request(self, url: httpx.URL, sink: IO[bytes], megabytes: float, api: bool) -> Reply:
        too_large = FetchError(f"larger than the limit of {megabytes:g} MB")
        async with (
            self.transport or httpx.AsyncHTTPTransport(verify=_trust()) as transport,
            aclosing(await self._send(transport, url, api)) as response,
        ):
            length = response.headers.get("Content-Length", "")
            if length.isdecimal() and int(length) > megabytes * 2**20:
                raise too_large
            # Encodings that are stacked could turn one chunk into gigabytes.
            if response.headers.get("Content-Encoding", "").count(","):
                raise FetchError(f"{url.host} sent a reply that is packed twice")
            if response.is_success or (api and not response.is_redirect):
                async for chunk in response.aiter_bytes():
                    if sink.tell() + len(chunk) > megabytes * 2**20:
                        raise too_large
                    sink.write(chunk)
        body = sink.getvalue() if isinstance(sink, io.BytesIO) else b""
        hidden = self._hidden(body.decode("latin-1")).encode("latin-1")
        return Reply(url, response.status_code, response.headers, hidden)

    async def _send(self, transport: httpx.AsyncBaseTransport, url: httpx.URL, api: bool) -> httpx.Response:
        """To the very addresses that were checked. A client would look the name up again, and log the key."""
        manners, name = self.manners, url.raw_host.decode()
        at_home = _origin(url) == _origin(httpx.URL(manners.home))
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        *others, last = addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not (at_home or all(map(is_public, addresses))):
            raise FetchError(f"refused, as {url.netloc.decode()} is a private or local address")
        headers = {"Host": url.netloc.decode(), "User-Agent": manners.agent, "Accept-Encoding": "gzip"}
        if api and at_home and manners.key and manners.parameter:
            url = url.copy_set_param(manners.parameter, manners.key)
        elif api and at_home and manners.key:
            headers["Authorization"] = f"Token {manners.key}"
        timeout = httpx.Timeout(PATIENCE, connect=PATIENCE / max(1, min(3, len(addresses))))
        extensions = {"sni_hostname": name, "timeout": timeout.as_dict()}

        def request(address: str) -> httpx.Request:
            return httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)

        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await transport.handle_async_request(request(address))
        return await transport.handle_async_request(request(last))

    def _hidden(self, text: str) -> str:
        """A server may repeat the key in a reply, or in the address that it redirects to."""
        return text.replace(self.manners.key, "KEY") if len(self.manners.key) >= SHORTEST_KEY else text

    @contextmanager
    def _out_of_logs(self) -> Iterator[None]:
        """At its debug level, httpcore logs the headers of each reply."""

        def hide(record: logging.LogRecord) -> bool:
            record.msg, record.args = self._hidden(record.getMessage()), ()
            return True

        (logger := logging.getLogger("httpcore.http11")).addFilter(hide)
        try:
            yield
        finally:
            logger.removeFilter(hide)


def _check(reply: Reply) -> None:
    if reply.status == 429 or reply.status in range(500, 505):
        raise reply.busy(5 * BACKOFF if reply.status == 429 else 0)
    if reply.status >= 400 or (reply.status >= 300 and "Location" not in reply.headers):
        raise FetchError(f"{reply.url.host} answers HTTP {reply.status}")


def _joined(base: httpx.URL, address: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(address)
        if url.scheme in ("http", "https") and HOST.fullmatch(url.raw_host) and 0 < (url.port or 1) < 2**16:
            return url
    raise FetchError("refused, as it is no http or https address")


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port
