"""The library's scenes, with their labels, audio, stems and exports. A request names them by id alone."""

import math
import mimetypes
import re
from enum import StrEnum
from pathlib import Path as FilePath
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import Field

from earwitness.errors import EarwitnessError, LibraryError, NotHeardError, RecordingError
from earwitness.library.found import Found
from earwitness.library.recordings import Known, Recordings
from earwitness.scene.scene import Scene
from earwitness.services import labelling, searching, stem_cache, upkeep
from earwitness.services.archive import SHORTEST_ID
from earwitness.services.browsing import Cards, Filters, browse
from earwitness.services.consulting import LIMIT
from earwitness.services.dashboard import listening, standalone
from earwitness.services.destination import FORMATS, PAGE, printable
from earwitness.services.finishing import knowing
from earwitness.services.saving import export
from earwitness.services.server.messages import Asked, JobStatus, Labelling, Seconds, Words
from earwitness.services.server.refusals import RETRY, Refusal
from earwitness.services.server.service import Served, Service

router = APIRouter(prefix="/api/scenes", tags=["scenes"])
MEDIA_TYPES = {
    "json": "application/json",
    "jams": "application/json",
    "vtt": "text/vtt",
    "turtle": "text/turtle",
    PAGE: "text/html",
}
LONGEST_CLIP = 60  # seconds, which take 23 MB at most
Format = StrEnum("Format", list(FORMATS))  # type: ignore[misc]


def _known(service: Served, id: Annotated[str, Path(pattern=rf"^[0-9a-f]{{{SHORTEST_ID},64}}$")]) -> Known:
    with service.archive.database.reading() as connection:
        found = Recordings(connection).starting(id)
    if len(found) > 1:
        raise Refusal(409, LibraryError(f"several recordings have an id that starts with {id}"))
    if not found:
        raise LibraryError(f"the library holds no recording {id}")
    return found[0]


Recording = Annotated[Known, Depends(_known)]


def _scene(service: Served, known: Recording) -> Scene:
    if not (scene := service.archive.scene(known.id)):
        raise LibraryError(f"the library holds no recording {known.id}")
    return scene


Stored = Annotated[Scene, Depends(_scene)]


class Clip(Asked):
    start: Seconds = 0
    end: Seconds
    stems: list[str] = Field(
        [], max_length=1000, description="Their sum is given, rather than the recording."
    )


class Example(Asked):
    """A source, its part in a span, or all that sounds in a span."""

    source: Words | None = None
    start: Seconds = 0
    end: Seconds | None = None
    limit: int = Field(LIMIT, ge=1, le=200)


def file_of(service: Service, known: Known) -> FilePath:
    try:
        return service.archive.file_of(known)
    except RecordingError as error:
        raise Refusal(410, error) from None


@router.get("")
def list_scenes(service: Served, filters: Annotated[Filters, Query()]) -> Cards:
    """The latest first, unless they are sorted otherwise. A scene must meet every filter."""
    return browse(service.archive, filters)


@router.get("/{id}")
async def get_scene(scene: Stored) -> Scene:
    """The id is the SHA-256 of the recording, or its start."""
    return scene


@router.delete("/{id}", status_code=204)
async def delete_scene(service: Served, known: Recording) -> None:
    """With its labels, stems, jobs and upload."""
    await service.with_index(upkeep.delete, service.archive, [known])


@router.post("/{id}/labels")
async def add_label(service: Served, scene: Stored, label: Labelling) -> Scene:
    """A person's word wins over the models', and outlives a new analysis."""
    said = label.start, label.end, label.words, label.instead_of, label.by
    return await service.write(labelling.label, service.archive, scene.recording.id, *said)


@router.delete("/{id}/labels", status_code=204)
async def clear_labels(service: Served, known: Recording) -> None:
    """Withdraws every label of the recording."""
    await service.write(service.archive.withdraw_corrections, known)


@router.get("/{id}/exports/{format}", response_class=Response)
def export_scene(service: Served, known: Recording, scene: Stored, format: Format) -> Response:
    """As `earwitness analyze --format` writes it. `html` holds the stems if they have been rendered."""
    if format == PAGE:
        text = standalone.page(scene, file_of(service, known), _cached_stems(service, scene))
    else:
        text = export(scene, format, knowing(service.archive.ontology, scene.labels))
    name = quote(PurePath(scene.recording.path).stem + FORMATS[format])
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}"}
    return Response(text, headers=headers, media_type=MEDIA_TYPES.get(format, "text/plain"))


@router.get("/{id}/audio", response_class=FileResponse)
def get_audio(service: Served, known: Recording) -> Response:
    """The recording as it came. It takes `Range`."""
    path = file_of(service, known)
    guess = mimetypes.guess_type(f"a{path.suffix}")[0] or ""  # from the sender's name, so never a page
    media = guess if re.match("audio/|video/", guess) else "application/octet-stream"
    return FileResponse(path, media_type=media, filename=printable(path.name))


@router.get("/{id}/stems")
def list_stems(service: Served, scene: Stored) -> list[str]:
    """Those that are rendered, and so come at once: all or none."""
    return scene.stem_names() if _cached_stems(service, scene) else []


@router.post("/{id}/stems", status_code=202)
async def render_stems(service: Served, known: Recording) -> JobStatus:
    """Starts the job that renders them, to follow its progress. A quick pass gets its whole analysis."""
    return service.queue.status(await service.write(service.queue.render, known))


@router.get("/{id}/stems/{name}", response_class=FileResponse)
async def get_stem(service: Served, known: Recording, scene: Stored, name: str) -> Response:
    """A source's id, a layer or `residue`, as WAV. It waits for them to be rendered, and takes `Range`."""
    [path] = await _stems(service, known, scene, [name.removesuffix(".wav")])
    return FileResponse(path, media_type="audio/wav")


@router.get("/{id}/clip", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
async def get_clip(service: Served, known: Recording, clip: Annotated[Clip, Query()]) -> Response:
    """Up to a minute as WAV, which any browser plays: in at most two channels, at up to 48 kHz."""
    if not 0 < clip.end - clip.start <= LONGEST_CLIP:
        raise EarwitnessError(f"a clip must end after it starts, and may last {LONGEST_CLIP} s")
    if clip.stems:
        paths = await _stems(service, known, await run_in_threadpool(_scene, service, known), clip.stems)
    else:
        paths = [await run_in_threadpool(file_of, service, known)]
    channel = None if clip.stems else await run_in_threadpool(service.archive.channel, known)
    content = await run_in_threadpool(listening.clip, paths, clip.start, clip.end, channel)
    return Response(content, media_type="audio/wav")


@router.get("/{id}/similar")
async def find_similar(
    service: Served, known: Recording, scene: Stored, example: Annotated[Example, Query()]
) -> list[Found]:
    """The library's events that sound most like it. What has no stored print is heard anew."""
    source = next((one for one in scene.sources if one.id == example.source), None)
    if example.source and not source:
        raise Refusal(404, NotHeardError(f"the scene has no source {example.source!r}"))
    start, end = example.start, scene.recording.duration if example.end is None else example.end
    asked = service.archive, scene, source
    if (found := await run_in_threadpool(searching.like_stored, *asked, start, end, example.limit)) is None:
        await run_in_threadpool(file_of, service, known)
        if source and example.end is None:
            longest = max(source.events, key=lambda event: event.end - event.start)
            start, end = longest.start, min(longest.end, longest.start + LONGEST_CLIP)
        return await service.with_models(lambda: searching.like_heard(*asked, start, end, example.limit))
    return found


async def _stems(service: Service, known: Known, scene: Scene, names: list[str]) -> list[FilePath]:
    if scene.depth == "events":
        raise Refusal(409, "a quick pass separates nothing: POST to the scene's stems first")
    if strange := set(names).difference(scene.stem_names()):
        raise Refusal(404, NotHeardError(f"the scene has no stem {min(strange)!r}"))
    if not (folder := await run_in_threadpool(_cached_stems, service, scene)):
        job = await service.write(service.queue.render, known)
        status = await service.queue.wait(job.id, math.inf)
        if not status.ended:
            raise Refusal(503, "the server is stopping", RETRY)
        if status.state != "done":
            raise Refusal(409, status.error or "the job that renders the stems was cancelled")
        if not (folder := await run_in_threadpool(_cached_stems, service, scene)):
            raise Refusal(409, "the new analysis has found other sources: get the scene again")
    return [folder / f"{name}.wav" for name in dict.fromkeys(names)]


def _cached_stems(service: Service, scene: Scene) -> FilePath | None:
    place = stem_cache.place_of(service.library, scene.recording.id)
    return place.folder / place.name if stem_cache.is_cached(service.library, scene) else None
