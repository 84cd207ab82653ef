"""Finished scenes for the tests of reasoning."""

from earwitness.scene.nodes import Recording
from tests.builders import scene


def short_scene(sources, seconds=30, **fields):
    recording = Recording(id="abc", path="a.wav", duration=seconds)
    return scene(sources).model_copy(update={"recording": recording, **fields})
