"""A web server on loopback, and a Freesound for it to serve, as its API is documented."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

BY = "http://creativecommons.org/licenses/by/4.0/"
KEY = "0123456789abcdefKEY0"


@dataclass(frozen=True)
class Request:
    origin: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    at: float


@dataclass(frozen=True)
class Answer:
    body: bytes | dict[str, Any] | Iterable[bytes] = b""  # a dict goes as JSON, and chunks with no length
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Site:
    url: str
    requests: list[Request]


@contextmanager
def serving(answer: Callable[[Request], Answer]) -> Iterator[Site]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            parts, headers = (
                urlsplit(self.path),
                {name.lower(): value for name, value in self.headers.items()},
            )
            query = dict(parse_qsl(parts.query))
            site.requests.append(
                request := Request(site.url, unquote(parts.path), query, headers, time.monotonic())
            )
            reply = answer(request)
            body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
            with suppress(OSError):  # the client has left
                self.send_response(reply.status)
                length = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {}
                for name, value in (length | dict(reply.headers)).items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(chunk)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site = Site(f"http://127.0.0.1:{server.server_port}", [])
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


@dataclass(frozen=True)
class Sound:
    name: str
    tags: Sequence[str]
    read: Callable[[], bytes]
    author: str = "recordist 1"
    licence: str = BY


@dataclass
class MockFreesound:
    """A sound's id is its place. Similar ones share its tags, so that they tell no more than tags do."""

    sounds: Sequence[Sound]

    def __call__(self, request: Request) -> Answer:
        if request.path.startswith("/previews/"):
            return Answer(self.sounds[int(request.path.split("/")[2])].read())
        if request.headers.get("authorization") != f"Token {KEY}":
            return Answer({"detail": "Invalid token."}, 401)
        ids, page, size = (
            self._found(request.query),
            int(request.query["page"]),
            int(request.query["page_size"]),
        )
        if request.path != "/apiv2/search/" or (page > 1 and (page - 1) * size >= len(ids)):
            return Answer({"detail": "Not found."}, 404)
        fields = request.query["fields"].split(",")
        results = [self._result(id, request.origin) for id in ids[(page - 1) * size : page * size]]
        following = f"{request.origin}{request.path}?page={page + 1}" if page * size < len(ids) else None
        chosen = [{name: result[name] for name in fields} for result in results]
        return Answer({"count": len(ids), "next": following, "previous": None, "results": chosen})

    def _found(self, query: Mapping[str, str]) -> list[int]:
        if "similar_to" in query:
            own = set(self.sounds[like := int(query["similar_to"])].tags)
            others = (id for id in range(len(self.sounds)) if id != like)
            return sorted(others, key=lambda id: -len(own.intersection(self.sounds[id].tags)))[:15]
        words = set(query.get("query", "").lower().split())
        return [id for id, one in enumerate(self.sounds) if words <= {*one.tags, *one.name.lower().split()}]

    def _result(self, id: int, origin: str) -> dict[str, Any]:
        sound = self.sounds[id]
        return {
            "id": id,
            "name": sound.name,
            "tags": list(sound.tags),
            "username": sound.author,
            "license": sound.licence,
            "url": f"{origin}/sounds/{id}/",
            "previews": {"preview-hq-ogg": f"{origin}/previews/{id}"},
            "gen_ai_preference": "no-gen-ai" if id % 2 else "no-additional-preferences",
        }
