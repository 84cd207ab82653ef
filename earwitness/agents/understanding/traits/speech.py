"""How a speaker sounds. These are impressions of a voice, not facts about a person."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from earwitness.agents.understanding.traits.estimates import estimate, graded, likeliest, present
from earwitness.audio.attributes import LOUD_DB, QUIET_DB
from earwitness.audio.spans import total
from earwitness.audio.tracks import Track
from earwitness.audio.units import STEPS_PER_SECOND, Span
from earwitness.models.classes import EMOTIONS, TRAITS, VOICE_TYPES
from earwitness.models.transcriber import UNSPACED
from earwitness.scene.nodes import Estimate, Estimates, Event, Source

# Set by judgement.
SHORTEST = 8  # steps of speech that say anything about a voice
SURE_OF_VOICE, SURE_OF_EMOTION = 0.75, 0.6
AROUSAL = {"low": ("calm", "bored", "sad"), "medium": ("neutral", "disgusted")}
AROUSAL |= {"high": ("happy", "surprised", "fearful", "angry")}
FEWEST_WORDS = 6
RATES = (130, 210)  # words a minute, within turns
RAISED_DB = 5  # against the speaker's own median turn


def odds_of(outputs: Sequence[str], traits: Track, spans: Sequence[Span]) -> dict[str, float]:
    """Of outputs that exclude each other, over all the spans."""
    logits = np.sum([traits.read(*span).sum(axis=0) for span in spans], axis=0) / total(spans)
    return dict(zip(outputs, softmax(logits[list(map(TRAITS.index, outputs))]).tolist(), strict=True))


def speaker_traits(source: Source, traits: Track, language: Estimate | None) -> Estimates:
    voice = odds_of(VOICE_TYPES, traits, source.spans) if total(source.spans) >= SHORTEST else {}
    return present(voice_type=likeliest(voice, SURE_OF_VOICE), language=language)


def manner(events: Sequence[Event], traits: Track, language: Estimate | None) -> Estimates:
    """Of one turn, or of them all."""
    spans = [event.span for event in events]
    if total(spans) < SHORTEST:
        return {}
    emotions = odds_of(EMOTIONS, traits, spans)
    arousal = {term: sum(emotions[emotion] for emotion in own) for term, own in AROUSAL.items()}
    felt = present(emotion=likeliest(emotions, SURE_OF_EMOTION), arousal=likeliest(arousal, SURE_OF_EMOTION))
    return felt | ({} if language and f"<|{language.value}|>" in UNSPACED else _rate(events))


def loudness(levels: dict[str, float]) -> dict[str, Estimates]:
    """By event id. A microphone's distance and gain are unknown, so a turn is held against the others."""
    usual = float(np.median(list(levels.values())))
    terms = ("soft", "usual", "raised")
    found = {id: graded(level - usual, 2, (-RAISED_DB, RAISED_DB), terms) for id, level in levels.items()}
    return {id: present(loudness=one) for id, one in found.items()} if len(levels) > 1 else {}


def overall_loudness(source: Source) -> Estimates:
    """Against the whole recording."""
    relative = float(source.attributes["loudness_db"])
    return present(loudness=graded(relative, 2, (QUIET_DB, LOUD_DB), ("quiet", "moderate", "loud")))


def _rate(events: Sequence[Event]) -> Estimates:
    spoken = [event for event in events if event.text]
    if (words := sum(len((event.text or "").split()) for event in spoken)) < FEWEST_WORDS:
        return {}
    rate = 60 * STEPS_PER_SECOND * words / total(event.span for event in spoken)
    error = rate * (0.04 + 0.3 / words**0.5)  # a word more or less, and the edges of turns
    within_a_fifth = graded(0, error, (-rate / 5, rate / 5), ("less", "so", "more"))
    number = estimate(round(rate), within_a_fifth.confidence) if within_a_fifth else None
    return present(rate=graded(rate, error, RATES, ("slow", "moderate", "fast")), words_per_minute=number)
