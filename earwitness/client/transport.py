"""Send a request until the server takes it, and turn its refusals into the errors of a local call."""

import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from earwitness import errors
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.services.server.access import LOOPBACK
from earwitness.services.server.messages import Problem

log = logging.getLogger(__name__)
Result = TypeVar("Result")
FIRST_PATIENCE = 10  # seconds for a server that has never answered, as the address may be wrong
TIMEOUT = httpx.Timeout(900, connect=10)  # seconds; a first search by example downloads a model
BUSY, AWAY = 429, (502, 503, 504)
BACKOFF = wait_random_exponential(0.2, max=4)
LOST = httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError


class ServerError(EarwitnessError):
    """The server cannot be reached, does not let the client in, or has broken down."""


class _Later(Exception):
    def __init__(self, response: httpx.Response) -> None:
        self.response = response


class Transport:
    def __init__(self, url: str, token: str | None, patience: float) -> None:
        if not (token := (token or os.environ.get("EARWITNESS_TOKEN", "")).strip()):
            raise ServerError("give the server's token, or set EARWITNESS_TOKEN")
        if not (token.isascii() and token.isprintable()):
            raise ServerError("a token holds only ASCII letters, digits and signs")
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServerError(f"{url!r} is no address: {error}") from None
        self.patience, self._met = patience, False
        self.http = httpx.AsyncClient(
            base_url=address,
            headers={"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            limits=httpx.Limits(max_connections=None),  # each job that is waited for holds one
            trust_env=address.host not in LOOPBACK,  # a proxy would see the token
        )

    async def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        body: Callable[[], AsyncIterator[bytes]] | None = None,
        about: Path | None = None,
        **more: Any,
    ) -> httpx.Response:
        """`body` is called for each attempt. An error in the audio is put down to the file `about`."""
        given = {name: value for name, value in (params or {}).items() if value is not None}

        async def attempt() -> httpx.Response:
            response = await self.http.request(method, path, params=given, content=body and body(), **more)
            return self._checked(response, about)

        return await self._retrying(attempt)

    async def download(self, path: str, target: Path) -> None:
        async def attempt() -> None:
            async with self.http.stream("GET", path) as response:
                if not response.is_success:
                    await response.aread()
                self._checked(response, None)
                with target.open("wb") as file:
                    async for block in response.aiter_bytes():
                        file.write(block)

        await self._retrying(attempt)

    def _checked(self, response: httpx.Response, about: Path | None) -> httpx.Response:
        self._met = True
        if response.status_code in (BUSY, *AWAY):
            raise _Later(response)
        if not response.is_success:
            raise _error_in(response, about)
        return response

    async def _retrying(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """A full queue is waited for as long as it takes, and a server that is away for `patience`."""
        away_since: float | None = None

        def stop(state: RetryCallState) -> bool:
            nonlocal away_since
            if (response := _response_in(state)) is not None and response.status_code == BUSY:
                away_since = None
                return not self.patience
            if away_since is None:
                away_since = time.monotonic()
                log.info("%s does not answer; trying again.", self.http.base_url)
            patience = self.patience if self._met else min(self.patience, FIRST_PATIENCE)
            return time.monotonic() - away_since >= patience

        retrying = AsyncRetrying(
            retry=retry_if_exception_type((_Later, *LOST)), wait=_pause, stop=stop, reraise=True
        )
        try:
            return await retrying(attempt)
        except _Later as later:
            raise _error_in(later.response, None) from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise ServerError(f"cannot reach {self.http.base_url}: {cause}") from error


def error_of(problem: Problem, about: Path | None = None) -> EarwitnessError:
    if problem.kind == "RecordingError":
        return RecordingError(about or Path(problem.file or "recording"), problem.message)
    kind = getattr(errors, problem.kind, None)
    known = isinstance(kind, type) and issubclass(kind, EarwitnessError)
    return (kind if kind and known else EarwitnessError)(problem.message)


def _error_in(response: httpx.Response, about: Path | None) -> EarwitnessError:
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        problem = Problem(message=f"the server answers {response.status_code} {response.reason_phrase}")
    if response.status_code == 413 and about:
        return RecordingError(about, problem.message)
    if problem.kind == "EarwitnessError" and response.status_code not in (409, 413, 422):
        return ServerError(problem.message)
    return error_of(problem, about)


def _response_in(state: RetryCallState) -> httpx.Response | None:
    error = state.outcome.exception() if state.outcome else None
    return error.response if isinstance(error, _Later) else None


def _pause(state: RetryCallState) -> float:
    response = _response_in(state)
    asked = response.headers.get("retry-after", "") if response is not None else ""
    return int(asked) if asked.isdecimal() else BACKOFF(state)
