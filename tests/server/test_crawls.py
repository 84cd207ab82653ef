import threading

from benchmarks.mock_site import KEY, Sound
from earwitness.services.archive import Archive
from earwitness.services.logbook import Logbook
from tests.archives import buzz, freesound, zorks
from tests.server.hosts import Host, until


def ended(host, id=1):
    until(lambda: host.http.get(f"/api/crawls/{id}").json()["state"] != "running")
    return host.http.get(f"/api/crawls/{id}").json()


def test_a_server_crawls_only_the_services_and_only_in_its_operators_name(monkeypatch, host):
    with freesound(monkeypatch) as site:
        for source in (site.url, str(host.folder)):
            assert host.http.post("/api/crawls", json={"source": source}).status_code == 422
        monkeypatch.delenv("EARWITNESS_CONTACT")
        for offer in host.http.get("/api/crawl-sources").json():
            refused = host.http.post("/api/crawls", json={"source": offer["name"]})
            assert refused.status_code == 403 and offer["lacks"][0] in refused.text
    assert not site.requests and host.http.get("/api/crawls").json() == {"items": [], "total": 0}


def test_a_crawl_shows_its_graph_finds_words_and_credits(monkeypatch, host):
    with freesound(monkeypatch, zorks()[3:6]):
        assert host.http.post("/api/crawls", json={"source": "freesound", "query": "zork"}).status_code == 202
        assert (ended(host)["state"], ended(host)["kept"]) == ("done", 3)
    graph, finds, words = (
        host.http.get(f"/api/crawls/1/{part}").json() for part in ("graph", "finds", "words")
    )
    scenes = {find["scene"] for find in finds["items"]}
    assert (
        scenes == {node["scene"] for node in graph["nodes"] if node["state"] == "kept"} and len(scenes) == 3
    )
    assert {node["kind"] for node in graph["nodes"]} == {"query", "tag", "clip"}
    assert {id for edge in graph["edges"] for id in edge} == {node["id"] for node in graph["nodes"]}
    assert all(0 <= node[axis] <= 1 for node in graph["nodes"] for axis in "xy")
    assert [node["state"] for node in host.http.get("/api/crawls/1/graph?limit=1").json()["nodes"]] == [
        "kept"
    ]
    assert [word["word"] for word in words] == ["zork"]
    assert host.http.get(f"/api/scenes/{min(scenes)}/audio").is_success
    assert host.http.get("/api/credits.csv").text.count("CC BY 4.0") == 3
    assert KEY not in host.http.get("/api/crawls").text + host.http.get("/api/crawl-sources").text
    assert host.http.post("/api/crawls/1/resume").status_code == 409


def test_a_crawl_is_stopped_by_a_request_or_with_the_server_and_goes_on(monkeypatch, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def held():
        asked.set()
        released.wait(120)
        return buzz(0)

    with freesound(monkeypatch, [Sound("zork", [], held)]):
        with Host(tmp_path) as host:
            host.http.post("/api/crawls", json={"source": "freesound"})
            assert (
                asked.wait(120)
                and host.http.post("/api/crawls", json={"source": "commons"}).status_code == 409
            )
            host.http.post("/api/crawls/1/stop")
            assert ended(host)["state"] == "stopped"
            assert host.http.post("/api/crawls/1/resume").json()["state"] == "running"
        until(lambda: Logbook(Archive.at(tmp_path)).get(1).state == "stopped")
        released.set()
        with Host(tmp_path) as host:
            host.http.post("/api/crawls/1/resume")
            assert (ended(host)["state"], ended(host)["kept"]) == ("done", 1)
