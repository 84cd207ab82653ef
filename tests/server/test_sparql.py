import io

import pytest
import SPARQLWrapper
from rdflib import RDF, Graph, Literal, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from rdflib.query import Result

from earwitness import QueryError
from tests.server.hosts import TOKEN

PLACES = "SELECT DISTINCT ?place { ?scene a ew:Scene ; ew:place ?place } ORDER BY ?place"
BUILD = "CONSTRUCT { ?scene ew:place ?place } { ?scene a ew:Scene ; ew:place ?place }"
SITES = ["Site A", "Site B"]


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("format", ["xml", "json"])
def test_rdflibs_store_works_unchanged(village_host, method, format):
    store = SPARQLStore(f"{village_host.url}/sparql", auth=("any", TOKEN), method=method, returnFormat=format)
    graph = Graph(store)
    assert [str(row.place) for row in graph.query(PLACES)] == SITES
    assert len(list(graph.subjects(RDF.type, URIRef("urn:earwitness:Scene")))) == 9
    assert (None, URIRef("urn:earwitness:place"), Literal("Site A")) in graph
    if format == "xml":  # with the other, it accepts no format of graphs
        assert len(graph.query(BUILD).graph) == 3


@pytest.mark.parametrize(
    ("method", "how"), [("GET", "urlencoded"), ("POST", "urlencoded"), ("POST", "postdirectly")]
)
def test_sparqlwrapper_works_unchanged(village_host, method, how):
    def ask(query, format):
        wrapper = SPARQLWrapper.SPARQLWrapper(f"{village_host.url}/sparql", returnFormat=format)
        wrapper.setCredentials("any", TOKEN)
        wrapper.setMethod(method)
        wrapper.setRequestMethod(how)
        wrapper.setQuery(query)
        return wrapper.queryAndConvert()

    assert [row["place"]["value"] for row in ask(PLACES, "json")["results"]["bindings"]] == SITES
    assert [one.firstChild.data for one in ask(PLACES, "xml").getElementsByTagName("literal")] == SITES
    assert ask(PLACES, "csv").decode().splitlines() == ["place", *SITES]
    assert len(ask(BUILD, "xml")) == len(Graph().parse(data=ask(BUILD, "turtle"))) == 3
    with pytest.raises(SPARQLWrapper.SPARQLExceptions.QueryBadFormed):
        ask("SELECT {", "json")


@pytest.mark.parametrize(
    ("accept", "query", "given"),
    [
        ("*/*", PLACES, "application/sparql-results+json"),
        ("text/csv;q=0.5, application/sparql-results+xml", PLACES, "application/sparql-results+xml"),
        ("text/turtle, text/tab-separated-values;q=0.1", PLACES, "text/tab-separated-values"),
        ("text/*", PLACES, "text/csv"),
        ("*/*", BUILD, "text/turtle"),
        ("application/n-triples", BUILD, "application/n-triples"),
        ("application/rdf+xml", BUILD, "application/rdf+xml"),
        ("application/ld+json", BUILD, "application/ld+json"),
    ],
)
def test_accept_chooses_the_format(village_host, accept, query, given):
    response = village_host.http.get("/sparql", params={"query": query}, headers={"Accept": accept})
    assert response.headers["content-type"].partition(";")[0] == given
    if query == BUILD:
        assert len(Graph().parse(data=response.text, format=given)) == 3
    else:
        assert [
            str(row[0]) for row in Result.parse(io.BytesIO(response.content), content_type=given)
        ] == SITES


def test_what_the_protocol_does_not_allow_is_refused(village_host):
    post, update = village_host.http.post, "DELETE WHERE { ?s ?p ?o }"
    for status, response in [
        (400, post("/sparql", data={"update": update})),
        (400, post("/sparql", data={"query": update})),
        (400, post("/sparql", content=update, headers={"Content-Type": "application/sparql-update"})),
        (400, post("/sparql", content=b"\xff", headers={"Content-Type": "application/sparql-query"})),
        (400, post("/sparql", data={"query": [PLACES, PLACES]})),
        (400, post("/sparql", data={"query": PLACES, "default-graph-uri": "no iri"})),
        (400, village_host.http.get("/sparql")),
        (406, post("/sparql", data={"query": PLACES}, headers={"Accept": "text/turtle"})),
        (415, post("/sparql", json={"query": PLACES})),
    ]:
        assert (response.status_code, response.json()["kind"]) == (status, "QueryError")
    elsewhere = post("/sparql", data={"query": PLACES, "default-graph-uri": "urn:other"})
    assert elsewhere.json()["results"]["bindings"] == []


def test_the_client_gets_values_and_errors_as_a_local_query_does(village_host):
    client = village_host.client
    with pytest.raises(QueryError, match=r"stopped after 0\.2 s"):
        client.query("SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }", timeout=0.2)
    assert client.query("SELECT (COUNT(*) AS ?n) { ?scene a ew:Scene }") == [{"n": 9}]
    assert client.query(village_host.http.get("/api/cookbook").json()["dog-in-rain"]["text"])
