"""Turn what a person says of a recording into a correction."""

from earwitness.errors import EarwitnessError, NotHeardError
from earwitness.library.corrections import Correction
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.selection import concepts_called, select
from earwitness.scene.scene import Scene
from earwitness.services.archive import Archive
from earwitness.services.finishing import knowing
from earwitness.services.teaching import spelling


def label(
    archive: Archive,
    name: str,
    start: float,
    end: float | None,
    words: str | None,
    instead_of: str | None,
    by: str | None,
) -> Scene:
    """Without an end, the span lasts as long as the recording."""
    if not (words or instead_of):
        raise EarwitnessError("say what is heard, or what is not")
    scene = archive.stored(name)
    duration = scene.recording.duration
    if not start < (end := min(duration, end if end is not None else duration)):
        raise EarwitnessError(
            f"a span must end after it starts, and start within the {duration:.1f} s of {name}"
        )
    ontology = knowing(archive.ontology, scene.labels)
    concept = _concept(words, ontology) if words else None
    kind = ontology.kind(concept) if concept else "sound"
    base = Correction(recording=scene.recording.id, kind=kind, start=start, end=end, label=concept, by=by)
    wrong = _heard(scene, instead_of, base, ontology) if instead_of else [None]
    archive.correct([base.model_copy(update={"instead_of": one}) for one in wrong])
    return archive.stored(scene.recording.id)


def _concept(words: str, ontology: Ontology) -> str:
    if (spelt := spelling(words, ontology)) in ontology.nodes:
        return spelt
    if found := concepts_called(words, ontology):
        return found[0]
    raise EarwitnessError(f"no concept is called '{words}': `earwitness ontology add` makes one")


def _heard(scene: Scene, words: str, span: Correction, ontology: Ontology) -> list[str | None]:
    ids = select(scene, words, ontology)
    there = [s for s in scene.sources if s.id in ids and any(map(span.overlap, s.events))]
    if not there:
        raise NotHeardError(f"'{words}' is not heard from {span.start:g} to {span.end:g} s")
    return list(dict.fromkeys(source.concept.label for source in there if source.concept))
