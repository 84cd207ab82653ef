import csv
import io
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from rdflib import Graph

import earwitness
from earwitness import QueryError
from earwitness.library.folder import Library
from earwitness.ontology.cookbook import cookbook
from earwitness.ontology.namespaces import PREFIXES
from earwitness.services.querying import Index
from tests.shelves import cast, id_of, record, run, stock, village

ANIMALS = """SELECT ?scene ?start WHERE {
  ?scene a ew:Scene ; ew:hasSource ?source .
  ?source ew:concept/skos:broader*/skos:prefLabel "Animal"@en ; ew:hasEvent/ew:start ?start }"""
ALL = "CONSTRUCT { ?s ?p ?o } { ?s ?p ?o FILTER (!isBlank(?s) && !isBlank(?o)) }"
SCENES = "SELECT ?path { ?scene ew:path ?path } ORDER BY ?path"
ENDLESS = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    stock(folder := tmp_path_factory.mktemp("village"), *village())
    earwitness.label("/archive/farm.wav@22-30", "duck", by="me", library=folder)
    return folder


def rows(query, library):
    return [tuple(row.values()) for row in earwitness.query(query, library=library)]


def test_the_animals_are_found_and_no_hiss_of_steam(library):
    starts = {"wet": [5, 50], "soaked": [5], "dry": [1], "farm": [1, 12, 22], "noon": [7, 9]}
    expected = [(f"urn:earwitness:scene:{id_of(name)}", at) for name, own in starts.items() for at in own]
    assert sorted(rows(ANIMALS, library)) == sorted(expected)


ANSWERS = {
    "angry-words": [("/archive/talk.wav", 1, "Who let the dogs out?", 0.9)],
    "birds-by-hour": [(12, 2)],
    "corrected": [("/archive/farm.wav", 22, "Cluck", "Duck")],
    "dog-in-rain": [("/archive/soaked.wav",)],
    "loudest-at-a-site": [("/archive/night.wav", -20), ("/archive/noon.wav", -30)],
    "masked-speech": [("/archive/talk.wav", "Engine")],
    "models": [("whisper", 9)],
    "situations": [("/archive/shed.wav", 3, "Shatter"), ("/archive/shed.wav", 6, "Walk, footsteps")],
    "steady-machines": [("/archive/talk.wav", -20)],
    "trucks-at-night": [("/archive/night.wav", 10, datetime.fromisoformat("2026-05-01T05:59:40+02:00"))],
}
AMONG = {
    "animals": (f"urn:earwitness:scene:{id_of('dry')}", 1),
    "farm-sounds": ("Sheep", "bleating"),
    "most-heard": ("Dog", 3),
    "settings": ("Bauernhof", 1),
}


@pytest.mark.parametrize("name", cookbook())
def test_each_cookbook_query_gives_its_answer(library, name):
    found = rows(cookbook()[name].text, library)
    assert found == ANSWERS[name] if name in ANSWERS else AMONG[name] in found


def test_plain_rdflib_gives_the_same_answers_from_the_export(library, tmp_path):
    assert run(library, "library", "export", tmp_path / "all.ttl").exit_code == 0
    graph = Graph().parse(tmp_path / "all.ttl")
    for name, expected in ANSWERS.items():
        found = graph.query(cookbook()[name].text, initNs=PREFIXES)
        assert [tuple(term.toPython() for term in row) for row in found] == expected, name


def test_a_query_comes_as_text_by_name_from_a_file_or_from_input(library, tmp_path):
    (file := tmp_path / "q.rq").write_text(text := cookbook()["models"].text, "utf-8-sig")
    for given in (text, "models", file, "-"):
        assert run(library, "query", given, input=text).stdout.split() == ["name", "scenes", "whisper", "9"]
    assert "trucks-at-night" in run(library, "query").stdout


def test_each_format_keeps_text_as_text(library):
    said = "SELECT ?text ?n { ?e ew:start 30e0 ; ew:text ?text BIND (-1 AS ?n) }"
    words = village()[-1].analyses[0].scene.sources[1].events[0].text
    table = csv.reader(io.StringIO(run(library, "query", said, "--format", "csv").stdout))
    assert list(table) == [["text", "n"], ["'" + words, "-1"]]
    [row] = json.loads(run(library, "query", said, "--format", "json").stdout)["results"]["bindings"]
    assert row["text"]["value"] == words
    built = run(library, "query", "CONSTRUCT WHERE { ?e ew:text ?text }", "--format", "turtle").stdout
    assert words in map(str, Graph().parse(data=built).objects())
    assert run(library, "query", "ASK { ?s ew:place 'Site A' }").stdout == "true\n"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ?s WHERE {\n  ?s ew:start ?o\n  ?a ?b ?c }", "syntax error, at line 3, column 3"),
        ("SELECT * { ?s ?p ?o } LIMT 4", "line 1, column 23"),
        ("SELECT * {\n?s foo:bar ?o }", r"Prefix not found\), at line 2"),
        ("", "syntax error"),
        ("DELETE WHERE { ?s ?p ?o }", "only read"),
        ("LOAD <file:///etc/hostname>", "only read"),
        ("PREFIX x: <urn:x>\nINSERT DATA { x:a x:b x:c }", "only read"),
        ("ASK " + "{" * 200_000 + "}" * 200_000, "nested too deeply"),
        (" " * 1_000_001, "may have 1,000,000 characters"),
    ],
    ids=range(9),
)
def test_a_wrong_query_is_told_where_and_why(library, query, message):
    with pytest.raises(QueryError, match=message):
        earwitness.query(query, library=library)
    assert len(rows(SCENES, library)) == 9


def test_a_query_reaches_no_server_and_no_file(library, tmp_path):
    (file := tmp_path / "secret.ttl").write_text("<urn:a> <urn:b> <urn:c> .")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        for clause in (
            f"SERVICE <{address}>",
            f"sErViCe SILENT<{address}>",
            f"VALUES ?u {{ <{address}> }} SERVICE?u",
            f"?s ?p 1SERVICE <{address}>",
            "SERVICE:x",
            f"\\u0053ERVICE <{address}>",
            f"SERVI\\u0043E <{address}>",
        ):
            with pytest.raises(QueryError, match=r"SERVICE is not allowed|syntax error"):
                earwitness.query(f"PREFIX : <{address}> ASK {{ {clause} {{ }} }}", timeout=3, library=library)
        for source in (address, file.as_uri()):
            assert not earwitness.query(f"ASK FROM <{source}> {{ ?s ?p ?o }}", library=library)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert rows('SELECT ?service { BIND ("SERVICE <x> {}" AS ?service) } # service', library) == [
        ("SERVICE <x> {}",)
    ]


@pytest.mark.parametrize(
    ("query", "timeout", "message"),
    [
        (f"SELECT (COUNT(*) AS ?n) {ENDLESS}", 0.5, "stopped after 0.5 s"),
        (f"ASK {{ {ENDLESS} FILTER (CONCAT(STR(?a), STR(?d), STR(?g)) = '') }}", 0.5, "stopped after 0.5 s"),
        (f"SELECT * {ENDLESS}", 60, "stopped at 256 MB"),
        (f"SELECT * {ENDLESS} ORDER BY ?a", 60, "stopped at 2 GB"),
    ],
    ids=range(4),
)
def test_a_runaway_query_is_stopped_and_the_next_one_runs(library, query, timeout, message):
    with pytest.raises(QueryError, match=message):
        earwitness.query(query, timeout=timeout, library=library)
    assert len(rows(SCENES, library)) == 9


def test_an_index_that_follows_changes_ends_like_one_that_is_built_anew(tmp_path, monkeypatch):
    monkeypatch.setattr("earwitness.services.upkeep.REBUILT", 0)
    stock(tmp_path, *village()[:5], *village()[-1:])
    assert len(rows(SCENES, tmp_path)) == 6
    stock(tmp_path, *village()[5:])
    earwitness.label("/archive/wet.wav@5-6", "cat", library=tmp_path)
    assert run(tmp_path, "library", "delete", "/archive/talk.wav", "/archive/dry.wav").exit_code == 0

    followed = set(rows(ALL, tmp_path))
    assert not any("dogs out" in str(value) for *_, value in followed)
    assert run(tmp_path, "library", "rebuild").exit_code == 0
    assert set(rows(ALL, tmp_path)) == followed


def test_a_damaged_index_or_a_restored_database_is_no_harm(tmp_path):
    stock(tmp_path, *village()[:1])
    backup = (tmp_path / "earwitness.db").read_bytes()
    stock(tmp_path, *village()[1:2])
    assert len(rows(SCENES, tmp_path)) == 2
    (tmp_path / "earwitness.db").write_bytes(backup)
    stock(tmp_path, record("other", cast("Cat", (1, 2))))
    assert rows(SCENES, tmp_path) == [("/archive/other.wav",), ("/archive/wet.wav",)]
    Index(Library(tmp_path)).update()  # takes the store over, and ends
    (tmp_path / "earwitness-index/triples/CURRENT").write_text("damaged")
    assert len(rows(SCENES, tmp_path)) == 2


def test_several_holders_of_the_index_take_turns_beside_a_writer(tmp_path):
    archive, count = stock(tmp_path, *village()), "SELECT (COUNT(*) AS ?n) { ?s a ew:Scene }"

    def ask(index):
        return [int(json.loads(index.query(count))["results"]["bindings"][0]["n"]["value"]) for _ in range(4)]

    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(ask, Index(archive.library)) for _ in range(3)]
        for number in range(8):
            stock(tmp_path, record(f"new {number}", cast("Cat", (1, 2))))
            time.sleep(0.2)
    assert all(one.result() == sorted(one.result()) and one.result()[0] >= 9 for one in asked)
    assert rows(count, tmp_path) == [(17,)]


def test_a_library_that_is_not_there_has_its_ontology_and_is_not_made(tmp_path):
    result = run(tmp_path / "none", "query", 'ASK { ?dog skos:prefLabel "Hund"@de }')
    assert (result.stdout, "holds no scenes" in result.stderr) == ("true\n", True)
    assert "Nothing is found" in run(tmp_path / "none", "search", "dog").stderr
    assert not list(tmp_path.iterdir())
