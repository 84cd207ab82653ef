"""Go round the agents until none has anything to add."""

from collections.abc import Sequence
from typing import Protocol

from earwitness.scene.edits import Edit
from earwitness.scene.graph import SceneGraph

CLOSING = 2  # rounds after the last split: one to gather and name the sounds, one to measure and describe


class Agent(Protocol):
    name: str

    def step(self, scene: SceneGraph) -> list[Edit]: ...


def run(scene: SceneGraph, agents: Sequence[Agent]) -> None:
    """Each agent sees the edits of those before it."""
    while scene.round < scene.options.rounds + CLOSING:
        scene.round += 1
        changes = [scene.apply(edit, agent.name) for agent in agents for edit in agent.step(scene)]
        if not any(changes):
            break
