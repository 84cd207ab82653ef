"""On mock servers on loopback, and with a mock transport. No other address is ever connected to."""

import gzip
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat

import httpx
import pytest

from benchmarks.mock_site import KEY, Answer, serving
from earwitness.agents.interpretation.crawl import fetching
from earwitness.agents.interpretation.crawl.addresses import is_public
from earwitness.agents.interpretation.crawl.fetching import (
    DownError,
    FetchError,
    Manners,
    ShutError,
    Stopped,
    Web,
)
from earwitness.agents.interpretation.crawl.pacing import Pacer

PUBLIC, PRIVATE = "93.184.216.34", "10.1.2.3"  # only the mock transport sees them


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(fetching, "BACKOFF", 0.01)


def web(home, pause=0, transport=None, pacer=None, **key):
    manners = Manners(home, "tests", lambda *_: pause, lambda _: None, **key)
    return Web(manners, pacer or Pacer(), threading.Event(), transport)


def redirect(address):
    return Answer(status=302, headers={"Location": address})


def resolving(monkeypatch, **names):
    """Each look-up of NAME.example takes the next of its answers."""

    def look_up(name, *_, **__):
        found = next(names[name.removesuffix(".example")]) if name.endswith(".example") else [name]
        return [(0, 0, 0, "", (address, 0)) for address in found]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def recording(seen, answer=lambda _: httpx.Response(200, content=b"audio")):
    return httpx.MockTransport(lambda request: seen.append(request) or answer(request))


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.7 100.64.0.1 224.0.0.1 255.255.255.255 "  # noqa: SIM905
    ":: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_private_and_local_addresses_are_not_public_in_any_spelling(address):
    assert not is_public(address)


def test_public_addresses_are():
    assert all(map(is_public, [PUBLIC, "2606:2800::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
@pytest.mark.parametrize("redirected", [False, True])
def test_only_the_origin_that_the_user_named_may_be_local(tmp_path, host, redirected):
    with serving(lambda _: Answer(b"secret")) as inner:
        target = inner.url.replace("127.0.0.1", host)
        with serving(lambda asked: redirect(target) if asked.path == "/away" else Answer(b"audio")) as home:
            web(home.url).download(f"{home.url}/file", tmp_path / "own")
            with pytest.raises(FetchError, match="private or local"):
                web(home.url).download(f"{home.url}/away" if redirected else target, tmp_path / "other")
    assert ((tmp_path / "own").read_bytes(), inner.requests) == (b"audio", [])


def test_the_address_that_was_checked_is_the_one_connected_to(monkeypatch, tmp_path):
    resolving(monkeypatch, cdn=iter([[PUBLIC], [PRIVATE]]))
    web("https://home.example", transport=recording(seen := [])).download(
        "https://cdn.example/a", tmp_path / "a"
    )
    [request] = seen
    assert (request.url.host, request.headers["Host"]) == (PUBLIC, "cdn.example")
    assert request.extensions["sni_hostname"] == "cdn.example"  # which the certificate is checked against


@pytest.mark.parametrize("location", [f"http://{PRIVATE}/", "http://[::1]/", "http://mixed.example/"])
def test_a_public_host_cannot_redirect_to_a_private_one(monkeypatch, tmp_path, location):
    resolving(monkeypatch, cdn=repeat([PUBLIC]), mixed=repeat([PUBLIC, PRIVATE]))
    transport = recording(seen := [], lambda _: httpx.Response(302, headers={"Location": location}))
    with pytest.raises(FetchError, match="private or local"):
        web("https://home.example", transport=transport).download("https://cdn.example/a", tmp_path / "a")
    assert len(seen) == 1


def test_a_host_whose_first_address_is_dead_is_reached_at_the_next(monkeypatch):
    def answer(request):
        if request.url.host != PUBLIC:
            raise httpx.ConnectError("no route")
        return httpx.Response(200, content=b"page")

    resolving(monkeypatch, home=repeat(["2606:2800::1", PUBLIC]))
    assert web("https://home.example", transport=recording([], answer)).ask("/").body == b"page"


@pytest.mark.parametrize(
    "address", ["file:///a.wav", "ftp://a.example/", "http://[", "http://a.example:99999/", "http://a..b/"]
)
def test_what_is_no_web_address_is_refused(monkeypatch, tmp_path, address):
    resolving(monkeypatch)
    with pytest.raises(FetchError, match="no http or https address"):
        web("https://home.example", transport=recording(seen := [])).download(address, tmp_path / "a")
    assert not seen


@pytest.mark.parametrize("parameter", ["", "key"])
def test_a_key_goes_to_its_own_api_alone_even_if_that_repeats_it(monkeypatch, tmp_path, parameter):
    def answer(request):
        if request.url.path == "/api":
            return httpx.Response(302, headers={"Location": f"https://cdn.example/next?key={KEY}"})
        return httpx.Response(200, content=f"your key is {KEY}".encode())

    resolving(monkeypatch, home=repeat([PUBLIC]), cdn=repeat([PUBLIC]))
    keyed = web("https://home.example", transport=recording(seen := [], answer), key=KEY, parameter=parameter)
    reply = keyed.ask("/api", {"query": "dog"})
    keyed.download("https://home.example/file", tmp_path / "a")
    assert [KEY in f"{one.url} {one.headers.raw}" for one in seen] == [True, False, False]
    assert KEY not in f"{reply} {keyed.manners}"


def test_a_key_reaches_no_log_and_no_error(caplog):
    caplog.set_level(logging.DEBUG)
    with (
        serving(lambda asked: redirect(f"/again?key={asked.query['key']}")) as site,
        pytest.raises(FetchError) as raised,
    ):
        web(site.url, key=KEY, parameter="key").ask("/api")
    assert "redirects" in str(raised.value) and len(site.requests) == fetching.REDIRECTS + 1
    assert {one.query["key"] for one in site.requests} == {KEY}
    assert "Location" in caplog.text and KEY not in caplog.text + str(raised.value)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(repeat(b"x"), headers={"Content-Length": str(2**40)}), "larger than"),
        (Answer(repeat(bytes(2**16))), "larger than"),
        (Answer(gzip.compress(bytes(2**22)), headers={"Content-Encoding": "gzip"}), "larger than"),
        (Answer(gzip.compress(gzip.compress(b"a")), headers={"Content-Encoding": "gzip, gzip"}), "twice"),
        (Answer(b"not packed", headers={"Content-Encoding": "gzip"}), "damaged"),
        (Answer([b"half"], headers={"Content-Length": "100"}), "cannot be reached"),
        (Answer(status=404), "HTTP 404"),
        (Answer(status=302), "HTTP 302"),
    ],
)
def test_a_bad_download_fails_with_its_cause(monkeypatch, tmp_path, answer, cause):
    monkeypatch.setattr(fetching, "FILE_MB", 1)
    with serving(lambda _: answer) as site, pytest.raises(FetchError, match=cause):
        web(site.url).download("/a", tmp_path / "a")
    assert (tmp_path / "a").stat().st_size <= 2**20


def dribble():
    while True:
        yield b"x"
        time.sleep(0.02)


def test_a_server_that_dribbles_is_given_up(monkeypatch, tmp_path):
    monkeypatch.setattr(fetching, "LONGEST", 0.3)
    with serving(lambda _: Answer(dribble())) as site, pytest.raises(DownError, match="too slow"):
        web(site.url).download("/a", tmp_path / "a")


def test_a_download_ends_when_the_crawl_does(tmp_path):
    with serving(lambda _: client.stopped.set() or Answer(dribble())) as site, pytest.raises(Stopped):
        (client := web(site.url)).download("/a", tmp_path / "a")


def test_a_retry_starts_the_file_anew(tmp_path):
    answers = iter(
        [Answer([b"half of it"], headers={"Content-Length": "100"}), Answer(status=503), Answer(b"all")]
    )
    with serving(lambda _: next(answers)) as site:
        web(site.url).download("/a", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == b"all"


def test_crawlers_share_one_rate_limit_and_all_wait_when_one_is_told_to():
    answers, pacer = iter([Answer(status=429, headers={"Retry-After": "1"})]), Pacer()
    with serving(lambda _: next(answers, Answer())) as site, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: web(site.url, 0.1, pacer=pacer).ask("/"), range(4)))
    first, *others = (later.at - earlier.at for earlier, later in pairwise(site.requests))
    assert first >= 1 and len(others) == 3 and min(others) >= 0.1


def test_a_pause_of_hours_is_not_waited_out():
    answer = Answer(status=429, headers={"Retry-After": "7200"})
    with serving(lambda _: answer) as site, pytest.raises(ShutError, match="7200 s"):
        web(site.url).ask("/")
    assert len(site.requests) == 1
