"""Answer a SPARQL query from a triple store, and from nothing else."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import pyoxigraph as ox

from earwitness.errors import QueryError
from earwitness.ontology.namespaces import PREFIXES

Format = Literal["json", "turtle"]  # SPARQL's JSON results, or the graph that a query builds
MOST_MEGABYTES = 256  # of results
SERVICE = re.compile(r"(?<=servi)c(?=e)", re.I | re.A)
UPDATE = re.compile(r"(insert|delete|load|clear|drop|create|copy|move|add|with)\b", re.I)
PADDING = " " * 20  # longer than any keyword
SHOWN = 70  # characters on each side of an error


def check(query: str) -> None:
    """Refuses bad syntax, updates and SERVICE, which Oxigraph would follow over the network.

    The parser itself tells the keyword from the same letters in a text or a name: with one of them changed,
    only the keyword is an error.
    """
    disarmed = SERVICE.sub(lambda found: "Q" if found[0] == "C" else "q", query)
    try:
        ox.Store().query(disarmed + PADDING, prefixes=PREFIXES)
    except SyntaxError as error:
        raise QueryError(_explained(query, str(error))) from None


def answer(store: ox.Store, query: str, format: Format) -> bytes:
    with _failing():
        check(query)
        found, written = store.query(query, prefixes=PREFIXES), _Limited()
        if not isinstance(found, ox.QueryTriples):
            if format == "turtle":
                raise QueryError("only CONSTRUCT and DESCRIBE give Turtle")
            found.serialize(written, ox.QueryResultsFormat.JSON)
        elif format == "turtle":
            ox.serialize(found, written, ox.RdfFormat.TURTLE, prefixes=PREFIXES)
        else:
            for piece in _as_bindings(found):
                written.write(piece.encode())
    return written.getvalue()


def answer_as(
    store: ox.Store,
    query: str,
    results: str | None,
    graph: str | None,
    default_graphs: Sequence[str],
    named_graphs: Sequence[str],
) -> tuple[str | None, bytes]:
    """In the media type that fits: `results` for SELECT and ASK, or else `graph`, if that is given."""
    with _failing():
        check(query)
        default, named = (
            [ox.NamedNode(name) for name in names] if default_graphs or named_graphs else None
            for names in (default_graphs, named_graphs)
        )
        found = store.query(query, prefixes=PREFIXES, default_graph=default, named_graphs=named)  # type: ignore[arg-type]
        written = _Limited()
        if isinstance(found, ox.QueryTriples):
            if media := graph:
                ox.serialize(found, written, ox.RdfFormat.from_media_type(media), prefixes=PREFIXES)
        elif media := results:
            found.serialize(written, ox.QueryResultsFormat.from_media_type(media))
    return media, written.getvalue()


@contextmanager
def _failing() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, SyntaxError, ValueError) as error:
        raise QueryError(f"the query failed: {error}") from None


class _Limited(io.BytesIO):
    def write(self, data: bytes) -> int:  # type: ignore[override]
        if self.tell() > MOST_MEGABYTES * 2**20:
            raise QueryError(f"the query was stopped at {MOST_MEGABYTES} MB of results: add a LIMIT")
        return super().write(data)


def _explained(query: str, message: str) -> str:
    """The parser gives the furthest place that it looked at, which is the end of a keyword that it tried."""
    if not (parts := re.match(r"error at (\d+):(\d+): (.*)", message, re.S)):
        return f"syntax error: {message}"
    reached = sum(len(line) + 1 for line in query.split("\n")[: int(parts[1]) - 1]) + int(parts[2]) - 1
    tried = re.findall(r"(?<= )[A-Z_]{2,}(?=,|$)", parts[3])
    starts = [max(0, reached - len(keyword)) for keyword in tried] or [reached]
    words = {word.start() for word in re.finditer(r"\w+|[^\w\s]\w*", query)}
    at = min(max(words.intersection(starts), default=min(starts)), len(query.rstrip()))
    if UPDATE.match(query, at):
        problem = "queries only read, and this is an update"
    elif query[at:].lower().startswith("service"):
        problem = "SERVICE is not allowed, as a query stays in the library"
    else:
        reasons = re.findall(r"(?<= )[A-Z][a-z]+ \w+ [\w ]+", parts[3])
        problem = f"syntax error ({reasons[0]})" if reasons else "syntax error"
    before, after = query[:at].rpartition("\n")[2], query[at:].partition("\n")[0]
    line = query.count("\n", 0, at) + 1
    return f"{problem}, at line {line}, column {len(before) + 1}: {before[-SHOWN:]}\u25b6{after[:SHOWN]}"


def _as_bindings(triples: ox.QueryTriples) -> Iterator[str]:
    names = "subject", "predicate", "object"
    yield f'{{"head":{{"vars":{json.dumps(names)}}},"results":{{"bindings":['
    for number, triple in enumerate(triples):
        yield "," * bool(number) + json.dumps(dict(zip(names, map(_binding, triple), strict=True)))
    yield "]}}"


def _binding(term: object) -> dict[str, str]:
    if isinstance(term, ox.Literal):
        sort = {"xml:lang": term.language} if term.language else {"datatype": term.datatype.value}
        return {"type": "literal", "value": term.value} | sort
    if isinstance(term, ox.NamedNode | ox.BlankNode):
        return {"type": "uri" if isinstance(term, ox.NamedNode) else "bnode", "value": term.value}
    return {"type": "literal", "value": str(term)}
