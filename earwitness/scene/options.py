"""What a user can ask of an analysis."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from earwitness.scene.nodes import Node

ROUNDS = 3
MOST_ROUNDS = 10
MOST_SPEAKERS = 100
MOST_CHANNELS = 512  # FFmpeg's limit
Depth = Literal["events", "scene"]
ModelSet = Literal["auto", "full", "compact"]
Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done


class Options(Node):
    depth: Depth = "scene"
    transcript: bool = True
    channel: int | None = Field(None, ge=1, le=MOST_CHANNELS)  # None mixes them all
    speakers: int | None = Field(None, ge=1, le=MOST_SPEAKERS)  # None finds their number
    calibration: float | None = Field(None, ge=0, le=250)  # the dB SPL that a signal at 0 dBFS stands for
    rounds: int = Field(ROUNDS, ge=1, le=MOST_ROUNDS)  # those in which the recording may be split further
    priors: bool = True
    listen_for: tuple[str, ...] = ()  # words; with any, the scene holds only the sources that fit them
    use_case: str | None = None  # with one, the scene holds only the sources that bear on it


def ignore_progress(stage: str, done: float) -> None:
    pass
