"""Search the library, and teach it. An example is always uploaded: no request names a file of the server."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Request, UploadFile

from earwitness.library.lessons import Lesson
from earwitness.services import api, searching
from earwitness.services.server.messages import Hits, Search
from earwitness.services.server.service import AUDIO, Served, Service
from earwitness.services.server.uploads import BLOCK

router = APIRouter(prefix="/api", tags=["search and teach"])


class SearchByExample(Search):
    name: str = "example"


@router.get("/search")
def search_by_words(service: Served, search: Annotated[Search, Query()]) -> Hits:
    """As `earwitness search`."""
    return _hits(service, search, None)


@router.post("/search", openapi_extra=AUDIO)
async def search_by_example(
    service: Served, request: Request, search: Annotated[SearchByExample, Query()]
) -> Hits:
    """The body is the example. Words and options narrow what it is compared with."""
    async with service.queue.uploads.receiving(search.name, request.stream()) as upload:
        return await service.with_models(lambda: _hits(service, search, str(upload.path)))


@router.get("/lessons")
def list_lessons(service: Served) -> list[Lesson]:
    """The sounds that the library has been taught."""
    return list(map(_shown, api.taught(library=service.library.folder)))


@router.post("/lessons")
async def teach(
    service: Served,
    label: Annotated[str, Form(max_length=500)],
    examples: Annotated[list[UploadFile], File()],
    parent: Annotated[str | None, Form(max_length=500)] = None,
) -> Lesson:
    """Examples add up, and count from the next job on."""
    receiving, folder = service.queue.uploads.receiving, service.library.folder
    async with AsyncExitStack() as stack:
        uploads = [await stack.enter_async_context(receiving(e.filename or "", _blocks(e))) for e in examples]
        paths = [upload.path for upload in uploads]
        return _shown(
            await service.with_models(lambda: api.teach(label, paths, parent=parent, library=folder))
        )


@router.delete("/lessons", status_code=204)
def forget_lesson(service: Served, label: Annotated[str, Query(max_length=500)]) -> None:
    """With the library's copies of its examples."""
    api.forget(label, library=service.library.folder)


def _hits(service: Service, search: Search, like: str | None) -> Hits:
    request = searching.Request(like=like, **search.model_dump(exclude={"limit", "name"}))
    return Hits(**vars(searching.search(service.archive, request, search.limit)))


def _shown(lesson: Lesson) -> Lesson:
    examples = [one.model_copy(update={"origin": PurePath(one.origin).name}) for one in lesson.examples]
    return lesson.model_copy(update={"examples": tuple(examples)})


async def _blocks(file: UploadFile) -> AsyncIterator[bytes]:
    while block := await file.read(BLOCK):
        yield block
