"""The client for code without `await`. Its event loop has its own thread, as a notebook runs another."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from functools import cache, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from earwitness.client.asynchronous import PATIENCE, URL, AsyncClient, AsyncJob

Arguments = ParamSpec("Arguments")
Inner = TypeVar("Inner")
Result = TypeVar("Result")


@cache
def _loop(_: int) -> asyncio.AbstractEventLoop:
    """A forked process needs its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="earwitness client", daemon=True).start()
    return loop


class _Facade(Generic[Inner]):
    def __init__(self, inner: Inner, loop: asyncio.AbstractEventLoop) -> None:
        self._inner, self._loop = inner, loop

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C


def _blocking(
    method: Callable[Concatenate[Inner, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[_Facade[Inner], Arguments], Result]:
    @wraps(method)
    def call(self: _Facade[Inner], /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return self._run(method(self._inner, *arguments, **named))

    return call


class Job(_Facade[AsyncJob]):
    """An accepted job. It goes on whatever becomes of this object, and `id` finds it again."""

    status = _blocking(AsyncJob.status)
    wait = _blocking(AsyncJob.wait)
    result = _blocking(AsyncJob.result)
    cancel = _blocking(AsyncJob.cancel)

    @property
    def id(self) -> str:
        return self._inner.id

    def __repr__(self) -> str:
        return repr(self._inner)


def _giving_a_job(
    method: Callable[Concatenate[_Facade[Inner], Arguments], AsyncJob],
) -> Callable[Concatenate[_Facade[Inner], Arguments], Job]:
    @wraps(method)
    def call(self: _Facade[Inner], /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Job:
        return Job(method(self, *arguments, **named), self._loop)

    return call


class Client(_Facade[AsyncClient]):
    """`token` defaults to EARWITNESS_TOKEN. A server that is away is tried for `patience` seconds.

    Threads may share a client.
    """

    def __init__(self, url: str = URL, token: str | None = None, *, patience: float = PATIENCE) -> None:
        super().__init__(AsyncClient(url, token, patience=patience), _loop(os.getpid()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def job(self, id: str) -> Job:
        return Job(self._inner.job(id), self._loop)

    submit = _giving_a_job(_blocking(AsyncClient.submit))
    map = _blocking(AsyncClient.map)
    jobs = _blocking(AsyncClient.jobs)
    status = _blocking(AsyncClient.status)
    scenes = _blocking(AsyncClient.scenes)
    scene = _blocking(AsyncClient.scene)
    delete = _blocking(AsyncClient.delete)
    export = _blocking(AsyncClient.export)
    label = _blocking(AsyncClient.label)
    download_stems = _blocking(AsyncClient.download_stems)
    query = _blocking(AsyncClient.query)
    search = _blocking(AsyncClient.search)
    teach = _blocking(AsyncClient.teach)
    taught = _blocking(AsyncClient.taught)
    forget = _blocking(AsyncClient.forget)
    close = _blocking(AsyncClient.close)
