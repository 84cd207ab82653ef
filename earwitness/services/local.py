"""The four agents with their models, set up for some options. They run here unless a cluster places them."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from earwitness.agents import loop
from earwitness.agents.decomposition.agent import DecompositionAgent
from earwitness.agents.interpretation.agent import InterpretationAgent
from earwitness.agents.ontology.agent import OntologyAgent
from earwitness.agents.understanding.agent import UnderstandingAgent
from earwitness.agents.understanding.scribe import EarlyScribe, Scribe
from earwitness.agents.understanding.wishes import Wish, Wishes
from earwitness.audio.decoding import read_blocks
from earwitness.audio.original import Original
from earwitness.audio.tracks import Track
from earwitness.audio.units import RATE, STEP
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.folder import Library
from earwitness.library.lessons import Lesson, Lessons
from earwitness.models.classes import SOUNDS
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.sets import Models
from earwitness.models.taught import Taught
from earwitness.ontology.company import priors_key
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.use_cases import UseCase, use_case
from earwitness.scene.edits import Edit
from earwitness.scene.graph import SceneGraph
from earwitness.scene.nodes import KINDS, Kind, Recording
from earwitness.scene.options import ModelSet, Options, Progress, ignore_progress
from earwitness.services.archive import Archive
from earwitness.services.choosing import choose
from earwitness.services.classifiers import classifier_of
from earwitness.services.destination import printable
from earwitness.training.lessons import embed_example, learn

Result = TypeVar("Result")


class Call(Protocol):
    """Runs a function where the named agent runs."""

    def __call__(self, pool: str, function: Callable[..., Result], *arguments: Any) -> Result: ...


def here(pool: str, function: Callable[..., Result], *arguments: Any) -> Result:
    return function(*arguments)


@dataclass
class Placed:
    name: str
    agent: loop.Agent
    call: Call

    def step(self, scene: SceneGraph) -> list[Edit]:
        return self.call(self.name, self.agent.step, scene)


@dataclass(frozen=True)
class Runtime:
    options: Options
    models: Models
    ontology: Ontology
    agents: list[loop.Agent]
    kinds: set[Kind]
    key: str  # a hash of all that a result depends on, beside the audio and the options

    def listen(
        self, path: Path, id: str, progress: Progress = ignore_progress, call: Call = here
    ) -> SceneGraph:
        channel = self.options.channel
        audio = call(InterpretationAgent.name, _decode, Original(path, channel), progress)
        recording = Recording(
            id=id, path=printable(path.absolute()), duration=audio.size / RATE, channel=channel
        )
        graph = SceneGraph(recording, path, audio, self.options, progress, self.kinds)
        if call is here and self.models.lanes.count > 1:
            self._run_in_lanes(graph)
        else:
            loop.run(graph, [Placed(agent.name, agent, call) for agent in self.agents])
        return graph

    def _run_in_lanes(self, graph: SceneGraph) -> None:
        with self.models.lanes.entered(), self.models.lanes.pool() as threads:
            scribe = EarlyScribe(Scribe(self.models), threads)
            try:
                loop.run(graph, [scribe if isinstance(agent, Scribe) else agent for agent in self.agents])
            finally:
                scribe.dismissed.set()


def _decode(original: Original, progress: Progress) -> Track:
    """All of it, so that a bad file fails before any model runs."""
    audio = Track(STEP)
    for block in read_blocks(original.path, partial(progress, "Reading"), original.channel):
        audio.append(block)
    return audio


def runtime(options: Options, asked: ModelSet, library: Library) -> Runtime:
    """With what the library has been taught by now. A quick pass has no use for the `full` set."""
    models = models_of(choose(asked, library) if options.depth == "scene" else "compact")
    lessons, classifier = Lessons(library).all(), classifier_of(library)
    return _assemble(options, models, library, lessons, classifier, Archive(library).ontology)


@cache
def models_of(model_set: str) -> Models:
    return Models(model_set)


def study(lessons: tuple[Lesson, ...], library: Library, models: Models) -> Taught | None:
    if not lessons:
        return None
    kept, key = Lessons(library), repr(models.named("frames", "likeness"))
    embed = partial(embed_example, embed=models.namer.embed)
    examples = {
        one.label: [kept.embeddings(one, each, key, embed) for each in one.examples] for one in lessons
    }
    return learn({label: np.concatenate(rows) for label, rows in examples.items()}, models.likeness)


@lru_cache(8)
def _assemble(
    options: Options,
    models: Models,
    library: Library,
    lessons: tuple[Lesson, ...],
    classifier: Classifier | None,
    ontology: Ontology,
) -> Runtime:
    own = classifier.concepts if classifier else ()
    ontology = ontology.extended(dict.fromkeys(own) | classifier.card.parents) if classifier else ontology
    case = use_case(options.use_case, ontology) if options.use_case else None
    options = options.model_copy(update={"use_case": case and case.name})
    wishes = Wishes(ontology, [*SOUNDS, *own, *(lesson.label for lesson in lessons)], models).understand(
        options.listen_for
    )
    if options.depth == "events":
        _refuse_deep(wishes, case)
    ontology = ontology.extended({wish.concepts[0]: None for wish in wishes if wish.profile})
    kinds = {wish.kind for wish in wishes}.union(case.kinds if case else ()) or set(KINDS)
    taught = study(lessons, library, models) if "sound" in kinds else None
    if classifier := classifier if "sound" in kinds else None:
        spotter = classifier.spotting(models.likeness.bank.cpu())
        taught = taught.beside(spotter) if taught else spotter
    agents: list[loop.Agent] = [
        InterpretationAgent(),
        DecompositionAgent(models, taught),
        Scribe(models),
        UnderstandingAgent(models, ontology, taught, wishes, classifier),
        OntologyAgent(ontology, [wish.words for wish in wishes], case),
    ]
    parts = [
        version("earwitness"),
        models.identity,
        [(lesson.label, [example.id for example in lesson.examples]) for lesson in lessons],
        options.priors and priors_key(ontology),
        [wish.concepts for wish in wishes],
        case and (sorted(case.sounds), case.situations),
        *([classifier.name] if classifier else []),
    ]
    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    return Runtime(options, models, ontology, agents, kinds, key)


def _refuse_deep(wishes: list[Wish], case: UseCase | None) -> None:
    if case and case.needs_states:
        raise EarwitnessError(f"'{case.name}' listens for how people sound, so it needs depth 'scene'")
    for wish in wishes:
        if wish.profile or wish.qualities:
            raise EarwitnessError(f"'{wish.words}' is no trained or taught sound, so it needs depth 'scene'")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise RecordingError(path, f"{error.strerror or error}{place}") from error
