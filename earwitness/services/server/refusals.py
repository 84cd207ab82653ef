"""Every error leaves the server in one form, with the status that fits it."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DatabaseError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from earwitness.errors import EarwitnessError, LibraryError, ModelError, QueryError
from earwitness.services.server.messages import Problem

RETRY = {"Retry-After": "5"}  # seconds; about what a short recording takes


class Refusal(Exception):
    def __init__(
        self, status: int, error: EarwitnessError | Problem | str, headers: Mapping[str, str] | None = None
    ) -> None:
        error = EarwitnessError(error) if isinstance(error, str) else error
        self.problem = error if isinstance(error, Problem) else Problem.of(error)
        self.status, self.headers = status, headers

    @property
    def response(self) -> Response:
        return JSONResponse(self.problem.model_dump(), self.status, self.headers)


def explain_errors(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return _refusal(error).response

    for kind in (Refusal, EarwitnessError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, answer)


def _refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException():
            return Refusal(error.status_code, str(error.detail), error.headers)
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal(422, f"{first['loc'][-1]!a}: {first['msg']}")
        case LibraryError() if isinstance(error.__cause__, OSError | DatabaseError):
            return Refusal(503, error, RETRY)
        case LibraryError():
            return Refusal(404, error)
        case ModelError():
            return Refusal(500, error)
        case QueryError():
            return Refusal(400, error)
        case EarwitnessError():
            return Refusal(422, error)
    return Refusal(400, "the request broke off")
