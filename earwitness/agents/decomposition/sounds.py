"""Pull sounds out of their layer bout by bout."""

from collections.abc import Iterator, Sequence

from earwitness.audio.levels import decibels
from earwitness.audio.spans import Timetable, clip, flags_in, join, shift, spans_of, widen
from earwitness.audio.spectra import power_of, spectrum_in
from earwitness.audio.tracks import Track
from earwitness.audio.units import FRAMES_PER_STEP, Floats, Span
from earwitness.models.classes import NOTHING, SOUNDS
from earwitness.models.sets import Models
from earwitness.scene.bouts import Bout, Lead, Patch, leads_in, mask_track, standing
from earwitness.scene.graph import SceneGraph
from earwitness.scene.stems import MARGIN, frames_of, layer_masks

CONTEXT = 8  # steps on each side, in which the network hears the rivals alone
# Set by judgement. Other ranges and bridges did no better on the validation scenes.
PAUSE = 15  # steps; events of one sound that lie this close are one bout
RANGE_DB = 25  # below its loudest step, a stem has stopped sounding
BRIDGE = 9  # steps; a gap no longer than this does not end an event


def first_leads(events: dict[str, list[Span]]) -> list[Lead]:
    """The detector's events, in bouts."""
    runs = ((name, clip(spans, run)) for name, spans in events.items() for run in join(spans, PAUSE))
    return [lead for name, spans in runs for lead in leads_in(spans, name)]


def extract(
    scene: SceneGraph, layers: Track, leads: list[Lead], music: Sequence[Span], models: Models
) -> Iterator[Bout]:
    """Each lead's rivals are the other leads, and the bouts that stand and are not being tried again."""
    retried, track = {id for lead in leads for id in lead.former}, mask_track()
    kept = [h.bout for h in standing(scene.heard.values()) if h.name != NOTHING and h.bout.id not in retried]
    claims = [(lead, lead.spans) for lead in leads] + [(bout.lead, tuple(bout.spans)) for bout in kept]
    others = Timetable((span, lead) for lead, spans in claims for span in spans)
    playing = Timetable((span, None) for span in music)

    def pull(lead: Lead) -> tuple[list[Span], int, Floats]:
        [window], [reach] = (widen([lead.extent], by, scene.audio.steps) for by in (CONTEXT, MARGIN))
        rivals = [span for span, other in others.during(window) if _competes(other, lead)]
        own, others_times = flags_in(lead.spans, window), flags_in(rivals, window)
        spectrum, masks = spectrum_in(scene.audio, window), layer_masks(layers, window)
        # A taught ringtone may have gone to the music layer.
        tuneful = lead.cue not in (None, *SOUNDS) and not playing.during(lead.extent)
        layer = masks["sound"] + tuneful * masks["music"]
        mask = models.extractors.sound(spectrum, layer, own, others_times, lead.cue)
        mask, power = (rows[frames_of(reach, window)] for rows in (mask, power_of(spectrum).T.numpy()))
        return _sounding((power * mask**2).sum(axis=1), reach[0], lead), reach[0], mask

    for number, (lead, (spans, start, mask)) in enumerate(
        zip(leads, models.each(pull, leads), strict=True), 1
    ):
        yield Bout(f"b{len(scene.bouts) + number}", lead, spans, Patch.store(track, start, mask))
        scene.progress("Separating sounds", number / len(leads))


def _competes(other: Lead, lead: Lead) -> bool:
    """The next bout of a long sound is no rival."""
    return other != lead and (other.cue != lead.cue or lead.cue is None)


def _sounding(power: Floats, first: int, lead: Lead) -> list[Span]:
    levels = decibels(power.reshape(-1, FRAMES_PER_STEP).mean(axis=1) / (power.max() + 1e-20))
    loud = shift(spans_of(levels > levels.max() - RANGE_DB, BRIDGE), first)
    return clip(loud, lead.extent) or list(lead.spans)
