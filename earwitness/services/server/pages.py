"""The dashboard's files, the sign-in, and what monitors ask for."""

import mimetypes
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST

from earwitness.services.dashboard import STATIC
from earwitness.services.dashboard.documents import document
from earwitness.services.server.messages import Status
from earwitness.services.server.service import Served, Service

router = APIRouter(tags=["server"])
COOKIE_DAYS = 30
FILES = StaticFiles(directory=STATIC)
mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text, which no browser runs


def sign_in_form(status: int, problem: str = "") -> Response:
    page, policy = document("sign-in.html", ("base.css",), problem=problem)
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    challenge = {"WWW-Authenticate": 'Bearer realm="Earwitness"'} if status == 401 else {}
    return HTMLResponse(page, status, headers | challenge)


def front_door(request: Request) -> Response:
    """A browser keeps the cookie back after a click on another site, but sends it when this page moves on."""
    response = sign_in_form(401)
    if request.headers.get("sec-fetch-site") == "cross-site" and not request.url.query:
        response.headers["Refresh"] = "0; url=/?again"
    return response


@router.get("/", include_in_schema=False)
async def front(request: Request) -> Response:
    return await FILES.get_response("index.html", request.scope)


@router.get("/static/{name:path}", include_in_schema=False)
async def static(request: Request, name: str) -> Response:
    return await FILES.get_response(name, request.scope)


@router.get("/sign-in", include_in_schema=False)
async def sign_in_by_link(request: Request, service: Served, code: str = "") -> Response:
    access = service.access
    if access.redeem(code) or access.admits(None, request.cookies.get(access.cookie_name)):
        return _signed_in(request, service)
    return sign_in_form(401, "This link has been used, or is too old.") if code else sign_in_form(200)


@router.post("/sign-in", include_in_schema=False)
async def sign_in_by_token(request: Request, service: Served, token: Annotated[str, Form()] = "") -> Response:
    if service.access.is_token(token.strip()):
        return _signed_in(request, service)
    return sign_in_form(401, "That is not this server's token.")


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
