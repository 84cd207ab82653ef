"""The library's scenes, with their labels, audio, stems and exports. A request names them by id alone."""

import math
import mimetypes
import re
from enum import StrEnum
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from earwitness.errors import LibraryError, NotHeardError, RecordingError
from earwitness.library.recordings import Known, Recordings
from earwitness.library.scenes import Scenes, at_origin
from earwitness.scene.scene import Scene
from earwitness.services import labelling, stem_cache, upkeep
from earwitness.services.archive import SHORTEST_ID
from earwitness.services.destination import SUFFIXES, printable
from earwitness.services.finishing import knowing
from earwitness.services.saving import export
from earwitness.services.server.messages import JobStatus, Labelling, Page, Paging, Summary, Words
from earwitness.services.server.refusals import RETRY, Refusal
from earwitness.services.server.service import Served

router = APIRouter(prefix="/api/scenes", tags=["scenes"])
MEDIA_TYPES = {
    "json": "application/json",
    "jams": "application/json",
    "vtt": "text/vtt",
    "turtle": "text/turtle",
}
Format = StrEnum("Format", list(SUFFIXES))  # type: ignore[misc]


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


class ScenePaging(Paging):
    place: Words | None = None
    device: Words | None = None


@router.get("")
def list_scenes(service: Served, paging: Annotated[ScenePaging, Query()]) -> Page[Summary]:
    """The latest first."""
    with service.archive.database.reading() as connection:
        scenes, conditions = Scenes(connection), at_origin(paging.place, paging.device)
        page, total = scenes.page(conditions, paging.offset, paging.limit), scenes.count(conditions)
    return Page[Summary](items=list(map(_summary, page)), total=total)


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
def export_scene(service: Served, scene: Stored, format: Format) -> Response:
    """As `earwitness analyze --format` writes it."""
    text = export(scene, format, knowing(service.archive.ontology, scene.labels))
    name = quote(PurePath(scene.recording.path).stem + SUFFIXES[format])
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}"}
    return Response(text, headers=headers, media_type=MEDIA_TYPES.get(format, "text/plain"))


@router.get("/{id}/audio", response_class=FileResponse)
def get_audio(service: Served, known: Recording) -> Response:
    """The recording as it came. It takes `Range`."""
    try:
        path = service.archive.file_of(known)
    except RecordingError as error:
        raise Refusal(410, error) from None
    guess = mimetypes.guess_type(f"a{path.suffix}")[0] or ""  # from the sender's name, so never a page
    media = guess if re.match("audio/|video/", guess) else "application/octet-stream"
    return FileResponse(path, media_type=media, filename=printable(path.name))


@router.post("/{id}/stems", status_code=202)
async def render_stems(service: Served, known: Recording) -> JobStatus:
    """Starts the job that renders them, to follow its progress. A quick pass gets its whole analysis."""
    return service.queue.status(await service.write(service.queue.render, known))


@router.get("/{id}/stems/{name}", response_class=FileResponse)
async def get_stem(service: Served, known: Recording, scene: Stored, name: str) -> Response:
    """A source's id, a layer or `residue`, as WAV. It waits for them to be rendered, and takes `Range`."""
    if scene.depth == "events":
        raise Refusal(409, "a quick pass separates nothing: POST to the scene's stems first")
    if (name := name.removesuffix(".wav")) not in scene.stem_names():
        raise Refusal(404, NotHeardError(f"the scene has no stem {name!r}"))
    if not await run_in_threadpool(stem_cache.is_cached, service.library, scene):
        job = await service.write(service.queue.render, known)
        status = await service.queue.wait(job.id, math.inf)
        if not status.ended:
            raise Refusal(503, "the server is stopping", RETRY)
        if status.state != "done":
            raise Refusal(409, status.error or "the job that renders the stems was cancelled")
        if not await run_in_threadpool(stem_cache.is_cached, service.library, scene):
            raise Refusal(409, "the new analysis has found other sources: get the scene again")
    place = stem_cache.place_of(service.library, known.id)
    return FileResponse(place.folder / place.name / f"{name}.wav", media_type="audio/wav")


def _summary(scene: Scene) -> Summary:
    return Summary(
        recording=scene.recording.model_copy(update={"levels": None}),
        name=PurePath(scene.recording.path).name,
        description=scene.description,
        depth=scene.depth,
        labels=list(dict.fromkeys(scene.labels)),
    )
