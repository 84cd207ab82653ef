"""Take a file from a request onto the disk, check it, and keep it under its content hash."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from fastapi.concurrency import run_in_threadpool

from earwitness.audio.decoding import check_file
from earwitness.errors import RecordingError
from earwitness.library.folder import Library, explaining
from earwitness.services.server.messages import Limits
from earwitness.services.server.refusals import Refusal
from earwitness.services.upkeep import remove, uploads_folder

BLOCK = 2**20  # bytes that are written at once
LONGEST_NAME, LONGEST_SUFFIX = 200, 10  # bytes; file systems allow 255
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f/\\\ud800-\udfff]|^\." + r'|[<>:"|?*]' * (os.name == "nt"))
# FFmpeg's names for formats that hold their own audio. Others, such as playlists, lead it to further files.
SELF_CONTAINED = (
    "aac,ac3,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,dsf,dss,dts,eac3,flac,flv,gsm,iff,ircam,loas,matroska,"
    "mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv"
)


@dataclass(frozen=True)
class Upload:
    path: Path  # alone in its folder
    id: str


def file_name(name: str) -> str:
    """As near to the given one as is safe. Recorders put the start and the device in it."""
    safe = UNSAFE.sub("_", name) or "recording"
    if len(safe.encode()) <= LONGEST_NAME:
        return safe
    suffix = Path(safe).suffix[:LONGEST_SUFFIX]
    return safe.encode()[:LONGEST_NAME].decode(errors="ignore") + suffix


class Uploads:
    def __init__(self, library: Library, limits: Limits) -> None:
        self.library, self.limits = library, limits
        self.incoming = uploads_folder(library, ".incoming")

    def prepare(self) -> list[str]:
        """Clears what a crash has left. Returns the ids of uploads that were being accepted."""
        with explaining(self.incoming):
            halfway = [mark.stem for mark in self.incoming.glob("*/*.id")]
            remove(self.incoming)
            self.incoming.parent.mkdir(0o700, exist_ok=True)
            self.incoming.mkdir()
        return halfway

    @asynccontextmanager
    async def receiving(self, name: str, chunks: AsyncIterable[bytes]) -> AsyncIterator[Upload]:
        """It is gone afterwards, unless it has been kept."""
        with explaining(self.incoming):
            scratch = Path(tempfile.mkdtemp(dir=self.incoming))
        try:
            path = scratch / "upload" / file_name(name)
            with explaining(self.incoming):
                id = await _write(path, chunks)
            await run_in_threadpool(self._check, path)
            yield Upload(path, id)
        finally:
            await run_in_threadpool(shutil.rmtree, scratch, ignore_errors=True)

    def keep(self, upload: Upload) -> None:
        """The caller holds the library's write lock. Content that is there already keeps its first name."""
        if self.path_of(upload.id):
            return
        with explaining(folder := uploads_folder(self.library, upload.id)):
            upload.path.parent.with_name(f"{upload.id}.id").touch()
            remove(folder)
            upload.path.parent.rename(folder)
            for changed in (folder, folder.parent):
                sync(changed)

    def path_of(self, id: str) -> Path | None:
        return next(uploads_folder(self.library, id).glob("[!.]*"), None)

    def _check(self, path: Path) -> None:
        try:
            seconds = _seconds(path, self.limits.hours * 3600)
        except av.ArgumentError:  # how FFmpeg refuses a format that is not on the list
            raise RecordingError(path, "a playlist, or in a format that the server does not take") from None
        except av.FFmpegError:
            raise RecordingError(path, "not audio or video, or damaged or truncated past reading") from None
        if seconds > self.limits.hours * 3600:
            cause = f"longer than the server's limit of {self.limits.hours:g} hours; split it first"
            raise Refusal(413, RecordingError(path, cause))
        check_file(path)


def sync(path: Path) -> None:
    """Of a file or a folder. Windows cannot do it for folders, and need not."""
    if os.name != "nt" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


async def _write(path: Path, chunks: AsyncIterable[bytes]) -> str:
    """Returns the SHA-256."""
    path.parent.mkdir()
    digest, block = hashlib.sha256(), bytearray()
    with path.open("wb") as file:

        def flush() -> None:
            digest.update(block)
            file.write(block)
            block.clear()

        async for chunk in chunks:
            block += chunk
            if len(block) >= BLOCK:
                await run_in_threadpool(flush)
        await run_in_threadpool(flush)
    await run_in_threadpool(sync, path)
    return digest.hexdigest()


def _seconds(path: Path, enough: float) -> float:
    """From the header or, where that is silent as in a browser's recording, from the packets."""
    if not path.stat().st_size:
        return 0
    options = {"protocol_whitelist": "file", "format_whitelist": SELF_CONTAINED}
    with av.open(str(path), options=options) as container:
        if container.duration or not container.streams.audio:
            return (container.duration or 0) / av.time_base
        seconds = 0.0
        for packet in container.demux(container.streams.audio[0]):
            if (seconds := seconds + float((packet.duration or 0) * (packet.time_base or 0))) > enough:
                break
        return seconds
