"""The library's ontology: its tree, examples, suggestions, use cases and proposals."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from earwitness.errors import LibraryError
from earwitness.ontology.suggestions import Suggestion, suggest
from earwitness.ontology.use_cases import use_cases
from earwitness.scene.nodes import Node
from earwitness.services import concept_tree, growing, proposals
from earwitness.services.destination import printable
from earwitness.services.finishing import knowing
from earwitness.services.server.messages import Asked, Number, Page, RecordingId, Words
from earwitness.services.server.service import Served

router = APIRouter(prefix="/api/ontology", tags=["ontology"])
Limit = Annotated[int, Query(ge=1, le=200)]
ProposalId = Annotated[str, Path(pattern=r"^[0-9a-f]{10}$")]
EXAMPLES = 12  # of a concept, by default


class NewConcept(Asked):
    label: Words
    parent: Words | None = None


class Acceptance(Asked):
    name: Words | None = None
    parent: Words | None = None


class UseCase(Node):
    name: str
    about: str
    concepts: list[str]
    situations: list[str]


class Member(Node):
    recording: str
    name: str
    source: str
    start: float
    end: float


class Proposal(Node):
    id: str
    parent: str | None
    recordings: int
    members: list[Member]  # the most typical, which an acceptance teaches from


class Revised(Node):
    revision: int


@router.get("")
def get_tree(service: Served) -> concept_tree.Tree:
    """Every concept, with how many scenes hold it. A concept may have several parents."""
    return concept_tree.tree(service.archive)


@router.get("/concept")
def get_concept(service: Served, label: Words, limit: Limit = EXAMPLES) -> concept_tree.Entry:
    """By its label, its id or other words for it, with examples to listen to."""
    return concept_tree.concept(service.archive, label, limit)


@router.post("/concepts", status_code=201)
async def add_concept(service: Served, concept: NewConcept) -> concept_tree.Entry:
    """It can be given as a label at once, and is detected once it is taught."""

    def add() -> concept_tree.Entry:
        label = growing.new_label(concept.label, service.archive.ontology)
        growing.add(service.archive, label, concept.parent)
        return concept_tree.concept(service.archive, label, EXAMPLES)

    return await service.write(add)


@router.get("/suggestions")
def list_suggestions(
    service: Served,
    text: Words = "",
    recording: RecordingId | None = None,
    source: Words | None = None,
    limit: Limit = 10,
) -> list[Suggestion]:
    """Concepts for some typed letters. With none, a source's other likely names and its neighbours."""
    ontology, odds, near = service.archive.ontology, dict[str, float](), None
    if recording:
        if not (scene := service.archive.scene(recording)):
            raise LibraryError(f"the library holds no recording {recording}")
        ontology = knowing(ontology, scene.labels)
        for one in scene.sources:
            if one.id == source and one.concept:
                odds, near = one.alternatives, one.concept.label
    return suggest(ontology, text, odds, near, limit)


@router.get("/use-cases")
def list_use_cases(service: Served) -> list[UseCase]:
    """What `use_case` may be, in an order or a search."""
    return [UseCase(**vars(case)) for case in use_cases(service.archive.ontology)]


@router.get("/proposals")
def list_proposals(service: Served, limit: Limit = 20) -> Page[Proposal]:
    """The unknown sounds that recur, the commonest first."""
    found = proposals.proposals(service.archive)
    return Page[Proposal](items=list(map(_shown, found[:limit])), total=len(found))


@router.post("/proposals/{id}/accept")
async def accept_proposal(service: Served, id: ProposalId, acceptance: Acceptance) -> proposals.Accepted:
    """Adds the concept, labels the members, and teaches the sound from them."""
    return await service.write(proposals.accept, service.archive, id, acceptance.name, acceptance.parent)


@router.post("/proposals/{id}/reject")
async def reject_proposal(service: Served, id: ProposalId) -> Revised:
    """It does not come back."""
    return Revised(revision=await service.write(proposals.reject, service.archive, id))


@router.delete("/revisions/{number}", status_code=204)
async def undo_revision(service: Served, number: Number) -> None:
    """Takes back a new concept, an acceptance or a rejection, with its labels and examples."""
    await service.write(growing.undo, service.archive, number)


def _shown(proposal: proposals.Proposal) -> Proposal:
    typical = proposal.members[: proposals.EXAMPLES]
    members = [Member(name=printable(one.path.name), **vars(one)) for one in typical]
    return Proposal(id=proposal.id, parent=proposal.parent, recordings=proposal.recordings, members=members)
