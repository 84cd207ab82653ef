"""What every request passes before it is routed or its body is read, so that no route can forget it."""

import time

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earwitness.services.server.pages import front_door
from earwitness.services.server.refusals import Refusal
from earwitness.services.server.service import Service

OPEN = {"/healthz", "/sign-in"}
UPLOADS = {"/api/jobs", "/api/search", "/api/lessons"}
OTHER_MEGABYTES = 16  # of a body that is read into memory; the longest query fits, with every byte escaped
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app, self.service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, upload = time.monotonic(), scope["path"] in UPLOADS
        megabytes = self.service.limits.upload_megabytes if upload else OTHER_MEGABYTES

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
                route = getattr(scope.get("route"), "name", "")
                self.service.metrics.requests.labels(route, message["status"]).observe(
                    time.monotonic() - began
                )
            await send(message)

        refusal = self._refusal(Request(scope), megabytes)
        await (refusal or RequestBodyLimitMiddleware(self.app, int(megabytes * 2**20)))(
            scope, receive, answer
        )

    def _refusal(self, request: Request, megabytes: float) -> Response | None:
        access, headers, path = self.service.access, request.headers, request.scope["path"]
        if not access.knows_host(host := headers.get("host", "")):
            return Refusal(400, "the server does not go by this host name: see --allow-host").response
        if "origin" in headers and not access.knows_origin(headers["origin"], host):
            return Refusal(403, "pages of other sites may not use this server").response
        cookie = request.cookies.get(access.cookie_name)
        if path not in OPEN and not access.admits(headers.get("authorization"), cookie):
            if path == "/":
                return front_door(request)
            scheme = "Basic" if path == "/sparql" else "Bearer"  # Basic would make a browser ask
            challenge = {"WWW-Authenticate": f'{scheme} realm="Earwitness"'}
            return Refusal(401, "the token is missing or wrong", challenge).response
        if int(headers.get("content-length", 0)) > megabytes * 2**20:
            return Refusal(413, f"larger than the server's limit of {megabytes:g} MB").response
        return None
