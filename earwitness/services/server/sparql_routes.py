"""The query operation of the SPARQL 1.1 Protocol. Parameters that it does not know are ignored."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import parse_qsl

import mimeparse  # type: ignore[import-untyped]
from fastapi import APIRouter, Query, Request, Response
from starlette.datastructures import QueryParams

from earwitness.errors import QueryError
from earwitness.ontology.cookbook import Recipe, cookbook
from earwitness.services.querying import TIMEOUT, Offer, index_of
from earwitness.services.server.refusals import Refusal
from earwitness.services.server.service import Served, Service

router = APIRouter(tags=["SPARQL"])
LONGEST_TIMEOUT = 300  # seconds. Queries take turns, so one must not hold up the rest for long
FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
JSON, XML = "application/sparql-results+json", "application/sparql-results+xml"
# What a client may ask for, and what it then gets. The first is for one that takes anything.
RESULTS = {one: one for one in (JSON, XML, "text/csv", "text/tab-separated-values")}
RESULTS |= {"application/json": JSON, "application/xml": XML}
GRAPHS = {
    one: one for one in ("text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json")
}
GRAPHS |= {"text/n3": "text/turtle", "application/xml": "application/rdf+xml"}
Timeout = Annotated[
    float, Query(gt=0, description=f"In seconds. More than {LONGEST_TIMEOUT} counts as that.")
]
ANSWERS: dict[int | str, Any] = {200: {"content": {one: {} for one in (*RESULTS.values(), *GRAPHS.values())}}}
TEXT = {"type": "string"}
BODIES = {
    DIRECT: {"schema": TEXT},
    FORM: {"schema": {"type": "object", "properties": {"query": TEXT}, "required": ["query"]}},
}


@router.get("/api/cookbook")
def list_recipes() -> dict[str, Recipe]:
    """Queries to start from, by name."""
    return cookbook()


@router.get(
    "/sparql",
    response_class=Response,
    responses=ANSWERS,
    openapi_extra={"parameters": [{"name": "query", "in": "query", "required": True, "schema": TEXT}]},
)
async def query_by_get(service: Served, request: Request, timeout: Timeout = TIMEOUT) -> Response:
    """`Accept` chooses the format."""
    return await _answer(service, request, [], timeout)


@router.post(
    "/sparql",
    response_class=Response,
    responses=ANSWERS,
    openapi_extra={"requestBody": {"required": True, "content": BODIES}},
)
async def query_by_post(service: Served, request: Request, timeout: Timeout = TIMEOUT) -> Response:
    """The body is the query, or a form that holds it."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in (FORM, DIRECT, "application/sparql-update"):
        raise Refusal(415, QueryError(f"send a query as {DIRECT} or {FORM}"))
    try:
        text = (await request.body()).decode()
        if kind == FORM:
            fields = parse_qsl(text, errors="strict", max_num_fields=1000)
        else:
            fields = [("query" if kind == DIRECT else "update", text)]
    except ValueError:
        raise QueryError("the body is not UTF-8, or no form") from None
    return await _answer(service, request, fields, timeout)


async def _answer(
    service: Service, request: Request, body: list[tuple[str, str]], timeout: float
) -> Response:
    fields, accept = QueryParams([*request.query_params.multi_items(), *body]), request.headers.get("accept")
    if "update" in fields:
        raise QueryError("queries only read, and this is an update")
    if len(fields.getlist("query")) != 1:
        raise QueryError("send exactly one query")
    graphs = fields.getlist("default-graph-uri"), fields.getlist("named-graph-uri")
    offer = Offer(_best(RESULTS, accept), _best(GRAPHS, accept), *(list(filter(None, own)) for own in graphs))
    negotiate = index_of(service.library).negotiate
    media, answer = await service.with_index(negotiate, fields["query"], offer, min(timeout, LONGEST_TIMEOUT))
    if not media:
        choices = f"SELECT and ASK give {', '.join(RESULTS)}; the others give {', '.join(GRAPHS)}"
        raise Refusal(406, QueryError(f"Accept names no format for this query: {choices}"))
    return Response(answer, media_type=media, headers={"Vary": "Accept"})


def _best(choices: Mapping[str, str], accept: str | None) -> str | None:
    try:
        return choices.get(mimeparse.best_match(list(choices)[::-1], accept or "*/*"))  # the last wins a tie
    except ValueError:
        raise QueryError("the Accept header is malformed") from None
