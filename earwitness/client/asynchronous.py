"""The client's logic, once. The blocking client runs this."""

import asyncio
import math
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from datetime import datetime
from pathlib import Path, PurePath
from typing import Self, TypedDict, Unpack, cast

import numpy as np

from earwitness.client.audio import Audio, as_file, blocks_of
from earwitness.client.transport import ServerError, Transport, error_of
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.found import Found
from earwitness.library.lessons import Lesson
from earwitness.scene.options import Depth, ModelSet, Progress
from earwitness.scene.scene import Scene
from earwitness.services.api import AnyPath
from earwitness.services.consulting import LIMIT
from earwitness.services.destination import Destination, printable
from earwitness.services.querying import TIMEOUT, Value, rows_of
from earwitness.services.server.messages import PORT, Hits, JobStatus, Page, Status, Summary
from earwitness.services.words import parse_words

URL = f"http://127.0.0.1:{PORT}"
PATIENCE = 180  # seconds; a server takes about half a minute to start again, and a pod longer
POLL, PROGRESS_POLL = 30, 0.5  # seconds that one request waits for a job
AHEAD = 32  # jobs that `map` keeps at the server


class Choices(TypedDict, total=False):
    """The options of `earwitness.analyze`, and the recording's origin."""

    depth: Depth
    stems: bool
    transcript: bool
    models: ModelSet | None
    channel: int | None
    speakers: int | None
    calibration: float | None
    rounds: int
    priors: bool
    listen_for: str | Iterable[str] | None
    use_case: str | None
    again: bool
    started_at: datetime | str | None
    zone: str | None
    place: str | None
    device: str | None


class Filters(TypedDict, total=False):
    """Those of `earwitness.search`."""

    use_case: str | None
    place: str | None
    device: str | None
    since: str | None
    until: str | None
    between: str | None
    confidence: float


class AsyncJob:
    """An accepted job. It goes on whatever becomes of this object, and `id` finds it again."""

    def __init__(self, transport: Transport, id: str, about: Path | None = None) -> None:
        self.id, self._transport, self._about = id, transport, about

    def __repr__(self) -> str:
        return f"<job {self.id}>"

    async def status(self) -> JobStatus:
        return await self._ask("GET", "")

    async def wait(self, timeout: float | None = None, progress: Progress | None = None) -> JobStatus:
        """Until it has ended, in whichever way. Raises TimeoutError, and the job goes on."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            seconds = max(0, min(PROGRESS_POLL if progress else POLL, deadline - time.monotonic()))
            if (status := await self._ask("GET", "", wait=seconds)).ended:
                return status
            if progress:
                progress(status.stage or status.state.capitalize(), status.progress or 0)
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {self.id} is still {status.state}")

    async def result(self, timeout: float | None = None, progress: Progress | None = None) -> Scene:
        """Raises the error of a job that has failed, as `earwitness.analyze` would."""
        status = await self.wait(timeout, progress)
        if status.error:
            raise error_of(status.error, self._about)
        if status.state == "cancelled":
            raise EarwitnessError(f"{status.name}: the job was cancelled")
        return Scene.model_validate_json(
            (await self._transport.send("GET", f"/api/jobs/{self.id}/scene")).content
        )

    async def cancel(self) -> JobStatus:
        return await self._ask("POST", "/cancel")

    async def _ask(self, method: str, tail: str, **params: float) -> JobStatus:
        response = await self._transport.send(method, f"/api/jobs/{self.id}{tail}", params)
        return JobStatus.model_validate_json(response.content)


class AsyncClient:
    """`token` defaults to EARWITNESS_TOKEN. A server that is away is tried for `patience` seconds."""

    def __init__(self, url: str = URL, token: str | None = None, *, patience: float = PATIENCE) -> None:
        self._transport = Transport(url, token, patience)
        self._send = self._transport.send

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.http.aclose()

    async def submit(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        name: str | None = None,
        key: str | None = None,
        **choices: Unpack[Choices],
    ) -> AsyncJob:
        """A path, a file's bytes, or an array with its rate. The same `key` gives the same job."""
        start = choices.get("started_at")
        params = {
            **choices,
            "listen_for": parse_words(choices.get("listen_for")),
            "started_at": start.isoformat() if isinstance(start, datetime) else start,
        }
        async with as_file(audio, rate) as path:
            params["name"] = name = printable(name or path.name)
            about = path if isinstance(audio, str | os.PathLike) else Path(name)
            headers = _about(path) | {"Idempotency-Key": key or secrets.token_hex(16)}
            response = await self._send(
                "POST", "/api/jobs", params, lambda: blocks_of(path), about, headers=headers
            )
        return AsyncJob(self._transport, response.json()["id"], about)

    async def map(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        ahead: int = AHEAD,
        bar: bool = True,
        **choices: Unpack[Choices],
    ) -> dict[Path, Scene | EarwitnessError]:
        """Every recording in these files and folders. One that fails has its error in place of its scene."""
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        from earwitness.services.inputs import find_recordings

        given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
        files = list(await asyncio.to_thread(find_recordings, given))
        choices["listen_for"] = parse_words(choices.get("listen_for"))
        waiting, results, console = iter(files), dict[Path, Scene | EarwitnessError](), Console(stderr=True)
        shown = bar and (console.is_terminal or console.is_jupyter)
        bars = Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not shown
        )
        task = bars.add_task("Recordings", total=len(files))

        async def work() -> None:
            for file in waiting:
                job = None
                try:
                    job = await self.submit(file, **choices)
                    results[file] = await job.result()
                except EarwitnessError as error:
                    if isinstance(error, ServerError) or not (job or isinstance(error, RecordingError)):
                        raise  # it would be the same for every file
                    results[file] = error
                bars.advance(task)

        with bars:
            workers = [asyncio.create_task(work()) for _ in range(max(1, ahead))]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
        return {file: results[file] for file in files}

    def job(self, id: str) -> AsyncJob:
        return AsyncJob(self._transport, _plain(id))

    async def jobs(self, state: str | None = None, *, offset: int = 0, limit: int = 50) -> Page[JobStatus]:
        """The latest first."""
        response = await self._send("GET", "/api/jobs", {"state": state, "offset": offset, "limit": limit})
        return Page[JobStatus].model_validate_json(response.content)

    async def status(self) -> Status:
        """The server's queue, actors and limits."""
        return Status.model_validate_json((await self._send("GET", "/api/status")).content)

    async def scenes(
        self, *, place: str | None = None, device: str | None = None, offset: int = 0, limit: int = 50
    ) -> Page[Summary]:
        """The latest first."""
        params = {"place": place, "device": device, "offset": offset, "limit": limit}
        return Page[Summary].model_validate_json((await self._send("GET", "/api/scenes", params)).content)

    async def scene(self, recording: Scene | str) -> Scene:
        """The library's, by the recording's id or its start."""
        return Scene.model_validate_json((await self._send("GET", _address(recording))).content)

    async def delete(self, recording: Scene | str) -> None:
        await self._send("DELETE", _address(recording))

    async def export(self, recording: Scene | str, format: str) -> str:
        """In a format of `earwitness analyze --format`."""
        return (await self._send("GET", f"{_address(recording)}/exports/{_plain(format)}")).text

    async def label(
        self,
        recording: Scene | str,
        words: str | None = None,
        *,
        start: float = 0,
        end: float | None = None,
        instead_of: str | None = None,
        by: str | None = None,
    ) -> Scene:
        """Say what is heard in a span or, with `instead_of` alone, what is not."""
        label = {"words": words, "start": start, "end": end, "instead_of": instead_of, "by": by}
        response = await self._send("POST", f"{_address(recording)}/labels", json=label)
        return Scene.model_validate_json(response.content)

    async def download_stems(self, recording: Scene | str, out: AnyPath) -> Scene:
        """Writes NAME.json and NAME/s1.wav and so on, as `analyze` does. The paths are relative to `out`."""
        response = await self._send("POST", f"{_address(recording)}/stems")
        await self.job(response.json()["id"]).result()
        scene = await self.scene(recording)
        name = PurePath(scene.recording.path.replace("\\", "/")).stem.lstrip(".") or "recording"
        destination = Destination(Path(out), name, stems=True)
        destination.check(Path(scene.recording.path))
        scene = scene.with_stems(name)
        with destination.staging(new_stems=True) as folder:
            (folder / name).mkdir()
            for stem in map(_plain, scene.stem_names()):
                await self._transport.download(
                    f"{_address(scene)}/stems/{stem}", folder / name / f"{stem}.wav"
                )
            (folder / destination.file().name).write_text(scene.model_dump_json(indent=1) + "\n", "utf-8")
        return scene

    async def query(self, sparql: str, *, timeout: float = TIMEOUT) -> list[dict[str, Value]] | bool:
        """The rows of SELECT, or the answer to ASK."""
        headers = {"Accept": "application/sparql-results+json"}
        response = await self._send(
            "POST", "/sparql", {"timeout": timeout}, data={"query": sparql}, headers=headers
        )
        answer = rows_of(response.content)
        return answer if isinstance(answer, bool) else answer[1]

    async def search(
        self,
        text: str = "",
        *,
        like: Audio | None = None,
        rate: int | None = None,
        limit: int = LIMIT,
        **filters: Unpack[Filters],
    ) -> list[Found]:
        """By words such as "dog while it rains", or `like` an example, which is uploaded."""
        params = {"text": text, "limit": limit, **filters}
        if like is None:
            response = await self._send("GET", "/api/search", params)
        else:
            async with as_file(like, rate) as path:
                params["name"] = printable(path.name)
                response = await self._send(
                    "POST", "/api/search", params, lambda: blocks_of(path), headers=_about(path)
                )
        return Hits.model_validate_json(response.content).found

    async def teach(
        self,
        label: str,
        examples: Audio | Iterable[Audio],
        rate: int | None = None,
        *,
        parent: str | None = None,
    ) -> Lesson:
        """From files, folders, bytes or arrays. Examples add up, and count from the next job on."""
        from earwitness.services.inputs import find_recordings

        given = [examples] if isinstance(examples, str | os.PathLike | bytes | np.ndarray) else list(examples)
        async with AsyncExitStack() as stack:
            files = []
            for one in cast(list[Audio], given):
                for own in find_recordings([Path(one)]) if isinstance(one, str | os.PathLike) else [one]:
                    path = await stack.enter_async_context(
                        as_file(own, rate if isinstance(own, np.ndarray) else None)
                    )
                    files.append(("examples", (printable(path.name), stack.enter_context(path.open("rb")))))
            if not files:
                raise EarwitnessError(f"name some files in which '{label}' is heard")
            fields = {"label": label} | ({"parent": parent} if parent else {})
            response = await self._send("POST", "/api/lessons", data=fields, files=files)
        return Lesson.model_validate_json(response.content)

    async def taught(self) -> list[Lesson]:
        return [Lesson(**lesson) for lesson in (await self._send("GET", "/api/lessons")).json()]

    async def forget(self, label: str) -> None:
        """Deletes a taught sound."""
        await self._send("DELETE", "/api/lessons", {"label": label})


def _about(path: Path) -> dict[str, str]:
    """With its size, the server can refuse a file before it reads it."""
    return {"Content-Type": "application/octet-stream", "Content-Length": str(path.stat().st_size)}


def _address(recording: Scene | str) -> str:
    return f"/api/scenes/{_plain(recording.recording.id if isinstance(recording, Scene) else recording)}"


def _plain(part: str) -> str:
    """For a part of an address, or of a path."""
    if not (part.isascii() and part.isalnum()):
        raise EarwitnessError(f"{part!r} is no id or format: those have only letters and digits")
    return part
