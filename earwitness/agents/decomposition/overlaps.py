"""Part the voices where one speaker's turn meets another's."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from earwitness.audio.spans import Timetable, cut, flags_in, flags_of, spans_of, widen
from earwitness.audio.spectra import spectrum_in
from earwitness.audio.tracks import Track
from earwitness.audio.units import Flags, Floats, Span
from earwitness.models.sets import Models
from earwitness.scene.bouts import Patch, mask_track
from earwitness.scene.stems import frames_of, layer_masks

DOUBT = 3  # steps by which a turn may outlast its mark
CONTEXT = 12  # steps on each side, in which the network hears each voice alone
LONGEST = 40  # steps parted at a time


def part_voices(audio: Track, layers: Track, speakers: list[list[Span]], models: Models) -> list[list[Patch]]:
    """Each speaker's patches."""
    talking = np.zeros(audio.steps, int)
    for spans in speakers:
        talking += flags_of(widen(spans, DOUBT, audio.steps), audio.steps)
    turns = Timetable((span, speaker) for speaker, spans in enumerate(speakers) for span in spans)
    patches: list[list[Patch]] = [[] for _ in speakers]
    track = mask_track()
    for meeting in spans_of(talking > 1, CONTEXT):
        for piece in cut(meeting, math.ceil((meeting[1] - meeting[0]) / LONGEST)):
            [window], [near] = (widen([piece], margin, audio.steps) for margin in (CONTEXT, DOUBT))
            heard = defaultdict[int, list[Span]](list)
            for span, speaker in turns.during(window):
                heard[speaker].append(span)
            present = sorted({speaker for _, speaker in turns.during(near)})
            if len(present) > 1:
                flags = np.stack([flags_in(heard[speaker], window) for speaker in present])
                masks = _masks(
                    spectrum_in(audio, window), layer_masks(layers, window)["speech"], flags, models
                )
                for speaker, mask in zip(present, masks, strict=True):
                    patches[speaker].append(Patch.store(track, piece[0], mask[frames_of(piece, window)]))
    return patches


def _masks(spectrum: Tensor, layer: Floats, turns: Flags, models: Models) -> Floats:
    """Conv-TasNet knows a fixed number of voices, and not which is whose."""
    masks = models.extractors.voices(spectrum, layer, turns)
    if (tasnet := models.tasnet) and tasnet.voices == len(turns):
        return layer * tasnet.shares(spectrum * torch.from_numpy(layer).T, masks)
    return masks
