"""The changes that agents propose to a scene graph. Each kind belongs to one agent."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from earwitness.audio.tracks import Hearing, Track
from earwitness.audio.units import Facts, Span
from earwitness.scene.bouts import Bout, Expectation, Heard, Lead, Patch
from earwitness.scene.findings import Hit, Setting, Situation
from earwitness.scene.nodes import Answer, Concept, Estimate, Estimates, Levels, Relation, Source


@dataclass(frozen=True)
class Edit:
    agent: ClassVar[str]
    target: str
    models: dict[str, str] = field(default_factory=dict, kw_only=True)  # by slot, those that made it


@dataclass(frozen=True)
class SourceEdit(Edit):
    """A result for the source `target`, which holds until that source is split anew."""

    version: int


@dataclass(frozen=True)
class Request(Edit):
    """Asks for these spans of the recording to be split into sources."""

    agent = "interpretation"
    spans: list[Span]
    saliency: Track | None = None


@dataclass(frozen=True)
class Review(Edit):
    """Asks for a finer split of the residue, or of stems that are in doubt."""

    agent = "interpretation"
    target: Literal["residue", "stems"]
    leads: list[Lead]


@dataclass(frozen=True)
class Salience(SourceEdit):
    agent = "interpretation"
    share: float


@dataclass(frozen=True)
class Split(Edit):
    """New sources. One whose id is in the graph replaces the old one, as its next version."""

    agent = "decomposition"
    target: Literal["recording", "sounds"]
    sources: list[Source]
    cues: dict[str, str]  # by source id, the detector output or the name that found it
    hearing: Hearing | None = None
    patches: dict[str, list[Patch]] = field(default_factory=dict)  # by source id
    members: dict[str, list[Heard]] = field(default_factory=dict)  # by source id


@dataclass(frozen=True)
class Extraction(Edit):
    agent = "decomposition"
    bouts: list[Bout]


@dataclass(frozen=True)
class Measurement(SourceEdit):
    agent = "decomposition"
    attributes: Facts
    levels: Levels
    event_levels: dict[str, float] = field(default_factory=dict)  # LAeq, by event id


@dataclass(frozen=True)
class Metering(Edit):
    agent = "decomposition"
    levels: Levels


@dataclass(frozen=True)
class Verdicts(Edit):
    agent = "understanding"
    heard: list[Heard]


@dataclass(frozen=True)
class Naming(SourceEdit):
    agent = "understanding"
    label: str | None  # None when no name fits
    guesses: dict[str, float] = field(default_factory=dict)  # the odds of the names that come nearest


@dataclass(frozen=True)
class Transcript(SourceEdit):
    agent = "understanding"
    texts: dict[str, str]  # by event id
    language: Estimate | None = None


@dataclass(frozen=True)
class Portrayal(SourceEdit):
    agent = "understanding"
    traits: Estimates = field(default_factory=dict)
    states: Estimates = field(default_factory=dict)
    event_states: dict[str, Estimates] = field(default_factory=dict)  # by event id


@dataclass(frozen=True)
class Matching(SourceEdit):
    agent = "understanding"
    fits: dict[str, float]  # by the words that are listened for


@dataclass(frozen=True)
class Priors(Edit):
    agent = "ontology"
    expectations: list[Expectation]
    favours: dict[str, dict[str, float]] = field(default_factory=dict)  # by bout id and name, log odds


@dataclass(frozen=True)
class Grounding(SourceEdit):
    agent = "ontology"
    concept: Concept
    unknown: bool = False
    alternatives: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Answering(Edit):
    agent = "ontology"
    answers: list[Answer]


@dataclass(frozen=True)
class Narrowing(Edit):
    """All other sources leave the scene."""

    agent = "ontology"
    kept: frozenset[str]


@dataclass(frozen=True)
class Relating(Edit):
    agent = "ontology"
    relations: list[Relation]


@dataclass(frozen=True)
class Inference(Edit):
    agent = "ontology"
    setting: Setting | None = None
    situations: list[Situation] = field(default_factory=list)
    use_case: str | None = None
    hits: list[Hit] = field(default_factory=list)


@dataclass(frozen=True)
class Description(Edit):
    agent = "ontology"
    text: str
