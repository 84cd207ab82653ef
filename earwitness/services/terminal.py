"""Show a scene, and the progress towards it, in the terminal."""

import re

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.progress import Progress, TextColumn
from rich.table import Table
from rich.text import Text

from earwitness.scene.nodes import Source, listed
from earwitness.scene.scene import Scene

LINGER = 1  # seconds
COLOURS = {"speech": "cyan", "music": "magenta", "sound": "green"}
TRANSCRIPT_LINES = 12
PHRASES = {
    **dict.fromkeys(("instruments", "vocals", "genre", "mood", "action"), "{}"),
    **dict.fromkeys(("voice_type", "emotion", "size"), "sounds {}"),
    "language": "language {}",
    "words_per_minute": "about {} words a minute",
    "tempo": "about {} BPM",
    "key": "probably in {}",
    "material": "sounds like {}",
}
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: object, style: str = "") -> Text:
    """A name or a transcript is shown as it is: it is no markup, and moves no cursor."""
    return Text(CONTROLS.sub(lambda found: repr(found[0])[1:-1], str(text)), style)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"


class Bars(Progress):
    """One for the batch, if there is one, and one for the stage that a recording is in."""

    def __init__(self, console: Console, recordings: int = 1) -> None:
        columns = TextColumn("{task.description}"), *Progress.get_default_columns()[1:]
        hidden = not console.is_terminal
        super().__init__(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False)
        self.batch = self.add_task("Recordings", total=recordings, visible=recordings > 1)
        self.stage = self.add_task("Loading models (the first run downloads up to 2.3 GB)", total=None)

    def show(self, stage: str, share: float) -> None:
        """Where several recordings are under way, the bar stays with a stage for a while."""
        if stage != (shown := self.tasks[self.stage]).description:
            if self.tasks[self.batch].visible and (shown.elapsed or 0) < LINGER:
                return
            self.reset(self.stage, description=stage, total=1)
        self.update(self.stage, completed=share)


class Lane:
    """A source's events, drawn as wide as there is room."""

    def __init__(self, source: Source, duration: float) -> None:
        self.source, self.duration = source, duration

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        on, off = "#." if options.ascii_only else "█·"
        scale, cells = options.max_width / self.duration, [off] * options.max_width
        for event in self.source.events:
            first = min(round(event.start * scale), len(cells) - 1)
            for cell in range(first, max(first + 1, round(event.end * scale))):
                cells[cell] = on
        yield Text.assemble(*((cell, COLOURS[self.source.kind] if cell == on else "dim") for cell in cells))


def render(scene: Scene, title: str) -> RenderableType:
    about = scene.recording
    start = about.started_at and about.started_at.isoformat(" ", "seconds")
    origin = filter(None, (about.channel and f"channel {about.channel}", start, about.place, about.device))
    heading = Text("  ").join([plain(title, "bold"), *(plain(part, "dim") for part in origin)])
    parts: list[RenderableType] = [heading, plain(scene.description), ""]
    for table in (_timeline(scene), _findings(scene), _portraits(scene), _transcript(scene)):
        parts += [table, ""] if table.row_count else []
    return Group(*parts)


def _timeline(scene: Scene) -> Table:
    table, names = Table.grid(padding=(0, 2), expand=True), scene.names()
    table.add_column(max_width=24, no_wrap=True)
    table.add_column(justify="right", style="dim")
    table.add_column(ratio=1)
    for source in scene.sources:
        name = plain(names[source.id].split(",")[0])
        table.add_row(name, f"{source.confidence:.0%}", Lane(source, scene.recording.duration))
    if scene.sources:
        axis = Table.grid(expand=True)
        axis.add_column()
        axis.add_column(justify="right")
        axis.add_row(clock(0), clock(scene.recording.duration), style="dim")
        table.add_row("", "", axis)
    return table


def _findings(scene: Scene) -> Table:
    """A use case's hits or, without one, the situations."""
    table = Table.grid(padding=(0, 2))
    for found in scene.hits if scene.use_case else scene.situations:
        span = plain(f"{clock(found.start)} to {clock(found.end)}", "dim")
        table.add_row(span, plain(found.label, "yellow"), plain(f"{found.confidence:.0%}", "dim"))
    return table


def _portraits(scene: Scene) -> Table:
    table, names = Table.grid(padding=(0, 2)), scene.names()
    table.add_column(max_width=24, no_wrap=True)
    for source in scene.sources:
        found = [(name, one.value) for name, one in listed(source.traits | source.states) if name in PHRASES]
        if phrases := [PHRASES[name].format(str(value).split(",")[0]) for name, value in found]:
            table.add_row(plain(names[source.id].split(",")[0]), plain(", ".join(phrases), "dim"))
    return table


def _transcript(scene: Scene) -> Table:
    table, names = Table.grid(padding=(0, 2)), scene.names()
    table.add_column(style="dim", no_wrap=True)
    table.add_column(style=COLOURS["speech"], no_wrap=True)
    turns = [(source, event) for source, event in scene.timeline() if event.text]
    for source, event in turns[:TRANSCRIPT_LINES]:
        table.add_row(clock(event.start), plain(names[source.id]), plain(event.text))
    if len(turns) > TRANSCRIPT_LINES:
        table.add_row(
            "", "", f"and {len(turns) - TRANSCRIPT_LINES} more in the scene file (see --out)", style="dim"
        )
    return table
