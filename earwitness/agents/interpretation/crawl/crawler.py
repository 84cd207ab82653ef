"""One crawler: it takes a step, which lists recordings or fetches, cuts and hears one."""

import hashlib
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import av
import numpy as np

from earwitness.agents.interpretation.crawl.cutting import LONGEST, coherent_spans
from earwitness.agents.interpretation.crawl.fetching import DownError, ShutError, Stopped, Web
from earwitness.agents.interpretation.crawl.pacing import Turns
from earwitness.agents.interpretation.crawl.sources.base import MISSHAPEN, Page, Source
from earwitness.agents.interpretation.novelty import Verdict
from earwitness.audio.decoding import read_blocks, read_channels, stream_format
from earwitness.audio.encoding import audio_writer
from earwitness.audio.spans import spread
from earwitness.audio.strangers import self_contained
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP, STEPS_PER_SECOND, Floats, Span
from earwitness.errors import EarwitnessError, ModelError, RecordingError
from earwitness.library.finds import Clip
from earwitness.library.folder import explaining
from earwitness.library.plans import Listing, Step

HEARD = 3600 * RATE  # samples of a find; the rest is left
JUDGED, TAKEN = 16, 3  # clips of one find that are heard, and that are offered
WHOLE_MB = 16  # a short find of up to this size is kept as it came
STRIKES = 3  # steps in a row at which a host was down, after which it is left alone
SUFFIXES = {"mov": "m4a", "matroska": "mka"}  # by FFmpeg's name for a format, where that is none


@dataclass(frozen=True)
class Piece:
    clip: Clip
    data: bytes  # its file


@dataclass(frozen=True)
class Haul:
    """What a step brought."""

    page: Page | None = None
    pieces: list[Piece] = field(default_factory=list)
    size: int = 0  # bytes downloaded
    problem: str = ""
    strikes: int = 0  # against the host. With any, the step may succeed another time


class Crawler:
    """It keeps nothing between steps, so that threads may share one, and a step may be taken twice."""

    def __init__(
        self, sources: Sequence[Source], pacer: Turns, hear: Callable[[Floats], Verdict | None]
    ) -> None:
        self.sources, self.hear, self.stopped = sources, hear, threading.Event()
        self.webs = [Web(source.manners, pacer, self.stopped) for source in sources]

    def take(self, step: Step) -> Haul:
        source, web = self.sources[step.source], self.webs[step.source]
        with (
            explaining(Path(tempfile.gettempdir())),
            tempfile.TemporaryDirectory(prefix="earwitness-") as folder,
        ):
            scratch = Path(folder, "download")
            try:
                if not step.listing:
                    return Haul(source.search(web, step.words, step.cursor or ""))
                if step.kind == "related":
                    return Haul(source.related(web, step.listing.like, step.cursor or ""))
                path = source.fetch(web, step.listing, scratch)
                haul = Haul(pieces=self._pieces(path, step.listing, Path(folder)))
            except ModelError:
                raise
            except DownError as error:
                haul = Haul(problem=str(error), strikes=STRIKES if isinstance(error, ShutError) else 1)
            except (EarwitnessError, av.FFmpegError) as error:
                haul = Haul(problem=error.cause if isinstance(error, RecordingError) else str(error))
            except MISSHAPEN:
                haul = Haul(problem=f"what {source.name} sends is not of the shape that it documents")
            return replace(haul, size=scratch.stat().st_size if scratch.exists() else 0)

    def _pieces(self, path: Path, listing: Listing, folder: Path) -> list[Piece]:
        with self_contained(path) as container:
            format = container.format.name.split(",")[0]
        audio = Track(STEP)
        for block in read_blocks(path, lambda _: self._go_on()):
            audio.append(block)
            if audio.size >= HEARD:
                break
        heard = {}
        for span in spread(spans, JUDGED) if (spans := coherent_spans(audio)) else ():
            self._go_on()
            if verdict := self.hear(audio.values(*span)):
                heard[span] = verdict
        best = sorted(heard, key=lambda span: -heard[span].novelty.score)[:TAKEN]
        if audio.steps <= LONGEST and path.stat().st_size <= WHOLE_MB * 2**20:
            files, suffix = dict.fromkeys(best, path), SUFFIXES.get(format, format)
        else:
            files, suffix = dict(_cut(path, sorted(best), folder)), "flac"
        stem = "-".join(re.findall(r"\w+", listing.credit.title.removesuffix(f".{suffix}")))[:50] or "clip"

        def piece(span: Span) -> Piece:
            data, (start, end) = files[span].read_bytes(), (min(at * STEP, audio.size) / RATE for at in span)
            about = {
                "scene": hashlib.sha256(data).hexdigest(),
                "name": f"{stem}.{suffix}",
                "start": start,
                "end": end,
            }
            judged = {"novelty": heard[span].novelty.score, "prints": heard[span].prints}
            return Piece(Clip.model_validate(dict(listing.credit) | about | judged), data)

        return list(map(piece, best))

    def _go_on(self) -> None:
        if self.stopped.is_set():
            raise Stopped


def _cut(path: Path, spans: Sequence[Span], folder: Path) -> Iterator[tuple[Span, Path]]:
    """In one pass, at the original's rate and with its channels. The spans are sorted, and do not overlap."""
    rate, layout = stream_format(path)
    blocks, at, block = read_channels(path, rate, layout), 0, np.zeros((0, 1), np.float32)
    for span in spans:
        start, end = (step * rate // STEPS_PER_SECOND for step in span)
        with audio_writer(file := folder / f"{start}.flac", rate, layout, "flac") as write:
            while True:
                if len(part := block[max(0, start - at) : end - at]):
                    write(part)
                if at + len(block) >= end or (following := next(blocks, None)) is None:
                    break
                at, block = at + len(block), following
        yield span, file
