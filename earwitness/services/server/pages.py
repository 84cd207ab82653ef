"""The front page, the sign-in, and what monitors ask for."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST

from earwitness.services.server.messages import Status
from earwitness.services.server.service import Served, Service

router = APIRouter(tags=["server"])
COOKIE_DAYS = 30
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Earwitness</title>
<main><h1>Earwitness</h1>{}</main></html>
"""
FORM = """<p>Open the link that <code>earwitness serve</code> has printed, which works once,
or give the token.</p>
<form method="post" action="/sign-in"><label>Token <input type="password" name="token" required></label>
<button>Sign in</button></form>"""
FRONT = """<p>Scenes: {:,}. Jobs that run: {:,}. Jobs that wait: {:,}.</p>
<ul><li><a href="/api/scenes">Scenes</a><li><a href="/api/jobs">Jobs</a><li><a href="/api/status">Status</a>
<li><a href="/api/cookbook">SPARQL cookbook</a><li><a href="/api/openapi.json">OpenAPI</a></ul>"""


def sign_in_form(status: int) -> Response:
    challenge = {"WWW-Authenticate": 'Bearer realm="Earwitness"'} if status == 401 else None
    return HTMLResponse(PAGE.format(FORM), status, challenge)


@router.get("/", include_in_schema=False)
def front(service: Served) -> Response:
    now = service.status()
    return HTMLResponse(PAGE.format(FRONT.format(now.scenes, now.jobs["running"], now.jobs["queued"])))


@router.get("/sign-in", include_in_schema=False)
async def sign_in_by_link(request: Request, service: Served, code: str = "") -> Response:
    access = service.access
    if access.redeem(code) or access.admits(None, request.cookies.get(access.cookie_name)):
        return _signed_in(request, service)
    return sign_in_form(401 if code else 200)


@router.post("/sign-in", include_in_schema=False)
async def sign_in_by_token(request: Request, service: Served, token: Annotated[str, Form()] = "") -> Response:
    return _signed_in(request, service) if service.access.is_token(token.strip()) else sign_in_form(401)


@router.get("/healthz", openapi_extra={"security": []})
async def health() -> dict[str, str]:
    """The server takes jobs. They wait until the actors are up, which `/api/status` tells."""
    return {"status": "ok"}


@router.get("/api/status")
def status(service: Served) -> Status:
    """The queue, the actors and the limits."""
    return service.status()


@router.get("/metrics", response_class=Response)
def metrics(service: Served) -> Response:
    """For Prometheus."""
    return Response(service.metrics.text(service.status()), media_type=CONTENT_TYPE_LATEST)


def _signed_in(request: Request, service: Service) -> Response:
    response, access = RedirectResponse("/", 303), service.access
    secure, seconds = request.url.scheme == "https", COOKIE_DAYS * 86400
    response.set_cookie(
        access.cookie_name, access.cookie, seconds, secure=secure, httponly=True, samesite="strict"
    )
    return response
