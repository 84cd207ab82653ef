"""A scene as HTML for a notebook: no script, the page's own colours, and every text escaped."""

from html import escape
from pathlib import PurePath

from earwitness.scene.nodes import Event, Recording, Source

COLOURS = {"speech": "#1f8fb5", "music": "#b052c0", "sound": "#3a9a4e"}  # readable on white and on black
TURNS = 12
CELL = "padding:2px 10px 2px 0;text-align:left;border:0;background:none;"
DIM = CELL + "opacity:.7;white-space:nowrap;"


def html(about: Recording, description: str, sources: list[Source], names: dict[str, str]) -> str:
    start = about.started_at.isoformat(" ", "seconds") if about.started_at else None
    facts = " · ".join(filter(None, (f"{about.duration:,.1f} s", start, about.place, about.device)))
    lanes = [
        _row(
            (CELL + "white-space:nowrap", escape(names[source.id].split(",")[0])),
            (DIM, f"{source.confidence:.0%}"),
            (CELL + "width:100%", _lane(source, about.duration)),
        )
        for source in sources
    ]
    spoken = sorted(((e, s) for s in sources for e in s.events if e.text), key=lambda pair: pair[0].start)
    turns = [
        _row(
            (DIM, f"{event.start:,.1f} s"),
            (f"{CELL}white-space:nowrap;color:{COLOURS['speech']}", escape(names[source.id])),
            (CELL + "width:100%", escape(event.text or "")),
        )
        for event, source in spoken[:TURNS]
    ]
    more = f'<div style="{DIM}">and {len(spoken) - TURNS:,} more turns</div>' * (len(spoken) > TURNS)
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:56em;font-family:system-ui,sans-serif">'
        f'<b>{escape(PurePath(about.path).name)}</b> <span style="opacity:.7">{escape(facts)}</span>'
        f'<p style="margin:.4em 0">{escape(description)}</p>{_table(lanes)}{_table(turns)}{more}</div>'
    )


def _lane(source: Source, duration: float) -> str:
    def bar(event: Event) -> str:
        return (
            f'<div title="{event.start:.1f} to {event.end:.1f} s" style="position:absolute;height:100%;'
            f"min-width:2px;left:{event.start / duration:.3%};"
            f"width:{(event.end - event.start) / duration:.3%};"
            f'background:{COLOURS[source.kind]}"></div>'
        )

    bars = "".join(map(bar, source.events))
    return f'<div style="position:relative;height:14px;min-width:12em;background:#8882">{bars}</div>'


def _row(*cells: tuple[str, str]) -> str:
    inside = "".join(f'<td style="{style}">{content}</td>' for style, content in cells)
    return f'<tr style="background:none">{inside}</tr>'


def _table(rows: list[str]) -> str:
    style = "width:100%;table-layout:auto;border-collapse:collapse;margin:.5em 0"
    return f'<table style="{style}">{"".join(rows)}</table>' if rows else ""
