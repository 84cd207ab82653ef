import os
import re
import socket
from contextlib import suppress

import pytest
import schemathesis
from fastapi.routing import iter_route_contexts
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from earwitness import Client, RecordingError, ServerError
from earwitness.services.server.access import Access
from tests.builders import encode, tone
from tests.server.hosts import BEARER, TOKEN, Host, clip, held
from tests.shelves import id_of, stock, village

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 15))  # for each operation, valid and invalid


def test_without_the_token_only_health_and_the_sign_in_answer(village_host):
    routes = iter_route_contexts(village_host.server.config.app.routes)
    asked = {(method, re.sub(r"{\w+}", id_of("wet"), r.path)) for r in routes for method in r.methods}
    assert len(asked) > 25 and ("GET", "/api/openapi.json") in asked
    cookie = f"{village_host.service.access.cookie_name}={TOKEN}"
    wrong = [{"Authorization": one} for one in (f"Bearer {TOKEN}x", "Bearer", "Basic !", TOKEN)]
    for headers in ({}, {"Cookie": cookie}, *wrong):
        statuses = {one: village_host.stranger.request(*one, headers=headers).status_code for one in asked}
        assert {path for (_, path), status in statuses.items() if status != 401} == {"/healthz", "/sign-in"}
    assert village_host.stranger.get("/healthz").json() == {"status": "ok"}
    with Client(village_host.url, "wrong") as client, pytest.raises(ServerError, match="token"):
        client.scenes()


def test_the_link_signs_one_browser_in_and_the_token_any(host):
    link, browser = f"/sign-in?code={host.service.access.code}", host.stranger
    assert browser.get("/sign-in?code=wrong").status_code == 401
    cookie = browser.get(link).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert "/static/app.js" in browser.get(link, follow_redirects=True).text
    browser.cookies.clear()
    assert browser.get(link).status_code == browser.post("/sign-in", data={"token": "é"}).status_code == 401
    assert browser.post("/sign-in", data={"token": TOKEN}, follow_redirects=True).status_code == 200


def test_other_hosts_and_origins_are_refused_even_with_the_token(tmp_path):
    with Host(tmp_path, names=["Sounds.example"]) as host:
        for headers, status in [
            ({"Host": "other.example"}, 400),
            ({"Host": "192.0.2.1"}, 400),
            ({"Host": "["}, 400),
            ({"Host": "sounds.example:443", "Origin": "https://sounds.example:443"}, 200),
            ({"Origin": "https://sounds.example"}, 200),
            ({"Origin": host.url}, 200),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "http://other.example"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert host.http.get("/api/scenes", headers=headers).status_code == status, headers
    public = Access(TOKEN, "0.0.0.0")
    assert public.knows_host("192.0.2.1:8470") and not public.knows_host("other.example")


@pytest.mark.parametrize("name", ["../../../out.wav", "..", "a\0<b>\\.wav", "é" * 400 + ".wav", ""])
def test_a_name_stays_text(gate, host, name):
    status = host.http.post("/api/jobs", params={"name": name}, content=clip()).json()
    assert status["name"] == name
    [file] = (
        path for path in host.folder.parent.rglob("*") if path.is_file() and path.stat().st_size == 32044
    )
    assert file.parent == host.folder / "uploads" / status["recording"]


def test_no_request_reaches_a_file_of_the_server(host, tmp_path):
    (private := tmp_path / "private.wav").write_bytes(clip())
    playlists = {
        "a.wav": f"ffconcat version 1.0\nfile {private.name}\n",
        "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        for route in ("/api/jobs", "/api/search"):
            refusal = host.http.post(route, params={"name": name}, content=text)
            assert refusal.status_code == 422 and "playlist" in refusal.json()["message"]
        taught = host.http.post(
            "/api/lessons", data={"label": "a"}, files={"examples": (name, text.encode())}
        )
        assert "playlist" in taught.json()["message"]
    for refusal in (
        host.http.get("/api/search", params={"like": str(private)}),
        host.http.post("/api/jobs", params={"path": str(private)}),
        host.http.post("/api/search", params={"name": str(private)}),
        host.http.post("/api/lessons", data={"label": "a", "examples": str(private)}),
        host.http.get("/api/scenes/private.wav"),
    ):
        assert refusal.status_code == 422
    assert host.uploads() == []


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp3", "mp3"), ("m4a", "aac"), ("webm", "libopus"), ("ogg", "libopus"), ("aiff", "pcm_s16be")],
)
def test_common_formats_are_taken_without_their_name(gate, village_host, tmp_path, suffix, codec):
    encode(path := tmp_path / f"a.{suffix}", tone(1, 48000), codec)
    assert village_host.client.submit(path.read_bytes()).cancel().state == "cancelled"


def test_limits_are_stated_and_refuse_before_the_body_where_they_can(gate, tmp_path):
    def first_answer(size):
        with socket.create_connection(("127.0.0.1", host.port), timeout=60) as connection:
            head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {size}\r\n\r\n"
            connection.sendall(f"POST /api/jobs HTTP/1.1\r\n{head}".encode())
            return connection.makefile().readline().split()[1]

    with Host(tmp_path / "library", upload_megabytes=0.2, hours=0.001, queue=1) as host:
        assert first_answer(10**9) == "413"
        assert host.http.post("/api/jobs", content=iter([clip(seconds=9)])).status_code == 413
        with pytest.raises(RecordingError, match=r"limit of 0\.2 MB"):
            host.client.submit(clip(seconds=9))
        encode(live := tmp_path / "live.webm", tone(5, 48000), "libopus")
        unmeasured = live.read_bytes().replace(b"\x44\x89\x88", b"\xec\x40\x08", 1)  # voids its duration
        for long in (clip(seconds=5), unmeasured):
            refusal = host.http.post("/api/jobs", content=long)
            assert refusal.status_code == 413 and "0.001 hours" in refusal.text
        job = held(host.client.submit(clip(), key="first"))
        assert first_answer(1000) == "429"
        assert host.http.post("/api/jobs", content=clip(1)).headers["retry-after"] == "5"
        assert host.client.submit(clip(), key="first").id == job.id
        assert host.client.status().limits.queue == len(host.uploads()) == 1


def test_schemathesis_finds_no_server_error(gate, tmp_path):
    stock(tmp_path, *village())
    with Host(tmp_path) as host:
        schema = schemathesis.openapi.from_dict(host.http.get("/api/openapi.json").json())
        operations = sorted(
            (one.ok() for one in schema.get_all_operations()), key=lambda one: one.method == "delete"
        )
        ended = host.client.submit(clip()).cancel().id
        statuses = set()
        for operation in operations:
            for mode in schemathesis.GenerationMode:

                @settings(
                    max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
                )
                @given(operation.as_strategy(mode), st.booleans())
                def ask(case, real):
                    if real and "id" in (case.path_parameters or {}):  # or it would hardly get past the 404
                        case.path_parameters["id"] = ended if "jobs" in case.path else id_of("wet")
                    if real and case.method == "POST" and case.path == "/api/jobs":
                        case.body = clip()
                    response = case.call(host.url, headers=BEARER)
                    statuses.add(response.status_code)
                    case.validate_response(response, checks=[schemathesis.checks.not_a_server_error])

                with suppress(Unsatisfiable):  # an operation without parameters cannot be asked wrongly
                    ask()
    assert len(operations) > 20 and {200, 202, 400, 404, 422} <= statuses and max(statuses) < 500
