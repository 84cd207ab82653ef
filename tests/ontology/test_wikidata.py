"""Against a mock that answers as the API's documents say. The ids are made up."""

import httpx
import pytest
from rdflib import SKOS

from earwitness import EarwitnessError
from earwitness.ontology.wikidata import Wikidata, chosen
from earwitness.services import growing
from earwitness.services.archive import Archive


def entity(labels, **claims):
    def claim(value):
        return {"mainsnak": {"datavalue": {"value": {"id": value} if value[0] == "Q" else value}}}

    return {
        "labels": {language: {"language": language, "value": word} for language, word in labels.items()},
        "descriptions": [],
        "claims": {
            name: [claim(value), {"mainsnak": {"snaktype": "novalue"}}] for name, value in claims.items()
        },
    }


ENTITIES = {
    "Q1": entity({"en": "Fox"}, P31="Q5", P279="Q1"),
    "Q2": entity({"en": "fox", "de": "Fuchs", "fr": "renard", "es": "=zorro"}, P171="Q3"),
    "Q3": entity({"mul": "Vulpini"}, P171="Q4"),
    "Q4": entity({"en": "canids"}, P646="/m/01z5f"),
    "Q5": entity({"en": "human"}),
}


def service(*first):
    """Gives the replies `first`, and then works. Also returns the requests and the pauses."""
    requests, pauses, replies = [], [], list(first)

    def answer(request):
        requests.append(request)
        if replies:
            if isinstance(reply := replies.pop(0), Exception):
                raise reply
            return reply
        if ids := request.url.params.get("ids"):
            return httpx.Response(200, json={"entities": {id: ENTITIES[id] for id in ids.split("|")}})
        hits = [{"id": "Q1"}, {"id": "Q2"}] if request.url.params["search"] == "fox" else []
        return httpx.Response(200, json={"search": hits})

    return Wikidata("ann@example.org", httpx.MockTransport(answer), pauses.append), requests, pauses


def test_a_word_gets_its_parent_and_translations(ontology, tmp_path):
    wikidata, requests, pauses = service()
    name, animal = items = wikidata.lookup("fox", ontology)
    assert (name.parent, animal.parent, animal.through) == (
        None,
        "Canidae, dogs, wolves",
        ("Vulpini", "canids"),
    )
    assert (chosen(items, "fox"), chosen(items, "fox", "q1")) == (animal, name)
    assert len(requests) == 4
    assert min(pauses[1:]) > 0.2
    for request in requests:
        assert request.url.params["maxlag"] == "5"
        assert request.headers["User-Agent"].split()[1] == "(ann@example.org)"
    growing.add(archive := Archive.at(tmp_path), "fox", item=animal)
    grown = archive.ontology
    assert grown.lineage("fox")[1] == "Canidae, dogs, wolves"
    assert grown.texts(grown.nodes["fox"], SKOS.prefLabel, english=False) == ["Fuchs", "renard"]


def test_nothing_found_is_said(ontology):
    with pytest.raises(EarwitnessError, match="no item for 'a&b=c'"):
        chosen(service()[0].lookup("a&b=c", ontology), "a&b=c")


def test_it_waits_as_long_as_it_is_told(ontology):
    lagging = httpx.Response(200, json={"error": {"code": "maxlag"}})
    wikidata, _, pauses = service(httpx.Response(429, headers={"Retry-After": "17"}), lagging)
    assert len(wikidata.lookup("fox", ontology)) == 2
    assert pauses[:3] == [0, 17, 5]


@pytest.mark.parametrize(
    ("replies", "problem"),
    [
        ([httpx.Response(503)] * 3, "busy"),
        ([httpx.Response(429, headers={"Retry-After": "3600"})], "try again in 3600 s"),
        ([httpx.Response(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})], "busy"),
        ([httpx.Response(403)], "EARWITNESS_CONTACT"),
        ([httpx.Response(200, text="<html>")], "shape"),
        ([httpx.Response(200, json=[])], "shape"),
        ([httpx.Response(200, json={"search": 1})], "shape"),
        ([httpx.ConnectError("no route")], "cannot be reached: no route"),
    ],
)
def test_a_failure_is_one_line_and_ends_the_requests(ontology, replies, problem):
    wikidata, requests, _ = service(*replies)
    with pytest.raises(EarwitnessError, match=problem):
        wikidata.lookup("fox", ontology)
    assert len(requests) == len(replies)
